// Package grid is the geometry that tile worlds share: maps, routes, lines of sight and a random number generator. It uses
// integers only, so it gives the same results on every machine. X increases to the east, and Y to the south.
package grid

import (
	"fmt"
	"iter"
	"slices"
)

// MaxTiles is the size of the largest grid. The length of its longest route fits in a Field's int32 cells.
const MaxTiles = 1 << 20

// Point is the coordinates of a tile.
type Point struct{ X, Y int }

// CardinalSteps are the steps to a tile's four neighbours: east, south, west and north.
var CardinalSteps = [4]Point{{1, 0}, {0, 1}, {-1, 0}, {0, -1}}

// Add returns p moved by a step.
func (p Point) Add(step Point) Point { return Point{p.X + step.X, p.Y + step.Y} }

// Manhattan returns the Manhattan distance from p to q.
func (p Point) Manhattan(q Point) int { return abs(p.X-q.X) + abs(p.Y-q.Y) }

// Rect is the tiles from Min to Max, both included.
type Rect struct{ Min, Max Point }

// Contains reports whether p is one of r's tiles.
func (r Rect) Contains(p Point) bool {
	return r.Min.X <= p.X && p.X <= r.Max.X && r.Min.Y <= p.Y && p.Y <= r.Max.Y
}

// Extend returns the smallest rectangle that holds r and p.
func (r Rect) Extend(p Point) Rect {
	return Rect{Point{min(r.Min.X, p.X), min(r.Min.Y, p.Y)}, Point{max(r.Max.X, p.X), max(r.Max.Y, p.Y)}}
}

// Manhattan returns the Manhattan distance from p to the nearest tile of r.
func (r Rect) Manhattan(p Point) int {
	return max(r.Min.X-p.X, p.X-r.Max.X, 0) + max(r.Min.Y-p.Y, p.Y-r.Max.Y, 0)
}

// Points yields r's tiles, row by row.
func (r Rect) Points() iter.Seq[Point] {
	return func(yield func(Point) bool) {
		for y := r.Min.Y; y <= r.Max.Y; y++ {
			for x := r.Min.X; x <= r.Max.X; x++ {
				if !yield(Point{x, y}) {
					return
				}
			}
		}
	}
}

// Grid is a map of open and blocked tiles. Tiles outside its bounds are blocked.
type Grid struct {
	Width, Height int
	Tiles         []bool // row by row, true where open
}

// New returns a grid with every tile blocked.
func New(width, height int) *Grid {
	return &Grid{Width: width, Height: height, Tiles: make([]bool, width*height)}
}

// IsValid reports whether g, as decoded from a file, is safe to use.
func (g *Grid) IsValid() bool {
	return g != nil && checkSize(g.Width, g.Height) == nil && len(g.Tiles) == g.Width*g.Height
}

func checkSize(width, height int) error {
	if width < 1 || height < 1 {
		return fmt.Errorf("a map of %d by %d has no tiles", width, height)
	} else if width > MaxTiles/height {
		return fmt.Errorf("a map of %d by %d is over the limit of %d tiles", width, height, MaxTiles)
	}
	return nil
}

// Clone returns a copy that shares nothing with g.
func (g *Grid) Clone() *Grid {
	return &Grid{Width: g.Width, Height: g.Height, Tiles: slices.Clone(g.Tiles)}
}

// Bounds returns all of g's tiles.
func (g *Grid) Bounds() Rect { return Rect{Max: Point{g.Width - 1, g.Height - 1}} }

// Contains reports whether p lies on the grid.
func (g *Grid) Contains(p Point) bool {
	return uint(p.X) < uint(g.Width) && uint(p.Y) < uint(g.Height)
}

// Index returns the index of p in Tiles, and in any slice with the same layout.
func (g *Grid) Index(p Point) int { return p.Y*g.Width + p.X }

// Point is the inverse of Index.
func (g *Grid) Point(index int) Point { return Point{index % g.Width, index / g.Width} }

// IsOpen reports whether p can be entered.
func (g *Grid) IsOpen(p Point) bool { return g.Contains(p) && g.Tiles[g.Index(p)] }

// Set opens or blocks a tile of the grid.
func (g *Grid) Set(p Point, open bool) { g.Tiles[g.Index(p)] = open }

func abs(n int) int { return max(n, -n) }
