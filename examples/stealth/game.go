package main

import (
	"fmt"
	"slices"

	"github.com/hajimehoshi/ebiten/v2"
	"github.com/hajimehoshi/ebiten/v2/inpututil"

	"github.com/bridle/bridle/examples/stealth/world"
	"github.com/bridle/bridle/viewer/overlay"
)

// Sizes in pixels.
const (
	cellSize     = 40
	screenWidth  = world.Width * cellSize
	levelHeight  = world.Height * cellSize
	screenHeight = levelHeight + 40
)

// squadOrders are the orders of the keys 1 to 7.
var squadOrders = []string{"follow me", advanceOrder, distractOrder, attackOrder, "hold fire for 10 seconds", "move quietly", "cancel all"}

// The orders that refer to the cursor.
const (
	advanceOrder  = "go to the marker"
	distractOrder = "distract them"
	attackOrder   = "attack guard"
)

// game is the ebiten.Game. It turns input into movement and orders.
type game struct {
	mission  *world.World
	policies *world.Policies
	config   config
	debug    *overlay.Overlay
	level    *ebiten.Image

	// orderError is the refusal of the last order, or nil.
	orderError error
	isPaused   bool // until the first key of a mission
}

func runWindow(mission *world.World, policies *world.Policies, c config) error {
	g := &game{policies: policies, config: c, isPaused: !c.world.IsAutoplay}
	g.debug = overlay.Wrap(g, overlay.Options{PolicyDirectory: c.policyDirectory, IsHidden: true, Camera: getCamera})
	g.setMission(mission)
	ebiten.SetTPS(world.StepsPerSecond)
	ebiten.SetWindowTitle("Stealth")
	ebiten.SetWindowSize(screenWidth, screenHeight)
	ebiten.SetWindowResizingMode(ebiten.WindowResizingModeEnabled)
	return ebiten.RunGame(g.debug)
}

func getCamera() (camera ebiten.GeoM) {
	camera.Scale(cellSize, cellSize)
	return camera
}

func (g *game) setMission(mission *world.World) {
	g.mission, g.orderError = mission, nil
	for _, u := range mission.ListAgentUnits() {
		g.debug.Add(u.Name(), u.Agent)
	}
}

func (g *game) Layout(int, int) (width, height int) { return screenWidth, screenHeight }

func (g *game) Update() error {
	if g.isPaused {
		g.isPaused = len(inpututil.AppendJustPressedKeys(nil)) == 0
		return nil
	}
	if inpututil.IsKeyJustPressed(ebiten.KeyR) {
		g.config.world.Seed++
		mission, err := startMission(g.policies, g.config)
		if err != nil {
			return err
		}
		g.setMission(mission)
	}
	if g.mission.Result != world.InProgress {
		return nil
	}
	input := readInput()
	if inpututil.IsKeyJustPressed(ebiten.KeyE) {
		g.debug.Select(findNearestUnit(g.mission.ListAgentUnits(), input.Cursor).Agent)
	}
	for i, text := range squadOrders {
		if inpututil.IsKeyJustPressed(ebiten.Key1 + ebiten.Key(i)) {
			g.giveOrder(text, input.Cursor)
		}
	}
	return g.mission.Step(input)
}

func (g *game) giveOrder(text string, cursor world.Vector) {
	switch text {
	case attackOrder:
		text = fmt.Sprint(text, " ", findNearestUnit(g.mission.Guards, cursor).ID)
	case advanceOrder, distractOrder:
		g.mission.Marker = world.FindNearestFreeCell(cursor)
	}
	g.orderError = g.mission.OrderSquad(text)
}

// findNearestUnit returns the living one of units that is nearest to position, or the first if none lives.
func findNearestUnit(units []*world.Unit, position world.Vector) *world.Unit {
	nearest := units[0]
	for _, u := range units {
		if u.IsAlive() && (!nearest.IsAlive() || u.Position.DistanceTo(position) < nearest.Position.DistanceTo(position)) {
			nearest = u
		}
	}
	return nearest
}

func readInput() world.Input {
	x, y := ebiten.CursorPosition()
	return world.Input{
		Direction: world.Vector{
			X: readKeys(ebiten.KeyD, ebiten.KeyArrowRight) - readKeys(ebiten.KeyA, ebiten.KeyArrowLeft),
			Y: readKeys(ebiten.KeyS, ebiten.KeyArrowDown) - readKeys(ebiten.KeyW, ebiten.KeyArrowUp),
		},
		Cursor:     world.Vector{X: float64(x) / cellSize, Y: float64(y) / cellSize},
		IsRunning:  ebiten.IsKeyPressed(ebiten.KeyShift),
		IsFiring:   inpututil.IsMouseButtonJustPressed(ebiten.MouseButtonLeft),
		IsThrowing: inpututil.IsMouseButtonJustPressed(ebiten.MouseButtonRight),
	}
}

// readKeys returns 1 if any of keys is pressed, and else 0.
func readKeys(keys ...ebiten.Key) float64 {
	if slices.ContainsFunc(keys, ebiten.IsKeyPressed) {
		return 1
	}
	return 0
}
