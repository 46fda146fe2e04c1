package querylang

import (
	"slices"

	"github.com/bridle/bridle/internal/lang/check"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/syntax"
	"github.com/bridle/bridle/internal/spell"
)

// Pipeline is a query as written, before its columns are known.
type Pipeline struct {
	core.Source
	Tables []string // the joined tables, in order
	Names  []string // every identifier and path in the source, a superset of the column names

	stages []stageSyntax
	store  *core.Store
}

type stageSyntax struct {
	verb      syntax.Token
	value     *syntax.Node
	count     syntax.Token
	ascending bool
	items     []itemSyntax // the keys of a group, or some reducers
	core.Span
}

type itemSyntax struct {
	label   *syntax.Token
	verb    syntax.Token
	value   *syntax.Node
	percent syntax.Token
	core.Span
}

type queryParser struct{ *syntax.Parser }

// Parse parses a pipeline, and rejects unknown operations and functions.
func Parse(source core.Source) (*Pipeline, *Error) {
	q := &Pipeline{Source: source, store: core.NewStore()}
	r := &syntax.Reporter{Source: &q.Source, Dialect: syntax.QueryDialect}
	if len(source.Text) > MaxSource {
		r.Report(syntax.FirstLine, "ask several questions", "the query is larger than %d KiB", MaxSource>>10)
	} else {
		p := &queryParser{syntax.NewParser(r)}
		p.TryParse(func() { p.parsePipeline(q) })
	}
	if r.Err() != nil {
		failedCheck := CheckVocabulary
		if r.HasNondeterministicCall {
			failedCheck = CheckDeterminism
		}
		return nil, &Error{Check: failedCheck, Problems: r.Problems}
	}
	return q, nil
}

func (p *queryParser) parsePipeline(q *Pipeline) {
	const example = `rows | filter(status == "approved") | sum(amount)`
	for _, t := range p.Tokens {
		if t.Kind == syntax.WordToken {
			q.Names = append(q.Names, t.Text)
		}
	}
	p.Expect(example, "rows")
	if p.Accept("(") {
		p.Expect(example, ")")
	}
	for p.Peek(0).Kind != syntax.EndToken {
		p.Expect(example, "|")
		stage := stageSyntax{verb: *p.Peek(0)}
		if p.IsAt(Verbs[1:]...) && !p.Peek(1).Is(":") {
			p.Advance()
			p.parseStage(q, &stage)
		} else {
			stage.verb.Text, stage.items = "reduce", syntax.ParseCommaList(p.Parser, example, p.parseReducer)
		}
		stage.Span = stage.verb.ExtendTo(p.GetPreviousToken().Span)
		q.stages = append(q.stages, stage)
		q.collectColumnNames(stage.value)
		for _, item := range stage.items {
			q.collectColumnNames(item.value)
		}
		if stage.verb.Is("reduce") && p.IsAt("+", "-", "*", "/") {
			p.Fail(p.Peek(0).Span, "name the results and add a step, as in: first: min(time), last: max(time) | max(last - first)", "a reducer is not an operand")
		}
	}
}

// collectColumnNames appends the column references in root to p.Names.
func (p *Pipeline) collectColumnNames(root *syntax.Node) {
	for pending := []*syntax.Node{root}; len(pending) > 0; pending = pending[1:] {
		if n := pending[0]; n != nil {
			if name := check.GetColumnName(n); name != "" {
				p.Names = append(p.Names, name)
			}
			pending = append(pending, n.Args...)
		}
	}
}

// Usage holds an example of each pipeline verb.
var Usage = map[string]string{
	"filter": `filter(status == "approved")`,
	"join":   "join(customers, customer_id == id)",
	"group":  "group(region, year: year(issued))",
	"top":    "top(3, amount), or top(3, min amount) for the least",
}

func (p *queryParser) parseStage(q *Pipeline, stage *stageSyntax) {
	example := Usage[stage.verb.Text]
	p.Expect(example, "(")
	switch stage.verb.Text {
	case "filter":
		stage.value = p.ParseExpression(example)
	case "join":
		if p.Peek(0).Kind == syntax.StringToken {
			q.Tables = append(q.Tables, p.Advance().Text)
		} else {
			q.Tables = append(q.Tables, p.ParsePath(example).String())
		}
		p.Expect(example, ",", "on")
		stage.value = p.ParseExpression(example)
	case "group":
		stage.items = syntax.ParseCommaList(p.Parser, example, func(example string) itemSyntax {
			item := itemSyntax{label: p.parseLabel(), value: p.ParseExpression(example)}
			item.Span = item.value.Span
			return item
		})
	case "top":
		stage.count = p.ParseNumber(example)
		if p.Accept(",", "by") {
			if after := p.Peek(1); p.IsAt("min", "max") && (after.Kind == syntax.WordToken || after.Kind == syntax.NumberToken) {
				stage.ascending = p.Advance().Text == "min"
			}
			stage.value = p.ParseExpression(example)
		}
	}
	p.Expect(example, ")")
}

func (p *queryParser) parseLabel() *syntax.Token {
	if !p.Peek(0).IsName() || !p.Peek(1).Is(":") {
		return nil
	}
	p.Index += 2
	return &p.Tokens[p.Index-2]
}

func (p *queryParser) parseReducer(example string) itemSyntax {
	item := itemSyntax{label: p.parseLabel()}
	item.verb = p.ParseName(example)
	p.RejectNondeterministic(item.verb)
	if !item.verb.Is(Reducers...) {
		hint := spell.Hint(item.verb.Text, slices.Concat(Verbs[1:], Reducers))
		if replacement, ok := map[string]string{"avg": "mean", "average": "mean", "where": "filter", "sort": "top", "limit": "top", "quantile": "percentile"}[item.verb.Text]; ok {
			hint = "use " + replacement
		}
		p.Fail(item.verb.Span, hint, "there is no operation %s", item.verb.Text)
	}
	example = item.verb.Text + "(amount)"
	if item.verb.Is("percentile") {
		example = "percentile(amount, 95)"
	}
	if counts := item.verb.Is("count"); !counts || p.IsAt("(") {
		p.Expect(example, "(")
		if !counts || !p.IsAt(")") && !p.Accept("*") {
			item.value = p.ParseExpression(example)
		}
		if item.verb.Is("percentile") {
			p.Expect(example, ",")
			item.percent = p.ParseNumber(example)
		}
		p.Expect(example, ")")
	}
	item.Span = item.verb.ExtendTo(p.GetPreviousToken().Span)
	return item
}
