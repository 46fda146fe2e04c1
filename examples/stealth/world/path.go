package world

import "math"

// distanceField holds the length of the shortest path from each cell to one destination, plus 1. It is 0 where there is no path.
type distanceField [Height][Width]int16

// pathfinder caches a distance field for each destination.
type pathfinder map[Cell]*distanceField

func (p pathfinder) getField(destination Cell) *distanceField {
	if field := p[destination]; field != nil {
		return field
	}
	field := new(distanceField)
	p[destination] = field
	if IsSolid(destination) {
		return field
	}
	field[destination.Y][destination.X] = 1
	for queue := []Cell{destination}; len(queue) > 0; queue = queue[1:] {
		for _, offset := range neighbourOffsets {
			next := Cell{queue[0].X + offset.X, queue[0].Y + offset.Y}
			if !IsSolid(next) && field[next.Y][next.X] == 0 {
				field[next.Y][next.X] = field[queue[0].Y][queue[0].X] + 1
				queue = append(queue, next)
			}
		}
	}
	return field
}

// findNextCell returns the cell after from on a shortest path to destination, or false if there is no path. It cuts no corner.
func (p pathfinder) findNextCell(from, destination Cell) (Cell, bool) {
	field := p.getField(destination)
	best, bestCost := from, math.Inf(1)
	for y := from.Y - 1; y <= from.Y+1; y++ {
		for x := from.X - 1; x <= from.X+1; x++ {
			next := Cell{x, y}
			if IsSolid(next) || IsSolid(Cell{x, from.Y}) || IsSolid(Cell{from.X, y}) {
				continue
			}
			cost := float64(field[y][x]) + next.Centre().DistanceTo(destination.Centre())/(Width+Height)
			if cost < bestCost {
				best, bestCost = next, cost
			}
		}
	}
	return best, field[from.Y][from.X] > 0
}
