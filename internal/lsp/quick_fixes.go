package lsp

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/syntax"
)

// CodeAction offers the edits that the hints of the errors in a range describe. Each is checked first, and dropped unless it removes its error.
func (s *server) CodeAction(_ context.Context, params *protocol.CodeActionParams) ([]protocol.CommandOrCodeAction, error) {
	files, d, err := s.readRequestDocument(params.TextDocument)
	actions := []protocol.CommandOrCodeAction{}
	if only := params.Context.Only; err != nil || len(only) > 0 && !slices.Contains(only, protocol.CodeActionKindQuickFix) {
		return actions, err
	}
	problems := files.checkDocument(d).errors
	for _, problem := range problems {
		if problem.File != d.path || d.findLine(problem.End) < int(params.Range.Start.Line) || d.findLine(problem.Start) > int(params.Range.End.Line) {
			continue
		}
		fixes := slices.DeleteFunc(proposeFixes(d, problem), func(f fix) bool { return !files.isEffective(d, f.edit, problem, problems) })
		for _, f := range fixes {
			actions = append(actions, &protocol.CodeAction{
				Title: f.title, Kind: new(protocol.CodeActionKindQuickFix), IsPreferred: new(len(fixes) == 1),
				Diagnostics: []protocol.Diagnostic{files.convertProblem(d, problem, protocol.DiagnosticSeverityError)},
				Edit:        &protocol.WorkspaceEdit{Changes: map[uri.URI][]protocol.TextEdit{d.uri: d.toTextEdits(f.edit)}},
			})
		}
	}
	return actions, nil
}

// isEffective reports whether e removes fixed, which is one of problems, and causes no other problem on the lines that it changes.
func (s *snapshot) isEffective(d *document, e edit, fixed core.Problem, problems core.Problems) bool {
	edited := d.applyEdits(e)
	counts := map[string]int{}
	for _, problem := range problems {
		counts[problem.Message]++
	}
	counts[fixed.Message]--
	for _, problem := range s.withDocuments(edited).checkDocument(edited).errors {
		counts[problem.Message]--
		line := problem.Line - 1
		isOnEditedLine := problem.File == d.path && edited.findLine(e.start) <= line && line <= edited.findLine(e.start+len(e.text))
		if counts[problem.Message] < 0 && (isOnEditedLine || problem.Message == fixed.Message) {
			return false
		}
	}
	return true
}

type fix struct {
	title string
	edit
}

// fixRules maps the wording of a hint to the edits that it describes. code is the pattern's group.
var fixRules = []struct {
	pattern *regexp.Regexp
	propose func(at location, code string) []fix
}{
	{regexp.MustCompile(`did you mean (.+?)\?`), proposeReplacement},
	{regexp.MustCompile(`^choose from: (.+)`), proposeChoices},
	{regexp.MustCompile(`^write one of these, with no quotes: (.+)`), proposeChoices},
	{regexp.MustCompile(`^(?:write|use) (.+?)(?: alone)?$`), proposeReplacement},
	{regexp.MustCompile(`^keywords are in lower case: write (\w+)`), proposeLowerCase},
	{regexp.MustCompile(`^write (\S+ (?:ms|s|min))$|: write (\S+)$`), proposeUnit},
	{regexp.MustCompile(`^(remove) (?:it|on demand|one of the two)$`), proposeRemoval},
	{regexp.MustCompile(`^add a line (?:to the policy )?such as: (.+)`), proposeLine},
	{regexp.MustCompile(`^write (override) before it`), proposeLinePrefix},
	{regexp.MustCompile(`^write (sequence|random|by score) before the goal's \{`), proposeGoalModifier},
	{regexp.MustCompile(`^add it to the step: (.+)`), proposeClause},
	{regexp.MustCompile(`^start a comment with (#)`), func(at location, code string) []fix {
		return []fix{{"Replace // with #", edit{at.start, at.start + len("//"), code}}}
	}},
	{regexp.MustCompile(`^close it with (")`), func(at location, code string) []fix {
		return []fix{{`Insert "`, edit{at.end, at.end, code}}}
	}},
	{regexp.MustCompile(`^close the goal's options with (\})`), func(at location, code string) []fix {
		end := at.document.lineStarts[at.document.findLine(at.end)] + len(at.document.getLineText(at.document.findLine(at.end)))
		return []fix{{"Insert }", edit{end, end, at.document.getLineBreak() + code}}}
	}},
}

func proposeFixes(d *document, problem core.Problem) (fixes []fix) {
	for _, rule := range fixRules {
		if groups := rule.pattern.FindStringSubmatch(problem.Hint); groups != nil {
			fixes = append(fixes, rule.propose(location{d, problem.Start, problem.End}, strings.Join(groups[1:], ""))...)
		}
	}
	return fixes
}

func proposeReplacement(at location, code string) []fix {
	text := code
	if code == "and" || code == "or" || code == "not" { // an operator such as && may touch its operands
		if at.start > 0 && !strings.ContainsAny(at.document.text[at.start-1:at.start], " \t\r\n(") {
			text = " " + text
		}
		if !strings.HasPrefix(at.document.text[at.end:], " ") {
			text += " "
		}
	}
	return []fix{{"Replace with " + code, edit{at.start, at.end, text}}}
}

func proposeChoices(at location, code string) (fixes []fix) {
	for choice := range strings.SplitSeq(code, ", ") {
		fixes = append(fixes, proposeReplacement(at, choice)...)
	}
	return fixes
}

// listTokensOnLine returns the tokens of the line on which at starts, with offsets in the document.
func listTokensOnLine(at location) []syntax.Token {
	line := at.document.findLine(at.start)
	tokens := syntax.ListTokens(at.document.getLineText(line))
	for i := range tokens {
		tokens[i].Start += at.document.lineStarts[line]
		tokens[i].End += at.document.lineStarts[line]
	}
	return tokens
}

// proposeLowerCase corrects a keyword, which may precede the token at which parsing failed.
func proposeLowerCase(at location, keyword string) (fixes []fix) {
	for _, t := range listTokensOnLine(at) {
		if t.Start <= at.start && t.Text != keyword && strings.EqualFold(t.Text, keyword) {
			fixes = proposeReplacement(location{at.document, t.Start, t.End}, keyword)
		}
	}
	return fixes
}

// proposeUnit replaces the unit at at, with the number before it.
func proposeUnit(at location, code string) []fix {
	tokens := listTokensOnLine(at)
	i := slices.IndexFunc(tokens, func(t syntax.Token) bool { return t.Start == at.start })
	if i < 1 || tokens[i-1].Kind != syntax.NumberToken || !strings.HasPrefix(code, tokens[i-1].Text) {
		return nil
	}
	return proposeReplacement(location{at.document, tokens[i-1].Start, at.end}, code)
}

func proposeRemoval(at location, _ string) []fix {
	start := len(strings.TrimRight(at.document.text[:at.start], " \t"))
	if at.end < len(at.document.text) && !strings.ContainsAny(at.document.text[at.end:at.end+1], " \t\r\n") {
		start = at.start
	}
	return []fix{{"Remove " + at.getText(), edit{start, at.end, ""}}}
}

// proposeLine adds a declaration: the agent line at the top, the tick line after it, and any other at the end.
func proposeLine(at location, code string) []fix {
	d := at.document
	e := edit{len(d.text), len(d.text), code + d.getLineBreak()}
	tokens := syntax.ListTokens(d.text)
	agent := slices.IndexFunc(tokens, func(t syntax.Token) bool { return t.StartsLine && t.Is("agent") })
	switch {
	case strings.HasPrefix(code, "agent "):
		e.start = 0
	case strings.HasPrefix(code, "tick ") && agent >= 0 && tokens[agent].Line < len(d.lineStarts):
		e.start = d.lineStarts[tokens[agent].Line]
	case d.getLineText(len(d.lineStarts)-1) != "":
		e.text = d.getLineBreak() + e.text
	}
	e.end = e.start
	return []fix{{"Add " + code, e}}
}

func proposeLinePrefix(at location, code string) []fix {
	start := listTokensOnLine(at)[0].Start
	return []fix{{"Insert " + code, edit{start, start, code + " "}}}
}

// findBlockStart returns the "{" that opens the innermost block around at whose line has one of keywords.
func findBlockStart(at location, keywords ...string) (opening syntax.Token, isFound bool) {
	var openings []syntax.Token
	for _, t := range syntax.ListTokens(at.document.text[:at.start]) {
		if t.Is("{") {
			openings = append(openings, t)
		} else if t.Is("}") && len(openings) > 0 {
			openings = openings[:len(openings)-1]
		}
	}
	for _, opening := range slices.Backward(openings) {
		if slices.ContainsFunc(listTokensOnLine(location{at.document, opening.Start, opening.End}), func(t syntax.Token) bool { return t.Start < opening.Start && t.Is(keywords...) }) {
			return opening, true
		}
	}
	return syntax.Token{}, false
}

func proposeGoalModifier(at location, code string) []fix {
	opening, isFound := findBlockStart(at, "goal", "alongside")
	if !isFound {
		return nil
	}
	return []fix{{"Insert " + code, edit{opening.Start, opening.Start, code + " "}}}
}

func proposeClause(at location, code string) []fix {
	opening, isFound := findBlockStart(at, "task", "decision", "wait", "loop", "milestone")
	if !isFound {
		return nil
	}
	d := at.document
	text := " " + code + " "
	if line := d.getLineText(opening.Line - 1); strings.TrimSpace(line[opening.End-d.lineStarts[opening.Line-1]:]) == "" {
		text = d.getLineBreak() + line[:len(line)-len(strings.TrimLeft(line, " \t"))] + "  " + code
	}
	return []fix{{"Add " + code, edit{opening.End, opening.End, text}}}
}
