package policylang_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/policylang"
)

func collectProblems(t *testing.T, text string) core.Problems {
	t.Helper()
	_, err := policylang.Check(core.Source{File: "test", Text: text})
	problems, ok := errors.AsType[core.Problems](err)
	if !ok {
		t.Fatalf("got %v, expected problems", err)
	}
	return problems
}

func TestAllErrorsAreReportedWithHints(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.bridle")
	if len(files) == 0 {
		t.Fatal("there are no test files")
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			data, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			reported := map[int][]string{}
			for _, p := range collectProblems(t, string(data)) {
				reported[p.Line] = append(reported[p.Line], p.Message+" | "+p.Hint)
				if p.Hint == "" || p.Column < 1 {
					t.Errorf("no hint or no column: %v", p)
				}
			}
			for i, line := range strings.Split(string(data), "\n") {
				patterns := strings.Split(line, " ### ")[1:]
				if strings.HasPrefix(line, "#") {
					patterns = nil
				}
				matches := len(patterns) == len(reported[i+1])
				for j := 0; matches && j < len(patterns); j++ {
					matches = regexp.MustCompile(patterns[j]).MatchString(reported[i+1][j])
				}
				if !matches {
					t.Errorf("line %d: got %q, expected %q", i+1, reported[i+1], patterns)
				}
			}
		})
	}
}

func TestErrorExcerptMarksSpan(t *testing.T) {
	actual := collectProblems(t, "agent é\naction a\nfallback a\nfact größe: bool\nlet x = größe and grösse\n").Error()
	expected := "test:5:19: there is no fact or let grösse\n" +
		"    let x = größe and grösse\n" +
		"                      ^^^^^^\n" +
		"  hint: did you mean größe?"
	if actual != expected {
		t.Errorf("got\n%s\nexpected\n%s", actual, expected)
	}
}

const policyHeader = "agent a\naction rest\naction go uses legs\nfallback rest\nfact n: int 0..9\n"

func TestExceededLimitIsReported(t *testing.T) {
	repeat := func(n int, format string) (text string) {
		var b strings.Builder
		for i := range n {
			fmt.Fprintf(&b, format, i, i+1)
		}
		return b.String()
	}
	for expected, text := range map[string]string{
		"larger than 8 MiB":    strings.Repeat(" ", core.MaxSource),
		"nests deeper":         "let x = " + strings.Repeat("(", 1e6),
		"is deeper than":       "let x = n" + strings.Repeat(" + n", 2*core.MaxDepth),
		"at most 4096 goals":   repeat(core.MaxGoals+1, "goal G%d_%d { go }\n"),
		"at most 64 options":   "goal G {\n" + repeat(core.MaxOptions+1, "o%d_%d: go\n") + "}",
		"at most 8192 clauses": repeat(core.MaxClauses+1, "order \"o%d %d\" forbids go\n"),
		"through its lets":     "let l0 = n\n" + repeat(core.MaxDepth+1, "let l%[2]d = l%[1]d\n"),
		"1048576 operations":   "order \"o {k: int 0..9}\" forbids go when " + strings.Repeat("abs(", 25) + "k" + strings.Repeat(")", 25) + " > 1",
		"at most 1000 bytes":   "order \"" + strings.Repeat("o", core.MaxPhrase+1) + "\" forbids go",
		"loops nest deeper":    "fact l: list 1 { id: bool }\nlet x = " + repeat(core.MaxLoops+1, "any(v%d_%d in l when ") + "true" + strings.Repeat(")", core.MaxLoops+1),
		"could visit more":     "fact l: list 4096 { id: bool }\nlet x = any(a in l when any(b in l when any(c in l when a.id and b.id and c.id)))",
		"from 1 to 4096":       "fact l: list 4097 { id: bool }",
		"holds more than":      repeat(300, "fact l%d_%d: list 4096 { id: bool }\n"),
	} {
		if actual := collectProblems(t, policyHeader+text).Error(); !strings.Contains(actual, expected) {
			t.Errorf("got %.200s, expected %q", actual, expected)
		}
	}
}

func TestSharedSubexpressionIsComparedOnce(t *testing.T) {
	nested := strings.Repeat("abs(", 90) + "n - n" + strings.Repeat(")", 90)
	if _, err := policylang.Check(core.Source{Text: policyHeader + "let x = " + nested + " * " + nested}); err != nil {
		t.Error(err)
	}
}

func TestUnreservedKeywordsAreValidNames(t *testing.T) {
	for _, name := range []string{"goal", "order", "action", "count", "key", "held", "done", "min", "last", "list", "fact"} {
		text := policyHeader + fmt.Sprintf("fact %s: int 0..9\ngoal G when n > 1 and\n  %[1]s > 2 or %[1]s < n { go }\n", name)
		if _, err := policylang.Check(core.Source{Text: text}); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestExpressionValues(t *testing.T) {
	// n is 7, and u is unknown.
	for text, expected := range map[string]string{
		"not u": "unknown", "true or u": "true", "false and u": "false", "false or u": "unknown", "known(u)": "false", "u == u": "unknown",
		"-n / 2 < -3.4": "true", "n / 2.0 >= 3.5": "true", "1.00 / 3 > 0.333333333": "true", "n / (n - 7) < 1": "unknown",
		"div(-n, 2)": "-4", "-n % 2": "1", "n % -2": "-1", "n % 2.5": "2.0", "div(n, 0.3)": "23", "n % 0": "unknown", "default(u, n > 1)": "true",
		"0.5 * 0.5": "0.25", "n + 0.25": "7.25",
		"clamp(n, 0, 2.5)": "2.5", "abs(2 - n)": "5", "min(n, 9, 3)": "3", "1 + 2 * 3 - 4": "3", "n in { 1, 7.0 }": "true", "n not in { 7 }": "false",
		"n >= 7.001": "false", "not n > 8 and true": "true", "count(l)": "0", "any(l)": "false", "max(x.v for x in l)": "unknown",
	} {
		program, err := policylang.Check(core.Source{Text: policyHeader + "fact u: bool\nfact l: list 2 { v: int 0..1 }\ngoal G { go }\nlearn from x within 1 by " + text})
		if err != nil {
			t.Fatal(err)
		}
		slots := make([]int64, program.Slots)
		slots[0], slots[1] = 7, core.Unknown
		if e := program.Goals[0].Situation[0]; e.Type.Format(core.NewEvaluator(slots).Value(e)) != expected {
			t.Errorf("%s is %s, expected %s", text, e.Type.Format(core.NewEvaluator(slots).Value(e)), expected)
		}
	}
}
