package geometry

import "testing"

func TestIsPointInFrontBreaksTiesLikeTheEngine(t *testing.T) {
	north, south := Segment{Vec{8, 0}, Vec{8, 64}}, Segment{Vec{8, 64}, Vec{8, 0}}
	east, west := Segment{Vec{0, 8}, Vec{64, 8}}, Segment{Vec{64, 8}, Vec{0, 8}}
	northEast, southWest := Segment{Vec{0, 0}, Vec{4, 4}}, Segment{Vec{4, 4}, Vec{0, 0}}
	const epsilon = 1.0 / (1 << 16) // the engine's resolution
	for name, testCase := range map[string]struct {
		line     Segment
		point    Vec
		expected bool
	}{
		"on a northward line":          {north, Vec{8, 30}, false},
		"east of a northward line":     {north, Vec{8 + epsilon, 30}, true},
		"on a southward line":          {south, Vec{8, 30}, true},
		"east of a southward line":     {south, Vec{8 + epsilon, 30}, false},
		"on an eastward line":          {east, Vec{30, 8}, true},
		"north of an eastward line":    {east, Vec{30, 8 + epsilon}, false},
		"on a westward line":           {west, Vec{30, 8}, false},
		"north of a westward line":     {west, Vec{30, 8 + epsilon}, true},
		"on a diagonal":                {northEast, Vec{2, 2}, false},
		"on a reversed diagonal":       {southWest, Vec{2, 2}, false},
		"within a diagonal's rounding": {northEast, Vec{2.125, 2}, false},
		"right of a diagonal":          {northEast, Vec{2.25, 2}, true},
	} {
		if actual := testCase.line.IsPointInFront(testCase.point); actual != testCase.expected {
			t.Errorf("%s: got %v, expected %v", name, actual, testCase.expected)
		}
	}
}

// The engine activates a walk-over line when a move changes the player's side of it.
func TestIntersectCountsAMoveOntoALineLikeTheEngine(t *testing.T) {
	southward := Segment{Vec{8, 64}, Vec{8, 0}}
	if _, ok := (Segment{Vec{0, 30}, Vec{8, 30}}).Intersect(southward); ok {
		t.Error("a move from the front that ends on the line counts as a crossing")
	}
	if fraction, ok := (Segment{Vec{8, 30}, Vec{16, 30}}).Intersect(southward); !ok || fraction != 0 {
		t.Errorf("a move from the line to its back gives (%v, %v), expected (0, true)", fraction, ok)
	}
	if _, ok := (Segment{Vec{8, 10}, Vec{8, 50}}).Intersect(southward); ok {
		t.Error("a move along the line counts as a crossing")
	}
}
