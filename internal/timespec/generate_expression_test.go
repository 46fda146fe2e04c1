package timespec

import (
	"fmt"
	"math/rand/v2"
)

type generator struct {
	rng    *rand.Rand
	policy *policy
}

// scope is what a generated expression may read, besides the facts and the params.
type scope struct {
	booleans, numbers []*expression
	// choices and endings hold the operands of "doing", and of "done" and "failed".
	choices, endings []string
	// object is the variable of the enclosing loop, or empty.
	object string
}

func (g *generator) drawChance(percent int) bool {
	return g.rng.IntN(100) < percent
}

func drawElement[T any](g *generator, elements ...T) T {
	return elements[g.rng.IntN(len(elements))]
}

func newOperation(operator string, operands ...*expression) *expression {
	return &expression{operator: operator, operands: operands}
}

func newReference(operator, name string) *expression {
	return &expression{operator: operator, name: name}
}

func newNumber(number int) *expression {
	return &expression{operator: "literal", name: fmt.Sprint(number), number: int64(number)}
}

func newBoolean(isTrue bool) *expression {
	return &expression{operator: "literal", name: fmt.Sprint(isTrue), number: fromBoolean(isTrue).low}
}

// generateTickLiteral returns 1 to maximum ticks, as a number or with a unit.
func (g *generator) generateTickLiteral(maximum int) *expression {
	period := g.policy.tickMilliseconds
	if g.drawChance(60) {
		return newNumber(1 + g.rng.IntN(maximum))
	}
	milliseconds := 1 + g.rng.Int64N(int64(maximum)*period)
	text := fmt.Sprint(milliseconds, " ms")
	if milliseconds >= 60000 {
		milliseconds -= milliseconds % 60000
		text = fmt.Sprint(milliseconds/60000, " min")
	} else if milliseconds >= 1000 {
		milliseconds -= milliseconds % 1000
		text = fmt.Sprint(milliseconds/1000, " s")
	}
	return &expression{operator: "literal", name: text, number: (milliseconds + period - 1) / period}
}

func (g *generator) generateTickCount() *expression {
	if g.drawChance(25) {
		return newReference("input", "delay")
	}
	return g.generateTickLiteral(5)
}

func (g *generator) generateCondition(s scope, depth int) *expression {
	if depth <= 0 {
		return g.generateAtomicCondition(s)
	}
	depth--
	comparison := drawElement(g, "<", "<=", ">", ">=", "<", ">", "==", "!=")
	switch g.rng.IntN(13) {
	case 0, 1, 2:
		return newOperation(drawElement(g, "and", "or", "or"), g.generateCondition(s, depth), g.generateCondition(s, depth))
	case 3:
		return newOperation("not", g.generateCondition(s, depth))
	case 4:
		return newOperation("default", g.generateCondition(s, depth), newBoolean(g.drawChance(50)))
	case 5, 6:
		return newOperation(comparison, g.generateNumber(s, depth+1), g.generateNumber(s, 0))
	case 7, 8:
		operands := []*expression{g.generateCounter(s, depth), g.generateTickCount()}
		g.rng.Shuffle(2, func(i, j int) { operands[i], operands[j] = operands[j], operands[i] })
		return newOperation(comparison, operands...)
	case 9:
		return newOperation(comparison, g.generateCounter(s, depth), g.generateCounter(s, depth))
	case 10:
		s.object = ""
		if g.drawChance(30) {
			return newOperation("changed", g.generateNumber(s, depth))
		}
		return newOperation(drawElement(g, "previous", "changed"), g.generateCondition(s, depth))
	case 11:
		s.object = "e"
		return newOperation("any", g.generateAtomicCondition(s))
	}
	return newOperation("known", g.generateNumber(s, depth+1))
}

func (g *generator) generateAtomicCondition(s scope) *expression {
	switch {
	case s.object != "" && g.drawChance(40):
		return newReference(s.object, "hot")
	case len(s.endings) > 0 && g.drawChance(20):
		return newReference(drawElement(g, "done", "failed"), drawElement(g, s.endings...))
	case len(s.choices) > 0 && g.drawChance(12):
		return newReference("doing", drawElement(g, s.choices...))
	}
	return drawElement(g, s.booleans...)
}

// generateCounter returns a form whose value is an interval after a gap.
func (g *generator) generateCounter(s scope, depth int) *expression {
	s.object = ""
	operator := drawElement(g, "since", "since", "since", "duration", "duration", "times", "times since")
	counter := newOperation(operator, g.generateCondition(s, depth))
	if operator == "times since" {
		counter.operands = append(counter.operands, g.generateCondition(s, 0))
	}
	return counter
}

func (g *generator) generateNumber(s scope, depth int) *expression {
	if depth <= 0 {
		if s.object != "" && g.drawChance(50) {
			return newReference(s.object, "size")
		}
		return drawElement(g, s.numbers...)
	}
	depth--
	switch g.rng.IntN(8) {
	case 0:
		return newOperation(drawElement(g, "+", "-"), g.generateNumber(s, depth), g.generateNumber(s, 0))
	case 1:
		return newOperation("if", g.generateCondition(s, depth), g.generateNumber(s, depth), g.generateNumber(s, 0))
	case 2:
		return newOperation("default", g.generateNumber(s, depth), g.generateNumber(s, 0))
	case 3:
		s.object = ""
		return newOperation("previous", g.generateNumber(s, depth))
	case 4:
		s.object = ""
		return newOperation("last", g.generateNumber(s, depth), g.generateCondition(s, depth))
	case 5:
		s.object = "e"
		return newOperation("sum", g.generateNumber(s, 0), g.generateAtomicCondition(s))
	case 6:
		return newOperation("default", g.generateCounter(s, depth), newNumber(g.rng.IntN(5)))
	}
	return g.generateNumber(s, 0)
}

// generateOptionalCondition returns a condition with a probability of percent, and else nil.
func (g *generator) generateOptionalCondition(percent int, s scope, maxDepth int) *expression {
	if !g.drawChance(percent) {
		return nil
	}
	return g.generateCondition(s, g.rng.IntN(maxDepth+1))
}

// generateRareCondition returns a conjunction, which is false on most ticks.
func (g *generator) generateRareCondition(s scope) *expression {
	return newOperation("and", g.generateCondition(s, 1), newOperation(">", newReference("input", drawElement(g, "x", "y")), newNumber(6)))
}
