// Package policydiff decides whether two policies give the same commands on every run.
package policydiff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bridle/bridle/internal/counterexample"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/prove"
	"github.com/bridle/bridle/internal/runfile"
	"github.com/bridle/bridle/runtime"
)

// The verdicts.
const (
	Equivalent = "equivalent"
	Different  = "different"
	Unproven   = runtime.Unproven
)

// Result is the verdict on two policies, with its evidence.
type Result struct {
	Verdict string `json:"verdict"`
	// Reason is the cause of the verdict Unproven.
	Reason string `json:"reason,omitempty"`
	// Run shows a difference on its last tick. Ticks is its length, and Table its summary.
	Run   *counterexample.Run  `json:"-"`
	Ticks int                  `json:"ticks,omitempty"`
	Table counterexample.Table `json:"run,omitempty"`
}

// Compare compares the rules of two policies, under any readings, outcomes, orders, memory and params that both are given.
// Their invariants and assumptions have no part in it.
func Compare(oldPolicy, newPolicy *runtime.Policy) Result {
	oldPolicy, newPolicy = oldPolicy.WithoutInvariants(), newPolicy.WithoutInvariants()
	replay := func(run *counterexample.Run) int {
		return findDifference(oldPolicy, newPolicy, run, func(_, _ runtime.Decision) {})
	}
	comparison := prove.Compare(oldPolicy.Program(), newPolicy.Program(), prove.NewBudget(prove.MaxSteps), replay)
	switch {
	case comparison.Run != nil:
		result := Result{Verdict: Different, Run: comparison.Run}
		result.Ticks = findDifference(oldPolicy, newPolicy, result.Run, func(a, b runtime.Decision) {
			result.Table = result.Table.AddTick(result.Run, int(a.Tick()), a.FormatCommands(), b.FormatCommands())
		})
		return result
	case comparison.Err == nil:
		return Result{Verdict: Equivalent}
	case len(comparison.Unbounded) > 0:
		return Result{Verdict: Unproven, Reason: fmt.Sprintf("%v, and it could not bound %s", comparison.Err, comparison.Unbounded[0])}
	}
	return Result{Verdict: Unproven, Reason: comparison.Err.Error()}
}

// findDifference plays run on both policies, and calls visit for each tick. It stops after the first tick on which their commands
// differ, and returns the number of ticks. It returns zero if there is no such tick.
func findDifference(oldPolicy, newPolicy *runtime.Policy, run *counterexample.Run, visit func(a, b runtime.Decision)) int {
	oldPlayer, newPlayer := runfile.NewPlayer(oldPolicy, run), runfile.NewPlayer(newPolicy, run)
	for i := range run.Ticks {
		a, b := runtime.Must(oldPlayer.PlayTick()), runtime.Must(newPlayer.PlayTick())
		visit(a, b)
		if !slices.Equal(ListCommands(oldPolicy, a), ListCommands(newPolicy, b)) {
			return i + 1
		}
	}
	return 0
}

// ListCommands returns texts that are equal for equal commands: the main one of a decision of policy, then those alongside, sorted.
// A command is an action, its arguments by name, and its object.
func ListCommands(policy *runtime.Policy, decision runtime.Decision) (commands []string) {
	for lane := range policy.Program().Lanes {
		if option, object, args := decision.Lane(lane); option != nil {
			commands = append(commands, formatCommand(option, object, args))
		}
	}
	slices.Sort(commands[1:])
	return append(commands[:1], slices.Compact(commands[1:])...)
}

func formatCommand(option *core.Option, object int64, args []int64) string {
	var parts []string
	for i, param := range option.Action.Params {
		parts = append(parts, param.Name+"="+param.Type.FormatShortest(args[i]))
	}
	slices.Sort(parts)
	if option.Goal != nil && option.Goal.Loop != nil {
		list := option.Goal.Loop.List
		keyType := list.Type
		if list.Key != nil {
			keyType = list.Key.Type
		}
		parts = append(parts, list.Name, keyType.FormatShortest(object))
	}
	return option.Action.Name + " " + strings.Join(parts, " ")
}
