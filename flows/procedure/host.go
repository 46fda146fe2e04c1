package procedure

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/bridle/bridle/internal/lang/procedurelang"
)

// MaxAnswer is the maximum size in bytes of a reply from a tool or a model.
const MaxAnswer = 16 << 20

// AnyTool is the name of the default tool, which serves each step that has no tool of its own name.
const AnyTool = "*"

// Tool executes external steps or model steps.
type Tool struct {
	// Origin is recorded with each answer.
	Origin string
	// Call returns a JSON object with the values that the step writes, or a *Failure. It should be idempotent for each request.Key,
	// and return when ctx is done.
	Call func(ctx context.Context, request *Request) (json.RawMessage, error)
}

// Func returns a tool that decodes the step's reads from JSON, passes them to call, and encodes the result as the step's
// writes.
func Func[Reads, Writes any](call func(ctx context.Context, key string, reads Reads) (Writes, error)) Tool {
	return Tool{"a Go function", func(ctx context.Context, request *Request) (json.RawMessage, error) {
		var reads Reads
		if err := json.Unmarshal(request.Reads, &reads); err != nil {
			return nil, err
		}
		writes, err := call(ctx, request.Key, reads)
		if err != nil {
			return nil, err
		}
		return json.Marshal(writes)
	}}
}

// Failure is the error with which a tool reports a named failure. The step is not retried.
type Failure struct {
	Name   string `json:"failure"`
	Detail string `json:"detail"`
}

func (f *Failure) Error() string { return f.Name + ": " + f.Detail }

// Host is the Environment of a real run. Only the fields that the procedure's steps use need to be set.
type Host struct {
	Tools map[string]Tool
	// Model executes each model step that has no entry in Tools.
	Model Tool
	Agent *Pilot
	// ReadPhrase returns an operator's phrase for a human step, and ReadSignal the JSON object for a wait step. Either may block,
	// or return ErrWaiting. If it is nil, the run waits.
	ReadPhrase func(ctx context.Context, request *Request) (string, error)
	ReadSignal func(ctx context.Context, request *Request) (json.RawMessage, error)
	// Operator is recorded with each phrase.
	Operator string
	// MaxSleep is the longest that a run sleeps, in a timed wait or before a retry. For a longer delay, the run returns as waiting.
	MaxSleep time.Duration
}

func (h *Host) findTool(statement *procedurelang.Statement) (Tool, error) {
	candidates := []Tool{h.Tools[statement.Tool], h.Tools[AnyTool]}
	if statement.Lane == procedurelang.ByModel {
		candidates = []Tool{h.Tools[statement.Tool], h.Model, h.Tools[AnyTool]}
	}
	for _, tool := range candidates {
		if tool.Call != nil {
			return tool, nil
		}
	}
	return Tool{}, fmt.Errorf("the step %s needs the tool %s, and none has that name: pass --tool %[2]s=COMMAND", statement.Name, statement.Tool)
}

// CheckRequirements returns an error for each tool or agent that p needs and h lacks. Run calls it before the first step.
func (h *Host) CheckRequirements(p *Procedure) (err error) {
	for statement := range p.iterateSteps {
		if statement.Tool != "" {
			_, lookupErr := h.findTool(statement)
			err = errors.Join(err, lookupErr)
		} else if statement.Lane == procedurelang.ByAgent {
			err = errors.Join(err, h.Agent.validateStep(statement))
		}
	}
	return err
}

// Answer makes one attempt at the step in request.
func (h *Host) Answer(ctx context.Context, request *Request) (Answer, error) {
	if request.Lane == procedurelang.ByRules {
		return Answer{Origin: "the clock"}, h.sleepUntil(ctx, request.Deadline)
	}
	if err := h.sleepUntil(ctx, request.notBefore); err != nil {
		return Answer{}, err
	}
	if request.Lane == procedurelang.ByAgent {
		return h.Agent.executeAgentStep(ctx, request)
	}
	deadline := request.Deadline
	if !request.AwaitsInput && request.step.Timeout > 0 {
		deadline = time.Now().Add(time.Duration(request.step.Timeout) * time.Millisecond)
	}
	deadlineCtx := ctx
	if !deadline.IsZero() {
		var cancel func()
		deadlineCtx, cancel = context.WithDeadline(ctx, deadline)
		defer cancel()
	}
	answer, err := Answer{}, deadlineCtx.Err()
	if err == nil {
		answer, err = h.dispatchRequest(deadlineCtx, request)
	}
	if err != nil && ctx.Err() == nil && deadlineCtx.Err() != nil {
		return Answer{Failure: procedurelang.FailTimeout, Detail: fmt.Sprint("there was no answer in ", time.Duration(request.step.Timeout)*time.Millisecond), Origin: "the clock"}, nil
	}
	return answer, err
}

func (h *Host) sleepUntil(ctx context.Context, wakeTime time.Time) error {
	remaining := time.Until(wakeTime)
	if remaining > h.MaxSleep {
		return ErrWaiting
	} else if remaining <= 0 {
		return nil
	}
	select {
	case <-time.After(remaining):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (h *Host) dispatchRequest(ctx context.Context, request *Request) (answer Answer, err error) {
	switch {
	case request.Lane == procedurelang.ByHuman && h.ReadPhrase != nil:
		answer.Origin = cmp.Or(h.Operator, "an operator")
		answer.Phrase, err = h.ReadPhrase(ctx, request)
	case request.AwaitsInput && request.Lane == procedurelang.ByExternal && h.ReadSignal != nil:
		answer.Origin = "a signal"
		answer.Values, err = h.ReadSignal(ctx, request)
	case request.AwaitsInput:
		err = ErrWaiting
	default:
		return h.callTool(ctx, request)
	}
	return answer, err
}

func (h *Host) callTool(ctx context.Context, request *Request) (Answer, error) {
	tool, err := h.findTool(request.step)
	if err != nil {
		return Answer{}, err
	}
	values, err := tool.Call(ctx, request)
	namedFailure, isNamed := errors.AsType[*Failure](err)
	switch {
	case isNamed:
		return Answer{Failure: cmp.Or(namedFailure.Name, procedurelang.FailError), Detail: namedFailure.Detail, Origin: tool.Origin}, nil
	case err != nil && ctx.Err() != nil:
		return Answer{}, ctx.Err()
	case errors.Is(err, ErrWaiting):
		return Answer{}, err
	case err != nil:
		return Answer{Failure: procedurelang.FailError, Detail: err.Error(), Origin: tool.Origin}, nil //nolint:nilerr // the error becomes the step's failure
	}
	return Answer{Values: values, Origin: tool.Origin}, nil
}
