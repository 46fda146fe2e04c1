package scenariolang

import (
	"regexp"
	"slices"
	"strings"

	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/syntax"
)

// ResolveSymbols adds the scenarios of source, and the uses in them, to symbols, which holds the symbols of program.
func ResolveSymbols(source core.Source, program *core.Program, reasons []string, symbols *syntax.SymbolTable) {
	r := &syntax.Reporter{Source: &source, Symbols: symbols}
	for _, scenario := range parseScenarios(r, program, reasons) {
		span := scenario.nameSpan
		r.RecordDeclaration(scenario, "scenario", syntax.Token{Text: source.Text[span.Start:span.End], Span: span}, core.Type{}, nil)
		if count := len(scenario.Steps); count > 0 {
			span = scenario.Steps[count-1].Span
		}
		symbols.Extents = append(symbols.Extents, syntax.Location{Source: r.Source, Span: scenario.Span.ExtendTo(span)})
	}
}

// recordVariableCandidates records the variables of the given kinds as valid at the next token.
func (p *scenarioParser) recordVariableCandidates(kinds ...core.HistoryKind) {
	p.RecordCandidates(*p.Peek(0), "value", func() []string {
		return core.Names(slices.DeleteFunc(slices.Clone(p.program.Histories), func(h *core.History) bool { return !slices.Contains(kinds, h.Kind) }))
	})
}

// recordHistory records the names in span, whose text is the name of h: a state, a goal's variable such as step(GOAL), or a call such as since(C).
func (p *scenarioParser) recordHistory(h *core.History, span core.Span) {
	if p.Symbols == nil {
		return
	}
	if h.Kind == core.State || h.Kind == core.Param {
		p.RecordUse(&h.Field, syntax.Token{Text: h.Name, Span: span})
		return
	}
	if h.Kind == core.Derived {
		for _, use := range p.Symbols.Uses {
			if symbol := p.Symbols.ByKey[use.Key]; symbol != nil && use.Source != p.Source && h.Span.Start <= use.Start && use.End <= h.Span.End {
				p.RecordUse(use.Key, syntax.Token{Text: symbol.Name, Span: span})
			}
		}
		return
	}
	_, path, _ := strings.Cut(strings.TrimSuffix(h.Name, ")"), "(")
	goalName, optionName, _ := strings.Cut(path, ".")
	if goal := p.program.Goal(goalName); goal != nil {
		p.RecordUse(goal, syntax.Token{Text: goalName, Span: span})
		p.RecordUse(core.Find(goal.Options, optionName), syntax.Token{Text: optionName, Span: span})
		if value := p.Peek(1); h.Type.Kind == core.Member {
			p.RecordUse(core.Find(goal.Options, value.Text), *value)
		}
	}
}

// recordOrder records the enum members that fill the holes of an order's text.
func (p *scenarioParser) recordOrder(text syntax.Token) {
	if p.Symbols == nil {
		return
	}
	for _, order := range p.program.Orders {
		for _, phrase := range order.Phrases {
			if slices.ContainsFunc(order.Holes, func(hole *core.Hole) bool { return hole.Type.Enum != nil }) {
				p.recordHoleValues(phrase, text.Span)
			}
		}
	}
}

func (p *scenarioParser) recordHoleValues(phrase core.Phrase, span core.Span) {
	const separator = `[\s_]*`
	pattern := `(?i)^.\s*(?:cancel\s+)?`
	var holes []*core.Hole
	for _, part := range phrase.Parts {
		if part.Hole == nil {
			pattern += regexp.QuoteMeta(part.Word) + separator
		} else {
			pattern += `(.+?)` + separator
			holes = append(holes, part.Hole)
		}
	}
	matcher, err := regexp.Compile(pattern + `(?:\sfor \S+ \S+)?[.!]?.$`)
	if err != nil {
		return
	}
	groups := matcher.FindStringSubmatchIndex(p.Text[span.Start:span.End])
	for i := 0; groups != nil && i < len(holes); i++ {
		value := core.Span{Start: span.Start + groups[2*i+2], End: span.Start + groups[2*i+3]}
		enum := holes[i].Type.Enum
		for j := 0; enum != nil && j < len(enum.Members); j++ {
			if text := p.Text[value.Start:value.End]; slices.Equal(core.Words(text), core.Words(enum.Members[j])) {
				p.RecordUse(syntax.MemberKey{Enum: enum, Name: enum.Members[j]}, syntax.Token{Text: text, Span: value})
			}
		}
	}
}
