package orders

import (
	"fmt"
	"slices"

	"github.com/bridle/bridle/internal/fixed"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/policylang"
	"github.com/bridle/bridle/refusals"
)

// Saved is a serialised standing order, with the names of what it restricts. Another version of
// the policy restores it only if the same text is at least as restrictive there.
type Saved struct {
	Text             string     `msgpack:"text"`
	Issuer           string     `msgpack:"issuer,omitempty"`
	Forbids          []SavedBan `msgpack:"forbids,omitempty"`
	Caps             []SavedCap `msgpack:"caps,omitempty"`
	Demands          string     `msgpack:"demands,omitempty"`
	IsDemandReplaced bool       `msgpack:"outdemanded,omitempty"`
	// Duration is the time in ticks that a timed order was given for, and TicksLeft what remains of it.
	Duration  int64 `msgpack:"duration,omitempty"`
	TicksLeft int64 `msgpack:"ticks_left,omitempty"`
	HasActed  bool  `msgpack:"acted,omitempty"`
	// Until is the fingerprint of the conditions on which it lapses. DemandedObject is that of the demand's key.
	Until          uint64   `msgpack:"until,omitempty"`
	DemandedObject uint64   `msgpack:"object,omitempty"`
	Except         []string `msgpack:"except,omitempty"`
}

// SavedBan is a serialised forbids clause.
type SavedBan struct {
	Targets []string `msgpack:"targets"`
	// Actions holds the actions with a forbidden effect, so that removing the effect from one does not permit it.
	Actions []string `msgpack:"actions"`
	// Options holds the path of each covered option, so that changing its action does not permit it.
	Options []string `msgpack:"options"`
	// Fingerprint identifies the condition, and is zero if there is none. Format version 1 stores Release1Fingerprint instead.
	Fingerprint         uint64 `msgpack:"fingerprint,omitempty"`
	Release1Fingerprint uint64 `msgpack:"condition,omitempty"`
}

// SavedCap is a serialised caps clause.
type SavedCap struct {
	Action  string   `msgpack:"action"`
	Param   string   `msgpack:"param"`
	At      string   `msgpack:"at"`
	Options []string `msgpack:"options"` // the paths of the options that use Action
	// Params holds the names of all of the action's parameters, to detect a renamed parameter.
	Params []string `msgpack:"params,omitempty"`
	// Fingerprint identifies the condition, and is zero if there is none.
	Fingerprint uint64 `msgpack:"fingerprint,omitempty"`
	IsNorm      bool   `msgpack:"norm,omitempty"`
}

// Save returns the standing orders, as they are before tick.
func (o *Objective) Save(tick int64) (savedOrders []Saved) {
	for _, s := range o.standing.all() {
		saved := Saved{Text: s.normalizedText, Issuer: s.Issuer, Demands: s.Demands(), IsDemandReplaced: s.isDemandReplaced}
		saved.Duration, saved.TicksLeft, saved.HasActed, saved.Until = s.duration, s.countTicksLeft(tick), s.hasActed, o.book.fingerprintUntil(s)
		if demander := s.findDemander(); demander != nil {
			saved.DemandedObject, saved.Except = o.book.fingerprintDemandedObject(*demander), append([]string(nil), core.Names(demander.order.Except)...)
		}
		for _, orderInstance := range s.instances {
			for _, ban := range orderInstance.order.Forbids {
				saved.Forbids = append(saved.Forbids, o.book.saveBan(ban, orderInstance))
			}
			for i, c := range orderInstance.order.Caps {
				options := o.book.listPaths(func(option *core.Option) bool { return option.Action == c.Action })
				saved.Caps = append(saved.Caps, SavedCap{
					c.Action.Name, c.Param.Name, c.Param.Type.Format(orderInstance.caps[i]), options, core.Names(c.Action.Params),
					o.book.fingerprintCondition(c.When, orderInstance), c.Norm != nil,
				})
			}
		}
		savedOrders = append(savedOrders, saved)
	}
	return savedOrders
}

func (b *Book) saveBan(ban *core.Ban, orderInstance instance) SavedBan {
	saved := SavedBan{Targets: ban.Targets, Options: b.listPaths(ban.Covers)}
	switch {
	case ban.When.IsTrue():
	case b.program.Release1:
		saved.Release1Fingerprint = policylang.FingerprintRelease1(b.program, ban.When, orderInstance.formatHoles(orderInstance.order, core.Type.Format))
	default:
		saved.Fingerprint = b.fingerprintBan(ban, orderInstance)
	}
	for _, action := range b.program.Actions {
		if slices.ContainsFunc(action.Effects, func(effect string) bool { return slices.Contains(ban.Targets, effect) }) {
			saved.Actions = append(saved.Actions, action.Name)
		}
	}
	return saved
}

func (b *Book) listPaths(isIncluded func(*core.Option) bool) (paths []string) {
	for option := range b.program.Options {
		if isIncluded(option) {
			paths = append(paths, option.Path())
		}
	}
	return paths
}

// formatHoles returns the instance's values as text, by the slots of the holes of order.
func (i instance) formatHoles(order *core.Order, format func(core.Type, int64) string) map[int]string {
	texts := map[int]string{}
	for index, hole := range order.Holes {
		texts[hole.Slot] = format(hole.Type, i.values[index])
	}
	return texts
}

func (b *Book) fingerprintBan(ban *core.Ban, orderInstance instance) uint64 {
	return b.program.FingerprintBan(ban, orderInstance.formatHoles(orderInstance.order, core.Type.FormatShortest))
}

// fingerprintCondition returns zero if condition is nil.
func (b *Book) fingerprintCondition(condition *core.Expr, orderInstance instance) uint64 {
	if condition == nil {
		return 0
	}
	return b.fingerprintBan(&core.Ban{When: condition}, orderInstance)
}

func (b *Book) fingerprintDemandedObject(demander instance) uint64 {
	if demander.order.DemandBan == nil {
		return 0
	}
	return b.fingerprintBan(demander.order.DemandBan, demander)
}

// fingerprintUntil returns zero if no until ends s.
func (b *Book) fingerprintUntil(s Standing) (sum uint64) {
	for _, orderInstance := range s.instances {
		if orderInstance.order.Until == nil {
			return 0
		}
		sum += b.fingerprintCondition(orderInstance.order.Until, orderInstance)
	}
	return sum
}

// Restore rebuilds the objective from savedOrders, as they are before tick. It refuses if an order would be lost or become less restrictive.
func (b *Book) Restore(savedOrders []Saved, tick int64) (*Objective, *refusals.Refusal) {
	standing, migration := newStandingOrders(), release1Migration{book: b}
	for _, saved := range savedOrders {
		name := Standing{Text: saved.Text, Issuer: saved.Issuer}.describe()
		s, refusal := b.parseOrder(saved.Text, core.Words(saved.Text))
		if refusal != nil {
			return nil, refuseText(saved.Text, "the standing order %s would be lost: cancel it first", name)
		}
		s.Issuer, s.isDemandReplaced = saved.Issuer, saved.IsDemandReplaced
		s.duration = min(max(saved.Duration, 0), core.MaxTicks)
		s.hasActed = saved.HasActed && s.canLapse()
		if s.hasActed && s.IsTimed() {
			s.endTick = tick + min(max(saved.TicksLeft, 0), s.duration)
		}
		if effect := b.findLostEffect(migration.migrateFingerprints(saved, s), s); effect != "" {
			refusal := refuseText(saved.Text, "the standing order %s would no longer %s: cancel it first", name, effect)
			refusal.Reason, refusal.Rule = refusals.Unsatisfiable, refusals.At(b.program, s.instances[0].order.Span)
			return nil, refusal
		}
		standing = standing.appendOrder(s)
	}
	return b.findObjective(standing), nil
}

// findLostEffect describes a restriction or demand of saved that s lacks, or returns "".
func (b *Book) findLostEffect(saved Saved, s Standing) string {
	if saved.Demands != "" && s.Demands() != saved.Demands && (s.findDemand() == nil || b.program.Goal(saved.Demands) != nil) {
		return "demand " + saved.Demands
	}
	if until := b.fingerprintUntil(s); until != 0 && until != saved.Until {
		return "stand for as long, since its until is new"
	}
	if demander := s.findDemander(); demander != nil && saved.Demands != "" {
		if saved.DemandedObject != 0 && b.fingerprintDemandedObject(*demander) != saved.DemandedObject {
			return "demand the same object"
		}
		for _, goal := range demander.order.Except {
			if !goal.Vital && !slices.Contains(saved.Except, goal.Name) {
				return "demand " + saved.Demands + " ahead of " + goal.Name
			}
		}
	}
	current := b.findObjective(newStandingOrders().appendOrder(s))
	for _, ban := range saved.Forbids {
		option := current.findUnrestrictedOption(ban)
		switch {
		case option == nil:
		case ban.Fingerprint|ban.Release1Fingerprint != 0:
			return "forbid " + option.Path() + " under the same condition"
		default:
			return "always forbid " + option.Path()
		}
	}
	for _, c := range saved.Caps {
		if !current.preservesCap(c) {
			return fmt.Sprintf("cap %s.%s at %s", c.Action, c.Param, c.At)
		}
	}
	if goal := current.findReleasedVital(saved); goal != nil {
		return "keep the goals below the vital goal " + goal.Name + " from running, since it now names that goal"
	}
	return ""
}

// findReleasedVital returns a vital goal that the saved order did not name, and that this objective does.
func (o *Objective) findReleasedVital(saved Saved) *core.Goal {
	for _, ban := range o.bans {
		for _, goal := range ban.Goals {
			wasNamed := slices.ContainsFunc(saved.Forbids, func(b SavedBan) bool { return slices.Contains(b.Targets, goal.Name) })
			wasCovered := slices.ContainsFunc(saved.Forbids, func(b SavedBan) bool {
				return slices.ContainsFunc(goal.Options, func(option *core.Option) bool { return slices.Contains(b.Options, option.Path()) })
			})
			if goal.BlocksWhenRemoved && ban.Names(goal) && wasCovered && !wasNamed {
				return goal
			}
		}
	}
	return nil
}

// findUnrestrictedOption returns an option that saved covers and that this objective restricts less, or nil.
func (o *Objective) findUnrestrictedOption(saved SavedBan) *core.Option {
	program := o.book.program
	equivalentBans := slices.DeleteFunc(slices.Clone(o.bans), func(b activeBan) bool {
		return b.condition != nil && o.book.fingerprintBan(b.Ban, *b.instance) != saved.Fingerprint
	})
	coveredPaths := newStringSet(saved.Options)
	isNamed := func(option *core.Option) bool {
		return slices.ContainsFunc(saved.Targets, option.Matches) || slices.Contains(saved.Actions, option.Action.Name)
	}
	for option := range program.Options {
		wasRestricted := isNamed(option) || coveredPaths[option.Path()] && option.Action != program.Fallback.Action
		if wasRestricted && !slices.ContainsFunc(equivalentBans, func(b activeBan) bool { return b.Covers(option) }) {
			return option
		}
	}
	if isNamed(program.Fallback) {
		return program.Fallback
	}
	return nil
}

func newStringSet(names []string) map[string]bool {
	set := map[string]bool{}
	for _, name := range names {
		set[name] = true
	}
	return set
}

// preservesCap reports whether each option that used or uses saved.Action is forbidden, or capped at saved.At or lower.
func (o *Objective) preservesCap(saved SavedCap) bool {
	cappedPaths := newStringSet(saved.Options)
	for option := range o.book.program.Options {
		action := option.Action
		if action.Name != saved.Action && !cappedPaths[option.Path()] || action == o.book.program.Fallback.Action ||
			o.masks[option.Goal.Index].forbidden>>option.Index&1 != 0 {
			continue
		}
		if saved.IsNorm {
			if !o.hasCap(saved, func(c activeCap) bool { return c.Action == action && c.Param.Name == saved.Param }) {
				return false
			}
			continue
		}
		params := findCorrespondingParams(saved, action)
		if len(params) == 0 || slices.ContainsFunc(params, func(param *core.Field) bool {
			return !o.hasCap(saved, func(c activeCap) bool { return c.Param == param || slices.Contains(c.Norm, param) })
		}) {
			return false
		}
	}
	return true
}

// findCorrespondingParams returns the parameters of action that may correspond to saved.Param: the one with that name, or else each new numeric one.
func findCorrespondingParams(saved SavedCap, action *core.Action) []*core.Field {
	if param := core.Find(action.Params, saved.Param); param != nil {
		return []*core.Field{param}
	}
	return slices.DeleteFunc(slices.Clone(action.Params), func(param *core.Field) bool {
		return param.Type.Kind != core.Number || slices.Contains(saved.Params, param.Name)
	})
}

// hasCap reports whether a cap that isMatch accepts is at most saved.At, and applies whenever saved does.
func (o *Objective) hasCap(saved SavedCap, isMatch func(activeCap) bool) bool {
	return slices.ContainsFunc(o.caps, func(c activeCap) bool {
		limit, _ := fixed.Parse(saved.At, c.Param.Type.Scale)
		return isMatch(c) && c.limit <= limit.Cut && (c.When == nil || o.book.fingerprintCondition(c.When, *c.instance) == saved.Fingerprint)
	})
}
