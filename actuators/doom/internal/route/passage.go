package route

import (
	"math"
	"slices"

	"github.com/bridle/bridle/actuators/doom/level"
)

// An edge's passage is one of these constants, or the index of a passage that depends on sector heights.
const (
	flatPassage = iota // always walkable
	dropPassage        // always walkable, but too high to climb back
	firstDynamicPassage
)

// passage is a transition from one zone to another.
type passage struct {
	from, to            int32
	isJump, needsSprint bool
	fallHeight          int32 // height lost during a jump
}

// heightRange is the range of a sector's future floor heights, and its highest future ceiling.
type heightRange struct{ low, high, ceiling int32 }

func (m *navMesh) appendHeightRanges(ranges []heightRange, state *level.State, changes []level.Change, zone int32, occupied []int32) []heightRange {
	for _, i := range m.zones[zone].sectors {
		sector := &state.Sectors[i]
		if changeIndex := slices.IndexFunc(changes, func(change level.Change) bool { return change.Index == int(i) }); changeIndex >= 0 {
			sector = &changes[changeIndex].Sector
		}
		heights := heightRange{sector.Floor.MinHeight(), sector.Floor.MaxHeight(), sector.OpenCeilingHeight()}
		if m.isDoor[i] && slices.Contains(occupied, i) {
			heights.ceiling = math.MaxInt16 // the player is inside this door, so it is open
		}
		ranges = append(ranges, heights)
	}
	return ranges
}

// getPlacementNear returns the placement in a zone when each floor in ranges is as near to height as its range allows.
func getPlacementNear(ranges []heightRange, height int32) level.Placement {
	placement := level.Placement{Floor: math.MinInt32, Ceiling: math.MaxInt32}
	for _, heights := range ranges {
		placement.Floor = max(placement.Floor, min(max(height, heights.low), heights.high))
		placement.Ceiling = min(placement.Ceiling, heights.ceiling)
	}
	return placement
}

// checkPassage reports whether passage id is traversable at some time after changes are applied to state, and whether
// only as a drop.
func (m *navMesh) checkPassage(state *level.State, changes []level.Change, id int32) (isOpen, isDrop bool) {
	if id < firstDynamicPassage {
		return true, id == dropPassage
	}
	passage := m.passages[id]
	var buffer [24]heightRange
	occupied := m.zones[passage.from].sectors
	ranges := m.appendHeightRanges(m.appendHeightRanges(buffer[:0], state, changes, passage.from, occupied), state, changes, passage.to, occupied)
	for _, heights := range ranges {
		for _, height := range [2]int32{heights.low, heights.high} {
			from := getPlacementNear(ranges[:len(occupied)], height)
			to := getPlacementNear(ranges[len(occupied):], height)
			if to.CanEnterFrom(from.Floor-passage.fallHeight) && min(from.Ceiling, to.Ceiling)-from.Floor >= level.Height {
				isOpen = true
				if from.Floor-to.Floor <= level.MaxStepHeight {
					return true, false
				}
			}
		}
	}
	return isOpen, isOpen
}
