package timespec

import (
	"fmt"
	"slices"
)

// generatePolicy returns a policy without cycles: each declaration reads only what is computed before it on a tick.
func (g *generator) generatePolicy() *policy {
	p := &policy{tickMilliseconds: drawElement[int64](g, 30, 100, 400, 25000), hasChild: g.drawChance(40), parentValues: map[string]*expression{}}
	g.policy = p
	p.params = []*variable{
		{name: "delay", minimum: 1, maximum: 5, initial: g.generateTickLiteral(5)},
		{name: "level", maximum: 3, initial: newNumber(g.rng.IntN(4))},
	}
	if p.hasChild && g.drawChance(60) {
		p.parentValues["delay"] = g.generateTickLiteral(5)
	}
	var s scope
	for _, name := range []string{"a", "b", "c"} {
		s.booleans = append(s.booleans, newReference("input", name))
	}
	for _, name := range []string{"x", "y", "x", "y", "level"} {
		s.numbers = append(s.numbers, newReference("input", name))
	}
	objectScope := s
	objectScope.object = "e"
	p.target = newOperation(drawElement(g, "best min", "best max"), g.generateNumber(objectScope, 0), g.generateAtomicCondition(objectScope))
	s.numbers = append(s.numbers, newReference("target", drawElement(g, "size", "id")))

	// Every goal has the options o0 and o1, so that expressions can name them before the goal is generated.
	goalCount := 3 + g.rng.IntN(4)
	for index := range goalCount {
		name := fmt.Sprint("G", index)
		declared := &goal{name: name, isVital: g.drawChance(45 / (1 + index))}
		declared.isAlongside = !declared.isVital && index != 1 && g.drawChance(25)
		p.goals = append(p.goals, declared)
		s.choices = append(s.choices, name, name+drawElement(g, ".o0", ".o1"))
	}
	s = g.addStates(s, false)
	endingScope := s
	s.endings = s.choices
	s = g.addStates(s, true)
	s = g.addLet(s, "shared")
	// An overridden let must not be read by a vital goal or an order.
	overridableScope := g.addLet(s, "custom")
	if p.hasChild && g.drawChance(60) {
		p.parentValues["custom"] = g.generateCondition(s, 1)
	}
	for index, declared := range p.goals {
		endingScope.endings = s.endings[:2*index]
		if declared.isVital {
			g.defineGoal(declared, s, endingScope)
			continue
		}
		if p.hasChild && g.drawChance(30) {
			declared.overridden = &goal{name: declared.name, isAlongside: declared.isAlongside}
			g.defineGoal(declared.overridden, s, endingScope)
		}
		g.defineGoal(declared, overridableScope, endingScope)
	}
	for _, phrase := range []string{"alpha", "bravo", "charlie", "delta", "echo"} {
		p.orders = append(p.orders, g.generateOrder(phrase, s))
	}
	for _, declared := range p.goals {
		isDemanded := slices.ContainsFunc(p.orders, func(o *order) bool { return o.demanded == declared.name })
		declared.onDemand = isDemanded && !declared.isVital && g.drawChance(35)
	}
	if p.hasChild {
		g.addChildGoal(overridableScope, endingScope)
	}
	return p
}

func (g *generator) addLet(s scope, name string) scope {
	g.policy.lets = append(g.policy.lets, &variable{name: name, definition: g.generateCondition(s, 2)})
	s.booleans = append(slices.Clip(s.booleans), newReference("let", name))
	return s
}

// addStates declares up to two states, and returns s with them.
func (g *generator) addStates(s scope, readsEndings bool) scope {
	for range g.rng.IntN(3) {
		state := &variable{name: fmt.Sprint("s", len(g.policy.states)), isBoolean: g.drawChance(35), maximum: 1, readsEndings: readsEndings}
		self := newReference("input", state.name)
		condition := newOperation("default", g.generateCondition(s, 2), newBoolean(false))
		if state.isBoolean {
			state.initial = newBoolean(g.drawChance(50))
			state.definition = newOperation(drawElement(g, "!=", "=="), self, condition)
			s.booleans = append(slices.Clip(s.booleans), self)
		} else {
			state.minimum = -g.rng.Int64N(3)
			state.maximum = 3 + g.rng.Int64N(7)
			state.initial = newNumber(g.rng.IntN(4))
			state.definition = drawElement(g,
				newOperation("if", condition, newOperation("+", self, newNumber(2)), newOperation("-", self, newNumber(1))),
				newOperation("default", g.generateNumber(s, 2), self),
			)
			s.numbers = append(slices.Clip(s.numbers), self)
		}
		g.policy.states = append(g.policy.states, state)
	}
	return s
}

func (g *generator) listMainGoals() []*goal {
	return slices.DeleteFunc(slices.Clone(g.policy.goals), func(candidate *goal) bool { return candidate.isAlongside })
}

// defineGoal generates the clauses and the options of declared. Its "until" and "restart" read endingScope.
func (g *generator) defineGoal(declared *goal, s, endingScope scope) {
	declared.ordering = drawElement(g, "", "", "sequence", "sequence", "sequence", "rotate", "random", "by score")
	declared.hasObjects = declared.ordering != "sequence" && g.drawChance(40)
	if declared.hasObjects {
		s.object = "p"
		declared.direction = drawElement(g, "min", "max")
		if g.drawChance(80) {
			declared.rank = g.generateNumber(s, g.rng.IntN(2))
		}
	}
	declared.guard = g.generateOptionalCondition(85, s, 2)
	switch {
	case declared.isVital:
		declared.guard = g.generateRareCondition(s)
	case declared.isAlongside:
		for _, mainGoal := range g.listMainGoals() {
			if g.drawChance(25) {
				declared.with = append(declared.with, mainGoal.name)
			}
		}
	case g.drawChance(40):
		declared.commit = g.generateTickCount()
	}
	if (declared.ordering == "sequence" || declared.ordering == "rotate") && g.drawChance(40) {
		declared.restart = g.generateRareCondition(endingScope)
	}
	for index := range 2 + g.rng.IntN(3) {
		declared.options = append(declared.options, g.generateOption(fmt.Sprint("o", index), declared.ordering, s, endingScope))
	}
	maxDepth := 0
	if declared.ordering == "sequence" {
		maxDepth = 2
	}
	declared.body = g.generateBlocks(declared.options, maxDepth)
}

func (g *generator) generateBlocks(options []*option, maxDepth int) (blocks []block) {
	for len(options) > 0 {
		optionCount := 1
		next := block{option: options[0]}
		if maxDepth > 0 && g.drawChance(30) {
			optionCount += g.rng.IntN(len(options))
			next = block{repeatCount: drawElement(g, 1, 2, 2, 2, 3), children: g.generateBlocks(options[:optionCount], maxDepth-1)}
		}
		blocks = append(blocks, next)
		options = options[optionCount:]
	}
	return blocks
}

func (g *generator) generateOption(label, ordering string, s, endingScope scope) *option {
	o := &option{label: label, action: drawElement(g, actions...), weight: 1}
	for range o.action.parameters {
		minimum := -9
		if o.action.name == "lift" {
			minimum = minLiftValue
		}
		argument := newOperation("clamp", g.generateNumber(s, g.rng.IntN(2)), newNumber(minimum), newNumber(9))
		if o.action.name == "report" {
			argument = g.generateCounter(s, 0)
		} else if minimum < 0 && g.drawChance(30) {
			argument = newOperation("-", newNumber(0), argument)
		}
		o.arguments = append(o.arguments, argument)
	}
	guardPercent := 45
	if ordering == "sequence" {
		guardPercent = 15
	}
	o.guard = g.generateOptionalCondition(guardPercent, s, 1)
	o.until = g.generateOptionalCondition(25, endingScope, 1)
	if g.drawChance(35) {
		o.runTicks = g.generateTickCount()
	}
	if g.drawChance(30) {
		o.timeout = g.generateTickCount()
	}
	switch ordering {
	case "sequence":
		o.retries = drawElement(g, nil, nil, newNumber(1), newNumber(2), newReference("input", "level"))
	case "random":
		o.weight = drawElement(g, 1, 1, 2, 6)
	case "by score":
		o.score = g.generateNumber(s, g.rng.IntN(2))
	}
	return o
}

// addChildGoal inserts a new goal at a random rank below the last vital goal.
func (g *generator) addChildGoal(s, endingScope scope) {
	p := g.policy
	added := &goal{name: "ADDED", isInChild: true}
	g.defineGoal(added, s, endingScope)
	minIndex := 0
	for index, inherited := range p.goals {
		if inherited.isVital {
			minIndex = index + 1
		}
	}
	index := minIndex + g.rng.IntN(len(p.goals)+1-minIndex)
	if index > 0 && g.drawChance(50) {
		added.placement = " after " + p.goals[index-1].name
	} else if index < len(p.goals) {
		added.placement = " before " + p.goals[index].name
	}
	p.goals = slices.Insert(p.goals, index, added)
}

func (g *generator) generateOrder(phrase string, s scope) *order {
	o := &order{phrase: phrase, group: drawElement(g, "", "", "", "task", "task", "mode")}
	if g.drawChance(35) {
		o.until = g.generateCondition(s, 1)
	}
	isDemand := g.drawChance(45)
	if isDemand {
		demanded := drawElement(g, g.listMainGoals()...)
		o.demanded = demanded.name
		o.demandsObject = demanded.hasObjects && !demanded.isVital && g.drawChance(70)
		o.hasHole = o.demandsObject
		for _, other := range g.listMainGoals() {
			if other != demanded && !other.isVital && g.drawChance(30) {
				o.exceptions = append(o.exceptions, other.name)
			}
		}
	}
	switch {
	case isDemand && g.drawChance(70):
	case !o.hasHole && g.drawChance(45):
		o.hasHole = true
		o.capTarget = drawElement(g, "move.speed", "lift.height", "drive.vx", normTarget, normTarget)
		o.capCondition = g.generateOptionalCondition(40, s, 1)
	case !isDemand && g.drawChance(20):
		o.hasHole = true
		o.forbidden = []string{"move"}
		o.forbidCondition = newOperation(">", newReference("input", "move.speed"), newReference("input", "n"))
	default:
		target := drawElement(g, drawElement(g, actions...).name, drawElement(g, actions...).effect, drawElement(g, s.choices...), drawElement(g, s.choices[:4]...))
		o.forbidden = []string{target}
		o.forbidCondition = g.generateOptionalCondition(40, s, 1)
	}
	return o
}
