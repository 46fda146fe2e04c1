package worlds

import (
	"fmt"

	"github.com/bridle/bridle/play"

	"github.com/bridle/bridle/actuators"
	"github.com/bridle/bridle/actuators/wolf3d/engine"
	"github.com/bridle/bridle/actuators/wolf3d/floor"
	"github.com/bridle/bridle/sim/arena"
	"github.com/bridle/bridle/sim/grid"
	"github.com/bridle/bridle/viewer/canvas"
)

type wolfensteinWorld struct{ *play.WolfensteinScene }

func (w wolfensteinWorld) Title() string { return fmt.Sprint("Wolfenstein 3D, floor ", w.Setup.Floor) }

func (w wolfensteinWorld) Timing() Timing {
	return Timing{TicksPerSecond: w.TicksPerSecond(), Speed: 1}
}

func (wolfensteinWorld) Cameras(view View) []string { return engineCameras(view) }

func (w wolfensteinWorld) Draw(c canvas.Canvas, box canvas.Box, view View) {
	const tilesInView = 22
	score := fmt.Sprintf("Health %d  ·  %d bullets  ·  %d killed", w.Player.Health, w.Player.Ammo, w.Kills)
	drawFooter(c, &box, score, agentLegend, enemyLegend, supplyLegend, routeLegend)
	drawEngine(c, box, view, toTileUnits(w.Player.Position), tilesInView, rectToBox(floor.Bounds), w.drawTopDown)
}

func (w wolfensteinWorld) drawTopDown(c canvas.Canvas, l transform, view View) {
	openTiles := grid.New(floor.Size, floor.Size)
	for i, tile := range w.Tiles {
		openTiles.Tiles[i] = floor.Tile(tile) != floor.Wall
	}
	drawFloor(c, l, openTiles, wallColour)
	for i, tile := range w.Tiles {
		if floor.Tile(tile) == floor.Furniture {
			c.FillCircle(l.mapPoint(tileCentre(openTiles.Point(i))), 0.3*l.zoom, floorColour.Mix(wallColour, 0.5))
		}
	}
	doors := make([]arena.Door, len(w.Doors))
	for i, door := range w.Doors {
		converted := door.ToArenaDoor()
		converted.Unlocked = door.Lock&^w.Player.Keys == 0
		converted.OpenTicks = map[engine.DoorState]int{engine.Open: 2, engine.Opening: 1, engine.Closing: 1}[w.DoorStates[i]] * arena.DoorOpenTicks / 2
		doors[i] = converted
	}
	labels := drawDoors(c, l, doors)
	if exit, ok := floor.FindMainExit(w.Exits); ok {
		labels = append(labels, drawExit(c, l, exit.Tile))
	}
	colour := goalColour(view.Decision, view.Decision.Goal())
	drawDottedRoute(c, colour, l.mapRoute(toTileUnits(w.Player.Position), w.Route))
	for _, item := range w.Items {
		if converted := item.Item.ToArenaItem(); converted != "" {
			drawPickup(c, l.mapPoint(tileCentre(item.Tile)), max(0.5*l.zoom, 5), converted)
		}
	}
	for _, enemy := range w.Enemies {
		foreground := hostileColour
		if !enemy.InSight {
			foreground = hostileColour.Mix(voidColour, 0.5)
		}
		drawEnemyMarker(c, l.mapPoint(toTileUnits(enemy.Position)), toRadians(w.Player.Position.Sub(enemy.Position).Angle()), 0.34*l.zoom, foreground)
	}
	drawAgentMarker(c, l.mapPoint(toTileUnits(w.Player.Position)), toRadians(w.Player.Facing()), 0.34*l.zoom, colour)
	drawTargetLabels(c, view, l.mapPoint(toTileUnits(w.Player.Position)), labels, func(command actuators.Command) (canvas.Point, float64, bool) {
		position, ok := w.FindPosition(int(command.Object))
		return l.mapPoint(toTileUnits(position)), 0.45 * l.zoom, ok && isKeyedByID(command)
	})
}
