// Package bench benchmarks Bridle against other engines. It is a separate module, so that Bridle does not depend on them.
package bench

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"cel.dev/cel-go/cel"
	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/vm"
	"github.com/hyperjumptech/grule-rule-engine/ast"
	"github.com/hyperjumptech/grule-rule-engine/builder"
	grule "github.com/hyperjumptech/grule-rule-engine/engine"
	"github.com/hyperjumptech/grule-rule-engine/pkg"

	"github.com/bridle/bridle/bench/ifchain"
	"github.com/bridle/bridle/internal/workload"
	"github.com/bridle/bridle/runtime"
)

// decider returns the admissible set for a vector, with a bit for each goal.
type decider func(vector int) uint64

type deciderFactory func(testing.TB, workload.Workload, [][]int) decider

// The other engines get prebuilt inputs, and only evaluate guards. Bridle sets every fact and runs all six stages.
var engines = []struct {
	name    string
	prepare deciderFactory
}{{"bridle", newBridleEngine}, {"set-then-tick", newSetThenTickEngine}, {"handles", newHandlesEngine}, {"ifchain", newIfChainEngine}, {"expr", newExprEngine}, {"cel", newCELEngine}, {"grule", newGruleEngine}}

func check(tb testing.TB, err error) {
	if err != nil {
		tb.Fatal(err)
	}
}

func newAgent(tb testing.TB, w workload.Workload, source string) *runtime.Agent {
	agent := runtime.Must(runtime.Load(w.Name, source)).NewAgent()
	for _, order := range workload.Orders {
		check(tb, agent.Order(order).Err())
	}
	return agent
}

func getAdmissibleMask(decision runtime.Decision, err error) uint64 {
	if err != nil {
		panic(err)
	}
	return uint64(decision.Admitted()[0])
}

// newBindingDecider returns a decider that sets every fact from the struct that the if chain reads, and ticks.
func newBindingDecider(agent *runtime.Agent, w workload.Workload, vectors [][]int) decider {
	bindingTick, _ := newBindingDeciders(agent, w, vectors)
	return bindingTick
}

func newBindingDeciders(agent *runtime.Agent, w workload.Workload, vectors [][]int) (bindingTick, setThenTick decider) {
	if w.Name == "small" {
		return newTypedDeciders[ifchain.Small](agent, buildStructs(w, vectors))
	}
	return newTypedDeciders[ifchain.Large](agent, buildStructs(w, vectors))
}

func newTypedDeciders[T any](agent *runtime.Agent, inputs []nativeFacts) (bindingTick, setThenTick decider) {
	binding, facts := runtime.Must(runtime.Bind[T](agent.Policy())), new([workload.Vectors]*T)
	for i := range inputs {
		facts[i], _ = any(inputs[i]).(*T)
	}
	return func(vector int) uint64 { return getAdmissibleMask(binding.Tick(agent, facts[vector])) },
		func(vector int) uint64 {
			binding.Set(agent, facts[vector])
			return getAdmissibleMask(agent.Tick())
		}
}

func newSetThenTickEngine(tb testing.TB, w workload.Workload, vectors [][]int) decider {
	_, setThenTick := newBindingDeciders(newAgent(tb, w, w.Policy("")), w, vectors)
	return setThenTick
}

func newBridleEngine(tb testing.TB, w workload.Workload, vectors [][]int) decider {
	return newBindingDecider(newAgent(tb, w, w.Policy("")), w, vectors)
}

// newHandlesEngine runs Bridle with one handle call for each fact.
func newHandlesEngine(tb testing.TB, w workload.Workload, vectors [][]int) decider {
	agent := newAgent(tb, w, w.Policy(""))
	ints, bools := bindHandles(agent, w)
	return func(vector int) uint64 {
		setAllFacts(agent, ints, bools, vectors[vector])
		return getAdmissibleMask(agent.Tick())
	}
}

func bindHandles(agent *runtime.Agent, w workload.Workload) (ints []runtime.Int, bools []runtime.Bool) {
	for _, fact := range w.Facts {
		if fact.Bool {
			bools = append(bools, runtime.Must(agent.Policy().Bool(fact.Name)))
		} else {
			ints = append(ints, runtime.Must(agent.Policy().Int(fact.Name)))
		}
	}
	return ints, bools
}

func setAllFacts(agent *runtime.Agent, ints []runtime.Int, bools []runtime.Bool, vector []int) {
	for i, v := range vector[:len(ints)] {
		ints[i].Set(agent, v)
	}
	for i, v := range vector[len(ints):] {
		bools[i].Set(agent, v != 0)
	}
}

type nativeFacts interface{ Admissible() uint64 }

func buildStructs(w workload.Workload, vectors [][]int) []nativeFacts {
	inputs := make([]nativeFacts, len(vectors))
	for i, vector := range vectors {
		inputs[i] = new(ifchain.Large)
		if w.Name == "small" {
			inputs[i] = new(ifchain.Small)
		}
		for j, v := range vector {
			if field := reflect.ValueOf(inputs[i]).Elem().Field(j); w.Facts[j].Bool {
				field.SetBool(v != 0)
			} else {
				field.SetInt(int64(v))
			}
		}
	}
	return inputs
}

func newIfChainEngine(_ testing.TB, w workload.Workload, vectors [][]int) decider {
	facts := buildStructs(w, vectors)
	return func(vector int) uint64 { return facts[vector].Admissible() }
}

func buildEnvironments(w workload.Workload, vectors [][]int) []map[string]any {
	inputs := make([]map[string]any, len(vectors))
	for i, vector := range vectors {
		inputs[i] = make(map[string]any, len(vector))
		for j, fact := range w.Facts {
			inputs[i][fact.Name] = vector[j]
			if fact.Bool {
				inputs[i][fact.Name] = vector[j] != 0
			}
		}
	}
	return inputs
}

func newExprEngine(tb testing.TB, w workload.Workload, vectors [][]int) decider {
	envs := buildEnvironments(w, vectors)
	var guards []string
	for _, guard := range w.Guards {
		guards = append(guards, w.Infix(guard, ""))
	}
	return compileExprGuards(tb, guards, envs, expr.Env(envs[0]))
}

func compileExprGuards(tb testing.TB, guards []string, envs []map[string]any, options ...expr.Option) decider {
	machine := &vm.VM{}
	var programs []*vm.Program
	for _, guard := range guards {
		program, err := expr.Compile(guard, append(options, expr.AsBool())...)
		check(tb, err)
		programs = append(programs, program)
	}
	return func(vector int) (mask uint64) {
		for i, program := range programs {
			result, err := machine.Run(program, envs[vector])
			check(tb, err)
			if result == true {
				mask |= 1 << i
			}
		}
		return mask
	}
}

func newCELEngine(tb testing.TB, w workload.Workload, vectors [][]int) decider {
	var variables []cel.EnvOption
	for _, fact := range w.Facts {
		variables = append(variables, cel.Variable(fact.Name, map[bool]*cel.Type{true: cel.BoolType, false: cel.IntType}[fact.Bool]))
	}
	env := runtime.Must(cel.NewEnv(variables...))
	var programs []cel.Program
	for _, guard := range w.Guards {
		tree, issues := env.Compile(w.Infix(guard, ""))
		check(tb, issues.Err())
		programs = append(programs, runtime.Must(env.Program(tree, cel.EvalOptions(cel.OptOptimize))))
	}
	var activations []cel.Activation
	for _, values := range buildEnvironments(w, vectors) {
		activations = append(activations, runtime.Must(cel.NewActivation(values)))
	}
	return func(vector int) (mask uint64) {
		for i, program := range programs {
			result, _, err := program.Eval(activations[vector])
			check(tb, err)
			if result.Value() == true {
				mask |= 1 << i
			}
		}
		return mask
	}
}

// newGruleEngine only matches rules. Each rule's salience is its goal's number.
func newGruleEngine(tb testing.TB, w workload.Workload, vectors [][]int) decider {
	var rules strings.Builder
	for i, guard := range w.Guards {
		fmt.Fprintf(&rules, "rule G%d \"\" salience %[1]d { when %s then Retract(\"G%[1]d\"); }\n", i, w.Infix(guard, "F."))
	}
	library := ast.NewKnowledgeLibrary()
	check(tb, builder.NewRuleBuilder(library).BuildRuleFromResource(w.Name, "1", pkg.NewBytesResource([]byte(rules.String()))))
	knowledge, engine := runtime.Must(library.NewKnowledgeBaseInstance(w.Name, "1")), grule.NewGruleEngine()
	var contexts []ast.IDataContext
	for _, facts := range buildStructs(w, vectors) {
		data := ast.NewDataContext()
		check(tb, data.Add("F", facts))
		contexts = append(contexts, data)
	}
	return func(vector int) (mask uint64) {
		matches, err := engine.FetchMatchingRules(contexts[vector], knowledge)
		check(tb, err)
		for _, rule := range matches {
			mask |= 1 << rule.Salience
		}
		return mask
	}
}
