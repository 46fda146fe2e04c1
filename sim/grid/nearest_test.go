package grid

import (
	"cmp"
	"slices"
	"testing"
)

// floodFill is the reference implementation of the distances to goal.
func floodFill(g *Grid, goal Point) map[Point]int {
	steps := map[Point]int{}
	if g.IsOpen(goal) {
		steps[goal] = 0
	}
	for queue := []Point{goal}; g.IsOpen(goal) && len(queue) > 0; queue = queue[1:] {
		for _, side := range CardinalSteps {
			to := queue[0].Add(side)
			if _, seen := steps[to]; !seen && g.IsOpen(to) {
				steps[to], queue = steps[queue[0]]+1, append(queue, to)
			}
		}
	}
	return steps
}

// Both structures are computed lazily, so the tiles are queried in random order.
func TestFieldsAndNearestGoalsAgreeWithFloodFill(t *testing.T) {
	for seed := range 60 {
		rng := RNG(seed)
		g := New(rng.IntBetween(1, 40), rng.IntBetween(1, 40))
		tiles := slices.Collect(g.Bounds().Points())
		for _, p := range tiles {
			g.Set(p, !rng.Chance(seed%5*10))
		}
		Shuffle(&rng, tiles)
		var goals []Point
		var fields []*Field
		var referenceDistances []map[Point]int
		for range seed % 20 {
			goal := Pick(&rng, tiles)
			goals, fields, referenceDistances = append(goals, goal), append(fields, g.NewStepField(goal)), append(referenceDistances, floodFill(g, goal))
		}
		nearest := g.NewNearestGoalIndex(goals...)
		for _, p := range tiles {
			var expected []GoalDistance
			for i, field := range fields {
				steps, reached := referenceDistances[i][p]
				if reached {
					expected = append(expected, GoalDistance{int32(i), int32(steps)})
				} else {
					steps = Unreachable
				}
				if got := field.At(p); got != steps {
					t.Fatalf("seed %d: %v is %d steps from %v, not %d", seed, p, steps, goals[i], got)
				}
			}
			slices.SortStableFunc(expected, func(a, b GoalDistance) int { return cmp.Compare(a.Steps, b.Steps) })
			if got, expected := nearest.At(p), expected[:min(len(expected), MaxNearestGoals)]; !slices.Equal(got, expected) {
				t.Fatalf("seed %d: nearest to %v are %v, not %v", seed, p, expected, got)
			}
		}
	}
}
