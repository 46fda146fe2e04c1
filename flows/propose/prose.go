package propose

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/procedurelang"
)

// Passage is a paragraph of prose, or an item of a list.
type Passage struct {
	Number    int    `json:"number"` // starts at 1; zero for a heading
	Line      int    `json:"line"`
	Text      string `json:"text"`
	isHeading bool
}

var (
	listItemPattern = regexp.MustCompile(`^([-*•]|\d+(\.\d+)*[.)]|\d+(\.\d+)+|[a-z]\)|(?i:step) \d+:?)\s`)
	headingPattern  = regexp.MustCompile(`^(#|\d+(\.\d+)*\.?(\s+(\p{Lu}[\pL/-]*|and|of|&)){1,6}$)`)
)

// splitPassages splits prose at blank lines and at list items. Headings are not numbered.
func splitPassages(prose string) (results []Passage) {
	var lines []string // the lines of the current passage
	number := 0
	closePassage := func() {
		if lines != nil {
			results[len(results)-1].Text, lines = strings.Join(lines, " "), nil
		}
	}
	for i, line := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(prose), "\n") {
		line = strings.Join(strings.Fields(line), " ")
		switch {
		case line == "":
			closePassage()
		case headingPattern.MatchString(line):
			closePassage()
			results = append(results, Passage{0, i + 1, line, true})
		case lines != nil && !listItemPattern.MatchString(line):
			lines = append(lines, line)
		default:
			closePassage()
			number++
			results, lines = append(results, Passage{Number: number, Line: i + 1}), []string{line}
		}
	}
	closePassage()
	return results
}

func formatPassages(passages []Passage) string {
	var builder textBuilder
	for _, p := range passages {
		if p.isHeading {
			builder.writeLine("\n%s", p.Text)
		} else {
			builder.writeLine("[%d] %s", p.Number, p.Text)
		}
	}
	return builder.String()
}

// Obligation is one claim that a part of a procedure matches its prose. It cannot be proved, but a reviewer can judge it from
// its passages alone.
type Obligation struct {
	Kind     string `json:"kind"` // sequence, branch or loop
	Line     int    `json:"line"`
	Claim    string `json:"claim"`
	Passages []int  `json:"passages"`
	// Concern is a mismatch that a heuristic found, or the reviewer's objection.
	Concern string `json:"doubt,omitempty"`
	// Holds is the reviewer's verdict, or nil if there is none.
	Holds *bool `json:"holds,omitempty"`
}

// proseChecker checks a procedure against its prose.
type proseChecker struct {
	*procedurelang.Procedure
	passages []Passage
	cited    map[int]bool
	report   *Report
}

func (r *Report) checkProse(program *procedurelang.Procedure, prose string) {
	checker := proseChecker{program, slices.DeleteFunc(splitPassages(prose), func(p Passage) bool { return p.isHeading }), map[int]bool{}, r}
	checker.checkBlock(program.Body, nil)
	r.Uncovered = slices.DeleteFunc(checker.passages, func(p Passage) bool { return checker.cited[p.Number] })
}

func (r proseChecker) resolveCitations(cites []procedurelang.Citation, inherited []int) (numbers []int) {
	for _, c := range cites {
		quote := strings.ToLower(strings.Join(strings.Fields(c.Quote), " "))
		index := slices.IndexFunc(r.passages, func(p Passage) bool {
			return p.Number == c.Number || quote != "" && strings.Contains(strings.ToLower(p.Text), quote)
		})
		if lastIndex := index + c.LastNumber - c.Number; index >= 0 && lastIndex < len(r.passages) {
			for number := index + 1; number <= lastIndex+1; number++ {
				numbers, r.cited[number] = append(numbers, number), true
			}
		} else {
			hint := fmt.Sprintf("give a number from 1 to %d, or words from one passage", len(r.passages))
			r.report.Errors = append(r.report.Errors, r.Problem(c.Span, "the prose has no such passage", hint))
		}
	}
	if cites == nil {
		return inherited
	}
	return numbers
}

func (r proseChecker) addObligation(kind string, span core.Span, concern string, passages []int, format string, args ...any) {
	r.report.Obligations = append(r.report.Obligations, Obligation{
		Kind: kind, Line: span.Line, Claim: fmt.Sprintf(format, args...), Passages: slices.Compact(slices.Sorted(slices.Values(passages))), Concern: concern,
	})
}

func (r proseChecker) checkBlock(body []*procedurelang.Statement, inherited []int) {
	var previousPassages []int
	for i, statement := range body {
		if statement.Cites == nil && statement.Kind != procedurelang.FailStep && statement.Kind != procedurelang.FinishStep && (statement.Kind != procedurelang.MilestoneStep || statement.Writes != nil) {
			r.report.Errors = append(r.report.Errors, r.Problem(statement.Span, statement.Name+" cites no passage", "add a line such as: cites 2"))
		}
		stepPassages := r.resolveCitations(statement.Cites, inherited)
		if i > 0 {
			concern := ""
			if stepPassages != nil && previousPassages != nil && slices.Max(stepPassages) < slices.Min(previousPassages) {
				concern = "the prose has these steps in the opposite order"
			}
			r.addObligation("sequence", statement.Span, concern, slices.Concat(previousPassages, stepPassages), "%s, and after that %s, with nothing left out between them", r.describeStatement(body[i-1]), r.describeStatement(statement))
		}
		r.checkNestedBlocks(statement, stepPassages)
		previousPassages = stepPassages
	}
}

func (r proseChecker) checkNestedBlocks(statement *procedurelang.Statement, stepPassages []int) {
	if statement.Kind == procedurelang.LoopStep {
		r.addObligation("loop", statement.Span, r.findUncitedNumber(statement.While, stepPassages), stepPassages, "%s, and each round is: %s", r.describeStatement(statement), r.describeBlock(statement.Body))
		r.checkBlock(statement.Body, stepPassages)
	}
	for _, arm := range slices.Concat(statement.Arms, statement.Handlers) {
		cited, cause := r.resolveCitations(arm.Cites, stepPassages), arm.Name
		if slices.Contains(statement.Handlers, arm) {
			cause = "on the failure " + cause
		} else if arm.Phrases != nil {
			cause = fmt.Sprintf("on the answer %q", cause)
		}
		r.addObligation("branch", arm.Span, r.findUncitedNumber(arm.When, cited), cited, "in %s, %s, and if no earlier branch applies: %s", statement.Name, cause, r.describeBlock(arm.Body))
		r.checkBlock(arm.Body, cited)
	}
}

var numberPattern = regexp.MustCompile(`\d+(\.\d+)?`)

// findUncitedNumber returns a message if guard has a number that does not occur in passages.
func (r proseChecker) findUncitedNumber(guard *core.Expr, passages []int) (concern string) {
	var citedNumbers []string
	for _, n := range passages {
		citedNumbers = append(citedNumbers, numberPattern.FindAllString(strings.ReplaceAll(r.passages[n-1].Text, ",", ""), -1)...)
	}
	if guard != nil {
		guard.Walk(func(expr *core.Expr) bool {
			text := r.Quote(expr.Span)
			if expr.Op == core.Const && text != "" && text == numberPattern.FindString(text) && text != "0" && text != "1" && !slices.Contains(citedNumbers, text) {
				concern = "its passages do not have the number " + text
			}
			return true
		})
	}
	return concern
}

func (r proseChecker) describeBlock(body []*procedurelang.Statement) string {
	if len(body) == 0 {
		return "go on"
	}
	results := make([]string, len(body))
	for i, statement := range body {
		results[i] = r.describeStatement(statement)
	}
	return strings.Join(results, "; ")
}

// describeStatement summarises one statement, without its nested blocks.
func (r proseChecker) describeStatement(statement *procedurelang.Statement) string {
	switch {
	case statement.Kind == procedurelang.FinishStep:
		return "finish"
	case statement.Kind == procedurelang.FailStep:
		return "fail with " + statement.Name
	case statement.While != nil:
		return fmt.Sprintf("%s repeats while %s, at most %d times", statement.Name, r.Quote(statement.While.Span), statement.Rounds)
	case statement.Kind == procedurelang.LoopStep:
		return fmt.Sprintf("%s repeats %d times", statement.Name, statement.Rounds)
	case statement.Assigns != nil:
		var assignments []string
		for _, assignment := range statement.Assigns {
			assignments = append(assignments, assignment.To.Name+" = "+r.Quote(assignment.Value.Span))
		}
		return statement.Name + " sets " + strings.Join(assignments, ", ")
	case statement.Writes != nil:
		return fmt.Sprintf("%s gets %s from the %s lane", statement.Name, strings.Join(core.Names(statement.Writes), ", "), statement.Lane)
	}
	return fmt.Sprintf("the %s %s", statement.Kind, statement.Name)
}
