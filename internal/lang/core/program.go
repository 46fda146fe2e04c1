package core

import (
	"slices"
	"time"

	"github.com/bridle/bridle/internal/fixed"
	"github.com/bridle/bridle/internal/ids"
)

// Program is a checked policy. It is immutable after checking.
//
// Its expressions read from one array of slots. The facts occupy
// the first ReportSlots slots, in declaration order.
type Program struct {
	Source
	Name       string
	TickPeriod time.Duration // zero unless the policy declares it
	Facts      []*Fact
	Lets       []*NamedValue
	Histories  []*History // in dependency order
	Actions    []*Action
	Goals      []*Goal
	Lanes      []Lane // the main one, then one for each alongside goal
	Fallback   *Option
	Orders     []*Order
	Invariants []*Invariant
	Learns     []*Learn
	// Assertions are claimed for every tick of every run, under Assumptions.
	Assertions, Assumptions []*Claim

	ReportSlots, Slots int
	Literals           []int64 // the arguments of the options that have only literals
	ReadsLanes         bool    // some expression has a doing, a done or a failed

	// IDs holds the codes of the type id. It is nil unless the policy uses that type.
	IDs *ids.Table
	// ComputeThresholds returns all thresholds of the fields that have some under the params in slots. It is nil unless a field has Subdivisions.
	ComputeThresholds func(slots []int64) map[*Field]*fixed.Thresholds

	// Release1 marks a program from policylang.CheckRelease1, so that a recording can store which semantics it has.
	Release1 bool

	factsByName     map[string]*Fact
	goalsByName     map[string]*Goal
	historiesByName map[string]*History // keyed by source text; for since, the upper bound
}

// AddFact appends fact and indexes it by name. Only the checker calls it.
func (p *Program) AddFact(fact *Fact) {
	p.Facts = append(p.Facts, fact)
	setEntry(&p.factsByName, fact.Name, fact)
}

// AddGoal appends goal and indexes it by name. Only the checker calls it.
func (p *Program) AddGoal(goal *Goal) {
	p.Goals = append(p.Goals, goal)
	setEntry(&p.goalsByName, goal.Name, goal)
}

// IndexHistory makes History return history for the source text. Only the checker calls it.
func (p *Program) IndexHistory(text string, history *History) {
	setEntry(&p.historiesByName, text, history)
}

// setEntry stores value under key, and creates the map if it is nil.
func setEntry[V any](index *map[string]V, key string, value V) {
	if *index == nil {
		*index = map[string]V{}
	}
	(*index)[key] = value
}

// Fact finds a fact by name, or returns nil.
func (p *Program) Fact(name string) *Fact { return p.factsByName[name] }

// Goal finds a goal by name, or returns nil.
func (p *Program) Goal(name string) *Goal { return p.goalsByName[name] }

// History finds a since or a last by its source text, or returns nil. For since, it is the upper bound.
func (p *Program) History(text string) *History { return p.historiesByName[text] }

// Options yields every option of every goal, in file order.
func (p *Program) Options(yield func(*Option) bool) {
	for _, goal := range p.Goals {
		for _, option := range goal.Options {
			if !yield(option) {
				return
			}
		}
	}
}

// Expressions lists the root of every expression that a tick may read.
func (p *Program) Expressions() (all []*Expr) {
	all = p.ListDecisionExpressions()
	for _, h := range p.Histories {
		all = append(all, h.When, h.Value)
	}
	for _, assertion := range p.Invariants {
		all = append(all, assertion.When)
	}
	for _, claim := range slices.Concat(p.Assertions, p.Assumptions) {
		all = append(all, claim.Condition)
	}
	return slices.DeleteFunc(all, func(e *Expr) bool { return e == nil })
}

// ListDecisionExpressions lists the roots in the goals and the orders. Some are nil.
func (p *Program) ListDecisionExpressions() (all []*Expr) {
	for _, goal := range p.Goals {
		all = append(all, goal.ListExpressions()...)
	}
	for _, order := range p.Orders {
		all = append(all, order.ListExpressions()...)
	}
	return all
}

// ListExpressions lists the roots in the goal. Some are nil.
func (g *Goal) ListExpressions() []*Expr {
	all := append([]*Expr{g.Guard, g.By, g.Committed, g.Ends, g.TimesOut}, g.Situation...)
	if g.Loop != nil && g.Loop.List != nil {
		all = append(all, NewListLength(g.Loop.List))
	}
	for _, option := range g.Options {
		all = append(all, option.Ready, option.Rank, option.Weight)
	}
	return all
}

// Field is a named, typed value: a fact, a field of an object, a parameter or a hole.
type Field struct {
	Name           string
	Type           Type
	OrMore, OrLess bool
	Slot           int // for an object's field, its offset in the object
	Span           Span
	// Thresholds holds the constants that the rules compare it with, which rounding a reading must not cross.
	Thresholds fixed.Thresholds
	// Subdivisions, unless it is zero, marks a field that is compared with a param. It is the number of steps to which a reading
	// between two values is kept: see NewUnrounded.
	Subdivisions int64
}

// Fact is a declared fact. A list's slot holds its length, and its objects follow.
type Fact struct {
	Field
	Index int
	Held  bool
	Fresh int64
	// Event marks a boolean that is true on a tick if any reading since the previous tick was true, and else false.
	Event bool
	// Witness marks a fact that may only reduce the admissible set.
	Witness bool

	Fields  []*Field // nil unless it is a list
	Key     *Field
	Keep    *Field
	KeepMax bool
	// Element is set for a list of plain values. Each is stored as an object that has only this field.
	Element *Field
}

// IsList reports whether the fact is a list, of objects or of plain values.
func (f *Fact) IsList() bool { return f.Fields != nil }

// ListValueFields returns the fields of a list's objects, or else the fact's own.
func (f *Fact) ListValueFields() []*Field {
	if f.IsList() {
		return f.Fields
	}
	return []*Field{&f.Field}
}

// GetItemNoun returns what messages call an item of a list.
func (f *Fact) GetItemNoun() string {
	if f.Element != nil {
		return "value"
	}
	return "object"
}

// Capacity returns the maximum number of objects in a list.
func (f *Fact) Capacity() int { return int(f.Type.Max) }

// Len returns the number of objects in a list, or zero if the list is unknown.
func (f *Fact) Len(slots []int64) int { return int(min(max(slots[f.Slot], 0), f.Type.Max)) }

// SlotType is the type of the value in the fact's own slot. A list from which "keep" dropped objects has the capacity plus one there.
func (f *Fact) SlotType() Type {
	t := f.Type
	if f.Keep != nil {
		t.Max++
	}
	return t
}

// IsTruncated reports whether "keep" dropped objects from a list.
func (f *Fact) IsTruncated(slots []int64) bool { return f.Keep != nil && slots[f.Slot] > f.Type.Max }

// FindWorstRow returns the index of the object that "keep" drops first from a list that is not empty: the last on a tie.
func (f *Fact) FindWorstRow(slots []int64) (worst int) {
	sign := 1 - 2*Truth(f.KeepMax)
	for row := 1; row < f.Len(slots); row++ {
		if sign*f.Keep.GetOrdinal(f.Object(slots, row)[f.Keep.Slot]) >= sign*f.Keep.GetOrdinal(f.Object(slots, worst)[f.Keep.Slot]) {
			worst = row
		}
	}
	return worst
}

// Object returns the slots of one object of a list.
func (f *Fact) Object(slots []int64, row int) []int64 {
	start := f.Slot + 1 + row*len(f.Fields)
	return slots[start : start+len(f.Fields)]
}

// Live returns the slots that the fact now uses: its value, or its length and its objects.
func (f *Fact) Live(slots []int64) []int64 {
	if !f.IsList() {
		return slots[f.Slot : f.Slot+1]
	}
	return slots[f.Slot : f.Slot+1+f.Len(slots)*len(f.Fields)]
}

// Identity returns the key of the object at index row, or row if the list has no key.
func (f *Fact) Identity(slots []int64, row int) int64 {
	if f.Key == nil {
		return int64(row)
	}
	return f.Object(slots, row)[f.Key.Slot]
}

// Lane is the index of the first slot that holds a lane's state from the previous tick.
type Lane int

// The slot offsets within a lane. Goal and option numbers are 1-based, and zero means none.
const (
	LaneGoal = iota
	LaneOption
	LaneObject
	LaneDone
	LaneFailed
	LaneSlots
)

// Action is a command that an actuator executes.
type Action struct {
	Name    string
	Params  []*Field // in consecutive slots
	Effects []string
	Span    Span

	// effectFilter has bit n%64 set for the n-th effect of the policy. Actions whose filters are disjoint do not clash.
	effectFilter  uint64
	effectNumbers []int
}

// AddEffect appends an effect. The number identifies that effect within the policy.
func (a *Action) AddEffect(name string, number int) {
	a.Effects = append(a.Effects, name)
	a.effectNumbers = append(a.effectNumbers, number)
	a.effectFilter |= 1 << (number % 64)
}

// Args returns the slots of the action's parameters.
func (a *Action) Args(slots []int64) []int64 {
	if len(a.Params) == 0 {
		return nil
	}
	return slots[a.Params[0].Slot:][:len(a.Params)]
}

// SharesEffectWith reports whether two actions share an effect.
func (a *Action) SharesEffectWith(other *Action) bool {
	return a.effectFilter&other.effectFilter != 0 && slices.ContainsFunc(a.effectNumbers, func(n int) bool { return slices.Contains(other.effectNumbers, n) })
}

// Goal is a guarded list of options.
type Goal struct {
	Name    string
	Index   int
	Vital   bool
	Lane    int // zero unless it runs alongside
	Loop    *Loop
	By      *Expr
	ByMax   bool
	Guard   *Expr
	Options []*Option
	Span    Span

	// Gate is the part of Guard that does not read the object, and Filter the rest.
	Gate, Filter *Expr
	// Unique is false for an object whose key is duplicated. Such an object cannot be chosen.
	Unique *Expr
	// Applies is set for a vital goal. Unless it is false or the goal is admissible, no goal below is admissible.
	Applies *Expr
	// BlocksWhenRemoved means that no main goal below is chosen while the goal is admissible and an order has removed it,
	// unless that order names the goal.
	BlocksWhenRemoved bool

	Learn     *Learn
	Situation []*Expr

	// OnDemand means that the projection drops the goal unless it is demanded.
	OnDemand bool
	// With, unless it is nil, holds the main goals beside which an alongside goal may run.
	With []*Goal
	// IsRandom means that an option is drawn by weight from those with the highest rank.
	IsRandom bool
	// Committed is true while only vital, demanded and "except" goals outrank the goal. It implies that the goal was chosen on the previous tick.
	Committed *Expr
	// Ends is true if the policy ends the activation that the goal had on the previous tick. TimesOut is true if that is a failure.
	// They are read only if the goal was chosen on that tick. Like Committed, they may be nil.
	Ends, TimesOut *Expr
	// Progress is for explanations. It is nil for a goal in file order with no timer.
	Progress *Progress
}

// Option is a guarded action of a goal. The fallback is an option with a nil Goal.
type Option struct {
	Name   string
	Index  int
	Goal   *Goal
	Action *Action
	Args   []*Expr // one for each parameter
	Guard  *Expr
	Ready  *Expr // Guard is true, and Args and Required are known
	// Required holds the conditions that end or restart the option.
	Required []*Expr
	// Rank is set for all options of a goal or for none. The highest wins, the first on a tie, and an unknown one comes last.
	Rank *Expr
	// Weight is set if the goal IsRandom. It is positive while Guard is true.
	Weight *Expr
	// Literals is the offset of the option's arguments in Program.Literals, or -1 unless all are literals.
	Literals int
	Span     Span
}

// LiteralArgs returns the arguments of an option that has only literals, from the program's or from a capped copy.
func (o *Option) LiteralArgs(literals []int64) []int64 {
	end := o.Literals + len(o.Args)
	return literals[o.Literals:end:end]
}

// Matches reports whether a target names the option: by its effect, its action, its goal or its path.
func (o *Option) Matches(target string) bool { return slices.Contains(o.ListTargets(), target) }

// ListTargets returns the names by which a clause can target the receiver.
func (o *Option) ListTargets() []string {
	if o.Goal == nil {
		return o.Action.ListTargets()
	}
	return append(o.Action.ListTargets(), o.Goal.Name, o.Path())
}

// ListTargets returns the names by which a clause can target the receiver.
func (a *Action) ListTargets() []string { return append([]string{a.Name}, a.Effects...) }

// Path returns the qualified name GOAL.option.
func (o *Option) Path() string {
	if o.Goal == nil {
		return "the fallback " + o.Name
	}
	return o.Goal.Name + "." + o.Name
}

// Learn lets memory choose among the options of some goals.
type Learn struct {
	Outcomes []string
	Within   int64
	Span     Span
}

// Named is a declaration with a name.
type Named interface{ name() string }

func (f *Field) name() string { return f.Name }

func (a *Action) name() string { return a.Name }

func (g *Goal) name() string { return g.Name }

func (o *Option) name() string { return o.Name }

// Names lists the names of declarations.
func Names[T Named](list []T) []string {
	names := make([]string, len(list))
	for i, item := range list {
		names[i] = item.name()
	}
	return names
}

// Find returns the declaration with a name, or nil.
func Find[T Named](list []T, name string) (found T) {
	if i := slices.IndexFunc(list, func(item T) bool { return item.name() == name }); i >= 0 {
		return list[i]
	}
	return found
}
