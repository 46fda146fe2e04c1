package syntax

import (
	"slices"
	"strings"
)

const (
	// CommaHint is for a text with a comma between two digits.
	CommaHint      = "write a number with a point and no comma, as in 1.5 or 10000"
	caseHintPrefix = "keywords are in lower case: write "
)

var (
	operandKeywords = append([]string{"doing", "done", "failed"}, ReservedWords...)
	keywords        = slices.Concat(DeclarationKeywords, operandKeywords, ScenarioKeywords, []string{
		"more", "less", "held", "fresh", "witness", "key", "keep", "uses", "min", "max", "forbids", "caps", "demands", "at",
		"never", "always", "from", "within", "refused", "unknown", "sequence", "rotate", "random", "score", "weight", "repeat", "restart",
		"timeout", "retry", "until", "commit", "next", "if", "then", "else", "extends", "before", "except", "group", "with", "assert",
	})
)

// GetCaseHint returns a hint if word differs from one of candidates only in letter case, and "" otherwise.
func GetCaseHint(word *Token, candidates []string) string {
	if lower := strings.ToLower(word.Text); word.Kind == WordToken && lower != word.Text && slices.Contains(candidates, lower) {
		return caseHintPrefix + lower
	}
	return ""
}

// AcceptIgnoringCase accepts keyword. Within a line it also accepts the wrong letter case, and reports that as a problem.
func (p *Parser) AcceptIgnoringCase(keyword string) bool {
	t := p.Peek(0)
	if t.StartsLine || t.Text == keyword || t.Kind != WordToken || !strings.EqualFold(t.Text, keyword) {
		return p.Accept(keyword)
	}
	p.Report(p.Advance().Span, caseHintPrefix+keyword, "%s is not a keyword", t.Text)
	return true
}

// getTypoHint returns a hint if a decimal comma or letter case caused the syntax error at the next token, and "" otherwise.
func (p *Parser) getTypoHint() string {
	for i := max(p.Index-2, 0); i < p.Index && i+2 < len(p.Tokens); i++ {
		if p.Tokens[i].Kind == NumberToken && p.HasCommaBetweenDigits(p.Tokens[i].Span, p.Tokens[i+2].Span) {
			return CommaHint
		}
	}
	if hint := GetCaseHint(p.Peek(0), keywords); hint != "" || p.Index == 0 || p.Peek(0).StartsLine {
		return hint
	}
	return GetCaseHint(&p.Tokens[p.Index-1], keywords)
}

// ScenarioKeywords lists the keywords that start a line of a scenario file.
var ScenarioKeywords = []string{"scenario", "after", "set", "unset", "order", "outcome", "tick", "expect"}
