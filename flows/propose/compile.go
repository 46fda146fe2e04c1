package propose

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/bridle/bridle/flows/library"
	"github.com/bridle/bridle/flows/procedure"
	"github.com/bridle/bridle/internal/lang/procedurelang"
)

// CompileResult holds the accepted draft, or else the last one.
type CompileResult struct {
	*Report
	// Accepted is set if the draft is admitted and passes every check against the prose.
	Accepted      bool                 `json:"accepted"`
	Source        string               `json:"source"`
	Drafts        int                  `json:"drafts"`
	ModelCalls    int                  `json:"model_calls"`
	Scenarios     []procedure.Scenario `json:"scenarios,omitempty"` // with the model's expectations
	Disagreements []string             `json:"disagreements,omitempty"`
	// Unchecked lists the branches for which the search found no scenario.
	Unchecked []string `json:"unchecked,omitempty"`
}

type compiler struct {
	Specification
	model     Model
	callCount int
}

// Compile requests drafts from model, and sends back the diagnostics of each, until one is accepted or maxDrafts is reached. If
// progress is not nil, it is called with the result of each draft.
func Compile(ctx context.Context, specification Specification, model Model, maxDrafts int, progress func(*CompileResult)) (bestResult *CompileResult, err error) {
	prompt, err := specification.BuildPrompt(ctx)
	if err != nil {
		return nil, err
	}
	c, conversation, draftCount := &compiler{Specification: specification, model: model}, []message{{"user", prompt}}, 0
	for hasSentAdvice := false; draftCount < max(maxDrafts, 1); {
		reply, err := c.requestCompletion(ctx, conversation...)
		if err != nil {
			return nil, err
		}
		draftCount++
		draft, err := c.evaluateDraft(ctx, extractCodeBlock(reply))
		if err != nil {
			return nil, err
		}
		draft.Drafts = draftCount
		if progress != nil {
			progress(draft)
		}
		if bestResult == nil || draft.Accepted || !bestResult.Accepted {
			bestResult = draft
		}
		// Advice is sent only once, since some passages need no step.
		if draft.Accepted && (hasSentAdvice || draft.ListAdvice() == nil) {
			break
		}
		hasSentAdvice = hasSentAdvice || draft.Accepted
		conversation = append(conversation, message{"assistant", reply}, message{"user", draft.FormatFeedback() + "\nReply with the whole text again."})
	}
	bestResult.Drafts, bestResult.ModelCalls = draftCount, c.callCount
	return bestResult, nil
}

// FormatFeedback returns the message about a draft that is sent to the model.
func (c *CompileResult) FormatFeedback() string {
	switch {
	case !c.Admitted:
		return "The draft is refused:\n" + c.FormatDiagnostics()
	case !c.Accepted:
		return "The draft disagrees with the prose:\n- " + strings.Join(c.Disagreements, "\n- ")
	case c.ListAdvice() != nil:
		return "The draft is admitted, but address what you can of this advice:\n- " + strings.Join(c.ListAdvice(), "\n- ")
	}
	return "The draft is admitted."
}

func (c *compiler) requestCompletion(ctx context.Context, conversation ...message) (string, error) {
	c.callCount++
	return c.model.requestCompletion(ctx, conversation...)
}

// maxVerdictAttempts bounds the requests for one verdict while the model's replies are unreadable.
const maxVerdictAttempts = 3

// requestVerdict sends question in a new conversation, and returns the JSON reply that isComplete accepts.
// If no reply is readable, the draft cannot be checked, which is an error.
func requestVerdict[Verdict any](ctx context.Context, c *compiler, question string, isComplete func(*Verdict) bool) (*Verdict, error) {
	for attempt := 1; ; attempt++ {
		reply, err := c.requestCompletion(ctx, message{"user", question})
		if err != nil {
			return nil, err
		}
		var verdict Verdict
		if json.Unmarshal([]byte(extractCodeBlock(reply)), &verdict) == nil && isComplete(&verdict) {
			return &verdict, nil
		}
		if attempt == maxVerdictAttempts {
			return nil, fmt.Errorf("the draft cannot be checked against the prose: %d replies were not the requested JSON, the last being %.200q", attempt, reply)
		}
	}
}

func (c *compiler) evaluateDraft(ctx context.Context, source string) (*CompileResult, error) {
	prose := ""
	if c.Prose {
		prose = c.Text
	}
	d := library.Draft{Kind: c.Kind, Source: procedure.Source{File: "draft" + c.Kind.Extension(), Text: source}, Tables: c.Tables}
	report, err := Review(ctx, d, c.Find, prose)
	if err != nil {
		return nil, err
	}
	draft := &CompileResult{Report: report, Source: source}
	if report.Admitted && c.Prose {
		err = c.checkScenarios(ctx, draft)
		if err == nil && draft.Disagreements == nil {
			err = c.checkObligations(ctx, draft)
		}
	}
	draft.Accepted = report.Admitted && draft.Disagreements == nil
	return draft, err
}

// buildExpectationPrompt asks for the expected result of scenario. It includes prose and the output types, but no step of the
// draft.
func buildExpectationPrompt(p *procedure.Procedure, prose string, scenario procedure.Scenario) string {
	var builder textBuilder
	builder.writeLine("Follow this written procedure for one case.\n%s", formatPassages(splitPassages(prose)))
	script, _ := json.Marshal(scenario.Script) // a script always encodes
	builder.writeLine("The case's inputs, and what tools and people answer:\n%s\n", script)
	builder.writeLine(`Reply with only {"status": "completed", "outputs": {…}}, with these outputs:`)
	for _, artifact := range p.Program().Role(procedurelang.RoleOutput) {
		builder.writeLine("- %s", formatFields(&artifact.Field))
	}
	builder.writeLine(`If the procedure cannot be completed, reply with {"status": "failed", "failure": NAME}, with one of %q.`, p.Program().Failures)
	return builder.String()
}

func (c *compiler) checkScenarios(ctx context.Context, draft *CompileResult) error {
	p := draft.Flow.Procedure
	scenarios, uncovered, err := p.GenerateScenarios(ctx)
	draft.Unchecked = uncovered
	if err != nil {
		draft.Unchecked = append(draft.Unchecked, err.Error())
	}
	for _, scenario := range scenarios {
		scenario.Expect, err = requestVerdict(ctx, c, buildExpectationPrompt(p, c.Text, scenario), func(e *procedure.Expectation) bool { return e.Status != "" })
		if err != nil {
			return err
		}
		verdict, err := p.RunScenario(ctx, scenario)
		draft.Scenarios = append(draft.Scenarios, scenario)
		if err != nil {
			return err
		}
		if verdict.Differences != nil {
			script, _ := json.Marshal(scenario.Script) // a script always encodes
			draft.Disagreements = append(draft.Disagreements, fmt.Sprintf("for %s, the prose %s. Look at %v", script, strings.Join(verdict.Differences, ", and "), verdict.Suspects))
		}
	}
	return nil
}

// obligationVerdict is the model's reply about one obligation.
type obligationVerdict struct {
	Holds *bool
	Why   string
}

func (c *compiler) checkObligations(ctx context.Context, draft *CompileResult) error {
	prose := splitPassages(c.Text)
	for i := range draft.Obligations {
		obligation := &draft.Obligations[i]
		passages := slices.DeleteFunc(slices.Clone(prose), func(p Passage) bool { return !slices.Contains(obligation.Passages, p.Number) })
		question := fmt.Sprintf("Some passages of a written procedure:\n%s\nA program does this: %s.\n"+
			`Is that faithful to the passages? Reply with only {"holds": true or false, "why": TEXT}.`, formatPassages(passages), obligation.Claim)
		verdict, err := requestVerdict(ctx, c, question, func(v *obligationVerdict) bool { return v.Holds != nil })
		if err != nil {
			return err
		}
		obligation.Holds = verdict.Holds
		if !*obligation.Holds {
			obligation.Concern = verdict.Why
			draft.Disagreements = append(draft.Disagreements, fmt.Sprintf("line %d: %s: %s", obligation.Line, obligation.Claim, obligation.Concern))
		}
	}
	return nil
}
