package wolf3d

import (
	"strings"
	"testing"

	"github.com/bridle/bridle/actuators/wolf3d/floor"
	"github.com/bridle/bridle/internal/allocated"
	"github.com/bridle/bridle/sim/grid"
)

// parseFloorDiagram builds a floor from rows, in which # is a wall, P a push wall, o furniture, + a door, G a
// gold-locked door and @ the start. It also returns the tile of each symbol.
func parseFloorDiagram(rows string) (*floor.Floor, map[rune]grid.Point) {
	layout, symbolTiles := &floor.Floor{Number: 1}, map[rune]grid.Point{}
	for i := range layout.Tiles {
		layout.Tiles[i] = floor.Wall
	}
	for y, row := range strings.Fields(rows) {
		for x, symbol := range row {
			point := grid.Point{X: x + 1, Y: y + 1}
			layout.Tiles.Set(point, map[rune]floor.Tile{'#': floor.Wall, 'P': floor.Wall, 'o': floor.Furniture,
				'+': floor.Doorway, 'G': floor.Doorway}[symbol])
			symbolTiles[symbol] = point
			switch symbol {
			case 'P':
				layout.PushWalls = append(layout.PushWalls, point)
			case '+', 'G':
				layout.Doors = append(layout.Doors, floor.Door{Tile: point, EastWest: true, Lock: map[rune]floor.Keys{'G': floor.Gold}[symbol]})
			case '@':
				layout.Start = point
			}
		}
	}
	return layout, symbolTiles
}

func TestNestedPushWallsHaveBoundedAllocation(t *testing.T) {
	pushWalls, gaps := strings.Repeat("P....", 11), strings.Repeat("#....", 11)
	layout, symbolTiles := parseFloorDiagram("@" + pushWalls + " ." + gaps + " ." + pushWalls + " ." + gaps + "x")
	allocated.AtMost(t, 32<<20, func() {
		if _, ok := newNavigator(layout, layout.Tiles, 0, layout.PushWalls, layout.Start).findPath(layout.Start, symbolTiles['x']); !ok {
			t.Error("no path was found")
		}
	})
}

func TestFindPath(t *testing.T) {
	for name, testCase := range map[string]struct {
		rows       string
		keys       floor.Keys
		ok, pushes bool
	}{
		"through a door":                            {rows: "@.+.x", ok: true},
		"not through a lock":                        {rows: "@.G.x"},
		"through a lock, with its key":              {rows: "@.G.x", keys: floor.Gold, ok: true},
		"past a push wall that moves aside":         {rows: "@.P.. ###x#", ok: true, pushes: true},
		"not past a push wall that still blocks":    {rows: "@.P...x"},
		"not past a push wall blocked by furniture": {rows: "@.Po. ##x##"},
		"past two walls":                            {rows: "@.P.. ###P# ###.x ###.#", ok: true, pushes: true},
		"around a push wall if possible":            {rows: "@.P.. .##x# ....#", ok: true},
	} {
		layout, symbolTiles := parseFloorDiagram(testCase.rows)
		path, ok := newNavigator(layout, layout.Tiles, testCase.keys, layout.PushWalls, layout.Start).findPath(layout.Start, symbolTiles['x'])
		if ok != testCase.ok || (path.push != nil) != testCase.pushes {
			t.Errorf("%s: got %v, with the push %v", name, ok, path.push)
		}
	}
}
