package timespec

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/bridle/bridle/actuators"
	"github.com/bridle/bridle/internal/wire"
	"github.com/bridle/bridle/orders"
	"github.com/bridle/bridle/runtime"
)

var (
	policyCount = flag.Int("policies", 500, "the number of random policies")
	firstSeed   = flag.Uint64("seed", 1, "the seed of the first policy")
)

const (
	ticksPerPolicy  = 80
	maxFailureCount = 3
)

func TestRuntimeMatchesInterpreter(t *testing.T) {
	totals := &statistics{policyCounts: effectCounts{}}
	failureCount := 0
	for offset := range uint64(*policyCount) {
		seed := *firstSeed + offset
		c := &comparison{generator: &generator{rng: rand.New(rand.NewPCG(seed, 0))}, totals: totals}
		err := c.runPolicy(seed)
		if err == nil {
			continue
		}
		t.Errorf("-seed %d -policies 1: %v\n%s", seed, err, strings.Join(c.transcript, "\n"))
		failureCount++
		if failureCount == maxFailureCount {
			t.FailNow()
		}
	}
	if !t.Failed() {
		totals.checkCoverage(t, *policyCount)
	}
}

// comparison runs one policy in the interpreter and in the runtime.
type comparison struct {
	*generator
	totals      *statistics
	interpreter *interpreter
	// agents holds the original agent, and then those restored from snapshots.
	agents     []*runtime.Agent
	transcript []string
}

func (c *comparison) logf(format string, arguments ...any) {
	c.transcript = append(c.transcript, fmt.Sprintf(format, arguments...))
}

func (c *comparison) runPolicy(seed uint64) error {
	files, name := formatPolicy(c.generatePolicy())
	c.logf("%s", files["parent.bridle"].Data)
	if c.policy.hasChild {
		c.logf("%s", files[name].Data)
	}
	loaded, err := runtime.LoadFS(files, name)
	if err != nil {
		return err
	}
	effects := effectCounts{}
	c.interpreter = newInterpreter(c.policy, effects)
	c.agents = []*runtime.Agent{loaded.NewAgent()}
	c.agents[0].SetSeed(seed, "agent")
	gapPercent := drawElement(c.generator, 0, 2, 5, 12)
	eventPercent := drawElement(c.generator, 5, 20, 40)
	snapshotTicks := []int{c.rng.IntN(ticksPerPolicy), c.rng.IntN(ticksPerPolicy)}
	var facts readings
	for tick := range ticksPerPolicy {
		eventCount, err := c.sendEvents(eventPercent)
		if err != nil {
			return fmt.Errorf("before tick %d: %w", tick, err)
		}
		if slices.Contains(snapshotTicks, tick) {
			restored, err := loaded.Restore(c.agents[len(c.agents)-1].Snapshot())
			if err != nil {
				return fmt.Errorf("restoring before tick %d: %w", tick, err)
			}
			c.agents = append(c.agents, restored)
			effects.add("restore")
			effects.addIf("restore with pending events", eventCount > 0)
		}
		facts = c.generateReadings(facts, gapPercent)
		if err := c.compareTick(facts); err != nil {
			return fmt.Errorf("tick %d: %w", tick, err)
		}
	}
	for effect := range effects {
		c.totals.policyCounts.add(effect)
	}
	return nil
}

// sendEvents gives random orders, outcomes and params to the interpreter and to each agent.
func (c *comparison) sendEvents(orderPercent int) (eventCount int, err error) {
	previousLength := len(c.transcript)
	for c.drawChance(orderPercent) {
		if err := c.sendRequest(c.generateRequest(c.interpreter.standing)); err != nil {
			return 0, err
		}
	}
	for len(c.interpreter.commands) > 0 && c.drawChance(30) {
		c.sendOutcome()
	}
	if c.drawChance(6) {
		param := drawElement(c.generator, c.policy.params...)
		number := param.minimum + c.rng.Int64N(param.maximum-param.minimum+1)
		c.logf("  param %s = %d", param.name, number)
		c.interpreter.effects.addIf("param changes", c.interpreter.variables[param.name] != number)
		c.interpreter.variables[param.name] = number
		for _, agent := range c.agents {
			if err := agent.SetParam(param.name, number); err != nil {
				return 0, err
			}
		}
	}
	return len(c.transcript) - previousLength, nil
}

func (c *comparison) sendRequest(r request) error {
	text := r.formatPhrase() + r.lifetime
	if r.isCancellation {
		text = "cancel " + text
	}
	c.logf("  order %q, issuer %q, supervisor %q", text, r.issuer, r.supervisor)
	isAccepted := c.interpreter.submitRequest(r)
	for _, agent := range c.agents {
		var answer orders.Answer
		if r.supervisor == "" {
			answer = agent.OrderFrom(r.issuer, text)
		} else {
			answer = agent.Override(r.supervisor, r.issuer, text)
		}
		if (answer.Status == orders.Accepted) != isAccepted || answer.LapsesAfter != r.tickCount {
			return fmt.Errorf("the answer is %+v, expected accepted=%t for %d ticks", answer, isAccepted, r.tickCount)
		}
	}
	return nil
}

// sendOutcome reports "done" or "failed" for the main action, for a goal or for an activation, which may not be running.
func (c *comparison) sendOutcome() {
	in := c.interpreter
	name := drawElement(c.generator, "done", "done", "failed")
	activation := in.commands[0].activation
	text := name
	isCited := c.drawChance(50)
	if isCited {
		activation = drawElement(c.generator, drawElement(c.generator, in.commands...).activation, 1+c.rng.Int64N(in.lastActivation), activation)
	} else if c.drawChance(40) {
		g := drawElement(c.generator, c.policy.goals...)
		text += " " + g.name
		activation = 0
		if running := in.findCommand(g); running != nil {
			activation = running.activation
		}
	}
	c.logf("  outcome %q, activation %d, cited %t", text, activation, isCited)
	in.reportOutcome(activation, name)
	for _, agent := range c.agents {
		if isCited {
			agent.OutcomeOf(activation, text)
		} else {
			agent.Outcome(text)
		}
	}
}

func (c *comparison) compareTick(facts readings) error {
	message, err := encodeReadings(facts)
	if err != nil {
		return err
	}
	var decisions []runtime.Decision
	for _, agent := range c.agents {
		if err := wire.NewFeeder(agent, func(string) {}).Feed(message); err != nil {
			return err
		}
		decision, err := agent.Tick()
		if err != nil {
			return err
		}
		decisions = append(decisions, decision)
	}
	c.interpreter.drawOption = func(g *goal, candidates []*choice, previous *option) *choice {
		return c.adoptDraw(decisions[0], g, candidates, previous)
	}
	expected := c.summarizeResult(c.interpreter.runTick(facts)).String()
	c.logf("tick %d %s\n    %s", decisions[0].Tick(), message, expected)
	for restoreCount, decision := range decisions {
		actual := c.summarizeDecision(decision).String()
		if actual != expected {
			return fmt.Errorf("after %d restores\n  actual:   %s\n  expected: %s", restoreCount, actual, expected)
		}
	}
	return nil
}

// adoptDraw returns the candidate that decision has for g. If it has none, the result differs from decision.
func (c *comparison) adoptDraw(decision runtime.Decision, g *goal, candidates []*choice, previous *option) *choice {
	drawn := candidates[0]
	heaviest := drawn
	totalWeight := 0.0
	for _, candidate := range candidates {
		totalWeight += float64(candidate.option.weight)
		if candidate.option.weight > heaviest.option.weight {
			heaviest = candidate
		}
		if slices.ContainsFunc(decision.Commands(), func(actual actuators.Command) bool {
			return actual.Goal == g.name && actual.Option == candidate.option.label
		}) {
			drawn = candidate
		}
	}
	c.interpreter.effects.addIf("random draws", len(candidates) > 1)
	c.totals.heaviestDraws.addTrial(float64(heaviest.option.weight)/totalWeight, drawn == heaviest)
	if slices.ContainsFunc(candidates, func(candidate *choice) bool { return candidate.option == previous }) {
		c.totals.repeatedDraws.addTrial(float64(previous.weight)/totalWeight, drawn.option == previous)
	}
	return drawn
}
