// Package handwritten is the real policies written out in Go: the limit for any engine that loads its rules at run time.
// Each computes the admissible set and the best object of each goal, with no range checks, unknown values, orders or memory.
package handwritten

import (
	"fmt"
	"slices"
)

// never is the count of ticks since something that has not happened.
const never = 1 << 30

// choices is the admissible set of a tick, and the goal and the object that were chosen on the last.
type choices struct {
	goal, object    int
	admissible      uint64
	scores, objects [16]int
}

func (c *choices) addChoice(goal, score, object int) {
	if c.admissible&(1<<goal) == 0 || score < c.scores[goal] {
		c.admissible |= 1 << goal
		c.scores[goal], c.objects[goal] = score, object
	}
}

// choose picks the first admissible goal among the first mainGoalCount, and returns the admissible set.
func (c *choices) choose(mainGoalCount int) uint64 {
	c.goal = -1
	for goal := range mainGoalCount {
		if c.admissible&(1<<goal) != 0 {
			c.goal, c.object = goal, c.objects[goal]
			break
		}
	}
	return c.admissible
}

// countTicks advances a count of the ticks since a condition was true.
func countTicks(ticks int, isTrue bool) int {
	if isTrue {
		return 0
	}
	return min(ticks+1, never)
}

func formatName(names []string, index int) string {
	if index < 0 || index >= len(names) {
		return fmt.Sprint(index)
	}
	return names[index]
}

func parseName[T ~int](names []string, text []byte, member *T) error {
	*member = T(slices.Index(names, string(text)))
	if *member < 0 {
		return fmt.Errorf("%q is not one of %v", text, names)
	}
	return nil
}

// addGoalIf admits a goal that has no objects.
func (c *choices) addGoalIf(goal int, guard bool) {
	if guard {
		c.addChoice(goal, 0, 0)
	}
}
