package procedurelang

import (
	"iter"
	"maps"
	"slices"

	"github.com/bridle/bridle/internal/lang/core"
)

// The limits of a procedure.
const (
	MaxSource  = 1 << 20 // bytes
	MaxRounds  = 100_000 // iterations of a loop
	MaxRetries = 100
	MaxCalls   = 16 // call depth
	MaxBlocks  = 50 // block nesting depth
)

// The kinds of statement. All but the last two are steps.
const (
	TaskStep      = "task"
	WaitStep      = "wait"
	DecisionStep  = "decision"
	LoopStep      = "loop"
	MilestoneStep = "milestone"
	FailStep      = "fail"
	FinishStep    = "finish"
)

// The lanes of a procedure.
const (
	ByRules    = "rules"
	ByAgent    = "agent"
	ByExternal = "external"
	ByHuman    = "human"
	ByModel    = "model"
)

// The predeclared failures.
const (
	FailTimeout   = "timeout"
	FailRejected  = "rejected" // the step's output failed its ensures clauses on every attempt
	FailError     = "error"    // the step's tool, model or agent returned an error
	FailExhausted = "exhausted"
	AnyFailure    = "failure" // only after "on"
)

// The names under which a log records the branches that have no arm.
const (
	NoArmBranch  = "none"    // of a decision in which no guard is true
	RepeatBranch = "repeats" // of a loop with a condition
	ExitBranch   = "leaves"
)

// The roles of an artifact.
const (
	RoleInput    = "input"
	RoleArtifact = "artifact"
	RoleOutput   = "output"
	RoleFact     = "fact" // a fact of the agent, readable only by agent steps
)

// Procedure is a checked procedure. It shares its slots and its store with all that it calls.
type Procedure struct {
	core.Source
	Name, Description string
	Span              core.Span
	Artifacts         []*Artifact
	Requires, Ensures []*core.Expr
	Body              []*Statement
	Failures          []string    // the failures with which it can end
	Unadmitted        []*Artifact // the outputs that may hold a model's answer that nothing has admitted

	// These fields are set only on the root procedure.
	Store *core.Store
	Slots int
	All   []*Procedure // the transitive callees in post-order, then the procedure itself
}

// Role lists the artifacts that have a role.
func (p *Procedure) Role(role string) []*Artifact {
	return slices.DeleteFunc(slices.Clone(p.Artifacts), func(a *Artifact) bool { return a.Role != role })
}

// Artifact is a typed value of a run.
type Artifact struct {
	*core.Fact
	Role     string
	Optional bool
	Declared string // its type, as written
	// Validity is true if the value is in range, and known unless it is optional.
	Validity *core.Expr
}

// Assignment writes an artifact.
type Assignment struct {
	To    *Artifact
	Value *core.Expr
}

// Citation refers to the procedure's source document, by passage number or by quotation.
type Citation struct {
	Number     int
	LastNumber int // the end of a range of passages, or else Number
	Quote      string
	Span       core.Span
}

// Statement is a step, or the end of a run.
type Statement struct {
	Kind, Name  string // for a fail, the name is the failure's
	Lane, Party string
	Span        core.Span
	Asks        string   // the prompt, or the reason of a fail statement
	Question    Template // Asks as a template, for a human step
	Cites       []Citation

	Reads, Writes     []*Artifact
	Requires, Ensures []*core.Expr
	Assigns           []Assignment
	Admits            []*Artifact
	Check             *core.Expr // the condition for admitting Admits

	Tool string
	// AnswerPaths has the artifacts, and the fields of lists, that an external step reads from an explicit path of its answer.
	AnswerPaths map[*core.Field]AnswerPath
	Callee      *Procedure
	Passes      []Assignment // to the callee's inputs
	Orders      []Template
	Until       *core.Expr

	Retries             int
	RetryDelay, Timeout int64 // in milliseconds; an agent step's Timeout is in ticks
	Delay               int64 // the duration of a timed wait, in milliseconds

	Rounds     int
	While      *core.Expr
	Invariants []*core.Expr
	Body       []*Statement

	Arms, Handlers []*Arm
}

// Arm is one branch of a step: a when, otherwise, option, hears or on clause.
type Arm struct {
	Name    string
	When    *core.Expr // nil for otherwise
	Phrases []Template
	Assigns []Assignment
	Admits  []*Artifact
	Cites   []Citation
	Body    []*Statement
	Span    core.Span
}

// Template is a text with placeholders. Holes[i] lies between Parts[i] and Parts[i+1].
type Template struct {
	Text  string
	Parts []string
	Holes []*Artifact
}

// HasExternalResult reports whether the step runs in a lane other than rules.
func (s *Statement) HasExternalResult() bool { return s.Lane != ByRules }

// Handler returns the arm for a failure, or nil.
func (s *Statement) Handler(failure string) *Arm {
	for _, name := range []string{failure, AnyFailure} {
		if i := slices.IndexFunc(s.Handlers, func(a *Arm) bool { return a.Name == name }); i >= 0 {
			return s.Handlers[i]
		}
	}
	return nil
}

// Failures returns the names of the failures that the step itself can raise.
func (s *Statement) Failures() (names []string) {
	switch {
	case s.Callee != nil:
		return s.Callee.Failures
	case s.While != nil:
		return []string{FailExhausted}
	case s.Check != nil:
		return []string{FailRejected}
	case s.HasExternalResult() && s.Kind != WaitStep && s.Lane != ByHuman:
		names = []string{FailError, FailRejected}
	}
	if s.Timeout > 0 {
		names = append(names, FailTimeout)
	}
	for _, handler := range s.Handlers {
		if s.Lane == ByExternal && !slices.Contains([]string{AnyFailure, FailTimeout, FailError, FailRejected}, handler.Name) {
			names = append(names, handler.Name)
		}
	}
	return names
}

// Blocks lists the bodies inside a statement.
func (s *Statement) Blocks() [][]*Statement {
	blocks := [][]*Statement{s.Body}
	for _, arm := range slices.Concat(s.Arms, s.Handlers) {
		blocks = append(blocks, arm.Body)
	}
	return blocks
}

// Statements yields the statements of block recursively, in source order.
func Statements(block []*Statement) iter.Seq[*Statement] {
	return func(yield func(*Statement) bool) { walkStatements(block, yield) }
}

func walkStatements(block []*Statement, yield func(*Statement) bool) bool {
	return !slices.ContainsFunc(block, func(s *Statement) bool {
		return !yield(s) || slices.ContainsFunc(s.Blocks(), func(inner []*Statement) bool { return !walkStatements(inner, yield) })
	})
}

// ReadBy lists the procedure's artifacts that an expression reads, through lets too.
func (p *Procedure) ReadBy(e *core.Expr) (read []*Artifact) {
	slots := map[int]bool{}
	if e != nil {
		e.Walk(func(part *core.Expr) bool {
			if part.Loop != nil {
				slots[part.Loop.List.Slot] = true
			} else if part.Op == core.Slot {
				slots[int(part.Value)] = true
			}
			return true
		})
	}
	for _, slot := range slices.Sorted(maps.Keys(slots)) {
		if index, found := slices.BinarySearchFunc(p.Artifacts, slot, func(a *Artifact, slot int) int { return a.Slot - slot }); found {
			read = append(read, p.Artifacts[index])
		}
	}
	return read
}
