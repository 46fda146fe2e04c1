package core

import "slices"

// Order is a set of equivalent phrases and their clauses.
type Order struct {
	Phrases []Phrase
	Holes   []*Hole
	Forbids []*Ban
	Caps    []*Cap
	Demands *Goal
	// ReplacesItself means that repeating the order replaces the issuer's standing instance, regardless of its hole values.
	ReplacesItself bool
	// DemandBan, unless it is nil, removes the other objects of Demands while this order's demand is in force.
	DemandBan *Ban
	// Except holds the goals that keep their rank under the demand.
	Except []*Goal
	// Group, unless it is empty, names the orders that replace one another.
	Group string
	// Until, unless it is nil, is the condition on which the order lapses.
	Until *Expr
	Span  Span
}

// ListBans returns Forbids, and DemandBan if there is one.
func (o *Order) ListBans() []*Ban {
	if o.DemandBan == nil {
		return o.Forbids
	}
	return append(slices.Clip(o.Forbids), o.DemandBan)
}

// ListExpressions lists the conditions of the order. Some are nil.
func (o *Order) ListExpressions() []*Expr {
	all := []*Expr{o.Until}
	for _, ban := range o.ListBans() {
		all = append(all, ban.When)
	}
	for _, limit := range o.Caps {
		all = append(all, limit.When)
	}
	return all
}

// Hole is a parameter of an order's phrase.
type Hole struct {
	Field
	Open       bool // it has no declared range
	IsCapLimit bool // only caps read it, so a new value replaces the old
}

// Ban forbids options unless its condition is known to be false.
type Ban struct {
	Targets []string
	Goals   []*Goal  // the goals with at least one covered option
	Options []uint64 // for each goal of the policy, the set of its options. Bans share these arrays.
	When    *Expr
	Span    Span
}

// Covers reports whether the ban applies to option o.
func (b *Ban) Covers(o *Option) bool { return b.Options[o.Goal.Index]>>o.Index&1 != 0 }

// Names reports whether the ban has the goal itself among its targets.
func (b *Ban) Names(goal *Goal) bool { return slices.Contains(b.Targets, goal.Name) }

// Covered yields the options that the ban applies to, in declaration order.
func (b *Ban) Covered(yield func(*Option) bool) {
	for _, goal := range b.Goals {
		for _, option := range goal.Options {
			if b.Covers(option) && !yield(option) {
				return
			}
		}
	}
}

// Cap limits the magnitude of an argument, or the length of a vector of arguments.
type Cap struct {
	Action *Action
	// Param is the argument. For a vector it is no parameter of Action: it has the vector's name, and the scale at which its length is computed.
	Param *Field
	// Norm holds the components of a vector, and is nil for a single argument.
	Norm []*Field
	At   *Expr
	// When is nil, or a condition on the report and the holes. The cap applies unless it is known to be false.
	When *Expr
	Span Span
}

// Claim is an assertion about every tick of every run, or an assumption under which those are proved.
type Claim struct {
	Name      string
	Condition *Expr
	Span      Span
	// Generation is the number of policies that the declaring file extends. An assertion may use the assumptions with no higher Generation.
	Generation int
}

// Invariant is an assertion: never Ban when When, or always Goal when When.
type Invariant struct {
	Name string
	Ban
	Goal *Goal
}
