package policylang

import (
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/lang/syntax"
)

// file is a policy as written, before any name is resolved.
type file struct {
	syntax.Declarations
	agents     []syntax.Token
	facts      []syntax.FactDecl
	actions    []actionDecl
	goals      []goalDecl
	fallbacks  []optionDecl
	orders     []orderDecl
	invariants []invariantDecl
	learns     []learnDecl
	periods    []*syntax.Node
	variables  []syntax.StateDecl
	overrides  overrides
	// generation is the number of policies that the file extends, directly or not.
	generation int
}

// overrides holds the declarations that replace inherited ones.
type overrides struct {
	params, lets []syntax.LetDecl
	goals        []goalDecl
}

type actionDecl struct {
	name    syntax.Token
	params  []syntax.FieldDecl
	effects []syntax.Token
}

type goalDecl struct {
	name             syntax.Token
	vital, alongside bool
	loop             *syntax.LoopClause
	by               *syntax.Node
	byMax            bool
	guard            *syntax.Node
	options          []optionDecl

	placement, neighbor *syntax.Token // before or after, and the goal that it names
	onDemand            *syntax.Token
	with                []syntax.Token
	commit, restart     *syntax.Node
	ordering            core.Ordering
	repeats             []repeatDecl // each after those inside it
}

// repeatDecl is a repeat block around the options with the indices first to last.
type repeatDecl struct {
	count       *syntax.Node
	first, last int
}

type optionDecl struct {
	label, action syntax.Token
	args          []syntax.Argument
	guard         *syntax.Node
	// The suffixes. Each may be nil.
	until, duration, timeout, retries, weight, score *syntax.Node
}

type orderDecl struct {
	phrases []syntax.Token
	clauses []clauseDecl
}

// clauseDecl is a verb (forbids, caps, demands, group, until, never, always, assert or assume), its targets and its expression.
type clauseDecl struct {
	verb    syntax.Token
	targets []syntax.Path
	value   *syntax.Node

	isNorm    bool           // of caps
	condition *syntax.Node   // of caps
	except    []syntax.Token // of demands
}

type invariantDecl struct {
	name syntax.Token
	clauseDecl
	generation int
}

type learnDecl struct {
	keyword  syntax.Token
	outcomes []syntax.Token
	within   *syntax.Node
	by       []*syntax.Node
	goals    []syntax.Token
}
