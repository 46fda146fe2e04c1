package procedure

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/bridle/bridle/internal/jsonline"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/procedurelang"
	"github.com/bridle/bridle/orders"
	"github.com/bridle/bridle/runtime"
)

// Pilot connects a run to an agent. A step controls the agent only through orders, which are recorded like an operator's.
type Pilot struct {
	Agent *runtime.Agent
	// Tick senses, ticks the agent once, and acts.
	Tick func(context.Context) (runtime.Decision, error)
}

// AttachAgent makes pilot the agent of h. Each human step then ticks the agent once, so that a viewer shows the step.
// Set h.ReadPhrase first.
func (h *Host) AttachAgent(pilot *Pilot) {
	readPhrase := h.ReadPhrase
	h.Agent = pilot
	h.ReadPhrase = func(ctx context.Context, request *Request) (string, error) {
		pilot.Agent.InStep(request.Step)
		if _, err := pilot.Tick(ctx); err != nil {
			return "", err
		}
		return readPhrase(ctx, request)
	}
}

// validateStep returns an error for each fact or order of an agent step that the policy does not declare.
func (p *Pilot) validateStep(statement *procedurelang.Statement) (err error) {
	if p == nil {
		return fmt.Errorf("the step %s needs an agent, and there is none", statement.Name)
	}
	policy := p.Agent.Policy()
	for _, artifact := range listReadFacts(statement) {
		fact := policy.Program().Fact(artifact.Name)
		if fact == nil || fact.Type.Kind != artifact.Type.Kind || fact.IsList() != artifact.IsList() || fact.Element != nil ||
			slices.ContainsFunc(artifact.Fields, func(f *core.Field) bool { return core.Find(fact.Fields, f.Name) == nil }) {
			err = errors.Join(err, fmt.Errorf("the step %s reads the fact %s as %s, and %s has no fact with that name and type", statement.Name, artifact.Name, artifact.Declared, policy.File()))
		}
	}
	for _, order := range statement.Orders {
		if refusal := policy.NewAgent().Order(order.Text).Err(); refusal != nil && order.Holes == nil {
			err = errors.Join(err, fmt.Errorf("the step %s: %w", statement.Name, refusal))
		}
	}
	return err
}

func (p *Pilot) hasOrdersFrom(issuer string) bool {
	return slices.ContainsFunc(p.Agent.Standing(), func(s orders.Standing) bool { return s.Issuer == issuer })
}

// findFreeIssuer returns the name under which a step gives its orders. No standing order has that issuer,
// so the step cancels and replaces only its own.
func (p *Pilot) findFreeIssuer(step string) string {
	issuer := fmt.Sprintf("step %.50s", step)
	for number := 2; p.hasOrdersFrom(issuer); number++ {
		issuer = fmt.Sprintf("step %.50s (%d)", step, number)
	}
	return issuer
}

// submitOrder gives the order in text from issuer. It refuses a demand that would supersede another issuer's demand for another goal.
func (p *Pilot) submitOrder(issuer, text string) error {
	scratchAgent := p.Agent.Policy().NewAgent()
	if err := scratchAgent.Order(text).Err(); err != nil {
		return err
	}
	for _, added := range scratchAgent.Standing() {
		for _, standing := range p.Agent.Standing() {
			if standing.Issuer != issuer && added.Demands() != "" && standing.Demands() != "" && standing.Demands() != added.Demands() {
				return fmt.Errorf("%q would replace the standing order %q", text, standing.Text)
			}
		}
	}
	return p.Agent.OrderFrom(issuer, text).Err()
}

func (p *Pilot) executeAgentStep(ctx context.Context, request *Request) (Answer, error) {
	if err := p.validateStep(request.step); err != nil {
		return Answer{}, err
	}
	issuer := p.findFreeIssuer(request.Step)
	defer func() {
		if p.hasOrdersFrom(issuer) {
			p.Agent.OrderFrom(issuer, core.Cancel+" all")
		}
	}()
	origin := "the agent " + p.Agent.Policy().Name()
	for _, order := range request.Orders {
		if err := p.submitOrder(issuer, order); err != nil {
			return Answer{Failure: procedurelang.FailError, Detail: err.Error(), Origin: origin}, nil
		}
	}
	for tickCount := int64(0); request.step.Timeout == 0 || tickCount < request.step.Timeout; tickCount++ {
		p.Agent.InStep(request.Step)
		decision, err := p.Tick(ctx)
		err = errors.Join(err, ctx.Err())
		if err != nil {
			return Answer{}, err
		}
		if facts := encodeReadFacts(decision, request.step); request.isConditionMet(facts) {
			return Answer{Values: facts, Origin: fmt.Sprintf("%s, on tick %d", origin, decision.Tick())}, nil
		}
	}
	return Answer{Failure: procedurelang.FailTimeout, Detail: fmt.Sprintf("its condition did not hold within %d ticks", request.step.Timeout), Origin: origin}, nil
}

// encodeReadFacts returns the JSON of the facts that the step reads, with their values in the decision's report.
func encodeReadFacts(decision runtime.Decision, statement *procedurelang.Statement) []byte {
	var facts []*core.Fact
	for _, artifact := range listReadFacts(statement) {
		if fact := decision.Policy().Program().Fact(artifact.Name); fact != nil {
			facts = append(facts, fact)
		}
	}
	return jsonline.AppendFacts(nil, facts, decision.Report())
}
