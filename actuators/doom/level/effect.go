package level

import (
	"iter"
	"math"
	"slices"
)

// Change is the new state of the sector at Index.
type Change struct {
	Index  int
	Sector Sector
}

// TargetSectors returns the indices of the sectors on which the special of line acts directly.
func (l *Level) TargetSectors(line int) []int {
	linedef := &l.Lines[line]
	if LookupSpecial(linedef.Special).Activation != ByDoorUse {
		return l.TaggedSectors(linedef.Tag)
	} else if linedef.Back >= 0 {
		return []int{linedef.Back}
	}
	return nil
}

// IsLineBusy reports whether activating line now would be useless: each target sector is moving and ignores
// activation, or is an opening door that would close again.
func (l *Level) IsLineBusy(line int) bool {
	targets := l.TargetSectors(line)
	return len(targets) > 0 && !slices.ContainsFunc(targets, func(i int) bool {
		sector := &l.Live.Sectors[i]
		return !sector.Moving || LookupSpecial(l.Lines[line].Special).Activation == ByDoorUse && sector.OpenCeilingHeight() <= sector.Floor.Current
	})
}

// TaggedSectors returns the indices of the sectors with tag. Tag 0 matches no sector.
func (l *Level) TaggedSectors(tag int) []int { return l.sectorsByTag[tag] }

// PredictChanges returns the changes that effect would make to targets and to dependent sectors, such as stairs.
// source is the line's front sector, whose special some effects copy.
func (l *Level) PredictChanges(state *State, effect Effect, targets []int, source int) []Change {
	var changes []Change
	for _, i := range targets {
		switch effect {
		case Stairs8:
			changes = l.appendStairChanges(changes, state, i, 8)
		case Stairs16:
			changes = l.appendStairChanges(changes, state, i, 16)
		case Donut:
			changes = l.appendDonutChanges(changes, state, i)
		default:
			sector := state.Sectors[i]
			sector.Floor = l.predictFloor(state, effect, i)
			sector.Ceiling = l.predictCeiling(state, effect, i)
			sector.Special = l.predictSpecial(state, effect, i, source)
			changes = append(changes, Change{i, sector})
		}
	}
	return changes
}

func (l *Level) iterateNeighbours(sector int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for _, i := range l.Sectors[sector].Lines {
			if line := &l.Lines[i]; line.Back >= 0 && !yield(line.Front+line.Back-sector) {
				return
			}
		}
	}
}

// neighbourHeights holds the heights of adjacent sectors that effects use as destinations.
type neighbourHeights struct {
	lowestFloor, highestFloor, nextFloor, lowestCeiling, highestCeiling int32
}

func (l *Level) getNeighbourHeights(state *State, sector int) neighbourHeights {
	ownFloor := state.Sectors[sector].Floor.Final
	heights := neighbourHeights{lowestFloor: ownFloor, highestFloor: -500, nextFloor: ownFloor, lowestCeiling: math.MaxInt16}
	for i := range l.iterateNeighbours(sector) {
		floor, ceiling := state.Sectors[i].Floor.Final, state.Sectors[i].Ceiling.Final
		heights.lowestFloor = min(heights.lowestFloor, floor)
		heights.highestFloor = max(heights.highestFloor, floor)
		heights.lowestCeiling = min(heights.lowestCeiling, ceiling)
		heights.highestCeiling = max(heights.highestCeiling, ceiling)
		if floor > ownFloor && (heights.nextFloor == ownFloor || floor < heights.nextFloor) {
			heights.nextFloor = floor
		}
	}
	return heights
}

func (l *Level) predictFloor(state *State, effect Effect, sector int) Surface {
	floor, heights := state.Sectors[sector].Floor, l.getNeighbourHeights(state, sector)
	if floor.Perpetual && effect != StopLift {
		return floor
	}
	switch effect {
	case Lift:
		floor.Turnaround = heights.lowestFloor
	case PerpetualLift:
		floor.Turnaround = heights.lowestFloor
		floor.Final = max(heights.highestFloor, floor.Final)
		floor.Perpetual = true
	case StopLift:
		return newStaticSurface(floor.Final)
	case FloorToLowest, FloorToLowestChange:
		return newStaticSurface(heights.lowestFloor)
	case FloorToHighest:
		return newStaticSurface(heights.highestFloor)
	case FloorToAboveHighest:
		if heights.highestFloor != floor.Final {
			return newStaticSurface(heights.highestFloor + 8)
		}
	case FloorToCeiling:
		return newStaticSurface(min(heights.lowestCeiling, state.Sectors[sector].Ceiling.Final))
	case FloorToCrush:
		return newStaticSurface(min(heights.lowestCeiling, state.Sectors[sector].Ceiling.Final) - 8)
	case FloorToNext, FloorToNextChange:
		return newStaticSurface(heights.nextFloor)
	case FloorUp24, FloorUp24Change:
		return newStaticSurface(floor.Final + 24)
	case FloorUp32:
		return newStaticSurface(floor.Final + 32)
	case FloorUp512:
		return newStaticSurface(floor.Final + 512)
	case FloorUpTexture:
		return newStaticSurface(floor.Final + l.findShortestLowerTexture(sector))
	}
	return floor
}

func (l *Level) findShortestLowerTexture(sector int) int32 {
	shortest := math.MaxInt16
	for _, i := range l.Sectors[sector].Lines {
		if l.Lines[i].Back >= 0 {
			shortest = min(shortest, l.Lines[i].LowerTextureHeight)
		}
	}
	return int32(shortest)
}

func (l *Level) predictCeiling(state *State, effect Effect, sector int) Surface {
	ceiling, floor := state.Sectors[sector].Ceiling, state.Sectors[sector].Floor.Final
	switch effect {
	case DoorOpenClose:
		ceiling.Turnaround, ceiling.Final = l.getNeighbourHeights(state, sector).lowestCeiling-4, floor
	case DoorOpen:
		return newStaticSurface(l.getNeighbourHeights(state, sector).lowestCeiling - 4)
	case DoorClose, CeilingToFloor:
		return newStaticSurface(floor)
	case CeilingToCrush:
		return newStaticSurface(floor + 8)
	case CeilingToHighest:
		return newStaticSurface(l.getNeighbourHeights(state, sector).highestCeiling)
	case Crusher, StopCrusher:
		ceiling.Perpetual = effect == Crusher
	}
	return ceiling
}

func (l *Level) predictSpecial(state *State, effect Effect, sector, source int) int16 {
	switch effect {
	case FloorToNextChange:
		return 0
	case FloorUp24Change:
		return state.Sectors[source].Special
	case FloorToLowestChange:
		lowest := l.getNeighbourHeights(state, sector).lowestFloor
		for i := range l.iterateNeighbours(sector) {
			if state.Sectors[i].Floor.Final == lowest {
				return state.Sectors[i].Special
			}
		}
	}
	return state.Sectors[sector].Special
}

// appendStairChanges raises sector by stepHeight, then repeats for each sector that is behind a line of the previous
// step and has the same flat.
func (l *Level) appendStairChanges(changes []Change, state *State, sector int, stepHeight int32) []Change {
	isRaised := func(i int) bool {
		return slices.ContainsFunc(changes, func(change Change) bool { return change.Index == i })
	}
	if isRaised(sector) {
		return changes
	}
	flat, height := l.Sectors[sector].Flat, state.Sectors[sector].Floor.Final
	for sector >= 0 {
		height += stepHeight
		step := state.Sectors[sector]
		step.Floor = newStaticSurface(height)
		changes = append(changes, Change{sector, step})

		last := sector
		sector = -1
		for _, i := range l.Sectors[last].Lines {
			line := &l.Lines[i]
			if line.Front != last || line.Back < 0 || l.Sectors[line.Back].Flat != flat {
				continue
			} else if !isRaised(line.Back) {
				sector = line.Back
				break
			}
			height += stepHeight // the engine also adds the height of a skipped step
		}
	}
	return changes
}

// appendDonutChanges moves the sector pillar and its surrounding ring to the floor height outside the ring.
func (l *Level) appendDonutChanges(changes []Change, state *State, pillar int) []Change {
	for ring := range l.iterateNeighbours(pillar) {
		for _, i := range l.Sectors[ring].Lines {
			if outside := l.Lines[i].Back; outside >= 0 && outside != pillar {
				inner, outer := state.Sectors[pillar], state.Sectors[ring]
				inner.Floor = newStaticSurface(state.Sectors[outside].Floor.Final)
				outer.Floor, outer.Special = inner.Floor, 0
				return append(changes, Change{pillar, inner}, Change{ring, outer})
			}
		}
		break
	}
	return changes
}
