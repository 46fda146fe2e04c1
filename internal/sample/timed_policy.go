package sample

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// TimedOrders holds orders for every policy from TimedPolicy, beside Orders.
var TimedOrders = []string{
	"ban one for 3 ticks", "keep under 1 for 0.4 seconds", "insist for 2 ticks", "pick 1", "pick 2", "cancel pick 1", "hold until flag", "slow when flag", "limit to 2",
}

// TimedPolicy is Policy of size Medium, with state, a param, timers, each ordering of options, and the lifetimes of orders.
func TimedPolicy(rng *rand.Rand, invariantCount int) string {
	g := &generator{Rand: rng, size: Medium, goalCount: 2}
	source := Policy(rng, Medium, invariantCount)
	var text strings.Builder
	fmt.Fprintf(&text, "tick 100 ms\nparam span: int 1..4 = 2\naction glide(vx: int -5..9, vy: decimal -1.0..2.5) uses legs\n")
	fmt.Fprintf(&text, "let pick = best v in things by %s v.size when v.id != %s\n", g.pickOne("min", "max"), g.pickOne("1", "a"))
	fmt.Fprintf(&text, "state heat: int 0..5 = 1 next if default(%s, false) then heat + 2 else heat - 1\n", g.generateCondition(1))
	g.lets = []string{
		"(heat > 2)", "changed(colour)", "(previous(a) < b)", "(duration(flag) >= span)", "(times(a > 0 since flag) < 2)", "(pick.size > 2)",
		"(sum(v.size for v in things when v.id > 1) > 6)", "(if flag then a > 0 else doing T0)",
	}
	for i := range 1 + g.IntN(3) {
		text.WriteString(g.generateTimedGoal(i))
	}
	text.WriteString(`goal PICK on demand for t in things { glide(vx: a, vy: x) timeout 3 }
alongside BESIDE with T0 { shout }
order "pick {n: int 0..11}" group task demands PICK for n except T0 until done PICK
order "hold until flag" group task forbids legs until flag
order "slow when flag" caps move.speed at 1 when flag
order "limit to {n}" caps norm(glide.vx, glide.vy) at n
`)
	// The new goals go first, or else last.
	if g.IntN(2) == 0 {
		return source + text.String()
	}
	return text.String() + source
}

func (g *generator) generateTimedGoal(index int) string {
	ordering := g.pickOne("", "sequence", "sequence", "rotate", "random", "by score")
	header := g.pickOne("vital goal T%d when %s %s {\n", "goal T%d when %s %s {\n", "goal T%d when %s commit span %s {\n")
	text := fmt.Sprintf(header, index, g.pickOne(g.generateCondition(1), g.pickOne(g.lets...)), ordering)
	if (ordering == "sequence" || ordering == "rotate") && g.IntN(2) == 0 {
		text += "  restart when " + g.pickOne(g.lets...) + "\n"
	}
	for i := range 1 + g.IntN(3) {
		option := fmt.Sprint("o", i, ": ", g.pickOne("shout", "leap", "move(speed: 3, to: red)", "glide(vx: a, vy: 2.0)"))
		option += g.pickOne("", "", " when "+g.generateCondition(1)) + g.pickOne("", " until "+g.pickOne(g.lets...), " for span", " for 0.25 s") + g.pickOne("", " timeout 2")
		switch ordering {
		case "sequence":
			option = fmt.Sprintf(g.pickOne("%s", "%s retry 1", "repeat 2 { %s }"), option)
		case "random":
			option += g.pickOne("", " weight 3", " weight span")
		case "by score":
			option += " score " + g.generateNumber(g.IntN(2))
		}
		text += "  " + option + "\n"
	}
	return text + "}\n"
}
