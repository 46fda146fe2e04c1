package grid_test

import (
	"fmt"
	"math"
	"os"
	"strings"
	"testing"

	"gonum.org/v1/gonum/graph/path"
	"gonum.org/v1/gonum/graph/simple"

	"github.com/bridle/bridle/internal/need"
	"github.com/bridle/bridle/sim/grid"
)

func randomGrid(rng *grid.RNG) *grid.Grid {
	g := grid.New(rng.IntBetween(1, 20), rng.IntBetween(1, 20))
	for p := range g.Bounds().Points() {
		g.Set(p, rng.Chance(75))
	}
	return g
}

// buildGraph returns the 4-connected graph of g's open tiles, or the 8-connected one if diagonal is not 0.
func buildGraph(g *grid.Grid, straight, diagonal float64) *simple.WeightedUndirectedGraph {
	graph := simple.NewWeightedUndirectedGraph(0, math.Inf(1))
	for i := range g.Tiles {
		graph.AddNode(simple.Node(i))
	}
	for p := range g.Bounds().Points() {
		for step, weight := range map[grid.Point]float64{{1, 0}: straight, {0, 1}: straight, {1, 1}: diagonal, {-1, 1}: diagonal} {
			q := p.Add(step)
			if weight > 0 && g.IsOpen(p) && g.IsOpen(q) && g.IsOpen(grid.Point{X: p.X, Y: q.Y}) && g.IsOpen(grid.Point{X: q.X, Y: p.Y}) {
				graph.SetWeightedEdge(graph.NewWeightedEdge(simple.Node(g.Index(p)), simple.Node(g.Index(q)), weight))
			}
		}
	}
	return graph
}

func TestFieldsAgreeWithGonum(t *testing.T) {
	rng := grid.RNG(1)
	for range 100 {
		g := randomGrid(&rng)
		goal := g.Point(rng.IntN(len(g.Tiles)))
		g.Set(goal, true)
		for field, graph := range map[*grid.Field]*simple.WeightedUndirectedGraph{
			g.NewStepField(goal): buildGraph(g, 1, 0), g.NewOctileField(goal): buildGraph(g, grid.Straight, grid.Diagonal),
		} {
			oracle := path.DijkstraFrom(simple.Node(g.Index(goal)), graph)
			for p := range g.Bounds().Points() {
				expected := int(min(oracle.WeightTo(int64(g.Index(p))), grid.Unreachable))
				routeLength, current := 0, p
				for _, next := range field.Route(p) {
					weight, _ := graph.Weight(int64(g.Index(current)), int64(g.Index(next)))
					routeLength, current = routeLength+int(weight), next
				}
				if field.At(p) != expected || expected != grid.Unreachable && (routeLength != expected || current != goal) {
					t.Fatalf("%v to %v: the field says %d and its route is %d, expected %d", p, goal, field.At(p), routeLength, expected)
				}
			}
		}
	}
}

func readData(t *testing.T, name string) *strings.Reader {
	t.Helper()
	text, err := os.ReadFile(need.Data(t, "movingai/"+name))
	if err != nil {
		t.Fatal(err)
	}
	return strings.NewReader(string(text))
}

func TestRoutesAreAsShortAsTheScenarioSays(t *testing.T) {
	problems, err := grid.ReadScenario(readData(t, "random-32-32-10-random-1.scen"))
	if err != nil || len(problems) != 461 {
		t.Fatalf("%d problems, error %v", len(problems), err)
	}
	g, err := grid.ReadMap(readData(t, problems[0].Map))
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range problems {
		if got := g.NewOctileField(p.Goal).At(p.Start); got != p.Optimal {
			t.Errorf("%+v: got %d", p, got)
		}
	}
}

const smallMap = "type octile\nheight 2\nwidth 4\nmap\n.GS@\nOTW.\n"

func TestReadMapAcceptsCommonEncodings(t *testing.T) {
	for _, text := range []string{
		smallMap,
		"\ufeff" + strings.ReplaceAll(smallMap, "\n", " \r\n\r\n"),
		"Width\t4\nHEIGHT 2\nmap\n.GS@\nOTW.",
	} {
		g, err := grid.ReadMap(strings.NewReader(text))
		if err != nil || fmt.Sprint(*g) != "{4 2 [true true true false false false false true]}" {
			t.Errorf("%q: got %v, error %v", text, g, err)
		}
	}
}

func TestBadFilesNameTheLineAndTheCause(t *testing.T) {
	for text, expected := range map[string]string{
		"":                                       "line 1: the file ends",
		"version 1\n":                            "line 1: a Moving AI map begins",
		"type octile\rheight 2\r":                "line 1: the lines end in CR alone",
		"height x\n":                             "line 1: the height must be",
		"height 2\nmap\n":                        `line 2: "width" and "height"`,
		"height 99999\nwidth 99999\nmap\n":       "line 3: a map of 99999 by 99999 is over the limit",
		strings.TrimSuffix(smallMap, "OTW.\n"):   "line 5: the map ends after 1 of its 2 rows",
		strings.Replace(smallMap, "S", "", 1):    "line 5: the row has 3 tiles",
		strings.Replace(smallMap, "W", "é", 1):   "line 6: 'é' in column 3",
		smallMap + "....\n":                      "line 7: the map has more rows",
		strings.Repeat(".", 2*grid.MaxTiles+100): "too long",
	} {
		if _, err := grid.ReadMap(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("map %.50q: got %v, expected %q", text, err, expected)
		}
	}
	for text, expected := range map[string]string{
		smallMap:                             "line 1: a Moving AI scenario begins",
		"version 1\r0 a.map 4 4 0 0 1 1 1.4": "line 1: the lines end in CR alone",
		"version 1\n0 a.map 4 4 0 0 1":       "line 2: 7 fields",
		"version 1\n0 a.map 4 4 0 x 1 1 1.4": `line 2: "x" is not`,
		"version 1\n0 a.map 4 4 0 0 1 4 1.4": "line 2: the start or the goal lies outside",
		"version 1\n0 a.map 4 4 0 0 1 1 1,4": `line 2: "1,4" is not a length`,
	} {
		if _, err := grid.ReadScenario(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("scenario %q: got %v, expected %q", text, err, expected)
		}
	}
}

func TestGeometryAgreesWithFloatingPoint(t *testing.T) {
	rng := grid.RNG(2)
	for range 10000 {
		v := grid.Vec{X: rng.IntBetween(-50000, 50000), Y: rng.IntBetween(-50000, 50000)}
		length, radians := math.Hypot(float64(v.X), float64(v.Y)), math.Atan2(float64(v.Y), float64(v.X))
		if v.Length() != int(length) {
			t.Fatalf("%v has length %d, expected %f", v, v.Length(), length)
		}
		if angleError := v.Angle().DeltaTo(grid.Angle(int(radians / math.Pi * grid.HalfTurn))); angleError < -6 || angleError > 6 {
			t.Fatalf("the angle of %v is off by %d", v, angleError)
		}
		if roundTrip := v.Angle().Vec(v.Length()); roundTrip.Distance(v) > 2+v.Length()/1000 {
			t.Fatalf("%v comes back as %v", v, roundTrip)
		}
	}
}

func TestCastStopsAtTheFirstBlockedTile(t *testing.T) {
	rng := grid.RNG(3)
	for range 2000 {
		g := randomGrid(&rng)
		randomPosition := func() grid.Vec {
			return grid.Vec{X: rng.IntN(g.Width * grid.TileSize), Y: rng.IntN(g.Height * grid.TileSize)}
		}
		from, to := randomPosition(), randomPosition()
		end, arrived := g.CastRay(from, to)
		if arrived != (end == to && g.IsOpen(to.Tile())) || !arrived && g.FitsSquare(end, 2) {
			t.Fatalf("%v to %v ends at %v, arrived %v", from, to, end, arrived)
		}
		for i := range 500 {
			if position := from.Add(end.Sub(from).Scale(i, 500)); end != from && isInsideWall(g, position) {
				t.Fatalf("%v to %v goes through a wall at %v", from, to, position)
			}
		}
	}
}

// isInsideWall reports whether position is deeper in a wall than rounding error explains.
func isInsideWall(g *grid.Grid, position grid.Vec) bool {
	for _, side := range grid.CardinalSteps {
		if g.IsOpen(position.Add(grid.Vec{X: 3 * side.X, Y: 3 * side.Y}).Tile()) {
			return false
		}
	}
	return true
}
