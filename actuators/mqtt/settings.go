package mqtt

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/bridle/bridle/internal/spell"
	"github.com/bridle/bridle/runtime"
)

// adoptTickPeriod makes the policy's tick, if it declares one, the default and the only valid period.
func (c *Config) adoptTickPeriod(policy *runtime.Policy) error {
	period := policy.TickPeriod()
	c.Tick.Duration = cmp.Or(c.Tick.Duration, period)
	if period != 0 && c.Tick.Duration != period {
		return fmt.Errorf("tick is %v, but the policy declares a tick of %v, on which its durations depend: remove one, or make them equal", c.Tick.Duration, period)
	}
	return nil
}

// validateParams verifies that policy can take each value of Params and RobotParams.
func (c *Config) validateParams(policy *runtime.Policy) (err error) {
	validateTable := func(key string, values map[string]any) {
		for _, name := range slices.Sorted(maps.Keys(values)) {
			if paramErr := policy.NewAgent().SetParam(name, values[name]); paramErr != nil {
				err = errors.Join(err, fmt.Errorf("%s: %w", key, paramErr))
			}
		}
	}
	validateTable("params", c.Params)
	for _, name := range slices.Sorted(maps.Keys(c.RobotParams)) {
		if nameErr := c.validateListedRobot(name); nameErr != nil {
			err = errors.Join(err, fmt.Errorf("robot_params: %w", nameErr))
		}
		validateTable("robot_params."+name, c.RobotParams[name])
	}
	return err
}

// validateListedRobot checks a robot's name in a table of the mapping file.
func (c *Config) validateListedRobot(name string) error {
	if !c.allowsRobot(name) {
		return fmt.Errorf("%q is not among the robots of the mapping file; %s", name, spell.Hint(name, c.Robots))
	}
	return c.validateRobotName(name)
}

// configureAgent gives the agent of robotName its seed and its params. A saved value that is no longer configured returns to the policy's.
func (c *Config) configureAgent(agent *runtime.Agent, robotName string) (err error) {
	policy := agent.Policy()
	if policy.HasRandomDraws() {
		agent.SetSeed(*c.Seed, robotName)
	}
	for _, name := range policy.Params() {
		value, isSet := c.RobotParams[robotName][name]
		if !isSet {
			value, isSet = c.Params[name]
		}
		if param := policy.Program().History(name); !isSet {
			value, isSet = param.Type.Format(param.Initial), agent.Readings().GetHistory(param) != param.Initial
		}
		if isSet {
			err = errors.Join(err, agent.SetParam(name, value))
		}
	}
	return err
}
