package policylang

import (
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/bridle/bridle/internal/fixed"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/syntax"
)

// newUnboundedHoleType is the type of a hole with no declared range.
func newUnboundedHoleType(scale int) core.Type {
	limit := 1_000_000_000 * fixed.Unit(scale)
	return core.Type{Kind: core.Number, Scale: scale, Min: -limit, Max: limit}
}

// checkPhrases reads an order's phrases and declares their holes.
func (c *policyChecker) checkPhrases(order *core.Order, texts []syntax.Token) (ok bool) {
	before := len(c.Problems)
	for i, text := range texts {
		phrase := c.checkPhrase(order, text, i == 0)
		holes := 0
		for _, part := range phrase.Parts {
			holes += int(core.Truth(part.Hole != nil))
		}
		switch {
		case len(phrase.Parts) == 0 && len(c.Problems) > before:
		case len(phrase.Parts) == 0:
			c.Report(text.Span, `write what the operator will say, as in "halt"`, "this phrase is empty")
		case phrase.Parts[0].Word == core.Cancel:
			c.Report(text.Span, "start it with another word", "a phrase that starts with cancel withdraws an order")
		case holes != len(order.Holes) && len(c.Problems) == before:
			c.Report(text.Span, "give each phrase of an order the same holes, once each", "this phrase's holes differ from the order's")
		}
		order.Phrases = append(order.Phrases, phrase)
	}
	return len(c.Problems) == before
}

func (c *policyChecker) checkPhrase(order *core.Order, text syntax.Token, first bool) core.Phrase {
	phrase := core.Phrase{Span: text.Span}
	source := core.TrimFinalPunctuation(norm.NFC.String(text.Text))
	if len(source) > core.MaxPhrase {
		c.Report(text.Span, "shorten it", "a phrase has at most %d bytes", core.MaxPhrase)
		return phrase
	}
	holes := core.HolePattern.FindAllString(source, -1)
	for i, between := range core.HolePattern.Split(source, -1) {
		if strings.ContainsAny(between, "{}") {
			c.Report(text.Span, `as in: "stay out of {z: Zone}"`, "the braces of this phrase do not pair up")
		}
		phrase.Text += between
		for _, word := range core.SplitWords(core.NormalizeText(between)) {
			phrase.Parts = append(phrase.Parts, core.Part{Word: word})
		}
		if i == len(holes) {
			break
		}
		if hole := c.checkHole(order, holes[i], text.Span, first); hole != nil && !slices.Contains(phrase.Parts, core.Part{Hole: hole}) {
			phrase.Text += "{" + hole.Name + "}"
			phrase.Parts = append(phrase.Parts, core.Part{Hole: hole})
		} else if hole != nil {
			c.Report(text.Span, "rename one of the two", "this phrase has two holes named %s", hole.Name)
		}
	}
	return phrase
}

// checkHole reads "{name}" or "{name: type}". An order's first phrase declares its holes.
func (c *policyChecker) checkHole(order *core.Order, text string, span core.Span, first bool) *core.Hole {
	const example = "{n}, {z: Zone} or {n: int 0..100}"
	inner := &syntax.Reporter{Source: &core.Source{Text: text}}
	p := syntax.NewParser(inner)
	var decl syntax.FieldDecl
	if !p.TryParse(func() {
		p.Expect(example, "{")
		if p.Peek(1).Is(":") {
			decl = p.ParseField(example)
		} else {
			decl.Name = p.ParseName(example)
		}
		p.Expect(example, "}")
	}) || len(inner.Problems) > 0 {
		c.Report(span, "as in: "+example, "%s is not a hole", text)
		return nil
	}
	for _, t := range []*syntax.Token{&decl.Name, &decl.Kind, decl.Low, decl.High} {
		if t != nil {
			t.Span = span
		}
	}
	known := core.Find(order.Holes, decl.Name.Text)
	if known != nil && decl.Kind.Text == "" {
		return known
	}
	hole := c.newHole(decl)
	switch {
	case known != nil && known.Type != hole.Type:
		c.Report(span, "give its type in the first phrase", "the hole %s has two types", hole.Name)
	case known == nil && !first:
		c.Report(span, "give each phrase of an order the same holes", "the first phrase has no hole %s", hole.Name)
	case known == nil:
		hole.Slot = c.AllocateSlots(1, span)
		order.Holes = append(order.Holes, hole)
		return hole
	}
	return known
}

func (c *policyChecker) newHole(decl syntax.FieldDecl) *core.Hole {
	const openScale = 6
	if c.IsValue(decl.Name.Text) {
		c.Report(decl.Name.Span, "choose another name for the hole", "%s is already a fact or a let", decl.Name.Text)
	}
	hole := &core.Hole{Field: core.Field{Name: decl.Name.Text, Span: decl.Name.Span}, Open: decl.Low == nil}
	switch {
	case hole.Open && decl.Kind.Is("int"):
		hole.Type = newUnboundedHoleType(0)
	case hole.Open && (decl.Kind.Text == "" || decl.Kind.Is("decimal")):
		hole.Type = newUnboundedHoleType(openScale)
	default:
		hole.Type = c.ResolveType(decl)
		if hole.Type.Kind == core.Bool {
			c.Report(decl.Name.Span, "write two orders", "a hole is a number or an enum's member")
		}
	}
	return hole
}
