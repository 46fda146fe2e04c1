// Package sample generates random policies and readings, for property tests.
package sample

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// Size is how large a policy's ranges are.
type Size int

// A Tiny policy has few enough reports to try them all. A Wide one has ranges of thousands. Only a Medium one has history and memory.
const (
	Tiny Size = iota
	Medium
	Wide
)

// Orders holds valid and invalid orders for every generated policy.
var Orders = []string{
	"ban one", "ban two", "avoid red", "avoid green", "keep under 0", "keep under 1", "keep under 2.57", "keep under -1", "insist", "insist again",
	"cancel ban one", "cancel ban two", "cancel avoid red", "cancel insist", "cancel all", "dance",
}

type generator struct {
	*rand.Rand
	size        Size
	lets        []string
	goalCount   int
	objects     []string // the variables in scope
	hasMoveArgs bool     // the arguments of move are in scope
}

// Policy returns the source of a random policy with invariantCount invariants, which may be false. It covers the whole language,
// and nearly always type-checks.
func Policy(rng *rand.Rand, size Size, invariantCount int) string {
	g := &generator{Rand: rng, size: size, goalCount: 2 + rng.IntN(4)}
	if size == Medium && g.IntN(20) == 0 {
		g.goalCount = 70
	}
	var text strings.Builder
	text.WriteString("agent drawn\nenum Colour { red = 7, green, else blue }\n" + g.generateFacts())
	for i := range g.IntN(3) {
		fmt.Fprintf(&text, "let l%d = %s\n", i, g.generateCondition(2))
		g.lets = append(g.lets, fmt.Sprint("l", i))
	}
	fmt.Fprintf(&text, "action rest\naction move(speed: int %s, to: Colour) uses legs\n", g.pickOne("-3..3", "1..4"))
	text.WriteString("action lift(high: bool) uses arms\naction shout uses voice\naction leap uses legs, voice\nfallback rest\n")
	speedRange := "-3, 3"
	if strings.Contains(text.String(), "speed: int 1..4") {
		speedRange = "1, 4"
	}
	var vitalGoals []string
	for i := range g.goalCount {
		kind := g.pickOne("goal", "goal", "goal", "vital goal", "alongside")
		if i == g.goalCount-1 {
			kind = "goal"
		}
		if kind == "vital goal" {
			vitalGoals = append(vitalGoals, fmt.Sprint("G", i))
		}
		text.WriteString(g.generateGoal(kind, i, speedRange))
	}
	text.WriteString(g.generateOrders())
	for i := range invariantCount {
		if len(vitalGoals) > 0 && g.IntN(3) == 0 {
			fmt.Fprintf(&text, "invariant i%d: always %s when %s\n", i, g.pickOne(vitalGoals...), g.generateCondition(2))
		} else {
			fmt.Fprintf(&text, "invariant i%d: never %s\n", i, g.generateBan())
		}
	}
	if size == Medium && g.IntN(2) == 0 {
		fmt.Fprintf(&text, "learn from bump, failed within %d by colour, %s\n", 1+g.IntN(5), g.generateCondition(1))
	}
	return text.String()
}

func (g *generator) pickOne(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g *generator) generateFacts() string {
	generateRetention := func() string { return g.pickOne("", "", " held", " fresh 2") }
	ranges := [][]string{
		{"-1..1", "0..2", "0.0..0.1", "2", "0..1", "0..1"},
		{"-5..9", "0..400", "-1.0..2.5", "4", "0..11", "0..9"},
		{"-1000..1000", "0..5000", "-20.0..20.0", "3", "0..3", "-300..300"},
	}[g.size]
	capacity := ranges[3]
	if g.size == Medium && g.IntN(8) == 0 {
		capacity, ranges[4] = "150", "0..3000" // long enough for the evaluator to test by columns, in several blocks
	}
	return fmt.Sprintf("fact a: int %s%s\nfact b: int %s%s\nfact x: decimal %s%s\nfact flag: bool%s\nfact colour: Colour%s\n",
		ranges[0], generateRetention(), ranges[1], generateRetention(), ranges[2], generateRetention(), g.pickOne(generateRetention(), generateRetention(), " event"), generateRetention()) +
		fmt.Sprintf("fact things: list %s key id %s { id: int %s, size: int %s }%s\n",
			capacity, g.pickOne("", "keep min size", "keep max size"), ranges[4], ranges[5], generateRetention())
}

func (g *generator) generateGoal(kind string, index int, speedRange string) string {
	text := fmt.Sprint(kind, " G", index)
	if g.IntN(3) == 0 {
		g.objects = []string{"t"}
		text += " for t in things"
		if g.IntN(4) > 0 {
			text += " by " + g.pickOne("min ", "max ") + g.generateNumber(1)
		}
	}
	text += " when " + g.generateCondition(1+g.IntN(3)) + " {\n"
	for i := range 1 + g.IntN(3) {
		text += fmt.Sprint("  o", i, ": ", g.pickOne(
			"rest", "shout", "leap", "move(speed: 3, to: red)", "lift(high: "+g.generateCondition(1)+")",
			"move(speed: clamp("+g.generateNumber(1)+", "+speedRange+"), to: "+g.pickOne("colour", "green")+")",
		))
		if g.IntN(2) == 0 {
			text += " when " + g.generateCondition(2)
		}
		text += "\n"
	}
	g.objects = nil
	return text + "}\n"
}

func (g *generator) generateBan() string {
	target := g.pickOne("legs", "voice", "lift", "move", "move", "G0", "G1.o0", "arms, G1")
	g.hasMoveArgs = target == "move"
	defer func() { g.hasMoveArgs = false }()
	return target + " when " + g.generateCondition(2)
}

func (g *generator) generateOrders() string {
	last := g.goalCount - 1
	return fmt.Sprintf(`order "ban one" forbids %s
order "ban two" forbids %s
order "avoid {c: Colour}" forbids move when move.to == c
order "keep under {n}" caps move.speed at n
order "insist" demands G%d
order "insist again" demands G%[3]d forbids shout
`, g.pickOne("legs", "voice", "G0", "G1.o0"), g.generateBan(), last)
}

func (g *generator) generateCondition(depth int) string {
	if depth == 0 {
		return g.generateAtom()
	}
	switch g.IntN(12) {
	case 0, 1, 2, 3:
		parts := make([]string, 2+g.IntN(3))
		for i := range parts {
			parts[i] = g.generateCondition(depth - 1)
		}
		return "(" + strings.Join(parts, g.pickOne(" and ", " or ")) + ")"
	case 4:
		return "(not " + g.generateCondition(depth-1) + ")"
	case 5:
		return g.generateFold("any(", depth, false)
	case 6:
		return "known(" + g.pickOne(g.generateNumber(depth-1), g.generateCondition(depth-1), "things") + ")"
	case 7:
		return "(" + g.generateCondition(depth-1) + g.pickOne(" == ", " != ") + g.generateCondition(depth-1) + ")"
	default:
		return g.generateComparison(g.generateNumber(depth), g.pickOne(g.generateLiteral(), g.generateNumber(depth-1)))
	}
}

func (g *generator) generateComparison(left, right string) string {
	operators := []string{" < ", " <= ", " > ", " >= ", " == ", " != "}
	if strings.Contains(left+right, " / ") {
		operators = operators[:4] // a quotient has no equality
	}
	return "(" + left + g.pickOne(operators...) + right + ")"
}

func (g *generator) generateAtom() string {
	switch n := g.IntN(12); {
	case n == 0 && g.lets != nil:
		return g.pickOne(g.lets...)
	case n == 1 && g.size == Medium:
		return g.pickOne("doing G0", "doing G1.o0", "done G0", "failed G1")
	case n == 2 && g.objects != nil && g.size == Medium:
		return "doing " + g.pickOne(g.objects...)
	case n == 3:
		return g.pickOne("(colour in { red, blue })", "(colour != green)", "(red == colour)", "(a not in { 0, 1 })")
	case n == 4:
		return g.pickOne("flag", "flag", "flag", "default(flag, false)", "truncated(things)", "unique(things)", "true", "false")
	case n == 5 && g.hasMoveArgs:
		return "(move.to == colour)"
	}
	return g.generateComparison(g.generateNumber(0), g.generateLiteral())
}

func (g *generator) generateLiteral() string {
	if g.size == Wide && g.IntN(2) == 0 || g.size == Medium && g.IntN(8) == 0 {
		return fmt.Sprint(g.IntN(600) - 200)
	}
	return g.pickOne("0", "1", "2", "-1", "3", "0.1", "1.25")
}

func (g *generator) generateNumber(depth int) string {
	if depth == 0 {
		switch n := g.IntN(6); {
		case n < 3 && g.objects != nil:
			return g.pickOne(g.objects...) + g.pickOne(".size", ".size", ".id")
		case n < 3 && g.hasMoveArgs:
			return "move.speed"
		}
		return g.pickOne("a", "b", "x")
	}
	left, right := g.generateNumber(depth-1), g.pickOne(g.generateLiteral(), g.generateNumber(0))
	switch n := g.IntN(12); {
	case n < 4:
		return "(" + left + g.pickOne(" + ", " - ", " * ", " / ", " + ", " - ", " * ", " / ", " % ") + right + ")"
	case n == 4:
		return g.pickOne("min(", "max(", "min(", "max(", "div(", "default(") + left + ", " + right + ")"
	case n == 5:
		return g.pickOne("abs(", "-(") + left + ")"
	case n == 6:
		return g.generateFold("count(", depth, false)
	case n == 7:
		return g.generateFold(g.pickOne("min(", "max("), depth, true)
	case n == 8 && g.size == Medium:
		closed := *g
		closed.objects, closed.hasMoveArgs = nil, false
		return g.pickOne("min(since("+closed.generateCondition(depth-1)+"), 9)", "min(since("+closed.generateCondition(depth-1)+"), 5)", "last("+closed.generateNumber(0)+" when "+closed.generateCondition(depth-1)+")")
	}
	return g.generateNumber(0)
}

func (g *generator) generateFold(prefix string, depth int, hasValue bool) string {
	inner, variable := *g, fmt.Sprint("v", len(g.objects))
	inner.objects = append([]string{variable}, g.objects...)
	if hasValue {
		prefix += inner.generateNumber(depth-1) + " for "
	}
	return prefix + variable + " in things when " + inner.generateCondition(depth-1) + ")"
}
