// Package doom implements fighter.Body for the real DOOM engine. It reports only what a player could observe, and
// sends only inputs that a player could produce. The fighter's policy makes the decisions.
package doom

import (
	"fmt"
	"slices"

	"github.com/bridle/bridle/actuators/doom/engine"
	"github.com/bridle/bridle/actuators/doom/geometry"
	"github.com/bridle/bridle/actuators/doom/internal/movement"
	"github.com/bridle/bridle/actuators/doom/internal/route"
	"github.com/bridle/bridle/actuators/doom/level"
	"github.com/bridle/bridle/actuators/doom/referee"
	"github.com/bridle/bridle/sim/fighter"
)

// Body is one game of DOOM. It is not safe for concurrent use.
type Body struct {
	setup         Setup
	engine        *engine.Engine
	exits         []referee.Exit
	previousKills int // total of the completed maps
	intent        fighter.Intent
	lastCommand   engine.Command
	*mapState
}

// mapState is the body's state for the current map.
type mapState struct {
	level      *level.Level
	navigator  *route.Navigator
	controller *movement.Controller

	enemies          []trackedEnemy // in sight, or seen within enemyMemoryTics
	missiles         []engine.Thing
	barrels          []level.Obstacle
	dangerousBarrels []level.Obstacle // the barrels whose explosion reaches the player, directly or by a chain reaction
	shootableTargets []shootableTarget

	localSearchPosition geometry.Vec
	localSearchTic      int
	distances           map[int]int // path cost by pickup ID
	ticsSpent           map[int]int // tics spent travelling to each pickup or exploration target, by ID

	travel      travelState
	exploration exploration
}

var _ fighter.Body = (*Body)(nil)

// Start validates setup, and runs the engine up to the first tic that the policy controls. The caller must call Close.
func Start(setup Setup) (*Body, error) {
	if err := setup.Validate(); err != nil {
		return nil, err
	}
	if _, err := setup.Game.ReadMap(setup.Map); err != nil {
		return nil, err // more specific than the engine's own error
	}
	gameEngine, err := engine.Start(setup.Game, setup.Map, setup.Skill)
	if err != nil {
		return nil, err
	}
	body := &Body{setup: setup, engine: gameEngine}
	err = body.loadMap()
	for i := 0; i < setup.Start && err == nil && body.player().Health > 0; i++ {
		err = body.runTic(engine.Command{})
	}
	if err != nil {
		body.Close()
		return nil, err
	}
	return body, nil
}

// Close terminates the engine.
func (b *Body) Close() {
	if b.mapState != nil {
		b.navigator.Close()
	}
	b.engine.Close()
}

func (b *Body) frame() *engine.Frame   { return &b.engine.Frame }
func (b *Body) player() *engine.Player { return &b.engine.Frame.Player }

// loadMap builds the mapState for the map in the current frame.
func (b *Body) loadMap() error {
	frame := b.frame()
	levelMap, err := b.setup.Game.ReadMap(frame.Map)
	if err != nil {
		return err
	}
	var obstacles []level.Obstacle
	var keys []route.Key
	for _, thing := range frame.Things {
		if thing.Kind == engine.Obstacle {
			obstacles = append(obstacles, level.Obstacle{Position: thing.Position, Radius: thing.Radius})
		} else if colour := level.LookupKey(thing.Type); colour != 0 {
			keys = append(keys, route.Key{Position: thing.Position, Colour: colour})
		}
	}
	if len(frame.SectorChanges) != len(levelMap.Sectors) {
		return fmt.Errorf("%s has %d sectors in the engine and %d in the WAD file", frame.Map, len(frame.SectorChanges), len(levelMap.Sectors))
	}
	currentLevel := level.New(levelMap, obstacles)
	if err := frame.ApplyChanges(currentLevel.Live); err != nil {
		return err
	}
	navigator, err := route.NewNavigator(currentLevel, frame.Player.Position, keys)
	if err != nil {
		return fmt.Errorf("%s: %w", frame.Map, err)
	}
	if b.mapState != nil {
		b.navigator.Close()
	}
	b.mapState = &mapState{level: currentLevel, navigator: navigator, controller: movement.NewController(currentLevel),
		distances: map[int]int{}, ticsSpent: map[int]int{}, exploration: exploration{visitedBlocks: map[mapBlock]bool{}}}
	b.processFrame()
	return nil
}

func (b *Body) runTic(command engine.Command) error {
	frame := b.frame()
	previousPhase, kills := frame.Phase, frame.Player.Kills
	if err := b.engine.RunTic(command); err != nil {
		return err
	}
	b.lastCommand = command
	switch {
	case frame.Phase == engine.Playing && previousPhase != engine.Playing:
		b.previousKills += kills
		return b.loadMap()
	case frame.Phase == engine.Playing:
		if err := frame.ApplyChanges(b.level.Live); err != nil {
			return err
		}
		b.processFrame()
	case previousPhase == engine.Playing:
		b.exits = append(b.exits, referee.Exit{Map: frame.Map, Tics: frame.Time})
	}
	return nil
}

// Sense overwrites senses with the current facts. Between maps, the lists are empty.
func (b *Body) Sense(senses *fighter.Senses) {
	player := b.player()
	*senses = fighter.Senses{
		Health: player.Health, Armour: player.Armour, Weapon: weaponSpecs[player.PendingWeapon].kind,
		Weapons: senses.Weapons[:0], Enemies: senses.Enemies[:0],
		Missiles: senses.Missiles[:0], Traces: senses.Traces[:0], Supplies: senses.Supplies[:0], Marks: senses.Marks[:0],
	}
	if b.frame().Phase != engine.Playing {
		return
	}
	senses.Route = b.navigator.RouteError() == nil
	b.senseWeapons(senses)
	b.senseEnemies(senses)
	b.senseExplorationTarget(senses)
	b.senseMissiles(senses)
	b.senseSupplies(senses)
	b.senseShootableTargets(senses)
}

// Act converts intent to engine input, and runs one tic.
func (b *Body) Act(intent fighter.Intent) (result fighter.Result, err error) {
	frame := b.frame()
	health := frame.Player.Health
	command := engine.Command{Buttons: engine.Use &^ b.lastCommand.Buttons} // toggling Use skips the intermission screen
	b.intent = intent
	if frame.Phase == engine.Playing {
		command, result = b.buildCommand(intent)
	}
	if err := b.runTic(command); err != nil {
		return result, err
	}
	result.Hurt = frame.Player.Health < health
	switch {
	case frame.Phase != engine.Playing && slices.ContainsFunc(b.exits, b.setup.isFinalExit):
		result.Outcome = fighter.Cleared
	case frame.Player.Health <= 0:
		result.Outcome = fighter.Died
	case b.navigator.RouteError() != nil:
		result.Outcome = fighter.Stopped
	case frame.Phase == engine.Playing && frame.Time >= b.setup.TimeoutTics:
		result.Outcome = fighter.Timeout
	}
	return result, nil
}

// EncodeDemo returns the inputs so far as the contents of a .lmp file.
func (b *Body) EncodeDemo() []byte { return b.engine.Demo.Bytes() }
