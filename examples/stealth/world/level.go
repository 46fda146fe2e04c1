package world

import (
	"iter"
	"math"
)

// The size of the level, in cells.
const (
	Width  = 32
	Height = 17
)

// Tile is the content of a cell.
type Tile byte

// The tiles. A wall or a crate blocks movement, sight and bullets. A bush hides its occupant from a distance.
const (
	Ground Tile = '.'
	Floor  Tile = ','
	Bush   Tile = '*'
	Wall   Tile = '#'
	Crate  Tile = 'c'
)

var tiles = [Height]string{
	"################################",
	"#**.....*#.........*#,,,,,,,,,,#",
	"#*.......#..c...c...#,c,,,,,,,,#",
	"#...cc..............,,,,,,c,,,,#",
	"#...........**......#,,,,,c,,,,#",
	"#.**.....#..**..cc..#,,,,,,,,,,#",
	"#.**.....#..........####,,######",
	"#......**#*.......**.........**#",
	"###..#####*..c....**..c.......*#",
	"#*...........c........c...cc...#",
	"#*....c.........**.............#",
	"#.....c..**.....**..###,####...#",
	"#**......**..c......#,,,,,,#.**#",
	"####..##.....c......,,,c,,,#.**#",
	"#.....*#*.......c...#,,,,,,,...#",
	"#...***#**.........*#c,,,,c#..*#",
	"################################",
}

// The fixed points of the level.
var (
	ExitCell  = Cell{1, 15}
	PlansCell = Cell{29, 2}
	SirenCell = Cell{21, 5}
)

var (
	playerStart = Cell{3, 14}
	allyStarts  = []Cell{{2, 14}, {2, 15}}
	guardRoutes = []struct {
		role       Role
		start, end Cell
	}{
		{Guard, Cell{12, 10}, Cell{3, 9}},
		{Guard, Cell{7, 2}, Cell{5, 6}},
		{Guard, Cell{18, 3}, Cell{11, 6}},
		{Guard, Cell{18, 14}, Cell{15, 8}},
		{Guard, Cell{25, 12}, Cell{29, 10}},
		{Sniper, Cell{28, 7}, Cell{23, 7}},
		{Captain, Cell{29, 4}, Cell{23, 2}},
	}
)

var neighbourOffsets = [4]Cell{{1, 0}, {0, 1}, {-1, 0}, {0, -1}}

// GetTile returns the tile of c, which is Wall outside the level.
func GetTile(c Cell) Tile {
	if c.X < 0 || c.X >= Width || c.Y < 0 || c.Y >= Height {
		return Wall
	}
	return Tile(tiles[c.Y][c.X])
}

// IsSolid reports whether c blocks movement, sight and bullets.
func IsSolid(c Cell) bool {
	tile := GetTile(c)
	return tile == Wall || tile == Crate
}

// coverCells are the free cells beside a crate.
var coverCells = func() (cells []Cell) {
	for cell := range ListCells() {
		for _, offset := range neighbourOffsets {
			if !IsSolid(cell) && GetTile(Cell{cell.X + offset.X, cell.Y + offset.Y}) == Crate {
				cells = append(cells, cell)
				break
			}
		}
	}
	return cells
}()

// CastRay returns the distance from origin to the first solid cell along the unit vector direction, or maxDistance if that is less.
func CastRay(origin, direction Vector, maxDistance float64) float64 {
	cell := origin.Cell()
	stepX, nextX := findFirstCrossing(origin.X, direction.X)
	stepY, nextY := findFirstCrossing(origin.Y, direction.Y)
	for {
		distance := min(nextX, nextY)
		if distance >= maxDistance {
			return maxDistance
		}
		if nextX < nextY {
			cell.X += stepX
			nextX += 1 / math.Abs(direction.X)
		} else {
			cell.Y += stepY
			nextY += 1 / math.Abs(direction.Y)
		}
		if IsSolid(cell) {
			return distance
		}
	}
}

// findFirstCrossing returns, for one axis of a ray, the sign of its direction and its length up to the first cell boundary.
func findFirstCrossing(origin, direction float64) (step int, distance float64) {
	switch fraction := origin - math.Floor(origin); {
	case direction > 0:
		return 1, (1 - fraction) / direction
	case direction < 0:
		return -1, fraction / -direction
	default:
		return 0, math.Inf(1)
	}
}

// hasLineOfSight reports whether no solid cell lies between from and to.
func hasLineOfSight(from, to Vector) bool {
	distance := from.DistanceTo(to)
	return distance == 0 || CastRay(from, to.Sub(from).Scale(1/distance), distance) == distance
}

// FindNearestFreeCell returns the cell that is nearest to position and not solid.
func FindNearestFreeCell(position Vector) Cell {
	nearest := ExitCell
	for cell := range ListCells() {
		if !IsSolid(cell) && cell.Centre().DistanceTo(position) < nearest.Centre().DistanceTo(position) {
			nearest = cell
		}
	}
	return nearest
}

// ListCells returns every cell of the level, row by row.
func ListCells() iter.Seq[Cell] {
	return func(yield func(Cell) bool) {
		for index := range Width * Height {
			if !yield(Cell{index % Width, index / Width}) {
				return
			}
		}
	}
}
