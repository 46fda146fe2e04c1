// Package timespec compares the runtime with a direct interpreter of docs/time.md, on random policies.
//
// The interpreter shares no code with the front end or the evaluators, and lowers nothing: it computes history by
// scanning the past ticks, and runs a sequence as the list of its steps.
package timespec

// expression is a node of a condition or of a number.
type expression struct {
	operator string
	operands []*expression
	// name is that of a fact, a variable, a field, a goal, or "GOAL.option". For a literal, it is the source text.
	name   string
	number int64
}

// variable is a param, a state or a let.
type variable struct {
	name             string
	isBoolean        bool
	minimum, maximum int64
	initial          *expression
	definition       *expression
	// readsEndings is true for a state that is updated after the endings of the tick are known.
	readsEndings bool
}

type action struct {
	name, effect string
	parameters   []string
}

const (
	objectCount  = 4
	minLiftValue = 2
	neverTicks   = 2147483647
)

var actions = []*action{
	{"look", "eyes", nil},
	{"beep", "sound", nil},
	{"move", "legs", []string{"speed"}},
	{"drive", "legs", []string{"vx", "vy"}},
	{"lift", "arms", []string{"height"}},
	{"report", "radio", []string{"total"}},
}

const commonDeclarations = `
fact a: bool
fact b: bool
fact c: bool
fact x: int 0..9
fact y: int 0..9
fact items: list 4 key id { id: int 0..3, size: int 0..9, hot: bool }

action wait
action look uses eyes
action beep uses sound
action move(speed: int -9..9) uses legs
action drive(vx: int -9..9, vy: int -9..9) uses legs
action lift(height: int 2..9) uses arms
action report(total: int 0..2147483647) uses radio

fallback wait
`

// option is an option or a step. A nil expression is an absent clause.
type option struct {
	label                                           string
	action                                          *action
	arguments                                       []*expression
	guard, until, runTicks, timeout, retries, score *expression
	weight                                          int
}

// block is one option, or a repeat of its children.
type block struct {
	option      *option
	repeatCount int
	children    []block
}

type goal struct {
	name                           string
	isVital, isAlongside, onDemand bool
	// ordering is empty for file order, or else "sequence", "rotate", "random" or "by score".
	ordering               string
	hasObjects             bool
	direction              string
	rank                   *expression
	guard, commit, restart *expression
	with                   []string
	options                []*option
	body                   []block

	// A goal of the child policy either has a placement, such as "before G1", or replaces overridden.
	isInChild  bool
	placement  string
	overridden *goal
}

type order struct {
	phrase  string
	hasHole bool
	group   string
	until   *expression

	forbidden       []string
	forbidCondition *expression

	// capTarget is empty, "ACTION.parameter" or normTarget. The hole is the limit.
	capTarget    string
	capCondition *expression

	demanded      string
	demandsObject bool
	exceptions    []string
}

const normTarget = "norm(drive.vx, drive.vy)"

func (o *order) isRestriction() bool {
	return len(o.forbidden) > 0 || o.capTarget != ""
}

// policy holds the declarations in force, after inheritance. Its goals are in the order of their rank.
type policy struct {
	tickMilliseconds     int64
	params, states, lets []*variable
	target               *expression
	goals                []*goal
	orders               []*order

	hasChild bool
	// parentValues maps each overridden param and let to its expression in the parent.
	parentValues map[string]*expression
}
