package sample

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// MaxTinyCount is the highest number with which a Tiny temporal policy compares a counter.
const MaxTinyCount = 3

// temporalGenerator writes a policy that remembers. Each call of vary is a point at which a variant can differ.
type temporalGenerator struct {
	*rand.Rand
	size                    Size
	goalCount               int
	variationCount, varied  int
	hasList, hasState       bool
	hasParam, hasAlongside  bool
	remainingHistoryCount   int
	isInObjectScope, isOpen bool // the goal's object is in scope; done and failed may be read
}

// TemporalPolicy returns the source of a random policy with state, timers, orderings, orders and assertionCount assertions, which
// may be false. It also returns a variant with one edit, which may have no effect. Both nearly always type-check.
// A Tiny policy has few enough inputs and states to try them all.
func TemporalPolicy(seed uint64, size Size, assertionCount int) (source, variant string) {
	generate := func(varied int) (string, int) {
		g := &temporalGenerator{Rand: rand.New(rand.NewPCG(seed, 16)), size: size, varied: varied}
		return g.generatePolicy(assertionCount), g.variationCount
	}
	source, variationCount := generate(-1)
	variant, _ = generate(rand.New(rand.NewPCG(seed, 17)).IntN(variationCount + 1))
	return source, variant
}

func (g *temporalGenerator) pickOne(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g *temporalGenerator) pickSometimes(text string) string { return g.pickOne("", "", text) }

// vary returns original, or alternative in the variant that differs here.
func (g *temporalGenerator) vary(original, alternative string) string {
	g.variationCount++
	if g.variationCount-1 == g.varied {
		return alternative
	}
	return original
}

func (g *temporalGenerator) pickBySize(tiny, other int) int {
	if g.size == Tiny {
		return tiny
	}
	return other
}

func (g *temporalGenerator) generatePolicy(assertionCount int) string {
	g.goalCount, g.remainingHistoryCount = 2+g.IntN(g.pickBySize(1, 5)), g.pickBySize(1, 6)
	g.hasList, g.hasState, g.hasParam, g.hasAlongside = g.IntN(4) == 0, g.IntN(3) == 0, g.IntN(6) == 0, g.IntN(4) == 0
	var text strings.Builder
	fmt.Fprintf(&text, "agent timed\ntick 100 ms\nfact flag: bool%s\n", g.pickOne("", " held", " event", " fresh 1"))
	if g.hasList {
		fmt.Fprintf(&text, "fact things: list %d key id { id: int 0..%d }\n", g.pickBySize(2, 6), g.pickBySize(1, 50))
		text.WriteString("let top = best t in things by max t.id\n")
		text.WriteString("let level = " + g.pickOne("top.id", "count(things)", "sum(t.id for t in things)", "min(t.id for t in things)") + "\n")
	} else {
		fmt.Fprintf(&text, "fact level: int 0..%d\n", g.pickBySize(2, 1000))
	}
	if g.hasParam {
		fmt.Fprintf(&text, "param span: int 1..%d = %s\n", g.pickBySize(2, 20), g.vary("1", "2"))
	}
	if g.hasState {
		g.hasState = false
		condition := g.generateCondition(0)
		g.hasState = true
		fmt.Fprintf(&text, "state heat: int 0..%d = 0 next if default(%s, false) then heat + %s else %s\n",
			g.pickBySize(2, 60), condition, g.vary("1", "2"), g.pickOne("heat - 1", "0", "heat"))
	}
	text.WriteString("action rest\naction move(x: int 0..2, y: int " + g.pickOne("0..2", "1..2") + ") uses legs\naction lift uses arms\naction shout uses voice\nfallback rest\n")
	hasLearn := g.IntN(6) == 0
	for i := range g.goalCount {
		text.WriteString(g.generateGoal(i, hasLearn && i == 0))
	}
	if g.hasAlongside {
		fmt.Fprintf(&text, "alongside SIDE%s when %s { o0: %s }\n", g.pickSometimes(" with G0"), g.generateCondition(0), g.pickOne("shout", "lift", "lift timeout 2"))
	}
	if hasLearn {
		text.WriteString("learn from bump within 2 in G0\n")
	}
	text.WriteString(g.generateOrders())
	variationCount := g.variationCount
	g.varied, g.isOpen, g.remainingHistoryCount = -1, true, g.pickBySize(1, 6)
	if g.IntN(4) == 0 {
		text.WriteString("assume world: " + g.pickOne("known(flag) and known(level)", "level >= previous(level)", "flag", "not (flag and previous(flag))", "not failed G0") + "\n")
	}
	for i := range assertionCount {
		fmt.Fprintf(&text, "invariant a%d: assert %s\n", i, g.generateAssertion())
	}
	g.variationCount = variationCount
	return text.String()
}

func (g *temporalGenerator) generateCount() string {
	count := 1 + g.IntN(g.pickBySize(MaxTinyCount-1, 25))
	switch g.IntN(4) {
	case 0:
		return g.vary(fmt.Sprint(100*count, " ms"), fmt.Sprint(count))
	case 1:
		if g.hasParam {
			return "span"
		}
	}
	return g.vary(fmt.Sprint(count), fmt.Sprint(count+1))
}

func (g *temporalGenerator) generateGoal(index int, learns bool) string {
	ordering := g.pickOne("", "", "", " sequence", " sequence", " rotate", " random", " by score")
	if learns {
		ordering = ""
	}
	text, isVital := fmt.Sprint("goal G", index), !learns && g.IntN(6) == 0
	if isVital {
		text = "vital " + text
	} else if index == 1 && g.IntN(6) == 0 {
		text += " on demand"
	}
	g.isInObjectScope = g.hasList && ordering != " sequence" && g.IntN(2) == 0
	if g.isInObjectScope {
		text += " for t in things" + g.pickOne("", " by min t.id", g.vary(" by max t.id", " by min t.id"))
	}
	g.isOpen = true
	text += " when " + g.generateCondition(g.IntN(2))
	if !isVital && g.IntN(5) == 0 {
		text += " commit " + g.generateCount()
	}
	text += ordering + " {\n"
	if (ordering == " sequence" || ordering == " rotate") && g.IntN(4) == 0 {
		text += "  restart when " + g.generateFactTest() + "\n"
	}
	for i := range 2 + g.IntN(g.pickBySize(1, 3)) {
		option := g.generateOption(i, ordering)
		if ordering == " sequence" && g.IntN(6) == 0 {
			option = "repeat 2 { " + option + " }"
		}
		text += "  " + option + "\n"
	}
	g.isInObjectScope = false
	return text + "}\n"
}

func (g *temporalGenerator) generateOption(index int, ordering string) string {
	action := g.pickOne("lift", "shout", "move(x: 1, y: 1)", "move(x: 2, y: 2)")
	if g.IntN(8) > 0 {
		action = g.vary(action, "move(x: 0, y: 1)")
	}
	text := fmt.Sprint("o", index, ": ", action)
	if g.IntN(3) == 0 {
		text += " when " + g.generateCondition(0)
	}
	switch g.IntN(8) {
	case 0:
		text += " timeout " + g.generateCount()
	case 1:
		if ordering == " sequence" || ordering == " rotate" {
			text += " for " + g.generateCount()
		}
	case 2:
		if ordering == " sequence" || ordering == " rotate" {
			text += " until " + g.generateFactTest()
		}
	}
	switch ordering {
	case " sequence":
		text += g.pickSometimes(" retry 1")
	case " by score":
		text += " score " + g.pickOne("1", "level", "0", "2 - level")
	}
	return text
}

func (g *temporalGenerator) generateOrders() (text string) {
	orders := []string{
		`order "halt" forbids ` + g.pickOne("legs", "arms", "G0", "G1.o0") + g.pickSometimes(" until flag"),
		`order "careful" group pace forbids ` + g.pickOne("legs", "G0", "voice") + " when " + g.pickOne("flag", "level > 0", "doing G0"),
		`order "crawl" caps move.y at ` + g.pickOne("0", "1") + g.pickSometimes(" when flag"),
		`order "slow" caps norm(move.x, move.y) at 0`,
	}
	g.Shuffle(len(orders), func(i, j int) { orders[i], orders[j] = orders[j], orders[i] })
	orders = slices.Clip(orders[:g.IntN(g.pickBySize(2, 4))])
	if g.IntN(3) == 0 {
		orders = append(orders, `order "insist" demands G1`+g.pickSometimes(" except G0"))
	}
	return strings.Join(orders, "\n") + "\n"
}

func (g *temporalGenerator) generateFactTest() string {
	limit := g.IntN(g.pickBySize(2, 1000))
	switch g.IntN(5) {
	case 0:
		return g.vary(fmt.Sprint("level > ", limit), fmt.Sprint("level >= ", limit+1))
	case 1:
		return g.vary(fmt.Sprint("level <= ", limit), fmt.Sprint("level <= ", limit+1))
	case 2:
		return g.vary("default(flag, false)", "(known(flag) and flag)")
	}
	return g.pickOne("flag", "(not flag)")
}

func (g *temporalGenerator) generateLaneTest() string {
	goal := fmt.Sprint("G", g.IntN(g.goalCount))
	if g.hasAlongside && g.IntN(5) == 0 {
		return "doing SIDE"
	}
	if !g.isOpen {
		return "doing " + goal
	}
	return g.pickOne("doing ", "doing ", "doing ", "done ", "failed ") + goal + g.pickOne("", "", ".o0", ".o1")
}

func (g *temporalGenerator) generateEvent() string {
	return g.pickOne(g.generateFactTest(), g.generateLaneTest())
}

func (g *temporalGenerator) generateHistoryTest() string {
	comparison := g.pickOne(" < ", " >= ") + g.generateCount()
	switch event := g.generateEvent(); g.IntN(8) {
	case 0:
		return "duration(" + event + ")" + comparison
	case 1:
		return "times(" + event + g.pickOne("", " since "+g.generateEvent()) + ")" + comparison
	case 2:
		return "previous(" + event + ")"
	case 3:
		return g.pickOne("changed(level)", "last(level when "+event+") > 0")
	case 4:
		return "since(" + event + ") < since(" + g.generateEvent() + ")"
	default:
		return "since(" + event + ")" + comparison
	}
}

func (g *temporalGenerator) generateCondition(depth int) string {
	if depth > 0 {
		left, right, operator := g.generateCondition(depth-1), g.generateCondition(depth-1), g.pickOne(" and ", " or ")
		return "(" + g.vary(left+operator+right, right+operator+left) + ")"
	}
	switch n := g.IntN(8); {
	case n < 3 && g.remainingHistoryCount > 0:
		g.remainingHistoryCount--
		return g.generateHistoryTest()
	case n == 3 && g.hasState:
		return "heat" + g.pickOne(" < ", " >= ") + g.generateCount()
	case n == 4:
		return g.pickOne("", "not ") + g.generateLaneTest()
	case n > 4 && g.isInObjectScope:
		return g.pickOne("doing t", "not doing t", "t.id > 0")
	}
	return g.generateFactTest()
}

func (g *temporalGenerator) generateAssertion() string {
	switch lane := g.generateLaneTest(); {
	case g.IntN(3) == 0 && g.remainingHistoryCount > 0:
		g.remainingHistoryCount--
		return g.pickOne("duration("+lane+")", "times("+lane+" since "+g.generateLaneTest()+")") + " <= " + g.generateCount()
	case g.IntN(3) == 0:
		return "not (" + lane + " and " + g.generateLaneTest() + ")"
	default:
		return "not " + lane + g.pickOne("", " or not "+g.generateLaneTest()) + " or default(" + g.generateCondition(0) + ", true)"
	}
}

// LargeTemporalPolicy returns a policy of size goals and steps, with a true assertion for each hundred.
func LargeTemporalPolicy(size int) string {
	const elementsPerGoal = 4 // the goal and its three steps
	var text strings.Builder
	text.WriteString("agent large\ntick 100 ms\nfact alarm: bool\naction wait\naction move(speed: int 0..9) uses motion\naction work uses hands\nfallback wait\n")
	text.WriteString("vital goal HALT when alarm { wait }\norder \"halt\" forbids motion\n")
	text.WriteString(repeatTemplate(size/elementsPerGoal, `fact a@: int 0..100
goal G@ when a@ > 20 and since(a@ > 90) < 1 min sequence {
  approach: move(speed: 2) timeout 20 s retry 2
  handle: work for 3 s
  leave: move(speed: 1) until a@ < 30
}
`))
	claims := []string{
		"duration(doing G@.handle) <= 3 s",
		"times(failed G@.approach since done G@.approach or failed G@) <= 2",
		"not doing G@ or default(previous(since(a@ > 90)), 0) < 1 min",
		"not (doing G@ and doing G§)",
	}
	for i := range size / 100 {
		goal := i * 100 / elementsPerGoal
		claim := strings.NewReplacer("@", fmt.Sprint(goal+20), "§", fmt.Sprint(goal+21)).Replace(claims[i%len(claims)])
		fmt.Fprintf(&text, "invariant claim%d: assert %s\n", i, claim)
	}
	return text.String()
}
