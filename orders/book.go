// Package orders implements the third and fourth stages of a tick. It parses phrases into
// standing orders, builds the objective from those, and applies the objective to the
// admissible set to produce the projection.
package orders

import (
	"slices"
	"sync"

	"github.com/bridle/bridle/goals"
	"github.com/bridle/bridle/internal/compiled"
	"github.com/bridle/bridle/internal/lang/core"
)

// The limits of orders.
const (
	MaxText     = core.MaxPhrase // bytes
	MaxIssuer   = 256            // bytes
	MaxStanding = 1024
)

// Book holds the compiled orders of a policy.
type Book struct {
	program *core.Program
	rules   *goals.Rules
	// conditions has an entry for each ban with a condition.
	conditions     map[*core.Ban]*banCondition
	emptyObjective *Objective
	// capExemptions holds, for each cap with a condition, that the condition is false. untilConditions holds each order's until.
	capExemptions   map[*core.Cap]*compiled.Condition
	untilConditions map[*core.Order]*compiled.Condition
	// getVariantIndex builds the index on its first call.
	getVariantIndex func() *variantIndex

	mutex       sync.Mutex
	objectives  map[string]*Objective // keyed by their standing orders
	transitions map[transition]*Objective
}

type banCondition struct {
	isFalse compiled.Condition
	isTrue  compiled.Condition // compiled only if the ban names a vital goal
}

// transition is a request that an objective accepted. Caching these makes it cheap to send an order on every tick.
type transition struct {
	from    *Objective
	request Request
}

// The bounds of a book's caches. An objective with more than maxCachedOrders orders is not cached.
const maxCachedObjectives, maxCachedOrders, maxCachedTransitions = 256, 32, 2048

// Compile compiles the conditions of every order.
func Compile(program *core.Program, rules *goals.Rules, builder *compiled.Builder) *Book {
	book := &Book{
		program: program, rules: rules, conditions: map[*core.Ban]*banCondition{},
		capExemptions: map[*core.Cap]*compiled.Condition{}, untilConditions: map[*core.Order]*compiled.Condition{},
		objectives: map[string]*Objective{}, transitions: map[transition]*Objective{},
	}
	for _, order := range program.Orders {
		for _, limit := range order.Caps {
			if limit.When != nil {
				book.capExemptions[limit] = new(builder.DeferredCondition(core.Logic(core.Not, limit.When)))
			}
		}
		if order.Until != nil {
			book.untilConditions[order] = new(builder.DeferredCondition(order.Until))
		}
		for _, ban := range order.ListBans() {
			if !ban.When.IsTrue() {
				book.conditions[ban] = compileBan(ban, builder)
			}
		}
	}
	book.getVariantIndex = sync.OnceValue(book.buildVariantIndex)
	book.emptyObjective = book.findObjective(newStandingOrders())
	return book
}

func compileBan(ban *core.Ban, builder *compiled.Builder) *banCondition {
	compile := builder.Condition
	if ban.When.Scopes == 0 {
		compile = builder.DeferredCondition
	}
	condition := &banCondition{isFalse: compile(core.Logic(core.Not, ban.When))}
	if slices.ContainsFunc(ban.Goals, func(goal *core.Goal) bool { return goal.Vital && ban.Names(goal) }) {
		condition.isTrue = builder.Condition(ban.When)
	}
	return condition
}

// EmptyObjective returns the objective of an agent with no standing orders.
func (b *Book) EmptyObjective() *Objective { return b.emptyObjective }

// Phrases lists every order phrase that the policy accepts.
func (b *Book) Phrases() (phrases []string) {
	for _, order := range b.program.Orders {
		for _, phrase := range order.Phrases {
			phrases = append(phrases, order.ExpandPhrase(phrase)...)
		}
	}
	return phrases
}
