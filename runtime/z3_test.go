package runtime

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/need"
	"github.com/bridle/bridle/internal/prove"
	"github.com/bridle/bridle/internal/sample"
)

// smtEncoder translates an invariant directly to SMT-LIB over unbounded integers. It shares no code with the prover.
type smtEncoder struct {
	strings.Builder
	program       *core.Program
	slots         map[int]smtValue
	constantCount int
}

// smtValue is a pair of SMT expressions: whether a value is known, and the value as an integer.
type smtValue struct{ known, value string }

func (t smtValue) encodeEquals(v int) string {
	return fmt.Sprintf("(and %s (= %s %d))", t.known, t.value, v)
}

func formatNumeral(v int64) string {
	if v < 0 {
		return fmt.Sprintf("(- %d)", -v)
	}
	return fmt.Sprint(v)
}

func (s *smtEncoder) declareConstant(sort string) string {
	s.constantCount++
	fmt.Fprintf(&s.Builder, "(declare-const v%d %s)\n", s.constantCount, sort)
	return fmt.Sprint("v", s.constantCount)
}

func (s *smtEncoder) defineConstant(sort, format string, args ...any) string {
	name := s.declareConstant(sort)
	fmt.Fprintf(&s.Builder, "(assert (= %s %s))\n", name, fmt.Sprintf(format, args...))
	return name
}

func (s *smtEncoder) declareBounded(t core.Type, known string) smtValue {
	v := s.declareConstant("Int")
	fmt.Fprintf(&s.Builder, "(assert (<= %s %s %s))\n", formatNumeral(t.Min), v, formatNumeral(t.Max))
	return smtValue{known, v}
}

func (s *smtEncoder) encodeBool(isTrue, isFalse string) smtValue {
	return smtValue{s.defineConstant("Bool", "(or %s %s)", isTrue, isFalse), s.defineConstant("Int", "(ite %s 1 0)", isTrue)}
}

// forEachObject binds each object of loop in turn, and calls visit with the condition that it is present.
func (s *smtEncoder) forEachObject(loop *core.Loop, visit func(present string)) {
	if loop == nil {
		visit("true")
		return
	}
	length, fieldCount := s.slots[loop.List.Slot], len(loop.List.Fields)
	for row := range loop.List.Capacity() {
		for i := range fieldCount {
			s.slots[loop.Cursor+i] = s.slots[loop.List.Slot+1+row*fieldCount+i]
		}
		visit(fmt.Sprintf("(and %s (< %d %s))", length.known, row, length.value))
	}
}

func (s *smtEncoder) encodeExpr(e *core.Expr) smtValue {
	switch {
	case e.Op == core.Const:
		return smtValue{"true", formatNumeral(e.Value)}
	case e.Op == core.Missing:
		return smtValue{"false", "0"}
	case e.Op == core.Slot:
		return s.slots[int(e.Value)]
	case e.Loop != nil:
		return s.encodeFold(e)
	}
	var args []smtValue
	trueTerms, falseTerms := "", ""
	for i, arg := range e.Args {
		args = append(args, s.encodeExpr(arg))
		trueTerms, falseTerms = trueTerms+" "+args[i].encodeEquals(1), falseTerms+" "+args[i].encodeEquals(0)
	}
	switch e.Op {
	case core.Let:
		return args[0]
	case core.If:
		return smtValue{
			s.defineConstant("Bool", "(or (and %s %s) (and %s %s))", args[0].encodeEquals(1), args[1].known, args[0].encodeEquals(0), args[2].known),
			s.defineConstant("Int", "(ite %s %s %s)", args[0].encodeEquals(1), args[1].value, args[2].value),
		}
	case core.SharedKey:
		count, list := "0", e.List
		for row := range list.Capacity() {
			key := s.slots[list.Slot+1+row*len(list.Fields)+list.Key.Slot]
			count = s.defineConstant("Int", "(+ %s (ite (and (< %d %s) (= %s %s)) 1 0))", count, row, s.slots[list.Slot].value, key.value, args[0].value)
		}
		return s.encodeBool("(> "+count+" 1)", "true")
	case core.IsKnown:
		return s.encodeBool(args[0].known, "true")
	case core.Not:
		return s.encodeBool(falseTerms, trueTerms)
	case core.And:
		return s.encodeBool("(and true"+trueTerms+")", "(or false"+falseTerms+")")
	case core.Or:
		return s.encodeBool("(or false"+trueTerms+")", "(and true"+falseTerms+")")
	default:
	}
	known := s.defineConstant("Bool", "(and %s %s (or %v (distinct %s 0)))", args[0].known, args[1].known, e.Op != core.Div && e.Op != core.Mod, args[1].value)
	return smtValue{known, s.defineConstant("Int", map[core.Op]string{
		core.Equal: "(ite (= %s %s) 1 0)", core.Less: "(ite (< %s %s) 1 0)", core.Add: "(+ %s %s)", core.Sub: "(- %s %s)", core.Mul: "(* %s %s)",
		core.Mod: "(ite (> %[2]s 0) (mod %[1]s %[2]s) (- (mod (- %[1]s) (- %[2]s))))",
		core.Div: "(ite (>= %s 0) (div %[1]s %s) (- (div (- %[1]s) %[2]s)))", core.Min: "(ite (< %s %s) %[1]s %[2]s)", core.Max: "(ite (> %s %s) %[1]s %[2]s)",
	}[e.Op], args[0].value, args[1].value)}
}

func (s *smtEncoder) encodeFold(e *core.Expr) smtValue {
	allKnown, anyIncluded, result := s.slots[e.Loop.List.Slot].known, "false", "0"
	s.forEachObject(e.Loop, func(present string) {
		condition, value := s.encodeExpr(e.Args[0]), s.encodeExpr(e.Args[len(e.Args)-1])
		included := s.defineConstant("Bool", "(and %s %s)", present, condition.encodeEquals(1))
		allKnown = s.defineConstant("Bool", "(and %s (=> %s %s) (=> %s %s))", allKnown, present, condition.known, included, value.known)
		if operator, ok := map[core.Op]string{core.Least: "<", core.Most: ">"}[e.Op]; ok {
			result = s.defineConstant("Int", "(ite (and %s (or (not %s) (%s %s %s))) %[4]s %[5]s)", included, anyIncluded, operator, value.value, result)
		} else {
			result = s.defineConstant("Int", "(+ %s (ite %s 1 0))", result, included)
		}
		anyIncluded = s.defineConstant("Bool", "(or %s %s)", anyIncluded, included)
	})
	switch e.Op {
	case core.Any:
		return s.encodeBool(anyIncluded, allKnown)
	case core.Count:
		return smtValue{allKnown, result}
	default:
		return smtValue{s.defineConstant("Bool", "(and %s %s)", allKnown, anyIncluded), result}
	}
}

// assertViolation asserts that the goal of an "always" is not admissible, or that a target of a "never" is admissible and not preempted
// by a vital goal that no order names. The generated policies have one cap, on the first parameter of move.
func (s *smtEncoder) assertViolation(invariant *core.Invariant) {
	for _, fact := range s.program.Facts {
		s.slots[fact.Slot] = s.declareBounded(fact.SlotType(), s.declareConstant("Bool"))
		for i := 0; fact.IsList() && i < fact.Capacity()*len(fact.Fields); i++ {
			s.slots[fact.Slot+1+i] = s.declareBounded(fact.Fields[i%len(fact.Fields)].Type, "true")
		}
	}
	limit, vitalGoalsResolved, found := s.declareBounded(core.Type{Max: 9}, "true").value, "true", "false"
	preempted := "false"
	for _, goal := range s.program.Goals {
		admissible := "false"
		s.forEachObject(goal.Loop, func(present string) {
			for _, option := range goal.Options {
				if goal.Vital {
					admissible = s.defineConstant("Bool", "(or %s (and %s %s %s %s))", admissible, present, s.encodeExpr(goal.Guard).encodeEquals(1), s.encodeExpr(goal.Unique).encodeEquals(1), s.encodeExpr(option.Ready).encodeEquals(1))
				}
				if invariant.Goal != goal && (invariant.Goal != nil || !invariant.Covers(option)) {
					continue
				}
				violationTerms := fmt.Sprintf("%s %s %s %s %s", vitalGoalsResolved, present, s.encodeExpr(goal.Guard).encodeEquals(1), s.encodeExpr(goal.Unique).encodeEquals(1), s.encodeExpr(option.Guard).encodeEquals(1))
				if invariant.Goal == nil && goal.Lane == 0 {
					violationTerms += " (not " + preempted + ")"
				}
				for i, param := range option.Action.Params {
					arg := s.encodeExpr(option.Args[i])
					violationTerms += " " + arg.known
					if param.Name == "speed" && invariant.Goal == nil {
						arg.value = s.defineConstant("Int", "(ite (> %s %s) %[2]s (ite (< %[1]s (- %[2]s)) (- %[2]s) %[1]s))", arg.value, limit)
						violationTerms += fmt.Sprintf(" (>= %s %s)", arg.value, formatNumeral(param.Type.Min))
					}
					s.slots[param.Slot] = arg
				}
				if invariant.Goal == nil {
					violationTerms += " (not " + s.encodeExpr(invariant.When).encodeEquals(0) + ")"
				}
				found = s.defineConstant("Bool", "(or %s (and %s))", found, violationTerms)
			}
		})
		if goal.Vital {
			vitalGoalsResolved = s.defineConstant("Bool", "(and %s (or %s %s))", vitalGoalsResolved, admissible, s.encodeExpr(goal.Applies).encodeEquals(0))
			isNamed := slices.ContainsFunc(s.program.Orders, func(o *core.Order) bool {
				return slices.ContainsFunc(o.Forbids, func(ban *core.Ban) bool { return ban.Names(goal) })
			})
			preempted = s.defineConstant("Bool", "(or %s (and %s %v))", preempted, admissible, !isNamed)
		}
	}
	if invariant.Goal != nil {
		found = fmt.Sprintf("(and (not %s) %s)", found, s.encodeExpr(invariant.When).encodeEquals(1))
	}
	fmt.Fprintf(&s.Builder, "(assert %s)\n(check-sat)\n", found)
}

func TestTheProverAgreesWithZ3OnWideRanges(t *testing.T) {
	z3, verdicts := need.Program(t, "z3"), map[string]int{}
	for seed, loadedCount := uint64(0), 0; loadedCount < *proofPolicyCount/3; seed++ {
		source := sample.Policy(rand.New(rand.NewPCG(seed, 5)), sample.Wide, 3)
		p, err := LoadUnproven("generated", source)
		if err != nil {
			continue
		}
		loadedCount++
		prover := prove.NewProver(p.program, prove.NewBudget(prove.MaxSteps))
		for _, invariant := range p.program.Invariants {
			s := &smtEncoder{program: p.program, slots: map[int]smtValue{}}
			s.assertViolation(invariant)
			solver := exec.Command(z3, "-in", "-T:5")
			solver.Stdin = strings.NewReader(s.String())
			output, _ := solver.Output()
			// With every candidate accepted, the prover answers the same question. Brute force checks its encoding of the orders.
			found, err := prover.ProveInvariant(invariant, func(*prove.Counterexample) bool { return true })
			switch verdict := strings.TrimSpace(string(output)); {
			case verdict == "timeout" || verdict == "unknown":
				verdicts["z3 undecided"]++
			case err != nil:
				verdicts["unproven"]++
			case verdict != map[bool]string{true: "unsat", false: "sat"}[found == nil]:
				t.Fatalf("seed %d: z3 says %q of a violation of %s, and the prover found %v\n%s", seed, verdict, invariant.Name, found, source)
			default:
				verdicts[verdict]++
			}
		}
	}
	t.Log(verdicts)
	if min(verdicts["sat"], verdicts["unsat"]) < *proofPolicyCount/10 || verdicts["z3 undecided"]+verdicts["unproven"] > *proofPolicyCount/10 {
		t.Error("too few invariants were compared")
	}
}
