package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/bridle/bridle/flows/procedure"
	"github.com/bridle/bridle/play"
	"github.com/bridle/bridle/runtime"
	"github.com/bridle/bridle/sim/warehouse"
)

// robotFlags give a procedure's agent steps a robot in the built-in warehouse.
type robotFlags struct{ demoFlags }

func (f *robotFlags) addFlags(cmd *cobra.Command) {
	f.agentFlags.addFlags(cmd)
	f.output.addFlags(cmd)
	cmd.Flags().StringVar(&f.policyFile, "policy", "", "give the robot the policy in `FILE`")
	cmd.Flags().BoolVar(&f.headless, "headless", false, "run at full speed, with no window")
	cmd.Flags().StringVar(&f.world, "world", "", "give the agent's steps a robot in the built-in `warehouse`")
	cmd.Flags().Uint64Var(&f.seed, "seed", 1, "the random seed of the world")
	cmd.Flags().StringVar(&f.mapFile, "map", "", "use the Moving AI map in `FILE`")
	registerFlagCompletions(cmd, "world", "warehouse")
	cobra.CheckErr(errors.Join(cmd.MarkFlagFilename("policy", "bridle"), cmd.MarkFlagFilename("map", "map")))
	f.robotCount = 1
}

// runWithRobot calls run. If the flags select a world, it first attaches a robot in that world to host.
func (f *robotFlags) runWithRobot(ctx context.Context, host *procedure.Host, log string, run func() error) error {
	if f.world == "" && f.record == "" && f.policyFile == "" && f.orders == nil {
		return run()
	} else if f.world != "warehouse" {
		return usagef("an agent's steps need --world warehouse; for any other agent, see procedure.Pilot in Go")
	}
	world, err := f.newWarehouse()
	if err != nil {
		return err
	}
	policy, err := f.selectPolicy(warehouse.Policy, warehouse.CheckPolicy)
	if err != nil {
		return err
	}
	config, err := f.newSessionConfig(policy, 1, f.mapFile, log)
	if err != nil {
		return err
	}
	_, err = play.Run(ctx, play.Config{
		SessionConfig: config, World: play.NewWarehouseWorld(world), TickLimit: play.NoTickLimit, Orders: f.orders, Drive: f.driveGame,
		Controller: func(agent *runtime.Agent, tick func(context.Context) (runtime.Decision, error)) error {
			host.AttachAgent(&procedure.Pilot{Agent: agent, Tick: tick})
			return run()
		},
	})
	return err
}
