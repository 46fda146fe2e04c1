package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/bridle/bridle/actuators/mqtt"
	"github.com/bridle/bridle/internal/sheet"
	"github.com/bridle/bridle/internal/telemetry"
	"github.com/bridle/bridle/internal/wire"
	"github.com/bridle/bridle/play"
	"github.com/bridle/bridle/runtime"
)

// tickInput feeds an agent one tick at a time. finishTick is nil, or must follow each tick.
type tickInput struct {
	next       func() error
	finishTick func(runtime.Decision)
}

func newMappedInput(source telemetry.Source, clock telemetry.Clock, agent *runtime.Agent) tickInput {
	input := telemetry.NewInput(source, clock, agent, warn)
	return tickInput{input.Next, input.FinishTick}
}

// parseOptions returns how to read the input of policy, and how its records become ticks.
func (f *runFlags) parseOptions(policy *runtime.Policy, isBag bool) (options telemetry.Options, clock telemetry.Clock, err error) {
	selection, file, err := f.selection.parseSelection()
	switch isTimed := isBag || selection.Time != nil; {
	case err != nil:
	case isBag && (selection.Time != nil || f.format != ""):
		err = usagef("--time and --format are for text: a bag ticks on its log time")
	case !isBag && len(selection.Topics) > 0:
		err = usagef("--topic is for a bag, and the input is not one")
	case !isBag && selection.Robot != "" && f.selection.mappingPath == "":
		err = usagef("--robot needs a bag or --mapping")
	case !isTimed && f.tick != "":
		err = usagef("--tick needs a bag, or --time COLUMN: without times, each row is one tick")
	case isTimed:
		clock.TickPeriod, err = f.selectTickPeriod(policy.TickPeriod(), file.TickPeriod)
	}
	if err := cmp.Or(err, f.table.validate()); err != nil {
		return options, clock, err
	}
	if err := selection.Validate(policy.Program()); err != nil {
		return options, clock, f.selection.nameOrigin(err)
	}
	f.mappingFile = file
	if f.selection.mappingPath != "" && clock.TickPeriod != 0 {
		clock.SilenceTimeout = cmp.Or(file.SilenceTimeout, max(wire.DefaultSilenceTimeout, wire.GetMinSilenceTimeout(policy, clock.TickPeriod)))
	}
	return telemetry.Options{Selection: selection, Program: policy.Program(), Decimal: f.table.decimal, Dates: sheet.DateOrder(f.table.dates), Warn: warn}, clock, nil
}

// applyRobotSettings gives the agent the params and the seed that the mapping file has for robotName, which may be empty.
func (f *runFlags) applyRobotSettings(policy *runtime.Policy, robotName string) error {
	f.seedName, f.defaultParams = f.mappingFile.SelectRobot(robotName)
	if f.mappingFile.Seed != nil && !f.isSeedSet {
		f.seed = *f.mappingFile.Seed
	}
	if err := policy.NewAgent().SetParams(f.defaultParams); err != nil {
		return fmt.Errorf("%s: params: %w", f.selection.mappingPath, err)
	}
	return nil
}

// selectTickPeriod returns the period of --tick, or else of the mapping file, or else of the policy. It must equal the policy's.
func (f *runFlags) selectTickPeriod(policyPeriod, filePeriod time.Duration) (time.Duration, error) {
	var flag mqtt.Duration
	if f.tick != "" {
		if err := flag.UnmarshalText([]byte(f.tick)); err != nil {
			return 0, usagef("--tick: %v", err)
		}
	}
	period := cmp.Or(flag.Duration, filePeriod, policyPeriod)
	switch {
	case period == 0:
		return 0, usagef("sampling by time needs a tick period: declare one in the policy, as in tick 100 ms, or pass --tick 100ms")
	case policyPeriod != 0 && period != policyPeriod:
		return 0, fmt.Errorf("the policy declares a tick of %v, so its durations would be wrong at the tick of %v that --tick or the mapping file gives", policyPeriod, period)
	}
	return period, nil
}

// newTextInput returns the input that feeds agent from in. Flat rows with no times need no mapper.
func newTextInput(in io.Reader, options telemetry.Options, clock telemetry.Clock, agent *runtime.Agent) tickInput {
	if !options.IsMapped() && options.Time == nil && options.Decimal == "" {
		return tickInput{next: wire.NewInput(in, options.Format, wire.NewFeeder(agent, warn)).Next}
	}
	return newMappedInput(telemetry.NewTextSource(in, options), clock, agent)
}

func (f *runFlags) runBag(ctx context.Context, policy *runtime.Policy, path string, options telemetry.Options, clock telemetry.Clock) error {
	source, err := telemetry.OpenBag(path, options)
	if err != nil {
		return err
	}
	if err := f.applyRobotSettings(policy, source.RobotName); err != nil {
		return errors.Join(err, source.Close())
	}
	clock.EndTime = source.EndTime
	err = f.runAgent(policy, func(session *play.Session, agent *runtime.Agent) error {
		err := runTickLoop(ctx, agent, session, nil, func(io.Reader) tickInput { return newMappedInput(source, clock, agent) })
		if errors.Is(err, errInterrupted) {
			return fmt.Errorf("%w after %s", err, formatCount(agent.Ticks(), "tick"))
		}
		return err
	}, append([]string{f.selection.mappingPath}, source.Paths...)...)
	return errors.Join(err, source.Close())
}
