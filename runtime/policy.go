// Package runtime is Bridle's embedded agent. Load a policy once, make agents
// from it, and on each tick set their facts and call Tick for a decision.
package runtime

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bridle/bridle/actuators"
	"github.com/bridle/bridle/facts"
	"github.com/bridle/bridle/goals"
	"github.com/bridle/bridle/internal/compiled"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/memory"
	"github.com/bridle/bridle/orders"
)

type (
	// Problem is one error in a policy, with its line, its column and a hint.
	Problem = core.Problem
	// Problems is the error of a policy that does not load. It lists every Problem.
	Problems = core.Problems
)

// Policy is a loaded policy. It is safe for concurrent use, so any number of agents on any goroutines can share it.
type Policy struct {
	program    *core.Program
	schema     *facts.Schema
	rules      *goals.Rules
	invariants goals.Invariants
	claims     []compiledClaim
	book       *orders.Book
	plan       *memory.Plan      // nil if the policy has no learn declaration
	readLanes  []int             // the lanes that a "doing", "done" or "failed" expression reads
	laneGoals  []*core.Goal      // the goal of each alongside lane; nil for the main one
	maxArgs    int               // the maximum argument count of any action
	arguments  compiled.Register // maxArgs registers for each lane

	endingLanes                     []int // the lanes with a goal whose activations the policy can end
	reordersOptions, hasRandomDraws bool
	seededAgentCount                atomic.Uint64

	outcomeNames func() map[string]string
}

func compile(program *core.Program) *Policy { return compileChecking(program, program.Invariants) }

// compileChecking compiles a policy whose ticks check only the given invariants.
func compileChecking(program *core.Program, invariants []*core.Invariant) *Policy {
	builder := compiled.NewBuilder(program)
	p := &Policy{program: program, readLanes: findReadLanes(program), laneGoals: make([]*core.Goal, len(program.Lanes))}
	p.outcomeNames = sync.OnceValue(p.indexOutcomes)
	p.schema = facts.Compile(program, builder)
	p.rules = goals.Compile(program, builder)
	p.plan = memory.Compile(program, builder)
	p.invariants = goals.CompileInvariants(program, invariants, builder)
	p.claims = compileClaims(program, builder)
	p.book = orders.Compile(program, p.rules, builder)
	for _, goal := range program.Goals {
		if goal.Lane != 0 {
			p.laneGoals[goal.Lane] = goal
		}
		if goal.Ends != nil && !slices.Contains(p.endingLanes, goal.Lane) {
			p.endingLanes = append(p.endingLanes, goal.Lane)
		}
		p.reordersOptions, p.hasRandomDraws = p.reordersOptions || goal.Options[0].Rank != nil || goal.Learn != nil, p.hasRandomDraws || goal.IsRandom
	}
	for _, action := range program.Actions {
		p.maxArgs = max(p.maxArgs, len(action.Params))
	}
	p.arguments = builder.Allocate(len(p.laneGoals)*p.maxArgs + 1)
	p.schema.Finish(builder)
	return p
}

func findReadLanes(program *core.Program) (lanes []int) {
	isRead := map[int]bool{}
	if program.ReadsLanes {
		core.Logic(core.And, program.Expressions()...).Walk(func(e *core.Expr) bool {
			if e.Op == core.Slot {
				isRead[int(e.Value)] = true
			}
			return true
		})
	}
	for i, lane := range program.Lanes {
		if isRead[int(lane)+core.LaneGoal] || isRead[int(lane)+core.LaneDone] || isRead[int(lane)+core.LaneFailed] {
			lanes = append(lanes, i)
		}
	}
	return lanes
}

// Must panics on an error. It is for a policy or a binding that is part of the program.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Name is the name after "agent".
func (p *Policy) Name() string { return p.program.Name }

// File is the name that the policy was loaded under.
func (p *Policy) File() string { return p.program.File }

// Source returns the text of the policy's own file.
func (p *Policy) Source() string { return p.Sources()[0].Text }

// TickPeriod is the period after "tick", or zero if the policy declares none.
func (p *Policy) TickPeriod() time.Duration { return p.program.TickPeriod }

// Goals lists the names of the goals, in file order.
func (p *Policy) Goals() []string { return core.Names(p.program.Goals) }

// Phrases lists the orders that an operator can give.
func (p *Policy) Phrases() []string { return p.book.Phrases() }

// Fallback is the command that is always allowed.
func (p *Policy) Fallback() actuators.Command {
	return newCommand(p.program.Fallback, p.book.EmptyObjective().LiteralArgs(p.program.Fallback))
}

// Program is the checked policy, for tools that show or translate it. They must not change it.
func (p *Policy) Program() *core.Program { return p.program }

// LoadRelease1 is LoadUnproven for the policy in a recording of format version 1, which keeps the meanings of release 1.
func LoadRelease1(file, source string) (*Policy, error) { return loadRelease1(file, []byte(source)) }
