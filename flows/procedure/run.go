package procedure

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/procedurelang"
	"github.com/bridle/bridle/internal/stored"
	"github.com/bridle/bridle/refusals"
)

// The limits of one run log.
const (
	maxEntries  = 1_000_000
	maxLogBytes = 512 << 20 // the total size of the entries' data, before compression
)

// Status is the state of a run.
type Status string

// Only a Waiting run can be resumed.
const (
	Completed Status = "completed"
	Failed    Status = "failed"  // with a named failure
	Refused   Status = "refused" // the inputs are invalid
	Waiting   Status = "waiting"
)

// Result is the outcome of a run, or the request that it is waiting for.
type Result struct {
	Run       string          `json:"run"`
	Procedure string          `json:"procedure"`
	Status    Status          `json:"status"`
	Outputs   json.RawMessage `json:"outputs,omitempty"`
	// Unadmitted names the outputs that may hold a model's answer that nothing has admitted.
	Unadmitted []string `json:"unadmitted,omitempty"`
	Failure    string   `json:"failure,omitempty"`
	Step       string   `json:"step,omitempty"` // the step that failed or is waiting
	Detail     string   `json:"detail,omitempty"`
	// Refusal is the most recent refusal at Step.
	Refusal    *refusals.Refusal `json:"refusal,omitempty"`
	Waiting    *Request          `json:"waiting,omitempty"`
	ModelCalls int               `json:"model_calls"`
	Log        string            `json:"log,omitempty"`
	Entries    []Entry           `json:"-"`

	choices []choice
	writers map[string][]Predicate
}

// stepFailure is a named failure that propagates to the caller as an error.
type stepFailure struct{ name, step, detail string }

func (f *stepFailure) Error() string { return f.name }

var errFinished = errors.New("finished")

// run executes a procedure from its start. It replays the logged entries, and then appends new ones.
type run struct {
	ctx           context.Context
	root          *procedurelang.Procedure
	environment   Environment // nil in a replay
	writer        entryWriter
	loggedEntries []Entry
	logBytes      int // the total size of the entries so far

	valueSet
	definition *procedurelang.Procedure
	prefix     string
	visits     map[string]int
	versions   map[*procedurelang.Artifact]int
	result     Result

	tracing        bool
	branchOverride *branchOverride
}

func (p *Procedure) newRun(ctx context.Context, environment Environment, k entryWriter) *run {
	return &run{
		ctx: ctx, root: p.program, definition: p.program, environment: environment, writer: k, valueSet: newValueSet(p.program, p.program.Store.Fork()),
		visits: map[string]int{}, versions: map[*procedurelang.Artifact]int{}, result: Result{Procedure: p.Name(), writers: map[string][]Predicate{}},
	}
}

// recordEntry compares entry with the next logged entry, or appends it if there is none.
func (r *run) recordEntry(entry Entry) error {
	index := len(r.result.Entries)
	r.logBytes += len(entry.Data) + len(entry.Detail)
	switch {
	case index < len(r.loggedEntries) && !r.loggedEntries[index].equals(entry):
		return fmt.Errorf("the replay differs from the log at entry %d: it has %s %s %s, and the log %s %s %s",
			index+1, entry.Event, entry.Step, entry.Name, r.loggedEntries[index].Event, r.loggedEntries[index].Step, r.loggedEntries[index].Name)
	case index < len(r.loggedEntries):
		entry = r.loggedEntries[index]
	case index >= maxEntries || r.logBytes > maxLogBytes:
		return fmt.Errorf("the run's log exceeds %d entries or %d MiB: split the work into several runs", maxEntries, maxLogBytes>>20)
	case r.environment == nil:
		return ErrWaiting
	case r.ctx.Err() != nil && entry.Event != Answered:
		return r.ctx.Err()
	default:
		entry.Time = time.Now().UnixMilli()
		if err := r.writer.Append(stored.Marshal(entry)); err != nil {
			return fmt.Errorf("the run has stopped, and can be resumed once its log can be written: %w", err)
		}
	}
	r.result.Entries = append(r.result.Entries, entry)
	return nil
}

// resumeFromLog replays the entries of log, and then continues the run.
func (r *run) resumeFromLog(log *Log) (*Result, error) {
	r.loggedEntries, r.result.Entries = log.Entries, make([]Entry, 0, len(log.Entries))
	return r.executeFromHeader(log.header)
}

func (r *run) executeFromHeader(header logHeader) (*Result, error) {
	result := &r.result
	result.Run = header.ID
	err := r.recordEntry(Entry{Event: Started, Name: r.root.Name, Data: mustMarshal(header)})
	if err == nil {
		err = r.executeToEnd(header.Inputs)
	}
	if errors.Is(err, ErrWaiting) {
		result.Status, result.Outputs, err = Waiting, nil, nil
	}
	if err == nil && len(result.Entries) < len(r.loggedEntries) {
		err = errors.New("the log has entries after the end of the run")
	}
	return result, err
}

func (r *run) executeToEnd(inputs json.RawMessage) error {
	result := &r.result
	result.Refusal = r.checkGate(r.valueSet, r.root.Name, r.decodeArtifacts(inputs, r.root.Role(procedurelang.RoleInput)), r.root.Requires)
	if result.Refusal != nil {
		result.Status, result.Detail = Refused, result.Refusal.Cited()
		return r.recordEntry(Entry{Event: Ended, Name: string(Refused), Detail: result.Detail})
	}
	err := r.executeBody(r.root)
	if failure, ok := errors.AsType[*stepFailure](err); ok {
		result.Status, result.Failure, result.Step, result.Detail = Failed, failure.name, failure.step, failure.detail
		return r.recordEntry(Entry{Event: Ended, Name: string(Failed), Step: failure.step, Detail: failure.detail, Data: mustMarshal(map[string]string{"failure": failure.name})})
	} else if err != nil {
		return err
	}
	result.Status, result.Step, result.Refusal = Completed, "", nil
	result.Outputs, result.Unadmitted = r.encodeObject(r.root.Role(procedurelang.RoleOutput)), core.Names(r.root.Unadmitted)
	return r.recordEntry(Entry{Event: Ended, Name: string(Completed), Data: result.Outputs})
}

// checkGate returns a refusal if decodeErr is set, or if one of claims is not true.
func (r *run) checkGate(values valueSet, subject string, decodeErr error, claims []*core.Expr) *refusals.Refusal {
	if decodeErr != nil {
		return &refusals.Refusal{Stage: refusals.Facts, Reason: refusals.NoEvidence, Subject: subject, Detail: decodeErr.Error()}
	}
	evaluator := values.newEvaluator()
	for _, expr := range claims {
		if value := evaluator.Value(expr); value != 1 {
			reason := refusals.GuardFalse
			if !core.Known(value) {
				reason = refusals.NoEvidence
			}
			return &refusals.Refusal{
				Stage: refusals.Admissible, Reason: reason, Subject: subject, Detail: r.definition.Quote(expr.Span) + " is " + expr.Type.Format(value),
				Rule: refusals.Position{File: r.definition.File, Line: expr.Span.Line, Column: expr.Span.Column}, Values: evaluator.Readings(&r.definition.Source, expr),
			}
		}
	}
	return nil
}

// recheckClaims evaluates proved claims at run time, and fails the run if one is not true.
func (r *run) recheckClaims(values valueSet, claims ...*core.Expr) error {
	if refusal := r.checkGate(values, "", nil, claims); refusal != nil && r.branchOverride == nil {
		return &stepFailure{string(refusals.InvariantFailed), r.result.Step, refusal.Cited()}
	}
	return nil
}

func (r *run) executeBody(program *procedurelang.Procedure) error {
	if err := r.executeBlock(program.Body); err != nil && !errors.Is(err, errFinished) {
		return err
	}
	return r.recheckClaims(r.valueSet, program.Ensures...)
}

func (r *run) executeBlock(body []*procedurelang.Statement) error {
	for _, statement := range body {
		if err := r.executeStatement(statement); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) executeStatement(statement *procedurelang.Statement) error {
	switch statement.Kind {
	case procedurelang.FinishStep:
		return errFinished
	case procedurelang.FailStep:
		return &stepFailure{statement.Name, r.result.Step, statement.Asks}
	}
	r.result.Step, r.result.Refusal = r.prefix+statement.Name, nil
	switch err := r.recheckClaims(r.valueSet, statement.Requires...); {
	case err != nil:
		return err
	case statement.Kind == procedurelang.LoopStep:
		return r.executeLoop(statement)
	case statement.Callee != nil:
		return r.executeCall(statement)
	case statement.Kind == procedurelang.DecisionStep && statement.Lane == procedurelang.ByRules:
		return r.executeDecision(statement)
	case statement.HasExternalResult() || statement.Kind == procedurelang.WaitStep:
		return r.executeExternalStep(statement)
	}
	if statement.Check != nil {
		if refusal := r.checkGate(r.valueSet, statement.Name, nil, []*core.Expr{statement.Check}); refusal != nil {
			if err := r.recordRefusal(statement, 1, procedurelang.FailRejected, refusal); err != nil {
				return err
			}
			return r.handleFailure(statement, procedurelang.FailRejected, refusal.Cited())
		}
	}
	return r.executeRules(statement)
}

func (r *run) newEntry(event Event, statement *procedurelang.Statement) Entry {
	return Entry{Event: event, Step: r.prefix + statement.Name, Lane: statement.Lane}
}

func (r *run) recordRefusal(statement *procedurelang.Statement, attempt int, name string, refusal *refusals.Refusal) error {
	entry := r.newEntry(Refusal, statement)
	entry.Attempt, entry.Name, entry.Detail, r.result.Refusal = attempt, name, refusal.Cited(), refusal
	return r.recordEntry(entry)
}

// applyAssignments evaluates assigns in order. It returns an error for a value outside its declared type.
func (r *run) applyAssignments(values valueSet, statement *procedurelang.Statement, assigns []procedurelang.Assignment) error {
	for _, assignment := range assigns {
		if r.tracing {
			r.result.writers[r.prefix+assignment.To.Name] = []Predicate{r.newPredicate(values, statement, assignment.Value)}
		}
		values.slots[assignment.To.Slot] = values.evaluate(assignment.Value)
		if values.evaluate(assignment.To.Validity) != 1 {
			return fmt.Errorf("%s is %s, and must be %s", assignment.To.Name, values.formatArtifact(assignment.To), assignment.To.Declared)
		}
	}
	return nil
}

// executeRules evaluates and commits the assignments of a rules step.
func (r *run) executeRules(statement *procedurelang.Statement) error {
	draft := r.clone()
	if err := r.applyAssignments(draft, statement, statement.Assigns); err != nil {
		return &stepFailure{string(refusals.InvariantFailed), r.prefix + statement.Name, err.Error()}
	}
	if err := r.recheckClaims(draft, statement.Ensures...); err != nil {
		return err
	}
	return r.commitValues(statement, draft, statement.Writes, statement.Admits)
}

type commitRecord struct {
	Wrote    json.RawMessage `json:"wrote"`
	Versions map[string]int  `json:"versions,omitempty"`
	Admitted []string        `json:"admitted,omitempty"`
}

func (r *run) commitValues(statement *procedurelang.Statement, draft valueSet, writtenArtifacts, admitted []*procedurelang.Artifact) error {
	c := commitRecord{draft.encodeObject(writtenArtifacts), map[string]int{}, core.Names(admitted)}
	for _, artifact := range writtenArtifacts {
		r.versions[artifact]++
		c.Versions[artifact.Name] = r.versions[artifact]
	}
	entry := r.newEntry(Committed, statement)
	entry.Data, r.valueSet, r.result.Refusal = mustMarshal(c), draft, nil
	return r.recordEntry(entry)
}

// handleFailure logs the failure called name and executes its handler. With no handler, it returns a *stepFailure.
func (r *run) handleFailure(statement *procedurelang.Statement, name, detail string) error {
	entry := r.newEntry(StepFailed, statement)
	entry.Name, entry.Detail = name, detail
	if err := r.recordEntry(entry); err != nil {
		return err
	}
	handler := statement.Handler(name)
	if handler == nil {
		return &stepFailure{name, entry.Step, detail}
	}
	r.traceChoice(choice{step: entry.Step, name: "on " + handler.Name})
	return r.executeBlock(handler.Body)
}

func (r *run) executeCall(statement *procedurelang.Statement) error {
	r.clearArtifacts(statement.Callee.Artifacts)
	if err := r.applyAssignments(r.valueSet, statement, statement.Passes); err != nil {
		return &stepFailure{string(refusals.InvariantFailed), r.prefix + statement.Name, err.Error()}
	}
	definition, prefix := r.definition, r.prefix
	r.definition, r.prefix = statement.Callee, prefix+statement.Name+"/"
	err := r.recheckClaims(r.valueSet, statement.Callee.Requires...)
	if err == nil {
		err = r.executeBody(statement.Callee)
	}
	r.definition, r.prefix = definition, prefix
	if failure, ok := errors.AsType[*stepFailure](err); ok && slices.Contains(statement.Callee.Failures, failure.name) {
		return r.handleFailure(statement, failure.name, failure.detail)
	} else if err != nil {
		return err
	}
	return r.executeRules(statement)
}
