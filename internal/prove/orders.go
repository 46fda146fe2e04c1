package prove

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/bridle/bridle/internal/aig"
	"github.com/bridle/bridle/internal/counterexample"
	"github.com/bridle/bridle/internal/fixed"
	"github.com/bridle/bridle/internal/lang/core"
)

// orderInstance is an order with its holes filled, which may or may not stand.
type orderInstance struct {
	*core.Order
	isStanding aig.Wire
	// isInForce is the condition that its demand is the one in force.
	isInForce aig.Wire
	holes     []value
	scope     *scope
}

// phraseClass stands for the phrases that give the same orders, in each of the policies that are encoded together.
type phraseClass struct {
	phrase  core.Phrase
	holes   []*core.Hole // those of phrase, in its order
	members []classMember
}

// classMember is an order that a class gives. holes holds its holes, in the order of the phrase.
type classMember struct {
	*core.Order
	rules *rulesEncoder
	holes []*core.Hole
}

// givenOrder is a phrase with its holes filled, which an issuer may have given.
type givenOrder struct {
	*phraseClass
	isStanding, isNewestDemand aig.Wire
	fields                     []core.Field
	values                     []value
	instances                  []orderInstance // one for each member
}

func listHoles(phrase core.Phrase) (holes []*core.Hole) {
	for _, part := range phrase.Parts {
		if part.Hole != nil {
			holes = append(holes, part.Hole)
		}
	}
	return holes
}

// listPhraseClasses returns a class for each distinct set of orders that one phrase of policies gives.
func listPhraseClasses(policies []*rulesEncoder) (distinct []*phraseClass) {
	var classes []*phraseClass
	byPattern, memberKeys := map[string]*phraseClass{}, map[*phraseClass]string{}
	for policyIndex, r := range policies {
		for orderIndex, order := range r.program.Orders {
			for _, phrase := range order.Phrases {
				r.Budget.ConsumeSteps(termSteps)
				pattern, holes := formatPattern(phrase), listHoles(phrase)
				if byPattern[pattern] == nil {
					byPattern[pattern] = &phraseClass{phrase: phrase, holes: holes}
					classes = append(classes, byPattern[pattern])
				}
				class := byPattern[pattern]
				class.members = append(class.members, classMember{order, r, holes})
				memberKeys[class] += fmt.Sprintln(policyIndex, orderIndex, core.Names(holes))
			}
		}
	}
	isListed := map[string]bool{}
	for _, class := range classes {
		if !isListed[memberKeys[class]] {
			isListed[memberKeys[class]] = true
			distinct = append(distinct, class)
		}
	}
	return distinct
}

// formatPattern returns a text that is equal for phrases that match the same words, up to the ranges of their holes.
func formatPattern(phrase core.Phrase) string {
	words := make([]string, len(phrase.Parts))
	for i, part := range phrase.Parts {
		words[i] = part.Word
		if part.Hole != nil {
			words[i] = "{" + part.Hole.Type.Name() + "}"
		}
	}
	return strings.Join(words, " ")
}

// newInstance returns an instance of order, with any values in its holes.
func (r *rulesEncoder) newInstance(order *core.Order) orderInstance {
	holes := listHoles(order.Phrases[0])
	given := r.newGivenOrder(&phraseClass{order.Phrases[0], holes, []classMember{{order, r, holes}}}, aig.True)
	r.givenOrders = append(r.givenOrders, given)
	return given.instances[0]
}

// newGivenOrder returns a new instance of class, which can stand only if mayStand is true.
func (r *rulesEncoder) newGivenOrder(class *phraseClass, mayStand aig.Wire) *givenOrder {
	given := &givenOrder{phraseClass: class, isStanding: aig.False, isNewestDemand: aig.False}
	for position := range class.holes {
		field, v := r.encodeHole(class, position)
		given.fields, given.values = append(given.fields, field), append(given.values, v)
	}
	isGiven := r.And(r.NewInput(), mayStand)
	for _, member := range class.members {
		instance := member.bindInstance(given, isGiven)
		given.instances, given.isStanding = append(given.instances, instance), r.Or(given.isStanding, instance.isStanding)
	}
	return given
}

// bindInstance returns the instance of m that given makes. It stands if isGiven is true and the policy accepts the values.
func (m classMember) bindInstance(given *givenOrder, isGiven aig.Wire) orderInstance {
	r := m.rules
	instance := orderInstance{Order: m.Order, isStanding: isGiven, isInForce: aig.False, scope: newScope()}
	for _, hole := range m.Holes {
		position := slices.Index(m.holes, hole)
		v := r.convertValue(given.values[position], given.fields[position].Type, &hole.Field)
		instance.isStanding = r.And(instance.isStanding, v.known)
		if hole.IsCapLimit {
			instance.isStanding = r.And(instance.isStanding, r.isLess(v.number, constantNumber(0)).Not())
		}
		v.known = aig.True
		instance.holes, instance.scope = append(instance.holes, v), instance.scope.withSlots(hole.Slot, v)
	}
	for _, limit := range m.Caps {
		at := r.encode(limit.At, instance.scope)
		instance.isStanding = r.And(instance.isStanding, at.known, r.isLess(at.number, constantNumber(0)).Not())
	}
	return instance
}

// encodeHole returns an arbitrary value for the hole of class at position. If an untyped hole is itself the cap, it is limited to
// the parameters' scales and ranges.
func (r *rulesEncoder) encodeHole(class *phraseClass, position int) (core.Field, value) {
	field, isPlainCap := class.holes[position].Field, true
	scale, maxValue := 0, int64(0)
	for _, member := range class.members {
		hole := member.holes[position]
		field, isPlainCap = r.mergeFields(&field, &hole.Field), isPlainCap && hole.Open && hole.IsCapLimit
		for _, limit := range member.Caps {
			t := limit.Param.Type
			isPlainCap = isPlainCap && (!limit.At.Reads(hole.Slot) || limit.At.Op == core.Slot && t.Scale <= hole.Type.Scale)
			scale, maxValue = max(scale, t.Scale), max(maxValue, fixed.Rescale(getCapRange(limit), t.Scale, hole.Type.Scale))
		}
	}
	if !isPlainCap {
		return field, r.newFreeTypedValue(field.Type, aig.True)
	}
	step := fixed.Unit(max(field.Type.Scale-scale, 0))
	return field, value{known: aig.True, number: r.newVariable(0, min(maxValue, field.Type.Max)/step).scaleBy(constantNumber(step).constant)}
}

// countInstances returns the number of instances of class that can be needed to remove the choices of the goals that isRelevant.
func (class *phraseClass) countInstances(isRelevant func(*core.Goal) bool) int {
	count, valueCombinations := 0, int64(1)
	for _, member := range class.members {
		count += len(member.Caps) + int(core.Truth(member.Demands != nil))
		for _, ban := range member.Forbids {
			for option := range ban.Covered {
				if isRelevant(option.Goal) {
					count += len(member.rules.getObjects(option.Goal))
				}
			}
		}
	}
	for position := range class.holes {
		const manyValues = 1 << 20
		valueCount := int64(0)
		for i, member := range class.members {
			if t := member.holes[position].Type; i == 0 || !haveSameValues(t, class.holes[position].Type) {
				valueCount += int64(min(uint64(t.Max-t.Min), manyValues)) + 1
			}
		}
		valueCombinations = min(valueCombinations*valueCount, manyValues)
	}
	return min(count, int(valueCombinations))
}

// encodeOrders gives policies the same arbitrary standing orders, with as many instances as they can need to remove the choices of
// the goals that isRelevant.
func encodeOrders(policies []*choiceEncoder, isRelevant func(*core.Goal) bool) {
	first := policies[0]
	rules, byRules := make([]*rulesEncoder, len(policies)), map[*rulesEncoder]*choiceEncoder{}
	for i, policy := range policies {
		rules[i], byRules[policy.rulesEncoder] = policy.rulesEncoder, policy
	}
	var all, demanding []*givenOrder
	for _, class := range listPhraseClasses(rules) {
		count, mayStand := class.countInstances(isRelevant), aig.True
		for _, member := range class.members {
			policy := byRules[member.rules]
			policy.isIncomplete[member.Order] = policy.isIncomplete[member.Order] || count > maxOrderInstances
		}
		for i := range min(count, maxOrderInstances) {
			given := first.newGivenOrder(class, mayStand)
			all = append(all, given)
			// The instances are interchangeable, so the first can be the newest.
			if i == 0 && class.hasDemand() {
				demanding, mayStand = append(demanding, given), given.isStanding
			}
		}
	}
	for _, given := range all {
		given.separateLapses()
	}
	first.isAnyDemandReplaced = first.chooseDemands(demanding)
	for _, given := range all {
		for i, member := range given.members {
			byRules[member.rules].addInstance(given.instances[i])
		}
	}
	first.givenOrders = append(first.givenOrders, all...)
}

func (class *phraseClass) hasDemand() bool {
	return slices.ContainsFunc(class.members, func(m classMember) bool { return m.Demands != nil })
}

// findSoleDemander returns the policy in which the class demands a goal, or nil if it does so in several.
func (class *phraseClass) findSoleDemander() (policy *rulesEncoder) {
	for _, member := range class.members {
		if member.Demands != nil && policy != nil && policy != member.rules {
			return nil
		} else if member.Demands != nil {
			policy = member.rules
		}
	}
	return policy
}

// chooseDemands lets any standing one of demanding be the newest. An issuer can also replace a demand and cancel the replacement, so
// where there are two demanding orders, they may stand with no demand in force. It returns the condition for that.
func (r *rulesEncoder) chooseDemands(demanding []*givenOrder) (isAnyReplaced aig.Wire) {
	// Of the orders that demand in one policy alone, the newest is in force there. The newest of the others is in force elsewhere.
	hasNewest, isAnyStanding := map[*rulesEncoder]aig.Wire{}, aig.False
	getHasNewest := func(policy *rulesEncoder) aig.Wire {
		if w, exists := hasNewest[policy]; exists {
			return w
		}
		return aig.False
	}
	for _, given := range demanding {
		demander := given.findSoleDemander()
		given.isNewestDemand, isAnyStanding = given.isStanding, r.Or(isAnyStanding, given.isStanding)
		if len(demanding) > 1 {
			given.isNewestDemand = r.And(given.isStanding, r.NewInput().Not(), getHasNewest(demander).Not())
		}
		hasNewest[demander] = r.Or(getHasNewest(demander), given.isNewestDemand)
	}
	isAnyReplaced = isAnyStanding
	for _, given := range demanding {
		isAnyReplaced = r.And(isAnyReplaced, given.isNewestDemand.Not())
		isAssigned := map[*rulesEncoder]bool{}
		for i, member := range slices.Backward(given.members) {
			if member.Demands == nil || isAssigned[member.rules] {
				continue // of the orders that one phrase gives, the last has its demand
			}
			isAssigned[member.rules] = true
			given.instances[i].isInForce = r.And(given.isNewestDemand, given.instances[i].isStanding)
			if given.findSoleDemander() == nil {
				given.instances[i].isInForce = r.And(given.instances[i].isInForce, getHasNewest(member.rules).Not())
			}
		}
	}
	return isAnyReplaced
}

// listOrders returns orders that leave those of givenOrders standing that do in the last solution, with its demands in force.
func (r *rulesEncoder) listOrders() []counterexample.Order {
	var others, sharedDemands, soleDemands []counterexample.Order
	hasDemand := slices.ContainsFunc(r.givenOrders, func(g *givenOrder) bool { return r.ReadWire(g.isNewestDemand) })
	isTaken, count := map[string]bool{}, 0
	for _, given := range r.givenOrders {
		if !r.ReadWire(given.isStanding) {
			continue
		}
		count++
		order := counterexample.Order{Text: given.phrase.Text}
		for i, field := range given.fields {
			field.Name = given.holes[i].Name
			order.Text = (&core.Hole{Field: field}).Fill(order.Text, r.readValue(given.values[i]))
		}
		exclusions := given.listExclusions()
		if slices.ContainsFunc(exclusions, func(name string) bool { return isTaken[name] }) {
			order.Issuer = fmt.Sprint("operator ", count)
		}
		for _, name := range exclusions {
			isTaken[name] = true
		}
		switch {
		case r.ReadWire(given.isNewestDemand) && given.findSoleDemander() == nil:
			sharedDemands = append(sharedDemands, order)
		case r.ReadWire(given.isNewestDemand):
			soleDemands = append(soleDemands, order)
		case !hasDemand && given.hasDemand():
			order.Issuer = fmt.Sprint("operator ", count)
			others = append(append(others, order), r.replaceDemand(given.members[0].Order, order.Issuer)...)
		default:
			others = append(others, order)
		}
	}
	return slices.Concat(others, sharedDemands, soleDemands)
}

// listExclusions names the sets of orders to which the class belongs, and of which one issuer can have only one.
func (class *phraseClass) listExclusions() (names []string) {
	for _, member := range class.members {
		if member.ReplacesItself || slices.ContainsFunc(member.Holes, func(h *core.Hole) bool { return h.IsCapLimit }) {
			names = append(names, "order "+member.Phrases[0].Text)
		}
		if member.Demands != nil {
			names = append(names, "demand")
		}
		if member.Group != "" {
			names = append(names, "group "+member.Group)
		}
	}
	return names
}

// replaceDemand returns orders that leave the other clauses of order standing without its demand, if the policy has any.
func (r *rulesEncoder) replaceDemand(order *core.Order, issuer string) []counterexample.Order {
	for _, other := range r.program.Orders {
		if other.Demands != nil && other != order && (other.Group == "" || other.Group != order.Group) {
			text := other.Phrases[0].Text
			for _, hole := range other.Holes {
				text = hole.Fill(text, getDefaultValue(hole.Type))
			}
			return []counterexample.Order{{Text: text, Issuer: issuer}, {Text: core.Cancel + " " + text, Issuer: issuer}}
		}
	}
	return nil
}

// separateLapses lets the order lapse in one policy and stand in the other, if their conditions for that differ. Where they are the
// same, a lapse is like a cancellation.
func (given *givenOrder) separateLapses() {
	r := given.members[0].rules
	if given.members[len(given.members)-1].rules == r {
		return
	}
	lapses := make([]aig.Wire, len(given.members))
	for i, member := range given.members {
		lapses[i] = r.isTrue(member.rules.encode(cmp.Or(member.Until, core.Constant(core.BoolType, 0)), given.instances[i].scope))
	}
	if len(slices.Compact(slices.Clone(lapses))) == 1 {
		return
	}
	name := "the order " + given.phrase.Text
	wasGiven := r.addLatch(name, func() aig.Wire { return given.isStanding })
	isContinued := r.And(wasGiven, r.NewInput().Not()) // and not given again
	for i := range given.members {
		var hasLapsed aig.Wire
		hadLapsed := r.addLatch(name, func() aig.Wire { return hasLapsed })
		hasLapsed = r.And(given.isStanding, isContinued, r.Or(hadLapsed, lapses[i]))
		given.instances[i].isStanding = r.And(given.instances[i].isStanding, hasLapsed.Not())
	}
}
