package propose

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/bridle/bridle/flows/library"
	"github.com/bridle/bridle/flows/procedure"
	"github.com/bridle/bridle/flows/query"
	"github.com/bridle/bridle/runtime"
)

const examplesDirectory = "../../examples/flows/"

var invoices = []query.Table{{Path: examplesDirectory + "invoices.csv"}}

func readExample(file string) string {
	return runtime.Must(procedure.ReadSource(examplesDirectory + file)).Text
}

// startScriptedModel starts a loopback endpoint whose completions come from answer.
func startScriptedModel(t *testing.T, answer func(conversation []message) string) Model {
	return startEndpoint(t, func(w http.ResponseWriter, conversation []message) {
		choice := map[string]any{"finish_reason": "stop", "message": message{"assistant", answer(conversation)}}
		_ = json.NewEncoder(w).Encode(map[string]any{"choices": []any{choice}})
	})
}

func reviewSource(t *testing.T, kind library.Kind, source, prose string) *Report {
	return runtime.Must(Review(t.Context(), library.Draft{Kind: kind, Source: procedure.Source{Text: source}, Tables: invoices}, nil, prose))
}

func TestTheExampleOfEachPromptIsAdmitted(t *testing.T) {
	for _, kind := range library.Kinds {
		prompt := runtime.Must(Specification{Kind: kind, Text: "anything", Tables: invoices}.BuildPrompt(t.Context()))
		if report := reviewSource(t, kind, strings.Replace(extractCodeBlock(prompt), "region)", "customer)", 1), ""); !report.Admitted {
			t.Errorf("%s: %s", kind, report.FormatDiagnostics())
		}
		if !strings.Contains(prompt, "- amount: decimal") || strings.Contains(prompt, "1240.50") {
			t.Errorf("the prompt must have the columns, and no cell:\n%s", prompt)
		}
	}
}

func TestTheLoopCorrectsEachKindFromItsDiagnostics(t *testing.T) {
	for kind, c := range map[library.Kind]struct{ file, validText, invalidText, diagnostic string }{
		library.Query:     {"approved_total.query", "sum(amount)", "sum(amont)", "did you mean amount?"},
		library.Procedure: {"square.flow", "writes y = x * x", "writes y = x + x", `{"x":`},
		library.Policy:    {"inspector.bridle", "let clear = person > 1", "let clear = person > 0", "keeps_distance is false"},
	} {
		model := startScriptedModel(t, func(conversation []message) string {
			if strings.Contains(conversation[len(conversation)-1].Content, c.diagnostic) {
				return "Corrected:\n```bridle\n" + readExample(c.file) + "```\nGood luck."
			}
			return strings.Replace(readExample(c.file), c.validText, c.invalidText, 1)
		})
		specification := Specification{Kind: kind, Text: "something", Tables: invoices}
		if actual := runtime.Must(Compile(t.Context(), specification, model, 5, nil)); !actual.Accepted || actual.Drafts != 2 || actual.ModelCalls != 2 || actual.Source != readExample(c.file) {
			t.Errorf("%s: %+v", kind, actual)
		}
		if actual := runtime.Must(Compile(t.Context(), specification, model, 1, nil)); actual.Accepted || actual.Admitted || actual.ModelCalls != 1 {
			t.Errorf("%s, past its budget: %+v", kind, actual)
		}
	}
}

func TestAnEndpointFailureIsAnError(t *testing.T) {
	model := startScriptedModel(t, nil)
	model.Key = "wrong"
	redirectTarget := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") }))
	redirectServer := httptest.NewServer(http.RedirectHandler(redirectTarget.URL, http.StatusTemporaryRedirect))
	defer redirectTarget.Close()
	defer redirectServer.Close()
	for expected, m := range map[string]Model{"400": model, "307": {Endpoint: redirectServer.URL}, "http://": {}} {
		if _, err := Compile(t.Context(), Specification{Kind: library.Policy}, m, 3, nil); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("expected %s: %v", expected, err)
		}
	}
}

func TestADraftThatMisreadsItsProseIsCaughtByAScenario(t *testing.T) {
	reference := runtime.Must(procedure.LoadFile(examplesDirectory + "returns.flow"))
	var feedback string
	model := startScriptedModel(t, func(conversation []message) string {
		question := conversation[len(conversation)-1].Content
		switch {
		case len(conversation) > 1:
			feedback = question
			return readExample("returns.flow")
		case strings.HasPrefix(question, "Write"):
			return strings.Replace(readExample("returns.flow"), "claimed) > 30", "claimed) >= 30", 1)
		case strings.HasPrefix(question, "Some passages"):
			return `{"holds": true}`
		case strings.Contains(question, "in_time") || strings.Contains(question, "days("):
			t.Errorf("the question shows the draft: %s", question)
		}
		return answerScenario(t, reference, question)
	})
	actual := runtime.Must(Compile(t.Context(), Specification{Kind: library.Procedure, Text: readExample("returns.txt"), Prose: true}, model, 3, nil))
	if !actual.Accepted || actual.Drafts != 2 || actual.Unchecked != nil || actual.ModelCalls < 2+len(actual.Scenarios)+len(actual.Obligations) ||
		!strings.Contains(feedback, "days(delivered, claimed) >= 30 is true") {
		t.Errorf("%+v\nafter: %s", actual, feedback)
	}
}

func TestADraftIsAcceptedOnlyIfEachVerdictIsReadableAndPositive(t *testing.T) {
	reference := runtime.Must(procedure.LoadFile(examplesDirectory + "returns.flow"))
	for _, c := range []struct{ scenarioReply, obligationReply, expected string }{
		{"", `{"holds": true}`, "accepted"},
		{"", `{"holds": false, "why": "it skips a step"}`, "it skips a step"},
		{"", "I cannot say.", "cannot be checked"},
		{"", `{"why": "unsure"}`, "cannot be checked"},
		{"{}", `{"holds": true}`, "cannot be checked"},
	} {
		model := startScriptedModel(t, func(conversation []message) string {
			switch question := conversation[0].Content; {
			case strings.HasPrefix(question, "Write"):
				return readExample("returns.flow")
			case strings.HasPrefix(question, "Some passages"):
				return c.obligationReply
			default:
				return cmp.Or(c.scenarioReply, answerScenario(t, reference, question))
			}
		})
		compiled, err := Compile(t.Context(), Specification{Kind: library.Procedure, Text: readExample("returns.txt"), Prose: true}, model, 1, nil)
		actual := "accepted"
		if err != nil {
			actual = err.Error()
		} else if !compiled.Accepted {
			actual = compiled.FormatFeedback()
		}
		if !strings.Contains(actual, c.expected) {
			t.Errorf("%+v: %s", c, actual)
		}
	}
}

// answerScenario runs reference on the scenario in question, to simulate a model that has read the prose correctly.
func answerScenario(t *testing.T, reference *procedure.Procedure, question string) string {
	var script procedure.Script
	_ = json.Unmarshal([]byte(regexp.MustCompile(`\{"inputs".*`).FindString(question)), &script)
	result := runtime.Must(reference.Run(t.Context(), procedure.Start{Inputs: script.Inputs}, script))
	return fmt.Sprintf(`{"status": %q, "outputs": %s}`, result.Status, result.Outputs)
}

func TestAProcedureIsCheckedAgainstItsProse(t *testing.T) {
	source, prose := readExample("returns.flow"), readExample("returns.txt")
	report := reviewSource(t, library.Procedure, source, prose)
	kinds := map[string]int{}
	for _, obligation := range report.Obligations {
		kinds[obligation.Kind]++
	}
	if !report.Admitted || report.ListAdvice() != nil || kinds["sequence"] != 6 || kinds["branch"] != 5 {
		t.Errorf("%v, %v, %s", kinds, report.ListAdvice(), report.FormatDiagnostics())
	}
	for _, c := range [][4]string{
		{"  cites 2\n", "", "", "look_up cites no passage"},
		{"cites 4", "cites 9", "", "no such passage"},
		{"30 days after", "30 weeks after", "", "no such passage"},
		{"claimed) > 30", "claimed) > 31", "", "do not have the number 31"},
		{"cites 4", "cites 1", "", "in the opposite order"},
		{"", "", "7. Keep the box\nfor a week.", "no step cites passage 7: 7. Keep the box for a week."},
	} {
		report := reviewSource(t, library.Procedure, strings.Replace(source, c[0], c[1], 1), prose+c[2])
		if actual := report.FormatDiagnostics() + strings.Join(report.ListAdvice(), "\n"); !strings.Contains(actual, c[3]) {
			t.Errorf("expected %q: %s", c[3], actual)
		}
	}
}

func TestBurdens(t *testing.T) {
	report := reviewSource(t, library.Procedure, `procedure p
		input a: bool  input b: bool  input notes: list 30 { line: text }  artifact c: bool  output d: int 0..1
		task first { reads a, b  writes c = a and b or not a }
		task digest by model { asks "If it is long, cut it."  reads notes }
		loop again at most 2 { cites 1  do { task last { reads c  writes d = if c then 1 else 0 } } }`, "")
	expected := []Burden{{"first", 3, 6, 3, 3, ""}, {"digest", 2, 1598, 2, 0, "split digest: its context is 1598, over 1000"}, {"again", 2, 0, 1, 0, ""}, {"last", 2, 3, 1, 3, ""}}
	if !slices.Equal(report.Burdens, expected) {
		t.Errorf("%+v %s", report.Burdens, report.FormatDiagnostics())
	}
}

func TestAModelDoesAStepAndIsNamedAsItsOrigin(t *testing.T) {
	model := startScriptedModel(t, func(conversation []message) string {
		if strings.Contains(conversation[0].Content, "must be one of calm, angry") {
			return "```json\n{\"mood\": \"Angry\"}\n```"
		}
		return `{"mood": "cross"}`
	})
	p := reviewSource(t, library.Procedure, "procedure p enum Mood { calm, angry } output mood: Mood task read by model { writes mood retry 1 }", "").Flow.Procedure
	result := runtime.Must(p.Run(t.Context(), procedure.Start{}, &procedure.Host{Model: model.Tool()}))
	if string(result.Outputs) != `{"mood":"angry"}` || result.ModelCalls != 2 || !strings.HasPrefix(result.Entries[2].Name, "the model script at ") {
		t.Errorf("%+v", result)
	}
}
