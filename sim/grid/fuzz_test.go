package grid_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/bridle/bridle/internal/allocated"
	"github.com/bridle/bridle/sim/grid"
)

// readWithinMemoryLimit fails the test if read allocates more than the largest grid and text account for, or returns an
// error with no line number.
func readWithinMemoryLimit(t *testing.T, text []byte, read func() error) (accepted bool) {
	var err error
	allocated.AtMost(t, 2*grid.MaxTiles+100*len(text), func() { err = read() })
	if err != nil && !strings.HasPrefix(err.Error(), "line ") {
		t.Fatalf("the error names no line: %v", err)
	}
	return err == nil
}

func FuzzReadMap(f *testing.F) {
	for _, seed := range []string{smallMap, "\xff\xfem\x00a\x00p\x00", "height 1024\nwidth 1024\nmap\n.", "height 9223372036854775807\nwidth 2\nmap\n"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		var g *grid.Grid
		if !readWithinMemoryLimit(t, text, func() (err error) { g, err = grid.ReadMap(bytes.NewReader(text)); return err }) {
			return
		}
		if !g.IsValid() || len(g.Tiles) > len(text) {
			t.Fatalf("%d bytes give a grid of %d by %d, with %d tiles", len(text), g.Width, g.Height, len(g.Tiles))
		}
		goal := g.Point(max(slices.Index(g.Tiles, true), 0))
		steps, octile := g.NewStepField(goal), g.NewOctileField(goal)
		for p := range g.Bounds().Points() {
			if (steps.At(p) == grid.Unreachable) != (octile.At(p) == grid.Unreachable) {
				t.Fatalf("only one kind of route reaches %v", p)
			}
		}
	})
}

func FuzzReadScenario(f *testing.F) {
	f.Add([]byte("version 1\n7\trandom a.map\t32\t32\t11\t6\t7\t18\t13.65685425\n"))
	f.Add([]byte("version 1\n0 a -9223372036854775808 -9223372036854775808 0 0 1 1 1"))
	f.Fuzz(func(t *testing.T, text []byte) {
		var problems []grid.Problem
		readWithinMemoryLimit(t, text, func() (err error) { problems, err = grid.ReadScenario(bytes.NewReader(text)); return err })
		for _, p := range problems {
			if min(p.Start.X, p.Start.Y, p.Goal.X, p.Goal.Y, p.Optimal) < 0 || max(p.Start.X, p.Start.Y, p.Goal.X, p.Goal.Y) >= grid.MaxTiles {
				t.Fatalf("no map holds %+v", p)
			}
		}
	})
}
