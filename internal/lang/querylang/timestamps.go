package querylang

import (
	"slices"

	"github.com/bridle/bridle/internal/calendar"
	"github.com/bridle/bridle/internal/fixed"
	"github.com/bridle/bridle/internal/lang/check"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/syntax"
)

// TimeType is the static type of a timestamp or a time of day. The zero value marks any other expression.
// At run time such a value is a text in ISO 8601, or its seconds while it is an operand.
type TimeType struct {
	Zone        calendar.Zone
	IsTimeOfDay bool
}

func (t TimeType) isTime() bool { return t.Zone != 0 }

// Parse parses an ISO 8601 text as a value of t.
func (t TimeType) Parse(text string) (calendar.Time, bool) {
	if t.IsTimeOfDay {
		return calendar.ParseTimeOfDay(text)
	}
	return calendar.ParseTimestamp(text)
}

// format returns the text of seconds. It ends with offsetSuffix if t has an offset.
func (t TimeType) format(seconds fixed.Decimal, offsetSuffix string) core.Datum {
	if t.Zone != calendar.Offset {
		offsetSuffix = ""
	}
	formatSeconds := calendar.FormatTimestamp
	if t.IsTimeOfDay {
		formatSeconds = calendar.FormatTimeOfDay
	}
	text, ok := formatSeconds(seconds, offsetSuffix)
	return core.Datum{Known: ok, Text: text}
}

// inferTimeType returns the type of n if it is a timestamp or a time of day.
func (q *queryChecker) inferTimeType(n *syntax.Node) TimeType {
	if columns := q.findColumns(check.GetColumnName(n)); len(columns) == 1 {
		return columns[0].TimeType
	}
	switch isCall := n.Kind == syntax.FlowCallNode && len(n.Args) > 0; {
	case n.Kind == syntax.TextNode:
		for _, t := range []TimeType{{}, {IsTimeOfDay: true}} {
			if value, ok := t.Parse(n.Text); ok {
				return TimeType{value.Zone, t.IsTimeOfDay}
			}
		}
	case isCall && n.Text == "timestamp":
		return TimeType{Zone: calendar.Offset}
	case isCall && n.Text == "time_of_day":
		return TimeType{calendar.Local, true}
	case isCall && n.Text == "truncate":
		if t := q.inferTimeType(n.Args[0]); t.isTime() {
			return t
		}
		return TimeType{Zone: calendar.Offset}
	case isAdditive(n):
		if left, right := q.inferTimeType(n.Args[0]), q.inferTimeType(n.Args[1]); !right.isTime() {
			return left
		} else if n.Text == "+" && !left.isTime() {
			return right
		}
	}
	return TimeType{}
}

func isAdditive(n *syntax.Node) bool {
	return n.Kind == syntax.OperatorNode && len(n.Args) == 2 && (n.Text == "+" || n.Text == "-")
}

// IsQueryOperation implements check.ColumnResolver.
func (q *queryChecker) IsQueryOperation(n *syntax.Node) bool {
	isTime := func(arg *syntax.Node) bool { return q.inferTimeType(arg).isTime() }
	switch {
	case n.Kind == syntax.FlowCallNode:
		return syntax.QueryFunctions[n.Text] != "" || timeComponents[n.Text] != nil && len(n.Args) > 0 && isTime(n.Args[0])
	case isAdditive(n):
		return slices.ContainsFunc(n.Args, isTime)
	case n.Kind != syntax.OperatorNode || n.Text != "in" && !slices.Contains(syntax.Comparisons, n.Text):
		return false
	}
	isEquality := n.Text == "in" || n.Text == "==" || n.Text == "!="
	return slices.ContainsFunc(n.Args, func(arg *syntax.Node) bool { return arg.Kind != syntax.TextNode }) &&
		!slices.ContainsFunc(n.Args, func(arg *syntax.Node) bool {
			// A column that mixes times with other texts is tested for equality as text.
			columns := q.findColumns(check.GetColumnName(arg))
			return !isTime(arg) || isEquality && columns != nil && columns[0].HasNonTimes
		})
}

// CheckQueryOperation implements check.ColumnResolver.
func (q *queryChecker) CheckQueryOperation(n *syntax.Node) *core.Expr {
	switch {
	case n.Kind == syntax.FlowCallNode && n.Text == "number":
		return q.checkNumberCall(n)
	case n.Kind == syntax.FlowCallNode:
		return q.checkTimeCall(n)
	case !isAdditive(n):
		return q.checkTimeComparison(n)
	}
	if t := q.inferTimeType(n); t.isTime() {
		return q.buildTimeCall("shift", core.TextType, q.checkSeconds(n), func(seconds fixed.Decimal) core.Datum { return t.format(seconds, "Z") })
	}
	if n.Text == "+" || !q.inferTimeType(n.Args[0]).isTime() {
		q.Report(n.Span, "subtract one time from another, or add seconds to a time", "%s is not defined for these operands", n.Text)
		return check.NewInvalid()
	}
	left, right, ok := q.checkTimeOperands(n, n.Args[1])
	if !ok {
		return check.NewInvalid()
	}
	return core.NewCompound(core.Sub, core.ExactType, left, right)
}

// checkTimeOperands returns the seconds of the first operand of n and of other, which must have the same type.
func (q *queryChecker) checkTimeOperands(n, other *syntax.Node) (left, right *core.Expr, ok bool) {
	switch leftType, rightType := q.inferTimeType(n.Args[0]), q.inferTimeType(other); {
	case leftType.IsTimeOfDay != rightType.IsTimeOfDay:
		q.Report(n.Span, "time_of_day(x) takes the time of a timestamp", "one operand is a timestamp, and the other a time of day")
	case leftType.Zone != rightType.Zone:
		q.Report(n.Span, `write both with an offset, as in "2027-01-31T10:00:00Z", or both without; date(x) takes the day`, "only one of these timestamps has a UTC offset")
	default:
		left, right = q.checkSeconds(n.Args[0]), q.checkSeconds(other)
		return left, right, !check.IsInvalid(left) && !check.IsInvalid(right)
	}
	return nil, nil, false
}

func (q *queryChecker) checkTimeComparison(n *syntax.Node) *core.Expr {
	var tests []*core.Expr
	for _, other := range n.Args[1:] {
		left, right, ok := q.checkTimeOperands(n, other)
		switch {
		case !ok:
			return check.NewInvalid()
		case n.Text == "<" || n.Text == ">=":
			tests = append(tests, core.Logic(core.Less, left, right))
		case n.Text == ">" || n.Text == "<=":
			tests = append(tests, core.Logic(core.Less, right, left))
		default:
			tests = append(tests, core.Logic(core.Equal, left, right))
		}
	}
	switch n.Text {
	case "in":
		return core.Logic(core.Or, tests...)
	case "!=", "<=", ">=":
		return core.Logic(core.Not, tests[0])
	}
	return tests[0]
}

// checkSeconds returns the seconds of n, for which inferTimeType must give a time.
func (q *queryChecker) checkSeconds(n *syntax.Node) *core.Expr {
	t := q.inferTimeType(n)
	switch name := check.GetColumnName(n); {
	case n.Kind == syntax.TextNode:
		value, _ := t.Parse(n.Text) // inferTimeType has parsed it
		return q.CheckKind(&syntax.Node{Kind: syntax.NumberNode, Text: value.Seconds.String(), Span: n.Span}, &check.Scope{}, core.Number)
	case q.IsTableColumn(name):
		return newCellSlot(q.getTimeCell(q.findColumns(name)[0], core.Number))
	case isAdditive(n):
		time, shift := n.Args[0], n.Args[1]
		if q.inferTimeType(shift).isTime() {
			time, shift = shift, time
		}
		seconds, shiftSeconds := q.checkSeconds(time), q.CheckKind(shift, &check.Scope{}, core.Number)
		if check.IsInvalid(seconds) || check.IsInvalid(shiftSeconds) {
			return check.NewInvalid()
		}
		return core.NewCompound(map[string]core.Op{"+": core.Add, "-": core.Sub}[n.Text], core.ExactType, seconds, shiftSeconds)
	}
	return q.BuildCall("seconds", core.ExactType, func(args []core.Datum) core.Datum {
		value, ok := t.Parse(args[0].Text)
		return core.Datum{Known: ok, Number: value.Seconds}
	}, q.CheckKind(n, &check.Scope{}, core.Text))
}

// getTimeCell returns the cell that reads a column of times as kind: Text for ISO 8601, or Number for seconds.
func (q *queryChecker) getTimeCell(column visibleColumn, kind core.Kind) *Cell {
	key := cellKey{table: column.table, column: column.index, kind: kind, isTime: true}
	return q.internCell(key, column, Cell{TimeType: column.TimeType})
}

func newCellSlot(cell *Cell) *core.Expr {
	return core.NewScopedSlot(cell.Type, cell.Slot, core.ChoiceScope)
}
