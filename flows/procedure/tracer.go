package procedure

import (
	"maps"
	"slices"

	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/procedurelang"
	"github.com/bridle/bridle/internal/prove"
)

const (
	// maxScenarioIterations bounds the iterations of a loop in a generated scenario.
	maxScenarioIterations = 32
	// stepCost is the budget that tracing one step consumes, so that nested loops reach the prover's limit quickly.
	stepCost = 10
)

// tracer executes all paths of a procedure symbolically. For a proof, it uses each callee's contract and each loop's invariant,
// and passes every claim to checkClaim. For scenarios, checkClaim is nil, and it inlines calls and unrolls loops.
type tracer struct {
	checkClaim func(p *prove.Path, c claim) (isProved bool)

	frame         *frame
	inputs        []externalInput
	branches      []*branch
	branchesByKey map[[2]string]*branch    // keyed by step name and branch name
	boundaryPaths map[string][]*prove.Path // for scenarios: the paths on both sides of each predicate's threshold
}

func newTracer() tracer { return tracer{branchesByKey: map[[2]string]*branch{}} }

// frame is the state of one procedure call during tracing.
type frame struct {
	*procedurelang.Procedure
	prefix   string // prepended to its step names
	finished *prove.Path
	failed   map[string]*prove.Path
}

// claim is a condition that must be true at its position in the procedure.
type claim struct {
	*core.Expr
	span        core.Span
	subject     string
	explanation *core.Expr // the expression whose values a counterexample shows
	hint        string
}

// externalInput is an answer from the environment on one path.
type externalInput struct {
	path             *prove.Path
	step             string
	writtenArtifacts []*procedurelang.Artifact
	arm              *procedurelang.Arm // the arm that was matched, or ranked first
	failure          string
}

// branch is one successor of a step, with all the paths that take it.
type branch struct {
	step, name string
	span       core.Span
	paths      []*prove.Path
}

func (t *tracer) recordBranch(statement *procedurelang.Statement, name string, span core.Span, path *prove.Path) {
	key := [2]string{t.frame.prefix + statement.Name, name}
	b := t.branchesByKey[key]
	if b == nil {
		b = &branch{step: key[0], name: name, span: span}
		t.branchesByKey[key], t.branches = b, append(t.branches, b)
	}
	b.paths = append(b.paths, path)
}

func (t *tracer) recordInput(path *prove.Path, statement *procedurelang.Statement, e externalInput) {
	e.path, e.step = path, t.frame.prefix+statement.Name
	t.inputs = append(t.inputs, e)
}

// assertClaim checks c and then assumes it, so that one defect is reported once.
func (t *tracer) assertClaim(path *prove.Path, c claim) *prove.Path {
	if t.checkClaim != nil {
		t.checkClaim(path, c)
	}
	return path.Assume(c.Expr)
}

func (t *tracer) assertClaims(path *prove.Path, subject, hint string, claims []*core.Expr) *prove.Path {
	for _, expr := range claims {
		path = t.assertClaim(path, claim{expr, expr.Span, subject + " " + t.frame.Quote(expr.Span), expr, hint})
	}
	return path
}

// declareSymbolic gives each of artifacts an unconstrained value of its type.
func declareSymbolic(path *prove.Path, artifacts []*procedurelang.Artifact) *prove.Path {
	for _, artifact := range artifacts {
		path = path.Havoc(artifact.Fact, false).Assume(artifact.Validity)
	}
	return path
}

// newInitialPath returns the path at the start of definition, which is root or one of its callees, with its preconditions
// assumed.
func newInitialPath(theory *prove.Theory, root, definition *procedurelang.Procedure) *prove.Path {
	path := theory.NewRootPath()
	for _, member := range root.All {
		path = path.SetUnknown(extractFacts(member.Artifacts)...)
	}
	return declareSymbolic(path, definition.Role(procedurelang.RoleInput)).Assume(definition.Requires...)
}

func (t *tracer) traceProcedure(path *prove.Path, definition *procedurelang.Procedure, prefix string) *frame {
	callerFrame, f := t.frame, &frame{Procedure: definition, prefix: prefix, failed: map[string]*prove.Path{}}
	t.frame = f
	t.traceFinish(t.traceBlock(path, definition.Body))
	t.frame = callerFrame
	return f
}

func (t *tracer) traceFinish(path *prove.Path) {
	if path == nil {
		return
	}
	for _, output := range t.frame.Role(procedurelang.RoleOutput) {
		path = t.assertClaim(path, claim{output.Validity, output.Span, "the output " + output.Name + " is written on every path", nil, "write it before the run ends, or declare it optional"})
	}
	path = t.assertClaims(path, t.frame.Name+" ensures", "weaken it, or make the steps or their gates stronger", t.frame.Ensures)
	t.frame.finished = prove.Join(t.frame.finished, path)
}

func (t *tracer) traceBlock(path *prove.Path, body []*procedurelang.Statement) *prove.Path {
	for _, statement := range body {
		if path == nil {
			break
		}
		path.AddWork(stepCost)
		path = t.traceStatement(t.assertClaims(path, statement.Name+" requires", "make an earlier step ensure it, or put this step behind a decision", statement.Requires), statement)
	}
	return path
}

func (t *tracer) traceStatement(path *prove.Path, statement *procedurelang.Statement) *prove.Path {
	switch {
	case statement.Kind == procedurelang.FinishStep:
		t.traceFinish(path)
		return nil
	case statement.Kind == procedurelang.FailStep:
		return t.traceUnhandledFailure(path, statement.Name)
	case statement.Kind == procedurelang.LoopStep && statement.Invariants != nil && t.checkClaim != nil:
		return t.traceLoopByInduction(path, statement)
	case statement.Kind == procedurelang.LoopStep:
		return t.traceUnrolledLoop(path, statement)
	case statement.Callee != nil:
		return t.traceCall(path, statement)
	case statement.HasExternalResult():
		return t.traceExternalStep(path, statement)
	case statement.Kind == procedurelang.DecisionStep:
		return t.traceDecision(path, statement)
	}
	var rejected *prove.Path
	if statement.Check != nil {
		path, rejected = path.Assume(statement.Check), t.traceFailure(path.AssumeNotTrue(statement.Check), statement, procedurelang.FailRejected)
	}
	return prove.Join(t.assertEnsures(t.traceAssignments(path, statement.Assigns), statement), rejected)
}

func (t *tracer) assertEnsures(path *prove.Path, statement *procedurelang.Statement) *prove.Path {
	return t.assertClaims(path, statement.Name+" ensures", "weaken it, or require more of what the step reads", statement.Ensures)
}

func (t *tracer) traceAssignments(path *prove.Path, assigns []procedurelang.Assignment) *prove.Path {
	for _, assignment := range assigns {
		t.recordBoundaryPaths(path, assignment.Value)
		next := path.Set(assignment.To.Slot, assignment.Value)
		if t.checkClaim != nil {
			// The claim reads the new value, but the counterexample shows the operands.
			t.checkClaim(next, claim{
				assignment.To.Validity, assignment.Value.Span, assignment.To.Name + " fits " + assignment.To.Declared, core.Logic(core.And, assignment.Value),
				"widen its range or clamp the value; for a value that may be missing, use default(…) or declare it optional",
			})
		}
		path = next.Assume(assignment.To.Validity)
	}
	return path
}

func (t *tracer) traceUnhandledFailure(path *prove.Path, failure string) *prove.Path {
	if t.checkClaim == nil {
		t.frame.failed[failure] = prove.Join(t.frame.failed[failure], path)
	}
	return nil
}

// traceFailure traces the step's handler for failure, if it has one.
func (t *tracer) traceFailure(path *prove.Path, statement *procedurelang.Statement, failure string) *prove.Path {
	handler := statement.Handler(failure)
	if handler == nil {
		return t.traceUnhandledFailure(path, failure)
	}
	t.recordBranch(statement, "on "+handler.Name, handler.Span, path)
	return t.traceBlock(path, handler.Body)
}

// forkFailures forks one path for each failure handler of the step. The paths are unconditional.
func (t *tracer) forkFailures(path *prove.Path, statement *procedurelang.Statement) (successPath, handledPath *prove.Path) {
	var tracedHandlers []*procedurelang.Arm
	for _, failure := range statement.Failures() {
		if handler := statement.Handler(failure); handler != nil && !slices.Contains(tracedHandlers, handler) {
			var failurePath *prove.Path
			path, failurePath = path.Fork()
			t.recordInput(failurePath, statement, externalInput{failure: failure})
			tracedHandlers, handledPath = append(tracedHandlers, handler), prove.Join(handledPath, t.traceFailure(failurePath, statement, failure))
		}
	}
	return path, handledPath
}

func (t *tracer) assertGuardKnown(path *prove.Path, guard *core.Expr) *prove.Path {
	t.recordBoundaryPaths(path, guard)
	knownClaim := claim{
		core.Logic(core.IsKnown, guard), guard.Span, t.frame.Quote(guard.Span) + " is true or false", guard,
		"deal with the missing value first, as in: when not known(x) { … }, or use default(…)",
	}
	if t.checkClaim != nil && t.checkClaim(path, knownClaim) {
		return path // assuming a proved claim is redundant, and would prevent the arms from merging back into this path
	}
	return path.Assume(knownClaim.Expr)
}

func (t *tracer) traceDecision(path *prove.Path, statement *procedurelang.Statement) *prove.Path {
	var armEndPaths []*prove.Path
	for _, arm := range statement.Arms {
		armPath := path
		path = nil
		if arm.When != nil {
			decidedPath := t.assertGuardKnown(armPath, arm.When)
			armPath, path = decidedPath.Assume(arm.When), decidedPath.AssumeNotTrue(arm.When)
		}
		t.recordBranch(statement, arm.Name, arm.Span, armPath)
		armEndPaths = append(armEndPaths, t.traceBlock(armPath, arm.Body))
	}
	if path != nil {
		t.recordBranch(statement, procedurelang.NoArmBranch, core.Span{}, path)
	}
	// Join the arms in reverse order, so that each join cancels one guard.
	for _, end := range slices.Backward(armEndPaths) {
		path = prove.Join(end, path)
	}
	return path
}

func (t *tracer) traceExternalStep(path *prove.Path, statement *procedurelang.Statement) *prove.Path {
	if statement.Kind == procedurelang.DecisionStep && statement.Lane == procedurelang.ByModel {
		return t.traceModelDecision(path, statement)
	}
	path, nextPath := t.forkFailures(path, statement)
	switch statement.Lane {
	case procedurelang.ByHuman:
		for i, arm := range statement.Arms {
			phrasePath := path
			if i < len(statement.Arms)-1 {
				phrasePath, path = path.Fork()
			}
			phrasePath = declareSymbolic(phrasePath, arm.Phrases[0].Holes)
			t.recordInput(phrasePath, statement, externalInput{writtenArtifacts: arm.Phrases[0].Holes, arm: arm})
			phrasePath = t.traceAssignments(phrasePath, arm.Assigns).Assume(statement.Ensures...)
			t.recordBranch(statement, arm.Name, arm.Span, phrasePath)
			nextPath = prove.Join(nextPath, t.traceBlock(phrasePath, arm.Body))
		}
		return nextPath
	case procedurelang.ByAgent:
		readFacts := listReadFacts(statement)
		path = declareSymbolic(path, readFacts).Assume(statement.Until)
		t.recordInput(path, statement, externalInput{writtenArtifacts: readFacts})
		for _, assignment := range statement.Assigns {
			path = path.Set(assignment.To.Slot, assignment.Value).Assume(assignment.To.Validity)
		}
		return prove.Join(nextPath, path.Assume(statement.Ensures...).SetUnknown(extractFacts(readFacts)...))
	default:
		path = declareSymbolic(path, statement.Writes).Assume(statement.Ensures...)
		t.recordInput(path, statement, externalInput{writtenArtifacts: statement.Writes})
		return prove.Join(nextPath, path)
	}
}

func listReadFacts(statement *procedurelang.Statement) []*procedurelang.Artifact {
	return slices.DeleteFunc(slices.Clone(statement.Reads), func(artifact *procedurelang.Artifact) bool { return artifact.Role != procedurelang.RoleFact })
}

// traceModelDecision forks a path for each option whose guard is true.
func (t *tracer) traceModelDecision(path *prove.Path, statement *procedurelang.Statement) *prove.Path {
	options, otherwise := splitArms(statement)
	var guards []*core.Expr
	for _, option := range options {
		guards = append(guards, option.When)
	}
	anyGuard := core.Logic(core.Or, guards...)
	requestPath, nextPath := t.forkFailures(path.Assume(anyGuard), statement)
	for _, option := range options {
		var optionPath *prove.Path
		optionPath, requestPath = requestPath.Fork()
		optionPath = optionPath.Assume(option.When)
		t.recordInput(optionPath, statement, externalInput{arm: option})
		t.recordBranch(statement, option.Name, option.Span, optionPath)
		nextPath = prove.Join(nextPath, t.traceBlock(optionPath, option.Body))
	}
	t.recordBranch(statement, otherwise.Name, otherwise.Span, path.AssumeNotTrue(anyGuard))
	return prove.Join(nextPath, t.traceBlock(path.AssumeNotTrue(anyGuard), otherwise.Body))
}

func splitArms(statement *procedurelang.Statement) (options []*procedurelang.Arm, otherwise *procedurelang.Arm) {
	if last := len(statement.Arms) - 1; statement.Arms[last].When == nil {
		return statement.Arms[:last], statement.Arms[last]
	}
	return statement.Arms, &procedurelang.Arm{Name: procedurelang.NoArmBranch}
}

func (t *tracer) traceLoopCondition(path *prove.Path, statement *procedurelang.Statement) (repeat, exitPath *prove.Path) {
	if statement.While == nil {
		return path, nil
	}
	path = t.assertGuardKnown(path, statement.While)
	repeat, exitPath = path.Assume(statement.While), path.AssumeNotTrue(statement.While)
	t.recordBranch(statement, procedurelang.RepeatBranch, statement.While.Span, repeat)
	t.recordBranch(statement, procedurelang.ExitBranch, statement.While.Span, exitPath)
	return repeat, exitPath
}

func (t *tracer) traceUnrolledLoop(path *prove.Path, statement *procedurelang.Statement) (nextPath *prove.Path) {
	for iteration := 0; path != nil && (t.checkClaim != nil || statement.While == nil || iteration <= maxScenarioIterations); iteration++ {
		repeat, exitPath := t.traceLoopCondition(path, statement)
		nextPath = prove.Join(nextPath, exitPath)
		switch {
		case iteration < statement.Rounds:
			path = t.traceBlock(repeat, statement.Body)
		case statement.While == nil:
			return repeat
		default:
			return prove.Join(nextPath, t.traceFailure(repeat, statement, procedurelang.FailExhausted))
		}
	}
	return nextPath
}

func (t *tracer) traceLoopByInduction(path *prove.Path, statement *procedurelang.Statement) *prove.Path {
	path = t.assertClaims(path, "before the first round, "+statement.Name+" has the invariant", "establish it before the loop", statement.Invariants)
	for inner := range procedurelang.Statements(statement.Body) {
		for _, artifact := range inner.Writes {
			path = path.Havoc(artifact.Fact, !artifact.Optional)
		}
	}
	repeat, exitPath := t.traceLoopCondition(path.Assume(statement.Invariants...), statement)
	if end := t.traceBlock(repeat, statement.Body); end != nil {
		t.assertClaims(end, "after any round, "+statement.Name+" keeps the invariant", "the proof of an iteration assumes only the invariants about the loop's writes: strengthen them", statement.Invariants)
	}
	if statement.While == nil {
		return repeat
	}
	return prove.Join(exitPath, t.traceFailure(repeat, statement, procedurelang.FailExhausted))
}

func (t *tracer) traceCall(path *prove.Path, statement *procedurelang.Statement) (nextPath *prove.Path) {
	callee := statement.Callee
	path = t.traceAssignments(path.SetUnknown(extractFacts(callee.Artifacts)...), statement.Passes)
	for _, expr := range callee.Requires {
		path = t.assertClaim(path, claim{expr, statement.Span, callee.Name + " requires " + callee.Quote(expr.Span), nil, "pass it only what it allows, or put the call behind a decision"})
	}
	if t.checkClaim != nil {
		path, nextPath = t.forkFailures(path, statement)
		path = declareSymbolic(path, callee.Role(procedurelang.RoleOutput)).Assume(callee.Ensures...)
		t.recordInput(path, statement, externalInput{writtenArtifacts: callee.Role(procedurelang.RoleOutput)})
	} else {
		f := t.traceProcedure(path, callee, t.frame.prefix+statement.Name+"/")
		for _, failure := range slices.Sorted(maps.Keys(f.failed)) {
			nextPath = prove.Join(nextPath, t.traceFailure(f.failed[failure], statement, failure))
		}
		path = f.finished
		if path == nil {
			return nextPath
		}
	}
	return prove.Join(nextPath, t.assertEnsures(t.traceAssignments(path, statement.Assigns), statement))
}
