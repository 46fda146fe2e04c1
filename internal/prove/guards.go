package prove

import (
	"github.com/bridle/bridle/internal/aig"
	"github.com/bridle/bridle/internal/lang/core"
)

// FindGuardExample returns a tick on which the guard of goal equals expected. If option is set, it uses that option's guard, with
// the goal's guard true. It prefers a tick on which goal is not blocked, and none of competitors is admissible.
func (p *Prover) FindGuardExample(goal *core.Goal, option *core.Option, expected bool, competitors []*core.Goal) (found *Witness, err error) {
	err = RunWithinLimits(func() {
		r := p.newRules(p.planListSizes(eachObject, append([]*core.Goal{goal}, competitors...)))
		first := r.getObjects(goal)[0]
		guard, target := r.encode(goal.Guard, first.scope), first.present
		if option != nil {
			guard, target = r.encode(option.Guard, first.scope), r.And(target, r.isTrue(guard))
		}
		target = r.And(target, r.SelectWire(aig.NewConstant(expected), r.isTrue(guard), r.isFalse(guard)))
		hasNoCompetitor := r.isUnblocked(goal)
		for _, competitor := range competitors {
			hasNoCompetitor = r.And(hasNoCompetitor, r.isAdmissible(competitor).Not())
		}
		found = r.findWitness(r.And(target, hasNoCompetitor, r.Or(aig.NewConstant(!expected), r.isAdmissible(goal))))
		if found == nil {
			found = r.findWitness(target)
		}
	})
	return found, err
}
