// Package level models a DOOM map during play: collision, ray tracing, and the effects of line specials.
package level

import "slices"

// The player's dimensions and ranges, in map units.
const (
	Radius        = 16
	Height        = 56
	MaxStepHeight = 24
	GunHeight     = 36
	UseRange      = 64
)

// State is the mutable part of a map.
type State struct {
	Sectors       []Sector
	ConsumedLines []bool // by line index: the single-use special has been activated
	Keys          Keys
}

// Sector is a sector's current state.
type Sector struct {
	Floor, Ceiling Surface
	Special        int16
	Moving         bool // a moving sector ignores activation
}

// Surface is the height of a floor or a ceiling. A door or a lift moves from Current to Turnaround, and stops at
// Final.
type Surface struct {
	Current, Turnaround, Final int32
	Perpetual                  bool // it oscillates until a special stops it
}

func newStaticSurface(height int32) Surface {
	return Surface{Current: height, Turnaround: height, Final: height}
}

// MinHeight returns the minimum of the surface's current and future heights.
func (s Surface) MinHeight() int32 { return min(s.Current, s.Turnaround, s.Final) }

// MaxHeight returns the maximum of the surface's current and future heights.
func (s Surface) MaxHeight() int32 { return max(s.Current, s.Turnaround, s.Final) }

// OpenCeilingHeight returns the highest future ceiling height, which a player can wait for.
func (s *Sector) OpenCeilingHeight() int32 { return max(s.Ceiling.Turnaround, s.Ceiling.Final) }

// FloorDamage returns the damage that the floor inflicts about once a second.
func (s *Sector) FloorDamage() int {
	switch s.Special {
	case 7:
		return 5
	case 5:
		return 10
	case 4, 16:
		return 20
	}
	return 0
}

// EndsMap reports whether the sector's special ends the map for a player who stays in it.
func (s *Sector) EndsMap() bool { return s.Special == 11 }

// Clone returns a deep copy.
func (s *State) Clone() *State {
	return &State{slices.Clone(s.Sectors), slices.Clone(s.ConsumedLines), s.Keys}
}

// FinishMovement moves every non-perpetual surface to its final height.
func (s *State) FinishMovement() {
	for i := range s.Sectors {
		sector := &s.Sectors[i]
		sector.Moving = false
		for _, surface := range []*Surface{&sector.Floor, &sector.Ceiling} {
			if !surface.Perpetual {
				*surface = newStaticSurface(surface.Final)
			}
		}
	}
}

// Keys is a bit set of key colours. A card and a skull of one colour open the same doors.
type Keys uint8

// The key colours.
const (
	Blue Keys = 1 << iota
	Yellow
	Red
)

// LookupKey returns the key colour of thingType, or zero if it is not a key.
func LookupKey(thingType int) Keys {
	switch thingType {
	case 5, 40:
		return Blue
	case 6, 39:
		return Yellow
	case 13, 38:
		return Red
	}
	return 0
}

func (k Keys) String() string {
	return map[Keys]string{Blue: "blue", Yellow: "yellow", Red: "red"}[k]
}
