package sweep

import (
	"slices"
	"strings"
	"testing"
)

func TestParseRanges(t *testing.T) {
	choices := []string{"E1M1", "E1M2", "E1M3", "E2M1"}
	actual, err := parseRanges("--maps", []string{"e2m1", " E1M2 - E2M1 ", "E1M2"}, choices)
	if expected := []int{3, 1, 2}; err != nil || !slices.Equal(actual, expected) {
		t.Errorf("got (%v, %v), expected %v", actual, err, expected)
	}
	for _, items := range [][]string{nil, {""}, {"E1M3-E1M1"}, {"E1M1-"}, {"E1M4"}, {"E1M1-E1M2-E1M3"}} {
		if _, err := parseRanges("--maps", items, choices); err == nil || !strings.HasPrefix(err.Error(), "--maps ") {
			t.Errorf("%q: expected an error that names --maps, got %v", items, err)
		}
	}
}

func FuzzParseRanges(f *testing.F) {
	f.Add("0-3,2,9")
	choices := ListNumbers(0, 9)
	f.Fuzz(func(t *testing.T, list string) {
		indices, err := parseRanges("--starts", strings.Split(list, ","), choices)
		if distinct := slices.Compact(slices.Sorted(slices.Values(indices))); err == nil && (len(indices) == 0 || len(distinct) != len(indices)) {
			t.Errorf("%q selects %v", list, indices)
		}
	})
}
