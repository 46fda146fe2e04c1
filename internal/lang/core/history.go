package core

// HistoryKind tells what a state variable was lowered from.
type HistoryKind uint8

// The kinds of state variable. All but Derived are matched across policies by name.
const (
	Derived HistoryKind = iota // since, last, previous, duration or times
	State                      // a state declaration
	Param                      // a param declaration, which only the host changes
	Control                    // a goal's step, turn, attempt or repetition
	Timer                      // the ticks for which an option has run
)

// History is a state variable. On a tick on which When is true it becomes Value, or zero if Value is nil.
// On any other tick it keeps its value, or counts up to MaxTicks if Value is nil.
//
// since, duration and times lower to two each: the ends of an interval. The name of a Derived history is its source text.
type History struct {
	Field
	Kind        HistoryKind
	When, Value *Expr
	// Initial is its value before the first tick, and AfterGap its value after unobserved ticks.
	Initial, AfterGap int64
	// IsTotal is true if it has a Value, and is never unknown.
	IsTotal bool
	// PreviousSlot holds its value as of the previous tick. It is zero if no expression reads that.
	PreviousSlot int
	// Key is the fingerprint by which it is matched across policies. If it is zero, it is matched by name.
	Key uint64
	// Upper is set on the lower bound of an interval, which never exceeds it. Lower is the reverse link.
	Upper, Lower *History
	// Owner, unless it is nil, is a history that must carry over to another policy for this one to do so.
	Owner *History
	// Protected marks a history that a vital goal or an invariant reads.
	Protected bool
}

// Ordering is how a goal orders its options.
type Ordering string

// The orderings, as a policy spells them.
const (
	FileOrder Ordering = ""
	Sequence  Ordering = "sequence"
	Rotate    Ordering = "rotate"
	Random    Ordering = "random"
	ByScore   Ordering = "score"
)

// Progress relates a goal's state variables to its source. No decision reads it.
type Progress struct {
	Ordering Ordering
	// Position is the index of a sequence's current step, or of the option whose turn it is. Attempt counts the step's failures.
	// Either may be nil.
	Position, Attempt *Expr
	Options           []OptionProgress
}

// OptionProgress holds the limits of one option. Each expression may be nil.
type OptionProgress struct {
	// Elapsed is the number of ticks for which it has run.
	Elapsed                    *Expr
	Duration, Timeout, Retries *Expr
	Score                      *Expr // or its weight, as written
	// Guard is the option's own "when". IsCurrent is set for a step of a sequence. TimesOut is true on the tick on which its timeout fails it.
	Guard, IsCurrent, TimesOut *Expr
	Repeats                    []Repeat // outermost first
}

// Repeat is a repeat block: the repetitions that are complete, and their number.
type Repeat struct{ Completed, Count *Expr }
