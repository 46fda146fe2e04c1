package timespec

import "slices"

// step is one run of an option in an unrolled sequence. repeatDepth counts the enclosing repeats that are past their first iteration.
type step struct {
	option      *option
	repeatDepth int
}

// progress is what a goal remembers.
type progress struct {
	steps []step
	// index is that of the current step, or of the option whose turn it is.
	index        int
	failureCount int64
	elapsedTicks map[*option]int64
	// chosenTicks is the number of consecutive ticks, up to the previous one, on which the goal was chosen.
	chosenTicks int64
}

func unrollBlocks(blocks []block, repeatDepth int) (steps []step) {
	for _, b := range blocks {
		if b.option != nil {
			steps = append(steps, step{b.option, repeatDepth})
		}
		for iteration := range b.repeatCount {
			steps = append(steps, unrollBlocks(b.children, repeatDepth+min(iteration, 1))...)
		}
	}
	return steps
}

// advanceGoal applies the restart of g, or the ending of the option that it ran on the previous tick.
func (in *interpreter) advanceGoal(g *goal) {
	state := in.progress[g]
	running := in.findCommand(g)
	if running == nil {
		state.chosenTicks = 0
	} else {
		state.chosenTicks++
		state.elapsedTicks[running.option]++
	}
	if in.frame.evaluateClause(g.restart).isTrue() {
		in.effects.addIf("restart of a running goal", state.index > 0 && running != nil)
		in.effects.addIf("restart of an idle goal", state.index > 0 && running == nil)
		state.index = 0
		state.failureCount = 0
		clear(state.elapsedTicks)
		if running != nil {
			running.hasEnded = true
		}
		return
	}
	if running == nil {
		return
	}
	ending := in.findEnding(running, state.elapsedTicks[running.option])
	if g.ordering == "rotate" {
		state.index = slices.Index(g.options, running.option)
	}
	if ending == "" {
		return
	}
	running.hasEnded = true
	delete(state.elapsedTicks, running.option)
	in.frame.events[ending+" "+g.name+"."+running.option.label] = true
	if g.ordering == "rotate" {
		in.effects.add("rotate moves on")
		state.index = (state.index + 1) % len(g.options)
	}
	if g.ordering != "sequence" || in.advanceSequence(state, ending) {
		in.frame.events[ending+" "+g.name] = true
	}
}

// findEnding returns "done", "failed", or nothing if running continues.
func (in *interpreter) findEnding(running *command, elapsedTicks int64) string {
	isExpired := func(clause *expression) bool {
		return clause != nil && elapsedTicks >= in.frame.evaluateClause(clause).low
	}
	o := running.option
	for _, rule := range []struct {
		isMet          bool
		effect, ending string
	}{
		{running.outcome == "done", "outcome done", "done"},
		{in.frame.evaluateClause(o.until).isTrue(), "until", "done"},
		{isExpired(o.runTicks), "for", "done"},
		{running.outcome == "failed", "outcome failed", "failed"},
		{isExpired(o.timeout), "timeout", "failed"},
	} {
		if rule.isMet {
			in.effects.add(rule.effect)
			in.effects.addIf("success wins over failure", rule.ending == "done" && (running.outcome == "failed" || isExpired(o.timeout)))
			return rule.ending
		}
	}
	return ""
}

// advanceSequence applies the ending of the current step, and reports whether it ends the sequence.
func (in *interpreter) advanceSequence(state *progress, ending string) bool {
	current := state.steps[state.index]
	if ending == "failed" && state.failureCount < in.frame.evaluateClause(current.option.retries).low {
		in.effects.add("retry")
		state.failureCount++
		return false
	}
	in.effects.addIf("retries exhausted", ending == "failed" && state.failureCount > 0)
	in.effects.addIf("repeat", current.repeatDepth == 1)
	in.effects.addIf("nested repeat", current.repeatDepth == 2)
	state.failureCount = 0
	state.index++
	if ending == "done" && state.index < len(state.steps) {
		return false
	}
	in.effects.add("sequence " + ending)
	state.index = 0
	return true
}
