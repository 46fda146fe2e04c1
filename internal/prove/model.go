package prove

import (
	"maps"
	"slices"

	"github.com/bridle/bridle/internal/aig"
	"github.com/bridle/bridle/internal/lang/core"
)

// model is the transition system of a policy, or of two that get the same inputs. Every run of the policies is one of its runs.
type model struct {
	*timeline
	// source encodes the readings, and policies the decisions. With one policy, they share an encoder.
	source   *rulesEncoder
	policies []*laneRegisters
	params   []paramInput
}

// paramInput is the value that the host gives a param. It is unknown if the host gives none.
type paramInput struct {
	core.Field
	value
}

// newModel returns the model of one policy, in which each list has the number of objects in lists.
func (p *Prover) newModel(lists listSizes) *model {
	t := newTimeline(p.budget, p.program)
	m := &model{timeline: t, source: t.newRules(p.policyIndex, lists)}
	m.encodeFacts()
	m.addPolicies(newChoiceEncoder(m.source))
	return m
}

func (t *timeline) newRules(policy *policyIndex, lists listSizes) *rulesEncoder {
	e := newEncoder(policy, t.arithmetic, lists)
	e.timeline = t
	return newRulesFromEncoder(e)
}

// addPolicies gives policies their registers, and the same params and orders.
func (m *model) addPolicies(policies ...*choiceEncoder) {
	for _, c := range policies {
		c.laneRegisters = &laneRegisters{c, map[*core.Goal]aig.Wire{}, map[*core.Option]aig.Wire{}}
		m.policies = append(m.policies, c.laneRegisters)
	}
	m.encodeParams()
	encodeOrders(policies, func(*core.Goal) bool { return true })
}

// encodeFacts creates the inputs of every fact, so that a run gives each one a value.
func (m *model) encodeFacts() {
	for _, fact := range m.source.program.Facts {
		if word := findWord(m.source.encodeSlot(fact.Slot, fact.SlotType()).number); word != nil {
			word.Name = fact.Name
		}
	}
}

// encodeParams creates an input for each param of the policies. Its range covers those of all that have that name.
func (m *model) encodeParams() {
	declarations := map[string][]*core.History{}
	for _, policy := range m.policies {
		for _, history := range policy.program.Histories {
			if history.Kind == core.Param {
				declarations[history.Name] = append(declarations[history.Name], history)
			}
		}
	}
	settings := map[*core.History]value{}
	for _, name := range slices.Sorted(maps.Keys(declarations)) {
		params := declarations[name]
		input := paramInput{Field: m.mergeFields(&params[0].Field, &params[len(params)-1].Field)}
		input.value = m.source.newFreeTypedValue(input.Type, m.NewInput())
		m.params = append(m.params, input)
		for _, param := range params {
			settings[param] = m.source.convertValue(input.value, input.Type, &param.Field)
		}
	}
	for _, policy := range m.policies {
		policy.paramSettings = settings
	}
}

// planModelLists returns list sizes with which a model of the policy has every run, up to objects that make no difference.
func (x *policyIndex) planModelLists() listSizes {
	roots := listRoots(x.program)
	for _, history := range x.program.Histories {
		roots = append(roots, listUpdateExpressions(history)...)
	}
	lists := x.planListSizesFor(eachObject, x.program.Goals, eachObject, roots)
	for _, goal := range x.vitalGoals {
		if goal.Loop != nil {
			lists.addRows(goal.Loop.List, 1) // one that an order has removed, and that blocks
		}
	}
	return lists
}

// limitRows returns s with at most rowCount objects in each list.
func (s listSizes) limitRows(rowCount int) listSizes {
	limited := listSizes{}
	for list, size := range s {
		limited[list] = min(size, rowCount)
	}
	return limited
}

// extendRows returns s with as many objects in each list as the encoding ranks exactly.
func (s listSizes) extendRows() listSizes {
	extended := listSizes{}
	for list, size := range s {
		extended[list] = max(size, min(list.Capacity(), maxRankedObjects))
	}
	return extended
}

// avoidsDraws returns the condition that no policy draws an option at random on this tick.
func (m *model) avoidsDraws() aig.Wire {
	hasDraw := aig.False
	for _, policy := range m.policies {
		for _, goal := range policy.program.Goals {
			if goal.IsRandom {
				hasDraw = m.Or(hasDraw, m.And(policy.isGoalChosen(goal), policy.encodeGoalChoice(goal).hasDraw))
			}
		}
	}
	return hasDraw.Not()
}

// isExactTick returns the condition that a tick uses no part of the encoding that is approximate. If allowsMemory is false, memory
// also prefers no option, and no order stands without its demand.
// The registers must be finished.
func (m *model) isExactTick(allowsMemory bool) aig.Wire {
	isExact := m.Or(m.policies[0].isAnyDemandReplaced.Not(), aig.NewConstant(allowsMemory))
	for _, fact := range m.source.program.Facts {
		if encoded := m.source.lists[fact]; encoded != nil && len(encoded.rows) < fact.Capacity() {
			isExact = m.And(isExact, m.isLess(constantNumber(int64(len(encoded.rows))), encoded.length.number).Not())
		}
	}
	for _, policy := range m.policies {
		for _, w := range policy.approximateWires {
			isExact = m.And(isExact, w.Not())
		}
		for _, p := range policy.preferences {
			isExact = m.And(isExact, m.Or(p.isPreferred.Not(), aig.NewConstant(allowsMemory || p.option.Goal.IsRandom)))
		}
	}
	return isExact
}
