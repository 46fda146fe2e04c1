package querylang

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/bridle/bridle/internal/calendar"
	"github.com/bridle/bridle/internal/fixed"
	"github.com/bridle/bridle/internal/lang/check"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/syntax"
)

// timeComponents maps each function that extracts a component to its computation from a time's whole seconds.
var timeComponents = map[string]func(seconds int64) int64{
	"year":   newDateComponent(0),
	"month":  newDateComponent(1),
	"day":    newDateComponent(2),
	"hour":   func(seconds int64) int64 { return seconds / 3600 % 24 },
	"minute": func(seconds int64) int64 { return seconds / 60 % 60 },
	"second": func(seconds int64) int64 { return seconds % 60 },
}

func newDateComponent(index int) func(int64) int64 {
	return func(seconds int64) int64 {
		year, month, day := calendar.SplitDate(seconds / calendar.SecondsPerDay)
		return int64([...]int{year, month, day}[index])
	}
}

var (
	intervalPattern = regexp.MustCompile(`^(?:([1-9]\d{0,4}) ?)?(second|minute|hour|day)s?$`)
	secondsPerUnit  = map[string]int64{"second": 1, "minute": 60, "hour": 3600, "day": calendar.SecondsPerDay}
)

func (q *queryChecker) reportArity(n *syntax.Node) *core.Expr {
	q.Report(n.Span, "as in: "+syntax.QueryFunctions[n.Text]+syntax.FlowFunctions[n.Text], "%s has the wrong number of arguments", n.Text)
	return check.NewInvalid()
}

// checkNumberCall builds number(x), which is unknown if x does not spell a number.
func (q *queryChecker) checkNumberCall(n *syntax.Node) *core.Expr {
	if len(n.Args) != 1 {
		return q.reportArity(n)
	}
	if columns := q.findColumns(check.GetColumnName(n.Args[0])); len(columns) == 1 && columns[0].derivedField == nil {
		key := cellKey{table: columns[0].table, column: columns[0].index, kind: core.Number, isLenient: true}
		return newCellSlot(q.internCell(key, columns[0], Cell{IsLenient: true}))
	}
	value := q.CheckExpr(n.Args[0], &check.Scope{}, core.TextType)
	switch value.Type.Kind {
	case core.Number, core.Invalid:
		return value
	case core.Text:
		return q.BuildCall("number", core.ExactType, func(args []core.Datum) core.Datum {
			if number, ok := fixed.ParseDecimal(strings.TrimSpace(args[0].Text)); ok {
				return core.NewNumberDatum(number)
			}
			return core.Datum{}
		}, value)
	default:
		q.Report(n.Span, "tally(C) is 1 or 0 for a condition", "number takes a text, and this is %s", value.Type.Name())
		return check.NewInvalid()
	}
}

func (q *queryChecker) buildTimeCall(name string, result core.Type, seconds *core.Expr, apply func(seconds fixed.Decimal) core.Datum) *core.Expr {
	return q.BuildCall(name, result, func(args []core.Datum) core.Datum { return apply(args[0].Number) }, seconds)
}

// checkTimeCall builds a function of a time. Each has an optional last argument, a UTC offset.
func (q *queryChecker) checkTimeCall(n *syntax.Node) *core.Expr {
	requiredCount := 1 + int(core.Truth(n.Text == "truncate"))
	if len(n.Args) < requiredCount || len(n.Args) > requiredCount+1 {
		return q.reportArity(n)
	}
	offset, hasOffset := int64(0), len(n.Args) > requiredCount
	if hasOffset {
		var ok bool
		offset, ok = calendar.ParseOffset(n.Args[requiredCount].Text)
		if !ok || n.Args[requiredCount].Kind != syntax.TextNode {
			q.Report(n.Args[requiredCount].Span, `write it in quotes, as "+02:00" or "Z"`, "the last argument of %s is not a UTC offset", n.Text)
			return check.NewInvalid()
		}
	}
	t, name := q.inferTimeType(n.Args[0]), check.GetColumnName(n.Args[0])
	switch {
	case name != "" && len(q.findColumns(name)) != 1:
		return q.ResolveColumn(name, n.Args[0].Span, core.Invalid) // it reports the absent or ambiguous column
	case t.IsTimeOfDay && slices.Contains([]string{"timestamp", "year", "month", "day"}, n.Text):
		q.Report(n.Span, `join it to its date, as in timestamp(text(date(day), " ", time))`, "%s needs a date, and this is a time of day", n.Text)
		return check.NewInvalid()
	case n.Text == "timestamp":
		return q.buildTimeCall(n.Text, core.TextType, q.checkInstant(n.Args[0], offset), func(seconds fixed.Decimal) core.Datum {
			return TimeType{Zone: calendar.Offset}.format(seconds, "Z")
		})
	case !t.isTime() && q.GetMajorityKind(name) != core.Date:
		q.Report(n.Args[0].Span, `timestamp(x) converts Unix seconds or ISO 8601; for a spreadsheet's serial days, write timestamp((x - 25569) * 86400)`,
			"%s needs a time such as 2027-01-31 14:05, and %s is not one", n.Text, q.Quote(n.Args[0].Span))
		return check.NewInvalid()
	case hasOffset && t.Zone == calendar.Local:
		q.Report(n.Span, `give its own offset first, as in timestamp(time, "+01:00")`, "%s cannot convert a time that has no UTC offset", n.Text)
		return check.NewInvalid()
	}
	compute, result := q.newTimeFunction(n, offset)
	shift := fixed.NewDecimal(offset, 0)
	return q.buildTimeCall(n.Text, result, q.checkInstant(n.Args[0], 0), func(seconds fixed.Decimal) core.Datum {
		seconds = seconds.Add(shift)
		if t.IsTimeOfDay && t.Zone == calendar.Offset {
			seconds = seconds.FloorMod(fixed.NewDecimal(calendar.SecondsPerDay, 0))
		}
		if whole, ok := calendar.GetWholeSeconds(seconds); ok {
			return compute(seconds, whole)
		}
		return core.Datum{}
	})
}

// newTimeFunction returns the function that n calls, and its result type. Its arguments are already shifted by offset.
func (q *queryChecker) newTimeFunction(n *syntax.Node, offset int64) (compute func(seconds fixed.Decimal, whole int64) core.Datum, result core.Type) {
	resultType, offsetSuffix := q.inferTimeType(n), calendar.FormatOffset(offset)
	switch n.Text {
	case "time_of_day":
		return func(seconds fixed.Decimal, whole int64) core.Datum {
			return resultType.format(seconds.Sub(fixed.NewDecimal(whole-whole%calendar.SecondsPerDay, 0)), "")
		}, core.TextType
	case "truncate":
		interval := q.checkInterval(n.Args[1])
		// Consecutive rows usually share an interval, so its text is cached. A query is evaluated on one goroutine at a time.
		cachedStart, cachedText := int64(-1), core.Datum{}
		return func(_ fixed.Decimal, whole int64) core.Datum {
			if start := whole - whole%interval; start != cachedStart {
				cachedStart, cachedText = start, resultType.format(fixed.NewDecimal(start, 0), offsetSuffix)
			}
			return cachedText
		}, core.TextType
	}
	extract := timeComponents[n.Text]
	return func(_ fixed.Decimal, whole int64) core.Datum { return core.NewIntegerDatum(extract(whole)) }, core.ExactType
}

// checkInterval returns the seconds of a literal such as "15 minutes", which must divide a day.
func (q *queryChecker) checkInterval(n *syntax.Node) (seconds int64) {
	if match := intervalPattern.FindStringSubmatch(strings.ToLower(n.Text)); match != nil && n.Kind == syntax.TextNode {
		count, _ := strconv.ParseInt(match[1], 10, 64) // an absent count gives 0
		seconds = max(count, 1) * secondsPerUnit[match[2]]
	}
	if seconds == 0 || calendar.SecondsPerDay%seconds != 0 {
		q.Report(n.Span, `write "second", "minute", "hour", "day" or a multiple such as "15 minutes"`, "the interval of truncate must divide a day")
	}
	return seconds
}

// checkInstant returns the seconds of n, which is a time, a date, a number of Unix seconds or a text in ISO 8601.
// A value with no UTC offset is taken to have localOffset.
func (q *queryChecker) checkInstant(n *syntax.Node, localOffset int64) *core.Expr {
	toUTC := func(seconds fixed.Decimal) core.Datum {
		return core.NewNumberDatum(seconds.Sub(fixed.NewDecimal(localOffset, 0)))
	}
	if t := q.inferTimeType(n); t.Zone == calendar.Local && localOffset != 0 {
		return q.buildTimeCall("to UTC", core.ExactType, q.checkSeconds(n), toUTC)
	} else if t.isTime() {
		return q.checkSeconds(n)
	}
	value := q.CheckExpr(n, &check.Scope{}, core.Type{Kind: check.OrderedKind})
	kind := value.Type.Kind
	if kind == core.Bool {
		q.Report(n.Span, "give a timestamp, or a number of Unix seconds", "%s is bool, but a time is needed", q.Quote(n.Span))
	}
	return q.BuildCall("instant", core.ExactType, func(args []core.Datum) core.Datum {
		switch kind {
		case core.Number:
			return core.NewNumberDatum(args[0].Number.Add(fixed.NewDecimal(calendar.UnixEpochSeconds, 0)))
		case core.Date:
			return toUTC(args[0].Number.Mul(fixed.NewDecimal(calendar.SecondsPerDay, 0)))
		default:
		}
		switch timestamp, ok := calendar.ParseTimestamp(args[0].Text); {
		case !ok:
			return core.Datum{}
		case timestamp.Zone == calendar.Local:
			return toUTC(timestamp.Seconds)
		default:
			return core.NewNumberDatum(timestamp.Seconds)
		}
	}, value)
}
