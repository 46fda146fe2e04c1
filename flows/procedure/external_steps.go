package procedure

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/procedurelang"
	"github.com/bridle/bridle/internal/spell"
	"github.com/bridle/bridle/refusals"
)

// Environment answers the steps that rules cannot compute. Host implements it for real runs, and Script for dry runs.
type Environment interface {
	// Answer makes one attempt at the step in request. An error stops the run with the step in flight.
	Answer(ctx context.Context, request *Request) (Answer, error)
}

// ErrWaiting is the error of an Environment that has no answer for a step yet.
var ErrWaiting = errors.New("the run is waiting")

// Request describes one attempt at a step. A command reads it as JSON.
type Request struct {
	Run  string `json:"run"`
	Step string `json:"step"`
	Lane string `json:"lane"`
	Tool string `json:"tool,omitempty"`
	// Key is the idempotency key. It stays the same after a crash, an error or a timeout, when the effect may have happened. It
	// changes after a rejected answer, since a different answer is then required.
	Key     string            `json:"key"`
	Attempt int               `json:"attempt"`
	Reason  string            `json:"reason,omitempty"` // why the previous attempt was refused
	Asks    string            `json:"asks,omitempty"`
	Reads   json.RawMessage   `json:"reads"`
	Writes  map[string]string `json:"writes,omitempty"` // the type of each artifact, by its path in the answer
	Ensures []string          `json:"ensures,omitempty"`
	Options []string          `json:"options,omitempty"` // the options that a model ranks
	Phrases []string          `json:"phrases,omitempty"` // the phrases that a human step accepts
	Orders  []string          `json:"orders,omitempty"`
	// Deadline is when a wait or a human step times out, or when a timed wait ends.
	Deadline time.Time `json:"deadline,omitzero"`

	Visit       int  `json:"-"` // the number of times that the run has reached the step
	AwaitsInput bool `json:"-"` // set for a human or wait step, which has unlimited attempts

	step           *procedurelang.Statement
	isDryRun       bool
	notBefore      time.Time
	isConditionMet func(facts json.RawMessage) bool // evaluates an agent step's until condition
}

// Answer is the result of one attempt. It is logged before the run uses it.
type Answer struct {
	Values  json.RawMessage `json:"values,omitempty"` // a JSON object
	Phrase  string          `json:"phrase,omitempty"`
	Failure string          `json:"failure,omitempty"`
	Detail  string          `json:"detail,omitempty"`
	Origin  string          `json:"origin,omitempty"`
}

type rankingReply struct {
	Ranking []string `json:"ranking"`
}

func (v valueSet) expandTemplate(t procedurelang.Template) string {
	text := t.Parts[0]
	for i, placeholder := range t.Holes {
		text += v.formatArtifact(placeholder) + t.Parts[i+1]
	}
	return text
}

func (r *run) newRequest(statement *procedurelang.Statement) *Request {
	step, readFacts := r.prefix+statement.Name, listReadFacts(statement)
	request := &Request{
		Run: r.result.Run, Step: step, Lane: statement.Lane, Tool: statement.Tool, Asks: statement.Asks, Writes: describeWrites(statement), step: statement, isDryRun: r.tracing,
		Reads:       r.encodeObject(slices.DeleteFunc(slices.Clone(statement.Reads), func(artifact *procedurelang.Artifact) bool { return artifact.Role == procedurelang.RoleFact })),
		AwaitsInput: statement.Lane == procedurelang.ByHuman || statement.Kind == procedurelang.WaitStep,
	}
	if statement.Question.Holes != nil {
		request.Asks = r.expandTemplate(statement.Question)
	}
	for _, expr := range statement.Ensures {
		request.Ensures = append(request.Ensures, r.definition.Quote(expr.Span))
	}
	for _, order := range statement.Orders {
		request.Orders = append(request.Orders, r.expandTemplate(order))
	}
	for _, arm := range statement.Arms {
		if arm.When != nil && r.evaluate(arm.When) == 1 {
			request.Options = append(request.Options, arm.Name)
		}
		for _, phrase := range arm.Phrases {
			request.Phrases = append(request.Phrases, phrase.Text)
		}
	}
	request.isConditionMet = func(facts json.RawMessage) bool {
		draft := r.clone()
		_ = draft.decodeArtifacts(facts, readFacts) // an invalid fact is unknown
		return draft.evaluate(statement.Until) == 1
	}
	return request
}

// executeExternalStep attempts statement until an answer passes its gate, or its retries are exhausted.
func (r *run) executeExternalStep(statement *procedurelang.Statement) error {
	request := r.newRequest(statement)
	if statement.Kind == procedurelang.DecisionStep && statement.Lane == procedurelang.ByModel && request.Options == nil {
		_, otherwise := splitArms(statement)
		return r.executeBranch(statement, choice{name: otherwise.Name})
	}
	r.visits[request.Step]++
	request.Visit = r.visits[request.Step]
	for rejectionCount := 0; ; {
		request.Attempt++
		request.Key = fmt.Sprintf("%s/%s/%d.%d", request.Run, request.Step, request.Visit, rejectionCount+1)
		answer, err := r.obtainAnswer(statement, request)
		if err != nil {
			return err
		}
		name, refusal := answer.Failure, &refusals.Refusal{Stage: refusals.Action, Reason: refusals.NoEvidence, Subject: request.Step, Detail: cmp.Or(answer.Detail, answer.Failure)}
		if name == "" {
			var commitAnswer func() error
			commitAnswer, refusal = r.validateAnswer(statement, request, answer)
			if refusal == nil {
				return commitAnswer()
			}
			name = procedurelang.FailRejected
		} else if !slices.Contains(statement.Failures(), name) {
			name, refusal.Detail = procedurelang.FailError, fmt.Sprintf("it reported the failure %.80q, which the step does not handle: %s", answer.Failure, answer.Detail)
		}
		if err := r.recordRefusal(statement, request.Attempt, name, refusal); err != nil {
			return err
		}
		rejectionCount += int(core.Truth(name == procedurelang.FailRejected))
		isRetryable := name == procedurelang.FailRejected || name == procedurelang.FailError
		request.Reason = refusal.Cited()
		if (!request.AwaitsInput || !isRetryable) && (request.Attempt > statement.Retries || !isRetryable && name != procedurelang.FailTimeout) {
			return r.handleFailure(statement, name, request.Reason)
		}
		request.notBefore = r.getLastEntryTime().Add(time.Duration(statement.RetryDelay) * time.Millisecond)
	}
}

func (r *run) getLastEntryTime() time.Time {
	return time.UnixMilli(r.result.Entries[len(r.result.Entries)-1].Time).UTC()
}

// obtainAnswer returns the logged answer to request, or else requests one from the environment.
func (r *run) obtainAnswer(statement *procedurelang.Statement, request *Request) (answer Answer, err error) {
	entry := r.newEntry(Asked, statement)
	entry.Attempt, entry.Key = request.Attempt, request.Key
	if err := r.recordEntry(entry); err != nil {
		return answer, err
	}
	if request.AwaitsInput && request.Attempt == 1 && statement.Timeout+statement.Delay > 0 {
		request.Deadline = r.getLastEntryTime().Add(time.Duration(statement.Timeout+statement.Delay) * time.Millisecond)
	}
	if index := len(r.result.Entries); index < len(r.loggedEntries) {
		_ = json.Unmarshal(r.loggedEntries[index].Data, &answer) // invalid data fails the comparison in recordEntry
	} else {
		answer, err = r.requestAnswer(request)
		if err != nil {
			if errors.Is(err, ErrWaiting) {
				r.result.Waiting = request
			}
			return answer, err
		}
	}
	r.result.ModelCalls += int(core.Truth(statement.Lane == procedurelang.ByModel))
	entry.Event, entry.Name, entry.Data = Answered, answer.Origin, mustMarshal(answer)
	return answer, r.recordEntry(entry)
}

// requestAnswer calls the environment, and returns the validated answer after a JSON round trip, as a replay will decode it.
func (r *run) requestAnswer(request *Request) (recorded Answer, err error) {
	if r.environment == nil {
		return recorded, ErrWaiting
	}
	// The request must be on disk before it can have an effect.
	if err := r.writer.Sync(); err != nil {
		return recorded, err
	}
	answer, err := r.environment.Answer(r.ctx, request)
	if err != nil {
		return recorded, err
	}
	return recorded, json.Unmarshal(mustMarshal(validateReply(request, answer)), &recorded)
}

// validateAnswer checks an answer against the step's gate. If refusal is nil, commitAnswer commits it and executes the chosen
// branch.
func (r *run) validateAnswer(statement *procedurelang.Statement, request *Request, answer Answer) (commitAnswer func() error, refusal *refusals.Refusal) {
	draft, writtenArtifacts, arm, claims := r.clone(), statement.Writes, &procedurelang.Arm{}, statement.Ensures
	var err error
	switch {
	case statement.Lane == procedurelang.ByHuman:
		arm, err = draft.matchPhrase(statement, answer.Phrase)
		if arm == nil {
			return nil, newUnmappableRefusal(answer.Phrase, request.Phrases)
		}
		writtenArtifacts = slices.Clone(arm.Phrases[0].Holes)
		if err == nil {
			err = r.applyAssignments(draft, statement, arm.Assigns)
		}
		for _, assigned := range arm.Assigns {
			if !slices.Contains(writtenArtifacts, assigned.To) {
				writtenArtifacts = append(writtenArtifacts, assigned.To)
			}
		}
	case statement.Lane == procedurelang.ByAgent:
		_ = draft.decodeArtifacts(answer.Values, listReadFacts(statement)) // an invalid fact is unknown
		if refusal := r.checkGate(draft, request.Step, nil, []*core.Expr{statement.Until}); refusal != nil {
			return nil, refusal
		}
		err = r.applyAssignments(draft, statement, statement.Assigns)
	case request.Options != nil:
		arm, err = selectRankedOption(statement, request.Options, answer.Values)
	default:
		err = addAnswerPaths(draft.decodeArtifacts(answer.Values, statement.Writes), statement)
	}
	return func() error {
		draft.clearArtifacts(listReadFacts(statement))
		if err := r.commitValues(statement, draft, writtenArtifacts, arm.Admits); err != nil || arm.Name == "" {
			return err
		}
		return r.executeBranch(statement, choice{name: arm.Name})
	}, r.checkGate(draft, request.Step, err, claims)
}

// selectRankedOption returns the arm of the first option in the model's ranking that is in offered.
func selectRankedOption(statement *procedurelang.Statement, offered []string, answer json.RawMessage) (*procedurelang.Arm, error) {
	var ranked rankingReply
	_ = json.Unmarshal(answer, &ranked) // an invalid ranking selects no option
	for _, name := range ranked.Ranking {
		if slices.Contains(offered, name) {
			return statement.Arms[slices.IndexFunc(statement.Arms, func(arm *procedurelang.Arm) bool { return arm.Name == name })], nil
		}
	}
	return nil, fmt.Errorf(`the answer must be {"ranking": […]}, with one of %s`, strings.Join(offered, ", "))
}

func newUnmappableRefusal(phraseText string, phrases []string) *refusals.Refusal {
	refusal := &refusals.Refusal{Stage: refusals.Objective, Reason: refusals.Unmappable, Subject: phraseText, Suggestions: spell.Nearest(phraseText, phrases, 3)}
	quoted := slices.Clone(refusal.Suggestions)
	for i := range quoted {
		quoted[i] = strconv.Quote(quoted[i])
	}
	refusal.Detail = fmt.Sprintf("%.80q is not a phrase of this step; the nearest: %s", phraseText, strings.Join(quoted, ", "))
	return refusal
}

// matchPhrase returns the arm whose phrase matches all of phraseText, and stores the values of its placeholders. Phrases with
// no placeholder take priority.
func (v valueSet) matchPhrase(statement *procedurelang.Statement, phraseText string) (found *procedurelang.Arm, err error) {
	for _, arm := range statement.Arms {
		if slices.ContainsFunc(arm.Phrases, func(t procedurelang.Template) bool {
			return t.Holes == nil && slices.Equal(core.Words(t.Text), core.Words(phraseText))
		}) {
			return arm, nil
		}
	}
	for _, arm := range statement.Arms {
		for _, phrase := range arm.Phrases {
			if captures := matchTemplate(phrase, phraseText); captures != nil {
				found, err = arm, v.clone().decodeArtifacts(captures, phrase.Holes)
				if err == nil {
					return arm, v.decodeArtifacts(captures, phrase.Holes)
				}
			}
		}
	}
	return found, err
}

func matchTemplate(phrase procedurelang.Template, phraseText string) json.RawMessage {
	parts := make([]string, len(phrase.Parts))
	for i, literal := range phrase.Parts {
		parts[i] = strings.Join(strings.Fields(regexp.QuoteMeta(literal)), `\s+`)
		if i > 0 && strings.HasPrefix(literal, " ") {
			parts[i] = `\s+` + parts[i]
		}
		if i < len(phrase.Holes) && strings.HasSuffix(literal, " ") && strings.TrimSpace(literal) != "" {
			parts[i] += `\s+`
		}
	}
	found := regexp.MustCompile(`(?is)^\s*` + strings.Join(parts, `(.+?)`) + `[.!\s]*$`).FindStringSubmatch(phraseText)
	if found == nil || phrase.Holes == nil {
		return nil
	}
	captures := map[string]string{}
	for i, placeholder := range phrase.Holes {
		captures[placeholder.Name] = found[i+1]
	}
	return mustMarshal(captures)
}
