package main

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bridle/bridle/internal/policyfile"
	"github.com/bridle/bridle/play"
	"github.com/bridle/bridle/runtime"
)

func loadPolicy(path string) (*runtime.Policy, error) { return policyfile.Load(path) }

// agentFlags are the flags of every command that runs an agent.
type agentFlags struct {
	orders, params []string
	defaultParams  map[string]string // those that no --param replaces
	seed           uint64
	seedName       string // replaces the agent's name in its seed
	record, memory string
	force          bool
}

func (f *agentFlags) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&f.orders, "order", nil, "give the order `TEXT` before the first tick (repeatable)")
	cmd.Flags().StringArrayVar(&f.params, "param", nil, "set a param of the policy, as `NAME=VALUE` (repeatable)")
	cmd.Flags().StringVar(&f.record, "record", "", "record the run into `FILE`")
	cmd.Flags().StringVar(&f.memory, "memory", "", "start from the memory in `FILE`, and add what is learned to it")
	cmd.Flags().BoolVar(&f.force, "force", false, "replace output files that exist")
	cobra.CheckErr(errors.Join(cmd.MarkFlagFilename("record", "replay"), cmd.MarkFlagFilename("memory", "memory")))
	registerFlagCompletions(cmd, "order")
}

// newSessionConfig checks that no output of attemptCount runs would replace the policy file, one of inputs or another output.
func (f *agentFlags) newSessionConfig(policy *runtime.Policy, attemptCount int, inputs ...string) (play.SessionConfig, error) {
	config := play.SessionConfig{Policy: policy, RecordingPath: f.record, Overwrite: f.force, MemoryPath: f.memory, Warn: warn, Seed: f.seed, SeedName: f.seedName}
	var err error
	config.Params, err = parseParamFlags(f.params)
	if err != nil {
		return config, err
	}
	for name, value := range f.defaultParams {
		if _, isSet := config.Params[name]; !isSet {
			config.Params[name] = value
		}
	}
	if err := policy.NewAgent().SetParams(config.Params); err != nil {
		return config, usagef("--param: %v", err)
	}
	inputs = append(policyfile.ListPaths(policy), inputs...)
	stdoutInfo, _ := os.Stdout.Stat()
	for _, path := range []string{f.record, f.memory} {
		if info, err := os.Stat(path); path == "-" || err == nil && path != os.DevNull && os.SameFile(info, stdoutInfo) {
			return config, usagef("%s is standard output, which the results go to: --record and --memory each need a file of their own", path)
		}
	}
	for number := 1; number <= attemptCount && f.record != ""; number++ {
		path := play.AttemptPath(f.record, number)
		if f.memory != "" && filepath.Clean(path) == filepath.Clean(f.memory) {
			return config, usagef("--record and --memory each need a file of their own")
		}
		if err := checkOutputPath(path, f.force, append(inputs, f.memory)...); err != nil {
			return config, err
		}
	}
	if f.memory == "" {
		return config, nil
	}
	return config, checkOutputPath(f.memory, true, inputs...)
}

// parseParamFlags returns the values of the --param flags by name.
func parseParamFlags(flags []string) (map[string]string, error) {
	values := map[string]string{}
	for _, flag := range flags {
		name, value, hasValue := strings.Cut(flag, "=")
		name = strings.TrimSpace(name)
		if _, isRepeated := values[name]; !hasValue || isRepeated {
			return nil, usagef("--param %s: write NAME=VALUE, once for each param", flag)
		}
		values[name] = value
	}
	return values, nil
}

// runAgent calls run with one agent of policy, inside a session that has the flags' files.
func (f *agentFlags) runAgent(policy *runtime.Policy, run func(*play.Session, *runtime.Agent) error, inputs ...string) error {
	config, err := f.newSessionConfig(policy, 1, inputs...)
	if err != nil {
		return err
	}
	return play.RunAgent(config, f.orders, run)
}

// worldFlags are the flags of every command that plays a game.
type worldFlags struct {
	agentFlags
	output
	policyFile   string
	headless     bool
	noLearning   bool
	attemptLimit int
}

func (f *worldFlags) addFlags(cmd *cobra.Command) {
	f.agentFlags.addFlags(cmd)
	f.output.addFlags(cmd)
	cmd.Flags().StringVar(&f.policyFile, "policy", "", "use the policy in `FILE` in place of the built-in one")
	cmd.Flags().BoolVar(&f.headless, "headless", false, "open no window, and run at full speed")
	cmd.Flags().IntVar(&f.attemptLimit, "attempts", 1, "after a failure play again, headless, with what was learned: `N` games at most")
	cmd.Flags().BoolVar(&f.noLearning, "no-learning", false, "ignore the policy's learn lines")
	cobra.CheckErr(cmd.MarkFlagFilename("policy", "bridle"))
	cmd.PreRunE = func(*cobra.Command, []string) error {
		switch {
		case f.noLearning && (f.attemptLimit != 1 || f.memory != ""):
			return usagef("--no-learning cannot be combined with --attempts or --memory")
		case f.attemptLimit < 1 || f.attemptLimit > play.MaxAttempts:
			return usagef("--attempts is from 1 to %d", play.MaxAttempts)
		}
		return nil
	}
}

// selectPolicy loads the --policy file, or else the built-in policy, and checks it against the world with checkPolicy.
func (f *worldFlags) selectPolicy(loadBuiltIn func() *runtime.Policy, checkPolicy func(*runtime.Policy) error) (policy *runtime.Policy, err error) {
	if f.policyFile == "" {
		policy = f.applyNoLearning(loadBuiltIn())
	} else {
		policy, err = f.loadPolicyFile(f.policyFile)
	}
	if err != nil {
		return nil, err
	}
	if f.attemptLimit > 1 && !play.CanLearn(policy) {
		return nil, usagef("%s has no learn line, so each of the --attempts would be the same game", policy.File())
	}
	return policy, checkPolicy(policy)
}

// loadPolicyFile loads the policy at path, both at the start and for each swap in the window.
func (f *worldFlags) loadPolicyFile(path string) (*runtime.Policy, error) {
	policy, err := loadPolicy(path)
	if err != nil {
		return nil, err
	}
	return f.applyNoLearning(policy), nil
}

func (f *worldFlags) applyNoLearning(policy *runtime.Policy) *runtime.Policy {
	if f.noLearning {
		return policy.WithoutLearning()
	}
	return policy
}
