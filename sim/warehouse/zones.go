package warehouse

import (
	"slices"

	"github.com/bridle/bridle/sim/grid"
)

// Zone is a member of the policy's enum Zone. The zones divide any map in the same proportions.
type Zone string

// The zones. West and East are a quarter of the width each, and the others share the middle.
const (
	West   Zone = "west"
	North  Zone = "north"
	Centre Zone = "centre"
	South  Zone = "south"
	East   Zone = "east"
)

// AllZones lists the zones.
var AllZones = [...]Zone{West, North, Centre, South, East}

// ZoneNames is AllZones as text.
func ZoneNames() (names []string) {
	for _, zone := range AllZones {
		names = append(names, string(zone))
	}
	return names
}

// Zones is a set of zones.
type Zones uint8

// With returns s with zone added. An unknown zone adds nothing.
func (s Zones) With(zone Zone) Zones {
	if i := slices.Index(AllZones[:], zone); i >= 0 {
		return s | 1<<i
	}
	return s
}

// Has reports whether a zone is in the set.
func (s Zones) Has(zone Zone) bool { return s&Zones(0).With(zone) != 0 }

// Area returns the tiles of a zone.
func (s *State) Area(zone Zone) grid.Rect {
	area := s.Floor.Bounds()
	sideWidth, bandHeight := s.Floor.Width/4, s.Floor.Height/3
	middle := grid.Rect{Min: grid.Point{X: sideWidth, Y: bandHeight}, Max: area.Max.Add(grid.Point{X: -sideWidth, Y: -bandHeight})}
	switch zone {
	case West:
		area.Max.X = middle.Min.X - 1
	case East:
		area.Min.X = middle.Max.X + 1
	case North:
		area.Min.X, area.Max.X, area.Max.Y = middle.Min.X, middle.Max.X, middle.Min.Y-1
	case South:
		area.Min.X, area.Max.X, area.Min.Y = middle.Min.X, middle.Max.X, middle.Max.Y+1
	case Centre:
		area = middle
	}
	return area
}

// indexZones stores each tile's index in AllZones.
func (w *World) indexZones() {
	w.zones = make([]uint8, len(w.Floor.Tiles))
	for i, zone := range AllZones {
		for p := range w.Area(zone).Points() {
			w.zones[w.Floor.Index(p)] = uint8(i)
			if zone == Centre && w.Floor.IsOpen(p) {
				w.centreTileCount++
			}
		}
	}
}

// ZoneOf returns the zone of a tile on the map.
func (w *World) ZoneOf(p grid.Point) Zone { return AllZones[w.zones[w.Floor.Index(p)]] }

// zonesAt returns the set that contains only the zone of p.
func (w *World) zonesAt(p grid.Point) Zones { return 1 << w.zones[w.Floor.Index(p)] }

func (w *World) isInZones(zones Zones, p grid.Point) bool { return zones&w.zonesAt(p) != 0 }
