package procedure

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bridle/bridle/internal/lang/procedurelang"
	"github.com/bridle/bridle/runtime"
)

const examplesDirectory = "../../examples/flows/"

func loadExample(name string) *Procedure {
	return runtime.Must(LoadFile(examplesDirectory + name + Extension))
}

// loadBody loads a procedure with the given body, which may call the examples.
func loadBody(body string) (*Procedure, error) {
	return Load(Source{File: "test.flow", Text: "procedure test\n" + body}, NewSiblingFinder(examplesDirectory))
}

func TestTheBoundedSumOfSquaresIsProvedAndABrokenCopyIsNot(t *testing.T) {
	source := runtime.Must(ReadSource(examplesDirectory + "sum_of_squares.flow"))
	if p := runtime.Must(Load(source, NewSiblingFinder(examplesDirectory))); p.Proved == 0 || len(p.Assumptions) != 2 || p.FindWarnings() != nil {
		t.Errorf("%d proved, on %v, with %v", p.Proved, p.Assumptions, p.FindWarnings())
	}
	source.Text = strings.Replace(source.Text, "when sum <= 1000", "when sum <= 1009", 1)
	_, err := Load(source, NewSiblingFinder(examplesDirectory))
	problems, _ := errors.AsType[Problems](err)
	var counterexample struct{ Inputs struct{ A, B int } }
	if len(problems) != 1 || json.Unmarshal(problems[0].Example, &counterexample) != nil {
		t.Fatal(err)
	}
	if sum := counterexample.Inputs.A*counterexample.Inputs.A + counterexample.Inputs.B*counterexample.Inputs.B; sum <= 1000 || sum > 1009 {
		t.Errorf("the example does not violate the claim: %v", err)
	}
}

func TestEveryExampleIsAdmittedAndEachBranchHasAScenario(t *testing.T) {
	for _, path := range runtime.Must(filepath.Glob(examplesDirectory + "*" + Extension)) {
		p := runtime.Must(LoadFile(path))
		if scenarios, uncovered, err := p.GenerateScenarios(t.Context()); p.FindWarnings() != nil || len(scenarios) == 0 || uncovered != nil || err != nil {
			t.Errorf("%s: %v, %d scenarios, uncovered %v, %v", path, p.FindWarnings(), len(scenarios), uncovered, err)
		}
	}
}

const declarations = `
enum Grade { good, bad }
input n: int 0..10
input maybe: int 0..10 optional
input id: text
artifact m: int 0..10
artifact guess: int 0..10
artifact grade: Grade
artifact note: text
artifact items: list 3 { size: int 0..9, tag: text }
let large = n > 5
`

func TestAdmission(t *testing.T) {
	const modelStep = "task ask by model { writes guess }\n"
	for body, expected := range map[string]string{
		// Reads and writes.
		`task a { writes grade = "good" }`:                               "with no quotes: good, bad",
		"input name: string":                                             "use text",
		"decision a { reads n  when large { }  else { } }":               "write otherwise",
		"task a { writes m = 1\ntask b { }":                              "close the step above",
		`task a by human { asks "Is {n} right?"  hears "yes" }`:          "a reads n, and does not declare it",
		`task a by human { asks "Is {nn} right?"  hears "yes" }`:         "there is no artifact nn",
		"task a { writes m = n }":                                        "a reads n, and does not declare it",
		"decision a { when large { } }":                                  "a reads n, and does not declare it",
		"task a { reads n  writes n = 1 }":                               "the input n cannot be written",
		"task a { writes m = m }":                                        "a reads m, and does not declare it",
		"task a { writes m = 1, guess = m  ensures guess == 1 }":         "",
		`task a { writes m = "one" }`:                                    "m is int, but this is text",
		"task a { retry 2 }":                                             "a task by rules has no retry",
		"task a by external { on timeout { } }":                          "a cannot fail with timeout",
		"task a { }\ntask a { }":                                         "a is declared twice",
		"task a { calls test }":                                          "calls are recursive",
		"task a { calls nowhere }":                                       "there is no procedure nowhere",
		"task a { calls square }":                                        "square needs the input x",
		`task a by agent { orders "cancel halt"  until true }`:           "it cancels no order",
		"fact f: bool\ndecision a { reads f  when f { } }":               "only an agent's step reads the fact f",
		"decision a { reads n  when now() > n { } }":                     "another answer each time",
		`decision a { reads id  when matches(id, "(") { } }`:             "not a regular expression",
		"finish\ntask a { }":                                             "nothing runs after finish",
		"requires n > 10\ntask a { }":                                    "no inputs meet",
		"output out: bool\ndecision a { reads n when large { fail x } }": "the output out is written on every path",

		// Proofs.
		"task a { reads n  writes m = n + 1 }":                                              "false that m fits int 0..10 (n = 10, m = 11)",
		"requires n < 10\ntask a { reads n  writes m = n + 1 }":                             "",
		"task a { reads n  writes m = 10 / n }":                                             "(n = 0, m = unknown)",
		"task a { reads maybe  writes m = maybe }":                                          "maybe = unknown",
		"task a { reads maybe  writes m = default(maybe, 0) }":                              "",
		"decision a { reads maybe  when maybe > 1 { } }":                                    "false that maybe > 1 is true or false",
		"decision a { reads maybe  when not known(maybe) { }  when maybe > 1 { } }":         "",
		"task a by external { writes m  ensures m > 3 }\ntask b { reads m requires m > 4 }": "false that b requires m > 4 (m = 4)",
		"task a by external { writes m  ensures m > 3 }\ntask b { reads m requires m > 3 }": "",
		"task a by external { writes m  on error { } }\ntask b { reads m requires m >= 0 }": `"failure":"error"`,
		"task a { reads n  calls square  passes x = n * 200 }":                              "false that x fits",
		"task a { reads n  calls square  passes x = n  writes m = y }":                      "false that m fits",
		"requires n < 4\ntask a { reads n  calls square  passes x = n  writes m = y }":      "",
		`task a by external { writes items  ensures count(items) > 0 }
		 task b { reads items  writes m = max(i.size for i in items) + tally(any(i in items when i.tag == "x")) }`: "",
		`task a by external { writes items }  task b { reads items  writes m = max(i.size for i in items) }`: `"items":[]`,

		`task a by external { writes items }  task b { reads items  writes m = sum(i.size for i in items when i.size < 4) }`: "",
		`task a by external { writes items }  task b { reads items  writes m = sum(i.size for i in items when i.size < 5) }`: "false that m fits",

		`input got: int 0..1000000  input due: int 1..1000000  output change: decimal -100.00..100000000.00
		 task a { reads got, due  writes change = (got - due) * 100.00 / due }`: "",

		// Texts.
		`decision a { reads id  when id == "#1" { }  when id == "#2" { } }`:                            "",
		`requires matches(id, "A[0-9]")   task a { reads id  requires matches(id, "A[0-9]") }`:         "",
		`requires matches(id, "A[0-9]")   task a { reads id  requires matches(id, "B[0-9]") }`:         `false that a requires matches(id, "B[0-9]") (id = "A`,
		`requires matches(id, "A[0-9]")   task a { reads id  requires matches(id, "A.") }`:             "unproven",
		`requires id in { "A1", "a2" }    task a { reads id  requires starts(upper(id), "A") }`:        "",
		`task a { reads id  writes note = extract(id, "[0-9]+") }`:                                     "false that note fits text",
		`task a { reads id, n  writes note = text(id, ": ", n) }  task b { reads n  requires n < 10 }`: "false that b requires",

		// Loops.
		"task a { writes m = 0 }\nloop l at most 10 { do { task b { reads m  writes m = m + 1 } } }": "",
		"task a { writes m = 0 }\nloop l at most 11 { do { task b { reads m  writes m = m + 1 } } }": "false that m fits",
		`task a { writes m = 0 }
		 loop l at most 99999 { reads m, n  while m < n  invariant m <= n  do { task b { reads m  writes m = m + 1 } } }
		 task c { reads m, n  requires m == n }`: "",
		`task a { writes m = 0 }
		 loop l at most 9 { reads m  while m < 8  invariant m <= 8  do { task b { reads m  writes m = m + 2 } } }`: "after any round, l keeps the invariant",

		"loop a at most 99999 { do { loop b at most 99999 { do { milestone c } } } }": "unproven: its proof is too large",
		"loop a at most 9 { do { } }": "this loop does nothing",

		// Models.
		modelStep + "decision d { reads guess  when guess > 1 { } }":                                                    "nothing has admitted",
		modelStep + "task c { reads guess  writes m = guess }\ndecision d { reads m  when m > 1 { } }":                  "m depends on the model's answer in ask",
		modelStep + "task c by external { reads guess  writes m }\ndecision d { reads m  when m > 1 { } }":              "m depends on",
		modelStep + "task c { reads guess  calls square  passes x = guess }":                                            "guess depends on",
		modelStep + `task c by agent { reads guess  orders "keep under {guess}"  until true }`:                          "guess depends on",
		modelStep + "task c { reads n  admits guess when n > 1 }":                                                       "only by a check that reads it",
		modelStep + "task c { reads guess  admits guess when guess < 5 }\ndecision d { reads guess when guess > 1 {} }": "",
		modelStep + `task c { reads guess  admits guess when guess < 5  on rejected { } }
		           decision d { reads guess  when guess > 1 { } }`: "guess depends on",
		modelStep + `task h by human { reads guess  hears "yes" admits guess  hears "no" { fail no } }
		           decision d { reads guess  when guess > 1 { } }`: "",
		modelStep + `task h by human { reads guess  hears "yes" admits guess  hears "no" }
		           decision d { reads guess  when guess > 1 { } }`: "guess depends on",
		"task a { writes guess = 0 }\nloop l at most 2 { reads guess  while guess < 3  do { " + modelStep + " } }": "guess depends on",
	} {
		if _, err := loadBody(declarations + body); (err == nil) != (expected == "") || err != nil && !strings.Contains(err.Error(), expected) {
			t.Errorf("%s\nexpected %q, got: %v", body, expected, err)
		}
	}
}

func TestABranchThatNoRunTakesIsAWarning(t *testing.T) {
	p := runtime.Must(loadBody(declarations + "decision d { reads n  when n > 3 { }  when n > 5 { } }"))
	if len(p.FindWarnings()) != 1 || !strings.Contains(p.FindWarnings()[0].Message, "when n > 5") {
		t.Error(p.FindWarnings())
	}
}

func TestNoTruncatedExamplePanics(t *testing.T) {
	for _, name := range []string{"care_pathway", "inspection_round", "returns", "sum_of_squares"} {
		words := strings.SplitAfter(runtime.Must(ReadSource(examplesDirectory+name+Extension)).Text, " ")
		for i := range words {
			for _, text := range []string{strings.Join(words[:i], ""), strings.Join(words[:i], "") + strings.Join(words[i+1:], "")} {
				_, err := procedurelang.Check(Source{Text: text}, NewSiblingFinder(examplesDirectory))
				if _, positioned := errors.AsType[Problems](err); err != nil && !positioned {
					t.Fatalf("%s: %v", text, err)
				}
			}
		}
	}
}

// procedureGenerator generates random procedures over two small inputs.
type procedureGenerator struct {
	*rand.Rand
	stepCount int
}

func (w *procedureGenerator) generateNumber(depth int) string {
	if depth == 0 {
		return []string{"a", "b", "x", "y", "default(b, 1)", "1", "2", "0.5"}[w.IntN(8)]
	}
	templates := []string{"(%s + %s)", "(%s - %s)", "(%s * %s)", "(%s / %s)", "div(%s, %s)", "(%s %% %s)", "min(%s, %s)", "default(%s, %s)", "round(%s * %s, 0)", "(if " + w.generateCondition(0) + " then %s else %s)"}
	return fmt.Sprintf(templates[w.IntN(len(templates))], w.generateNumber(depth-1), w.generateNumber(w.IntN(depth)))
}

func (w *procedureGenerator) generateCondition(depth int) string {
	return fmt.Sprintf([]string{"%s < %s", "default(%s >= %s, false)", "%s != %s", "known(%s) and %s > 0"}[w.IntN(4)], w.generateNumber(depth), w.generateNumber(0))
}

func (w *procedureGenerator) generateBlock(depth int) (text string) {
	for range 1 + w.IntN(2) {
		w.stepCount++
		stepName := fmt.Sprintf("s%d", w.stepCount)
		switch variant := w.IntN(2 + 2*min(depth, 1)); variant {
		case 0, 1:
			text += fmt.Sprintf("task %s { reads a, b, x, y  writes %s = %s }\n", stepName, "xy"[variant:variant+1], w.generateNumber(w.IntN(3)))
		case 2:
			text += fmt.Sprintf("decision %s { reads a, b, x, y  when %s { %s } otherwise { %s } }\n", stepName, w.generateCondition(1), w.generateBlock(depth-1), w.generateBlock(depth-1))
		default:
			text += fmt.Sprintf("loop %s at most 2 { reads a, b, x, y  while %s  do { %s }  on exhausted { } }\n", stepName, w.generateCondition(0), w.generateBlock(depth-1))
		}
	}
	return text
}

// A run checks each claim again, so running every input is an oracle for the prover.
func TestTheProverAgreesWithRunningEveryInput(t *testing.T) {
	verdicts := map[bool]int{}
	for seed := range uint64(440) {
		w := &procedureGenerator{Rand: rand.New(rand.NewPCG(seed, 3))}
		source := Source{Text: "procedure p\ninput a: int -3..3\ninput b: int 0..2 optional\noutput x: decimal -20.0..20.0\noutput y: int -9..9 optional\n" +
			"ensures x < 9\ntask begin { writes x = 1, y = 2 }\n" + w.generateBlock(2)}
		p, err := loadWithoutProof(source, nil, false)
		if err != nil && strings.Contains(err.Error(), "write div(a, b)") {
			continue // the type checker rejects this use of a quotient
		}
		p, hasFailingInput := runtime.Must(p, err), false
		for a := -3; a <= 3; a++ {
			for _, b := range []string{"0", "1", "2", "null"} {
				result := runtime.Must(p.Run(t.Context(), Start{Inputs: fmt.Appendf(nil, `{"a":%d,"b":%s}`, a, b)}, Script{}))
				hasFailingInput = hasFailingInput || result.Status != Completed
			}
		}
		_, err = Load(source, nil)
		verdicts[hasFailingInput]++
		if hasFailingInput != (err != nil) {
			t.Fatalf("seed %d: broken is %v, but admission says %v\n%s", seed, hasFailingInput, err, source.Text)
		}
		if problems, refused := errors.AsType[Problems](err); refused && runtime.Must(p.Run(t.Context(), Start{Inputs: problems[0].Example}, Script{})).Status != Failed {
			t.Fatalf("seed %d: the counterexample's run does not fail: %v\n%s", seed, err, source.Text)
		}
	}
	if verdicts[true] < 50 || verdicts[false] < 50 {
		t.Errorf("the sample is one-sided: %v", verdicts)
	}
}

func TestTheGuidesProcedureIsAdmitted(t *testing.T) {
	_, text, _ := strings.Cut(runtime.Must(ReadSource("../../docs/procedures.md")).Text, "```flow\n")
	text, _, _ = strings.Cut(text, "```")
	if _, err := Load(Source{Text: text}, nil); err != nil {
		t.Error(err)
	}
}
