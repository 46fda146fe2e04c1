package eye

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Describe returns a text listing of the rows most discriminative patterns of each class, and of the first tree down
// to depth.
func (m *Model) Describe(rows, depth int) string {
	var out strings.Builder
	fmt.Fprintf(&out, "%d patterns, %d patches and %d trees.\n", len(m.PatternCounts), len(m.Patches), len(m.Trees))
	for class := enemy; class < classCount; class++ {
		fmt.Fprintf(&out, "\nThe most discriminative patterns for %q:\n", classNames[class])
		getMargin := func(patternCount PatternCount) int {
			return 2*int(patternCount.ClassCounts[class]) - patternCount.ClassCounts.total()
		}
		discriminative := slices.DeleteFunc(slices.Clone(m.PatternCounts), func(patternCount PatternCount) bool {
			return getMargin(patternCount) <= 0
		})
		slices.SortStableFunc(discriminative, func(a, b PatternCount) int { return cmp.Compare(getMargin(b), getMargin(a)) })
		for _, patternCount := range discriminative[:min(rows, len(discriminative))] {
			fmt.Fprintf(&out, "  %s: %s\n", m.formatPattern(patternCount.Pattern), &patternCount.ClassCounts)
		}
	}
	out.WriteString("\nThe first tree, with the pixel counts of each branch:\n")
	m.Trees[0].describe(&out, 0, "  ", depth)
	return out.String()
}

func (m *Model) formatPattern(key pattern) string {
	formatColour := func(shift int) string {
		colour := m.Palette[uint8(key>>shift)]
		return fmt.Sprintf("#%02x%02x%02x", colour.R, colour.G, colour.B)
	}
	formats := [shapeCount]string{downward: "%s over %s over %s", rightward: "%s then %s then %s", corner: "%[3]s under %[1]s, beside %[2]s"}
	return fmt.Sprintf(formats[key>>24], formatColour(16), formatColour(8), formatColour(0))
}

func (c *classCounts) String() string {
	var parts []string
	for class, count := range c {
		if count > 0 {
			parts = append(parts, fmt.Sprint(classNames[class], " ", count))
		}
	}
	return strings.Join(parts, ", ")
}

func (t tree) describe(out *strings.Builder, index int32, indent string, depth int) {
	node := &t[index]
	if node.RightChild == 0 || depth == 0 {
		fmt.Fprintf(out, "%s%s\n", indent, &node.ClassCounts)
		return
	}
	fmt.Fprintf(out, "%sif %s:\n", indent, features[node.Feature].formatCondition(node.Threshold))
	t.describe(out, node.RightChild, indent+"  ", depth-1)
	fmt.Fprintf(out, "%selse:\n", indent)
	t.describe(out, index+1, indent+"  ", depth-1)
}
