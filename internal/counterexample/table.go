package counterexample

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/bridle/bridle/internal/jsonline"
)

// A long table shows only its first and its last rows.
const firstRowCount, lastRowCount = 8, 12

// Row is a tick on which an input or a decision changes, or the last tick of a run.
type Row struct {
	Tick int `json:"tick"`
	// Changes holds the inputs that differ from those of the tick before.
	Changes []string `json:"changes"`
	// Decisions holds the commands of each policy that ran.
	Decisions []string `json:"decisions"`
}

// Table is a summary of a run.
type Table []Row

// AddTick returns t with a row for the tick of run at index, on which the policies made decisions, if that needs one.
func (t Table) AddTick(run *Run, index int, decisions ...string) Table {
	changes := run.listChanges(index)
	if len(changes) == 0 && len(t) > 0 && index < len(run.Ticks)-1 && slices.Equal(t[len(t)-1].Decisions, decisions) {
		return t
	}
	return append(t, Row{index, changes, decisions})
}

func (r *Run) listChanges(index int) []string {
	changes, tick := []string{}, &r.Ticks[index]
	for i := 0; index == 0 && i < len(r.Params); i++ {
		changes = append(changes, "param "+r.Params[i].Name+" = "+r.Params[i].FormatValue())
	}
	if index == 0 && r.HasSeed {
		changes = append(changes, fmt.Sprint("seed ", r.Seed))
	}
	for _, fact := range r.Facts {
		switch {
		case index > 0 && slices.Equal(fact.Live(tick.Readings), fact.Live(r.Ticks[index-1].Readings)):
		case tick.Readings[fact.Slot] == Omitted:
			changes = append(changes, fact.Name+" is not given")
		case fact.IsList() && tick.Readings[fact.Slot] >= 0:
			changes = append(changes, fact.Name+" = "+strings.ReplaceAll(string(jsonline.AppendFact(nil, fact, tick.Readings)), `"`, ""))
		default:
			changes = append(changes, fact.Name+" = "+fact.Type.Format(tick.Readings[fact.Slot]))
		}
	}
	for _, order := range r.ListOrders(index) {
		changes = append(changes, strings.TrimSuffix(fmt.Sprintf("order %q from %s", order.Text, order.Issuer), " from "))
	}
	switch {
	case index > 0 && slices.Equal(tick.Outcomes, r.Ticks[index-1].Outcomes), index == 0 && len(tick.Outcomes) == 0:
	case len(tick.Outcomes) == 0:
		changes = append(changes, "no outcome")
	default:
		changes = append(changes, "outcome "+strings.Join(tick.Outcomes, " and "))
	}
	if index == 0 || !slices.Equal(tick.Preferred, r.Ticks[index-1].Preferred) {
		for _, path := range tick.Preferred {
			changes = append(changes, "memory prefers "+path)
		}
	}
	return changes
}

// Format returns the lines of the table, with headings for the columns of its decisions.
func (t Table) Format(headings ...string) []string {
	var text strings.Builder
	writer := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	addLine := func(tick string, decisions []string, changes string) {
		_, _ = fmt.Fprintf(writer, "%s\t%s\t%s\n", tick, strings.Join(decisions, "\t"), changes) // a strings.Builder cannot fail
	}
	addLine("tick", headings, "input that changes")
	for i, row := range t {
		switch omittedCount := len(t) - firstRowCount - lastRowCount; {
		case i < firstRowCount || i >= len(t)-lastRowCount || omittedCount == 1:
			addLine(fmt.Sprint(row.Tick), row.Decisions, strings.Join(row.Changes, ", "))
		case i == firstRowCount:
			addLine("…", make([]string, len(headings)), fmt.Sprintf("(%d more rows)", omittedCount))
		}
	}
	_ = writer.Flush()
	var lines []string
	for line := range strings.Lines(text.String()) {
		lines = append(lines, strings.TrimRight(line, " \n"))
	}
	return lines
}
