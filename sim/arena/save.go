package arena

import (
	"fmt"
	"slices"

	"github.com/bridle/bridle/internal/stored"
	"github.com/bridle/bridle/sim/fighter"
	"github.com/bridle/bridle/sim/grid"
)

// The limits of a world that can be restored.
const (
	MaxSide     = 256  // tiles
	MaxEntities = 1024 // of each kind: doors, enemies, pickups, projectiles and flashes
)

var format = stored.Format{Name: "snapshot of the arena", Version: 1}

// Save returns the whole state as msgpack. Equal worlds give equal bytes.
func (w *World) Save() []byte { return format.Encode(&w.State) }

// Restore returns a world that continues exactly as the saved one would have.
func Restore(data []byte) (*World, error) {
	var s State
	if err := format.Decode(data, &s); err != nil {
		return nil, err
	}
	if part := s.findInvalidPart(); part != "" {
		return nil, fmt.Errorf("this %s is damaged: invalid %s", format.Name, part)
	}
	return newWorld(s), nil
}

func (s *State) findInvalidPart() string {
	isUnknown := func(weapon fighter.Weapon) bool { return statsByWeapon[weapon] == nil }
	switch {
	case !s.Floor.IsValid() || max(s.Floor.Width, s.Floor.Height) > MaxSide:
		return "floor"
	case max(len(s.Doors), len(s.Enemies), len(s.Pickups), len(s.Projectiles), len(s.Flashes)) > MaxEntities:
		return "number of entities"
	case slices.ContainsFunc(s.Doors, func(d Door) bool { return !s.Floor.IsOpen(d.Tile) }):
		return "door"
	case s.isInvalidActor(s.Fighter.Actor):
		return "fighter"
	case isUnknown(s.Fighter.Weapon) || slices.ContainsFunc(s.Fighter.Weapons, isUnknown):
		return "weapon"
	case slices.ContainsFunc(s.Enemies, func(e Enemy) bool { return statsBySpecies[e.Kind] == nil || s.isInvalidActor(e.Actor) }):
		return "enemy"
	case slices.ContainsFunc(s.Pickups, func(p Pickup) bool { return itemEffects[p.Kind] == nil }):
		return "pickup"
	case slices.ContainsFunc(s.Projectiles, func(p Projectile) bool { return isUnknown(p.Weapon) && statsBySpecies[p.Thrower] == nil }):
		return "projectile"
	}
	return ""
}

func (s *State) isInvalidActor(a Actor) bool {
	return !s.Floor.Contains(a.Position.Tile()) || a.Radius < 0 || a.Radius >= grid.TileSize/2
}
