package panels

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/orders"
	"github.com/bridle/bridle/refusals"
)

// maxRefusedOrders bounds the refused and lapsed orders that are listed, newest first.
const maxRefusedOrders = 8

func (b sheetBuilder) buildOrdersPanel() Panel {
	p := Panel{EmptyText: "No order stands."}
	if step := b.decision.Step(); step != "" {
		p.Rows = append(p.Rows, Row{Mark: Standing, Goal: NoGoal, Label: step, Value: "current step", Detail: "of the running procedure"})
	}
	standing := b.decision.Standing()
	for i, order := range b.explanation.Standing {
		row := Row{Mark: Standing, Goal: NoGoal, Label: order.Text, Value: "standing", ArrivalTick: b.recent.Arrivals.findTick(standing[i])}
		row.Detail, row.Lines = b.describeOrder(standing[i])
		if position := slices.IndexFunc(b.explanation.Refusals, func(r refusals.Refusal) bool { return r.Reason == refusals.Unsatisfiable }); order.Unmet && position >= 0 {
			row.Mark, row.Value = Unmet, "unmet"
			row.Detail = strings.TrimPrefix(b.explanation.Refusals[position].Cited(), fmt.Sprintf("%q ", order.Text))
		}
		if order.TicksLeft > 0 {
			row.Note = b.formatTimeLeft(order.TicksLeft)
		}
		row.Detail = formatIssuer(order.Issuer) + row.Detail
		p.Rows = append(p.Rows, row)
	}
	for ticksAgo := range b.recent.Len() {
		m := b.recent.summaryAt(ticksAgo)
		for _, answer := range slices.Backward(m.answers) {
			if len(p.Rows) < len(b.explanation.Standing)+maxRefusedOrders {
				p.Rows = append(p.Rows, buildAnswerRow(answer, m.tick))
			}
		}
	}
	for _, r := range b.explanation.Refusals {
		if r.Stage == refusals.Action && r.Reason == refusals.Unmappable {
			p.Rows = append(p.Rows, Row{Mark: Refused, Goal: NoGoal, Label: r.Subject, Value: "refused outcome", Detail: r.Detail})
		} else if r.Reason == refusals.InvariantFailed {
			p.Rows = append(p.Rows, Row{Mark: Refused, Goal: NoGoal, Label: r.Subject, Value: "fails", Detail: r.Cited(), Lines: b.sources.appendRange(nil, r.Rule, 1)})
		}
	}
	return p
}

func buildAnswerRow(answer orders.Answer, tick int64) Row {
	if answer.Status == orders.Lapsed {
		return Row{Mark: NotAdmitted, Goal: NoGoal, Label: answer.Text, Value: fmt.Sprint("lapsed on tick ", tick), Detail: strings.TrimSuffix(formatIssuer(answer.Issuer), ": ")}
	}
	return Row{Mark: Refused, Goal: NoGoal, Label: answer.Text, Value: "refused", Detail: formatIssuer(answer.Issuer) + answer.Refusal.Detail, ArrivalTick: &tick}
}

// formatTimeLeft returns tickCount as a duration, or in ticks if the policy has no tick period.
func (b sheetBuilder) formatTimeLeft(tickCount int64) string {
	if b.program.TickPeriod == 0 {
		return core.FormatTickCount(tickCount) + " left"
	}
	return (time.Duration(tickCount) * b.program.TickPeriod).String() + " left"
}

func formatIssuer(issuer string) string {
	if issuer == "" {
		return ""
	}
	return "from " + issuer + ": "
}

// describeOrder lists the clauses of the order that standing is an instance of, and quotes its source.
func (b sheetBuilder) describeOrder(standing orders.Standing) (clauses string, source []Line) {
	program := b.program
	var parts []string
	for _, order := range standing.Declarations() {
		source = b.sources.appendSpan(source, order.Span)
		for _, prohibition := range order.Forbids {
			part := "forbids " + strings.Join(prohibition.Targets, ", ")
			if prohibition.When.Op != core.Const {
				part += " when " + substitutePlaceholders(program.Quote(prohibition.When.Span), standing.Holes())
			}
			parts = append(parts, part)
		}
		var capped []string
		for _, limit := range order.Caps {
			parameters := limit.Norm
			if parameters == nil {
				parameters = []*core.Field{limit.Param}
			}
			for _, parameter := range parameters {
				capped = append(capped, b.describeCap(limit.Action.Name, parameter.Name))
			}
		}
		if capped != nil {
			parts = append(parts, "caps "+strings.Join(capped, ", "))
		}
		if order.Demands != nil {
			parts = append(parts, "demands "+order.Demands.Name)
		}
		if order.Until != nil {
			parts = append(parts, "until "+substitutePlaceholders(program.Quote(order.Until.Span), standing.Holes()))
		}
	}
	return strings.Join(parts, "; "), source
}

var dottedNamePattern = regexp.MustCompile(`[\pL\d_.]+`)

// substitutePlaceholders replaces the name of each of arguments in condition with its value.
func substitutePlaceholders(condition string, arguments []refusals.Reading) string {
	return dottedNamePattern.ReplaceAllStringFunc(condition, func(name string) string {
		if position := slices.IndexFunc(arguments, func(argument refusals.Reading) bool { return argument.Name == name }); position >= 0 {
			return arguments[position].Value
		}
		return name
	})
}
