package grid

import (
	"math"
	"slices"
)

const pageSide = 16

// A page is a square of a field. Each cell holds a distance plus one, or one of the marks below.
type page [pageSide * pageSide]int32

// The marks up to zero are for open tiles that expand has not reached.
const (
	unvisitedMark = 0
	directMark    = -1            // the distance equals the Manhattan distance
	indirectMark  = -2            // the distance is greater than the Manhattan distance
	blockedMark   = math.MaxInt32 // so that expand need not read the grid
)

var blockedPage = page(slices.Repeat([]int32{blockedMark}, len(page{})))

// A packedPoint is a Point in 8 bytes.
type packedPoint struct{ x, y uint32 }

func packPoint(p Point) packedPoint { return packedPoint{uint32(p.X), uint32(p.Y)} }

func (s packedPoint) unpack() Point { return Point{int(s.x), int(s.y)} }

// pageOffset returns the index of s in its page. Each block of 4×4 tiles shares a cache line.
func (s packedPoint) pageOffset() uint8 { return uint8(s.y&12<<4 | s.x&12<<2 | s.y&3<<2 | s.x&3) }

func (f *Field) cellAt(p Point) *int32 { return &f.pageAt(packPoint(p))[packPoint(p).pageOffset()] }

func (f *Field) pageAt(s packedPoint) *page {
	pageIndex := s.y/pageSide*f.pageColumnCount + s.x/pageSide
	if f.pages[pageIndex] == nil {
		f.addPage(pageIndex)
	}
	return f.pages[pageIndex]
}

func (f *Field) addPage(pageIndex uint32) {
	g, newPage := f.grid, new(blockedPage)
	left, top := int(pageIndex%f.pageColumnCount*pageSide), int(pageIndex/f.pageColumnCount*pageSide)
	for y := range min(pageSide, g.Height-top) {
		for x, open := range g.Tiles[g.Index(Point{left, top + y}):][:min(pageSide, g.Width-left)] {
			if open {
				newPage[packPoint(Point{x, y}).pageOffset()] = unvisitedMark
			}
		}
	}
	f.pages[pageIndex] = newPage
}
