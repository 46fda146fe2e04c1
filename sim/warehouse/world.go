// Package warehouse is a deterministic world of robots, chargers, parcels and people on any grid map. A World senses and
// moves, and a Fleet runs one agent for each of its robots. The policy warehouse.bridle makes the robots' decisions.
package warehouse

import (
	"fmt"
	"slices"

	"github.com/bridle/bridle/sim/grid"
)

// A battery lasts for minRangeSteps steps, or diametersPerCharge times the map's diameter if that is more.
const (
	minRangeSteps      = 3000
	diametersPerCharge = 20
	stepCost           = 20
	motorCost          = 1 // per tick with the motor on
	chargeTicks        = 80
)

const (
	parcelTimeoutTicks = 40  // the largest Place.Age before a parcel is replaced
	safeSpeed          = 100 // in the hazard zone
	fastDropsPerMille  = 50  // per step above safeSpeed
	slowDropsPerMille  = 2
)

// World is a warehouse and everything in it. Each tick calls Sense for each robot, then Step.
type World struct {
	State

	// These are derived from State.
	zones            []uint8
	centreTileCount  int
	centreRobotCount int
	shelves          []grid.Point
	routeCaches      [1 << len(AllZones)]*routeCache
	robotAt          []int32 // by tile, or None
	nextRobotOnTile  []int32 // by robot: another on the same tile after a collision, or None
	placeIndexes     [Parcel + 1]placeIndex

	reusableCaches [1 << len(AllZones)]*routeCache // from ReuseRoutes
	offerBuffer    [maxAllowedOffers + 1]Offer     // reused by each nearestSearch
	planner        planner
}

func newWorld(state State) *World {
	w := &World{State: state, robotAt: slices.Repeat([]int32{None}, len(state.Floor.Tiles))}
	w.planner.World = w
	w.indexZones()
	w.indexShelves()
	w.indexRobots()
	return w
}

func (w *World) indexRobots() {
	for _, r := range w.Robots {
		w.robotAt[w.Floor.Index(r.From)] = None
	}
	w.centreRobotCount, w.nextRobotOnTile = 0, w.nextRobotOnTile[:0]
	for i, r := range w.Robots {
		w.nextRobotOnTile = append(w.nextRobotOnTile, int32(w.RobotAt(r.Tile)))
		w.robotAt[w.Floor.Index(r.Tile)] = int32(i)
		if w.ZoneOf(r.Tile) == Centre {
			w.centreRobotCount++
		}
	}
}

// RobotAt returns the robot on a tile of the map, or None.
func (w *World) RobotAt(p grid.Point) int { return int(w.robotAt[w.Floor.Index(p)]) }

// Step executes one intent for each robot, and advances the world by one tick.
func (w *World) Step(intents []Intent) error {
	if len(intents) != len(w.Robots) {
		return fmt.Errorf("%d intents for %d robots", len(intents), len(w.Robots))
	}
	w.Events = nil
	for i, intent := range intents {
		w.applyIntent(i, intent)
		w.handleCargo(i)
	}
	w.moveRobots(w.planner.planStep())
	for i := range w.Robots {
		w.applyHazard(i)
		w.updateBattery(i)
	}
	w.movePeople()
	w.expireParcels()
	for kind := range w.placeIndexes {
		w.placeIndexes[kind].isCurrent = false
	}
	w.Tick++
	return nil
}

// applyIntent stores intent in robot, and updates its claim.
func (w *World) applyIntent(robot int, intent Intent) {
	r := &w.Robots[robot]
	// Another robot may have claimed the place on this tick. Keeping the old claim then prevents a cascade of such conflicts.
	isUnavailable := (intent.Action == Drive || intent.Action == Lift) && !w.isAvailable(intent.Place, robot)
	if isUnavailable {
		intent.Action, intent.Place = StandBy, None
	}
	intent.Speed = min(intent.Speed, TopSpeed)
	wasParked := r.isParked()
	r.Intent = intent
	r.MotorOffTicks++
	if r.isMotorOn() {
		r.MotorOffTicks, r.SpeedAccumulator = 0, min(r.SpeedAccumulator, TopSpeed-1)+intent.Speed
	}
	if r.isParked() != wasParked {
		clear(w.routeCaches[:])
	}
	switch {
	case r.isParked() || intent.Action == StandBy && !isUnavailable || intent.Action == Leave:
		w.setClaim(robot, None)
	case intent.Action == Drive:
		w.setClaim(robot, intent.Place)
	}
}

func (w *World) isAvailable(place, robot int) bool {
	if place < 0 || place >= len(w.Places) {
		return false
	}
	p := &w.Places[place]
	return p.Holder == None || p.Holder == robot && !p.Lifted
}

// setClaim replaces robot's claim with place. Docks are shared, and are never claimed.
func (w *World) setClaim(robot, place int) {
	r := &w.Robots[robot]
	if r.Claim != None {
		w.Places[r.Claim].Holder, r.Claim = None, None
	}
	if place != None && w.Places[place].Kind != Dock {
		w.Places[place].Holder, r.Claim = robot, place
	}
}

func (w *World) handleCargo(robot int) {
	switch r := &w.Robots[robot]; {
	case r.Intent.Action == Lift && r.Cargo == None:
		if parcel := &w.Places[r.Intent.Place]; parcel.Kind == Parcel && parcel.Tile == r.Tile {
			w.setClaim(robot, None)
			parcel.Holder, parcel.Lifted, r.Cargo = robot, true, r.Intent.Place
			w.evictFields(parcel.Tile)
			w.addEvent(Lifted, robot)
		}
	case r.Intent.Action == Unload && r.Cargo != None:
		if dock := w.Places[r.Cargo].Dock; r.Tile == w.Places[dock].Tile {
			r.Deliveries++
			w.releaseCargo(robot, Delivered, w.newParcel(dock))
		} else {
			w.releaseCargo(robot, SetDown, Place{Kind: Parcel, Tile: r.Tile, Holder: None, Dock: dock})
		}
	}
}

// releaseCargo removes robot's parcel, and stores replacement under its ID.
func (w *World) releaseCargo(robot int, eventKind EventKind, replacement Place) {
	r := &w.Robots[robot]
	w.Places[r.Cargo], r.Cargo = replacement, None
	w.addEvent(eventKind, robot)
}

// moveRobots moves the robots to tiles. Independently of the planner, it counts a collision for each robot that hits a wall,
// a person or another robot, including head-on.
func (w *World) moveRobots(tiles []grid.Point) {
	for i, tile := range tiles {
		if !w.Floor.IsOpen(tile) {
			w.recordCollision(i)
			tile = w.Robots[i].Tile
		}
		w.Robots[i].moveTo(tile)
	}
	w.indexRobots()
	for i := range w.Robots {
		if r := &w.Robots[i]; r.hasMoved() {
			r.SpeedAccumulator = max(r.SpeedAccumulator-TopSpeed, 0)
			if w.personDistance(r.Tile) == 0 || w.collidesWithRobot(i) {
				w.recordCollision(i)
			}
		}
	}
}

func (w *World) collidesWithRobot(robot int) bool {
	r := &w.Robots[robot]
	for other := w.RobotAt(r.From); other != None; other = int(w.nextRobotOnTile[other]) {
		if w.Robots[other].From == r.Tile {
			return true
		}
	}
	return w.RobotAt(r.Tile) != robot || w.nextRobotOnTile[robot] != None
}

func (w *World) recordCollision(robot int) {
	w.Collisions++
	w.addEvent(Collided, robot)
}

// applyHazard randomly drops the parcel of a robot that has just moved from a tile of the hazard zone.
func (w *World) applyHazard(robot int) {
	r := &w.Robots[robot]
	if r.Cargo == None || !r.hasMoved() || w.ZoneOf(r.From) != w.Hazard {
		return
	}
	dropsPerMille := slowDropsPerMille
	if r.Intent.Speed > safeSpeed {
		dropsPerMille = fastDropsPerMille
	}
	if w.RNG.IntN(1000) < dropsPerMille {
		w.Drops++
		w.releaseCargo(robot, Dropped, w.newParcel(w.Places[r.Cargo].Dock))
	}
}

func (w *World) updateBattery(robot int) {
	r := &w.Robots[robot]
	r.Charging = r.Claim != None && w.Places[r.Claim].Kind == Charger && w.Places[r.Claim].Tile == r.Tile
	if r.Charging {
		r.Charge = min(r.Charge+w.BatteryCapacity/chargeTicks, w.BatteryCapacity)
		return
	}
	if !r.isMotorOn() {
		return
	}
	if r.hasMoved() {
		r.Charge -= stepCost
	}
	if r.Intent.Action != StandBy {
		r.Charge -= motorCost
	}
	if r.Charge <= 0 {
		r.Charge = 0
		w.addEvent(BatteryEmptied, robot)
	}
}

// expireParcels replaces the parcels that stay unclaimed while robots are idle. Otherwise all parcels would accumulate in a
// forbidden zone.
func (w *World) expireParcels() {
	if !slices.ContainsFunc(w.Robots, func(r Robot) bool { return r.Intent.Action == StandBy && r.Claim == None }) {
		return
	}
	for i := range w.Places {
		if p := &w.Places[i]; p.Kind == Parcel && p.Holder == None {
			p.Age++
			if p.Age > parcelTimeoutTicks {
				w.evictFields(p.Tile)
				*p = w.newParcel(p.Dock)
			}
		}
	}
}
