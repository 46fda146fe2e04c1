package theme

import (
	"github.com/bridle/bridle/viewer/canvas"
	"github.com/bridle/bridle/viewer/internal/panels"
	"github.com/bridle/bridle/viewer/internal/timeline"
)

// TimelineMarks is the name and colour of each timeline mark, in ascending order of importance.
var TimelineMarks = []struct {
	Marks  timeline.Marks
	Name   string
	Colour canvas.Colour
}{
	{timeline.Failure, "failure", Warning},
	{timeline.Refusal, "refusal", Danger},
	{timeline.Swap, "new policy", Accent},
	{timeline.Order, "order", Foreground},
}

// RowColours is the colours of the parts of a row.
type RowColours struct{ Mark, Label, Value, Detail canvas.Colour }

// ColoursForRow returns bright colours for a row that took part in the decision, and dim ones for the others.
func ColoursForRow(row panels.Row) RowColours {
	switch row.Mark {
	case panels.Changed:
		return RowColours{Accent, Foreground, Accent, Secondary}
	case panels.Unknown, panels.Stale, panels.Unmet:
		return RowColours{Warning, Foreground, Warning, Secondary}
	case panels.Chosen:
		return RowColours{GoalColour(row.Goal), Foreground, GoalColour(row.Goal).Mix(Foreground, 0.3), Secondary.Mix(Foreground, 0.5)}
	case panels.Admitted:
		return RowColours{GoalColour(row.Goal), Foreground, Secondary, Secondary}
	case panels.NotAdmitted:
		return RowColours{GoalColour(row.Goal), Muted, Muted, Muted}
	case panels.Removed, panels.Refused:
		return RowColours{Danger, Foreground, Danger, Secondary}
	case panels.Standing:
		return RowColours{Foreground, Foreground, Accent, Secondary}
	default:
		return RowColours{Foreground, Secondary, Foreground, Muted}
	}
}
