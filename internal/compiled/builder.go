package compiled

import (
	"math/bits"
	"slices"

	"github.com/bridle/bridle/internal/lang/core"
)

// Builder compiles the expressions of one program. Whatever depends on the report alone goes
// into the report's code, which runs once a tick, before any other.
type Builder struct {
	initial   []int64
	constants map[int64]Register
	ranges    map[Register]span
	scratches map[scratchKey]Register
	// transientSizes holds, by depth, the size of the registers that the outputs of folds share.
	transientSizes  map[int]int
	conditionResult Register // shared by all conditions; zero until there is one
	sharedKeys      map[*core.Fact]*SharedKeys
	// scopes holds the report's code, then that of each open binding.
	scopes [2 + core.MaxLoops]*scope
	report *scope

	tracked      map[*core.History]bool
	temporaries  []Register // shared by all branch programs
	inlinedSizes map[*core.Expr]int
	totals       map[*core.Expr]bool
	passDepth    int // the number of passes that run the code in hand for each object
	minSize      int // of the frame, for the rows that the kernel reads past a list's end
}

type scope struct {
	parent     *scope // whose results this one may read; nil unless its code is deferred
	code       Code
	values     map[*core.Expr]Register
	formulas   map[claim]formula
	arithmetic map[instruction]Register // the results so far, which guards often repeat
}

// scratchKey identifies registers that several pieces of code use in turn.
type scratchKey struct {
	list         *core.Fact
	depth, index int
}

func newScope() *scope {
	return &scope{values: map[*core.Expr]Register{}, formulas: map[claim]formula{}, arithmetic: map[instruction]Register{}}
}

// NewBuilder starts with a register for each of the program's slots.
func NewBuilder(program *core.Program) *Builder {
	b := &Builder{
		initial: make([]int64, program.Slots), constants: map[int64]Register{}, ranges: map[Register]span{},
		tracked: map[*core.History]bool{}, scratches: map[scratchKey]Register{}, sharedKeys: map[*core.Fact]*SharedKeys{},
		transientSizes: map[int]int{}, inlinedSizes: map[*core.Expr]int{}, totals: map[*core.Expr]bool{},
	}
	b.report = newScope()
	b.scopes[0] = b.report
	return b
}

// Finish returns the report's code, and the layout of an agent's frame.
func (b *Builder) Finish() (Code, Layout) {
	b.Allocate(max(b.minSize-len(b.initial), 0))
	return b.report.code, Layout{b.initial}
}

// Preset gives a register its initial value.
func (b *Builder) Preset(register Register, v int64) { b.initial[register] = v }

// Allocate adds count consecutive registers, and returns the first.
func (b *Builder) Allocate(count int) Register {
	b.initial = append(b.initial, make([]int64, count)...)
	return len(b.initial) - count
}

func (b *Builder) scratch(key scratchKey, count int) Register {
	if _, ok := b.scratches[key]; !ok {
		b.scratches[key] = b.Allocate(count)
	}
	return b.scratches[key]
}

// Constant returns a register that always holds v.
func (b *Builder) Constant(v int64) Register {
	register, ok := b.constants[v]
	if !ok {
		register = b.Allocate(1)
		b.initial[register], b.constants[v] = v, register
	}
	return register
}

// Local runs compile, and returns the part of the resulting code that depends on a choice.
func (b *Builder) Local(compile func()) Code { return b.compileInScope(core.ChoiceScope, compile) }

func (b *Builder) compileInScope(level int, compile func()) Code {
	outer, inner := b.scopes[level+1], newScope()
	b.scopes[level+1] = inner
	compile()
	b.scopes[level+1] = outer
	return inner.code
}

// scopeOf returns the outermost scope in which e can be evaluated.
func (b *Builder) scopeOf(e *core.Expr) *scope { return b.scopes[bits.Len8(e.Scopes)] }

func (b *Builder) emit(s *scope, in instruction) Register {
	in.dst = b.Allocate(1)
	s.code = append(s.code, in)
	return in.dst
}

// Truths compiles conditions to a bit set: bit i%64 of the i/64-th register from the result is set
// if condition i is true. Inside Local, it is local code.
func (b *Builder) Truths(conditions ...*core.Expr) Register {
	s := b.scopes[0]
	if local := b.scopes[core.ChoiceScope+1]; local != nil {
		s = local
	}
	return b.emitTruths(s, b.Allocate(max((len(conditions)+63)/64, 1)), conditions)
}

// emitTruth compiles the result of a Condition, inside Local. It is read at once, so all share one register.
func (b *Builder) emitTruth(condition *core.Expr) Register {
	if b.conditionResult == 0 {
		b.conditionResult = b.Allocate(1)
	}
	return b.emitTruths(b.scopes[core.ChoiceScope+1], b.conditionResult, []*core.Expr{condition})
}

func (b *Builder) emitTruths(s *scope, first Register, conditions []*core.Expr) Register {
	for word, chunk := range slices.Collect(slices.Chunk(conditions, 64)) {
		formulas := make([]formula, len(chunk))
		for i, condition := range chunk {
			formulas[i] = b.formula(condition, true)
		}
		b.emitTables(s, first+word, formulas)
	}
	return first
}

// emitTables evaluates up to 64 formulas into the bits of dst, with one table for every termsWide of their terms.
func (b *Builder) emitTables(s *scope, dst Register, formulas []formula) {
	for isFirst, hasMore := true, true; hasMore; isFirst = false {
		layer := make([]formula, len(formulas))
		hasMore = false
		for i, f := range formulas {
			count := min(len(f), termsWide)
			layer[i], formulas[i], hasMore = f[:count], f[count:], hasMore || len(f) > count
		}
		in := newTableInstruction(b.newTable(layer))
		in.dst = dst
		if !isFirst {
			in.op = opMoreTerms
		}
		s.code = append(s.code, in)
	}
}

// Value compiles e, and returns the register that holds its value.
func (b *Builder) Value(e *core.Expr) Register {
	s := b.scopeOf(e)
	register, ok := s.values[e]
	if !ok && s.parent != nil {
		register, ok = s.parent.values[e]
	}
	if !ok {
		register = b.compileValue(s, e)
		s.values[e] = register
	}
	return register
}

var arithmeticOpcodes = map[core.Op]opcode{
	core.Add: opAdd, core.Sub: opSub, core.Mul: opMul, core.Div: opDiv, core.Mod: opMod, core.Min: opMin, core.Max: opMax,
}

func (b *Builder) compileValue(s *scope, e *core.Expr) Register {
	if op, ok := arithmeticOpcodes[e.Op]; ok {
		return b.emitArithmetic(s, op, e.Args[0], e.Args[1])
	}
	switch {
	case e.Op == core.Const:
		return b.Constant(e.Value)
	case e.Op == core.Missing:
		return b.Constant(core.Unknown)
	case e.Op == core.Slot:
		if e.History != nil {
			b.Track(e.History)
		}
		return Register(e.Value)
	case e.Op == core.Let:
		return b.Value(e.Args[0])
	case b.canBranch(s, e):
		return b.emitConditional(e)
	case e.Op == core.If:
		return b.emit(s, instruction{op: opIf, a: b.Value(e.Args[0]), b: b.Value(e.Args[1]), c: b.Value(e.Args[2])})
	case e.Loop != nil:
		b.emitFolds(s, []*core.Expr{e})
		return s.values[e]
	}
	ifTrue, ifFalse := b.formula(e, true), b.formula(e, false)
	return b.emit(s, instruction{op: opKleene, a: b.spread(s, slices.Concat(ifTrue, ifFalse)), b: b.Constant(1<<len(ifTrue) - 1)})
}

func (b *Builder) emitArithmetic(s *scope, op opcode, left, right *core.Expr) Register {
	in := instruction{op: op, a: b.Value(left), b: b.Value(right)}
	if _, ok := s.arithmetic[in]; !ok {
		s.arithmetic[in] = b.emit(s, in)
	}
	return s.arithmetic[in]
}
