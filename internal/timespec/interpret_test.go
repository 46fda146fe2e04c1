package timespec

import (
	"maps"
	"slices"
)

// choice is an option for an object. The fallback has no goal.
type choice struct {
	goal      *goal
	option    *option
	object    object
	arguments []int64
}

type command struct {
	choice
	activation int64
	// outcome is the "done" or "failed" that the host has reported, or empty.
	outcome  string
	hasEnded bool
}

// result is the interpreter's answer for one tick.
type result struct {
	admissible, paused []string
	started, halted    []int64
	lapsed             []*standingOrder
}

type interpreter struct {
	policy  *policy
	effects effectCounts
	// drawOption returns the runtime's draw for a goal among candidates. previous is the option that it ran last, or nil.
	drawOption func(g *goal, candidates []*choice, previous *option) *choice

	tick           int64
	frame          *frame
	variables      map[string]int64
	progress       map[*goal]*progress
	standing       []*standingOrder
	commands       []*command
	lastActivation int64
}

func newInterpreter(p *policy, effects effectCounts) *interpreter {
	in := &interpreter{policy: p, effects: effects, variables: map[string]int64{}, progress: map[*goal]*progress{}}
	for _, v := range slices.Concat(p.params, p.states) {
		in.variables[v.name] = v.initial.number
		inherited := p.parentValues[v.name]
		effects.addIf("override param", inherited != nil && inherited.number != v.initial.number)
	}
	for _, g := range p.goals {
		in.progress[g] = &progress{steps: unrollBlocks(g.body, 0), elapsedTicks: map[*option]int64{}}
	}
	return in
}

// findCommand returns the command that g had on the previous tick, or nil. A nil goal is the fallback.
func (in *interpreter) findCommand(g *goal) *command {
	for _, c := range in.commands {
		if c.goal == g {
			return c
		}
	}
	return nil
}

// reportOutcome gives the outcome name to the activation, if that is running.
func (in *interpreter) reportOutcome(activation int64, name string) {
	for _, c := range in.commands {
		if c.activation == activation && c.outcome == "" {
			c.outcome = name
			return
		}
	}
	in.effects.add("late outcome")
}

func (in *interpreter) runTick(r readings) (answer result) {
	in.buildFrame(r)
	answer.lapsed = in.removeLapsedOrders()
	demand := in.findDemand()
	projection := map[*goal][]*choice{}
	var blockers []*goal
	for _, g := range in.policy.goals {
		admitted, applies := in.admitChoices(g)
		if len(admitted) > 0 {
			answer.admissible = append(answer.admissible, g.name)
		} else if g.isVital && !applies.isFalse() {
			in.effects.add("vital goal blocks by unknown")
			break
		}
		projection[g] = in.projectChoices(g, admitted, demand, &answer)
		if g.isVital && len(admitted) > 0 && len(projection[g]) == 0 {
			isExempt := in.isForbiddenByName(g)
			in.effects.addIf("vital goal forbidden by name", isExempt)
			in.effects.addIf("vital goal blocks by order", !isExempt)
			if !isExempt {
				blockers = append(blockers, g)
			}
		}
	}
	mainGoal := in.selectMainGoal(projection, demand)
	if len(blockers) > 0 && slices.Index(in.policy.goals, mainGoal) > slices.Index(in.policy.goals, blockers[0]) {
		mainGoal = nil
	}
	in.activateChoices(in.selectChoices(projection, mainGoal), &answer)
	in.tick++
	return answer
}

// buildFrame makes the tick's report: the readings, then the states and the endings in dependency order.
func (in *interpreter) buildFrame(r readings) {
	in.frame = &frame{
		policy: in.policy, effects: in.effects, previous: in.frame,
		inputs: maps.Clone(in.variables), items: r.items, isListKnown: r.isListKnown,
		events: map[string]bool{}, historyCache: map[*expression]value{},
	}
	maps.Copy(in.frame.inputs, r.scalars)
	for _, c := range in.commands {
		if c.goal != nil {
			in.frame.events["doing "+c.goal.name] = true
			in.frame.events["doing "+c.goal.name+"."+c.option.label] = true
		}
	}
	in.updateStates(false)
	for _, g := range in.policy.goals {
		if !g.isInChild {
			in.advanceGoal(g)
		}
	}
	for _, g := range in.policy.goals {
		if g.isInChild {
			in.advanceGoal(g)
		}
	}
	in.updateStates(true)
}

func (in *interpreter) updateStates(readsEndings bool) {
	for _, state := range in.policy.states {
		if state.readsEndings != readsEndings {
			continue
		}
		next := in.frame.evaluateClause(state.definition).low
		clamped := min(max(next, state.minimum), state.maximum)
		in.effects.addIf("state changes", clamped != in.variables[state.name])
		in.effects.addIf("state stops at an end", clamped != next)
		in.variables[state.name] = clamped
		in.frame.inputs[state.name] = clamped
	}
}

// admitChoices returns the admissible choices of g, by object and then by option, and whether g applies.
func (in *interpreter) admitChoices(g *goal) (admitted []*choice, applies value) {
	f := in.frame
	options := g.options
	if g.ordering == "sequence" {
		state := in.progress[g]
		options = []*option{state.steps[state.index].option}
	}
	objects := []object{nil}
	if g.hasObjects && f.isListKnown {
		objects = f.items
	}
	applies = fromBoolean(false)
	for _, item := range objects {
		b := bindings{p: item}
		guard := f.evaluateGuard(g.guard, b)
		for _, o := range options {
			condition := conjoinValues(guard, f.evaluateGuard(o.guard, b))
			applies = disjoinValues(applies, condition)
			if !condition.isTrue() || g.hasObjects && item == nil {
				continue
			}
			isKnown := f.evaluateGuard(o.until, b).isKnown && f.evaluateGuard(g.restart, b).isKnown
			in.effects.addIf("unknown until or restart", !isKnown)
			c := &choice{goal: g, option: o, object: item}
			for _, argument := range o.arguments {
				number := f.evaluateExpression(argument, b)
				isKnown = isKnown && number.isExact()
				c.arguments = append(c.arguments, number.low)
			}
			if isKnown {
				admitted = append(admitted, c)
			}
		}
	}
	return admitted, applies
}

// projectChoices returns the choices in admitted that the standing orders leave to g. It lists a paused sequence in answer.
func (in *interpreter) projectChoices(g *goal, admitted []*choice, demand *standingOrder, answer *result) (projected []*choice) {
	isDemanded := demand != nil && demand.order.demanded == g.name
	for _, c := range admitted {
		switch {
		case g.onDemand && !isDemanded:
			in.effects.add("on demand")
		case isDemanded && demand.order.demandsObject && c.object["id"] != demand.hole:
			in.effects.add("demands for")
		case !in.applyCaps(c) || in.isForbidden(c):
			in.effects.add("forbids")
			// A demanded goal, and a vital goal that blocks, have other refusals.
			if g.ordering == "sequence" && !isDemanded && (!g.isVital || in.isForbiddenByName(g)) {
				in.effects.add("order pauses a sequence")
				answer.paused = append(answer.paused, g.name)
			}
		default:
			projected = append(projected, c)
		}
	}
	return projected
}

// selectMainGoal returns the main goal that outranks the others in projection, or nil.
func (in *interpreter) selectMainGoal(projection map[*goal][]*choice, demand *standingOrder) *goal {
	candidates := slices.DeleteFunc(slices.Clone(in.policy.goals), func(g *goal) bool { return g.isAlongside || len(projection[g]) == 0 })
	if len(candidates) == 0 {
		return nil
	}
	isDemandMet := demand != nil && slices.ContainsFunc(candidates, func(g *goal) bool { return g.name == demand.order.demanded })
	keepsRank := func(g *goal) bool {
		return g.isVital || demand != nil && (g.name == demand.order.demanded || slices.Contains(demand.order.exceptions, g.name))
	}
	first := candidates[0]
	if isDemandMet {
		chosen := candidates[slices.IndexFunc(candidates, keepsRank)]
		in.effects.addIf("demands", chosen != first)
		in.effects.addIf("except", slices.Contains(demand.order.exceptions, chosen.name))
		return chosen
	}
	for _, committed := range candidates {
		chosenTicks := in.progress[committed].chosenTicks
		if chosenTicks > 0 && chosenTicks < in.frame.evaluateClause(committed.commit).low {
			chosen := candidates[slices.IndexFunc(candidates, func(g *goal) bool { return g == committed || keepsRank(g) })]
			in.effects.addIf("commit", chosen != first)
			in.effects.addIf("vital goal interrupts a commit", chosen != committed)
			return chosen
		}
	}
	return first
}

// selectChoices returns the main choice, and then those alongside it.
func (in *interpreter) selectChoices(projection map[*goal][]*choice, mainGoal *goal) []*choice {
	chosen := []*choice{{}}
	if mainGoal != nil {
		chosen[0] = in.selectOption(mainGoal, projection[mainGoal])
	}
	for _, g := range in.policy.goals {
		if !g.isAlongside || len(projection[g]) == 0 {
			continue
		}
		if len(g.with) > 0 && (mainGoal == nil || !slices.Contains(g.with, mainGoal.name)) {
			in.effects.add("with drops a goal")
			continue
		}
		candidates := slices.DeleteFunc(projection[g], func(c *choice) bool {
			return slices.ContainsFunc(chosen, func(other *choice) bool {
				return other.goal != nil && other.option.action.effect == c.option.action.effect
			})
		})
		if len(candidates) > 0 {
			in.effects.addIf("with keeps a goal", len(g.with) > 0)
			chosen = append(chosen, in.selectOption(g, candidates))
		}
	}
	return chosen
}

// findBestChoice returns the first of candidates with the best value of the expression that getRank returns.
func (in *interpreter) findBestChoice(candidates []*choice, direction string, getRank func(*choice) *expression) *choice {
	best := candidates[0]
	bestRank := unknown
	for _, c := range candidates {
		rank := in.frame.evaluateGuard(getRank(c), bindings{p: c.object})
		if isBetter(direction, rank, bestRank) {
			best = c
			bestRank = rank
		}
	}
	return best
}

// selectOption picks the best object of g among candidates, and then one of that object's options.
func (in *interpreter) selectOption(g *goal, candidates []*choice) *choice {
	best := in.findBestChoice(candidates, g.direction, func(*choice) *expression { return g.rank })
	in.effects.addIf("object by rank", best != candidates[0])
	in.effects.addIf("override goal", g.overridden != nil)
	in.effects.addIf("goal before or after", g.placement != "")
	candidates = slices.DeleteFunc(slices.Clone(candidates), func(c *choice) bool { return c.object["id"] != best.object["id"] })
	state := in.progress[g]
	running := in.findCommand(g)
	switch g.ordering {
	case "sequence":
		in.effects.addIf("sequence resumes", running == nil && state.index > 0)
		in.effects.addIf("timer resumes", running == nil && state.elapsedTicks[best.option] > 0 && best.option.timeout != nil)
	case "by score":
		best = in.findBestChoice(candidates, "max", func(c *choice) *expression { return c.option.score })
		in.effects.addIf("by score", best != candidates[0])
	case "rotate":
		index := slices.IndexFunc(candidates, func(c *choice) bool { return slices.Index(g.options, c.option) >= state.index })
		best = candidates[max(index, 0)]
		in.effects.addIf("rotate skips", best.option != g.options[state.index])
	case "random":
		if running == nil {
			return in.drawOption(g, candidates, nil)
		}
		index := slices.IndexFunc(candidates, func(c *choice) bool { return c.option == running.option })
		if index < 0 || running.hasEnded {
			return in.drawOption(g, candidates, running.option)
		}
		in.effects.addIf("random keeps its draw", len(candidates) > 1)
		return candidates[index]
	}
	return best
}

// activateChoices makes chosen the running commands, and lists the activations that start and halt in answer.
func (in *interpreter) activateChoices(chosen []*choice, answer *result) {
	var commands []*command
	for _, c := range chosen {
		running := in.findCommand(c.goal)
		if running == nil || running.hasEnded || running.outcome != "" || running.option != c.option || running.object["id"] != c.object["id"] {
			in.lastActivation++
			running = &command{activation: in.lastActivation}
			answer.started = append(answer.started, running.activation)
		}
		running.choice = *c
		commands = append(commands, running)
	}
	for _, previous := range in.commands {
		if previous.outcome == "" && !slices.Contains(commands, previous) {
			answer.halted = append(answer.halted, previous.activation)
		}
	}
	in.commands = commands
}
