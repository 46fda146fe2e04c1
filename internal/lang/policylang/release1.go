package policylang

import (
	"github.com/bridle/bridle/internal/lang/check"
	"github.com/bridle/bridle/internal/lang/core"
)

// CheckRelease1 is Check for the policy in a recording of format version 1.
func CheckRelease1(source core.Source) (*core.Program, error) {
	program, err := checkPolicy(source, nil, true)
	if err != nil {
		return nil, err
	}
	for _, goal := range program.Goals {
		// Objects could share a key, and a vital goal blocked the goals below it only while its guard was unknown.
		goal.Unique = core.Constant(core.BoolType, 1)
		if goal.Vital {
			guard := goal.Gate
			if goal.Loop != nil {
				guard = core.Logic(core.And, goal.Gate, check.NewFold(core.Any, goal.Loop, goal.Filter))
			}
			goal.Applies, goal.BlocksWhenRemoved = core.Logic(core.Not, core.Logic(core.IsKnown, guard)), false
		}
	}
	for _, order := range program.Orders {
		order.ReplacesItself = false
	}
	for _, history := range program.Histories {
		history.Protected, history.AfterGap = false, history.Initial
	}
	return program, nil
}
