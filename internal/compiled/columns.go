package compiled

import (
	"cmp"
	"unsafe"

	"github.com/bridle/bridle/internal/lang/core"
)

// Column locates one value for each object of a list. All columns of a list have the stride of its objects.
type Column struct {
	offset int // of the value for the first object, in bytes
	mask   int // all ones, or zero if all objects share one register
}

func registerColumn(register Register) Column { return Column{offset: register * registerSize} }

// FieldColumn returns the column of the field at index in the objects of list.
func FieldColumn(list *core.Fact, index int) Column {
	return Column{(list.Slot + 1 + index) * registerSize, -1}
}

// Stride returns the distance between the objects of list, in bytes.
func Stride(list *core.Fact) int { return len(list.Fields) * registerSize }

// Get returns the value for the object at rowOffset, which is its row times the list's Stride.
func (c Column) Get(frame Frame, rowOffset int) int64 { return *c.address(frame, rowOffset) }

func (c Column) address(frame Frame, rowOffset int) *int64 {
	return (*int64)(unsafe.Add(unsafe.Pointer(frame.first), c.offset+rowOffset&c.mask))
}

// Columns computes, for each object of a list, the values that are not fields.
// They lie in scratch registers, so they are valid only until the next Columns of the same kind runs.
type Columns struct {
	stride int
	steps  []columnStep
}

// columnStep fills the column dst: with arithmetic on two columns or, if loop is not nil, by running code for each object.
type columnStep struct {
	op        opcode
	isTotal   bool // the operands are always known
	dst, a, b Column
	loop      *core.Loop
	code      Code
}

// Compute fills the columns for the first rowCount objects.
func (c *Columns) Compute(frame Frame, rowCount int) {
	for i := range c.steps {
		c.steps[i].run(frame, c.stride, rowCount)
	}
}

func (s *columnStep) run(frame Frame, stride, rowCount int) {
	dst, end := unsafe.Pointer(s.dst.address(frame, 0)), rowCount*stride
	switch {
	case s.isTotal && s.op == opMul:
		for offset := 0; offset < end; offset += stride {
			*(*int64)(unsafe.Add(dst, offset)) = s.a.Get(frame, offset) * s.b.Get(frame, offset)
		}
	case s.isTotal && s.op == opSub:
		for offset := 0; offset < end; offset += stride {
			*(*int64)(unsafe.Add(dst, offset)) = s.a.Get(frame, offset) - s.b.Get(frame, offset)
		}
	case s.isTotal && s.op == opAdd:
		for offset := 0; offset < end; offset += stride {
			*(*int64)(unsafe.Add(dst, offset)) = s.a.Get(frame, offset) + s.b.Get(frame, offset)
		}
	default:
		s.runByRow(frame, stride, rowCount)
	}
}

func (s *columnStep) runByRow(frame Frame, stride, rowCount int) {
	for row := range rowCount {
		if s.loop == nil {
			*s.dst.address(frame, row*stride) = calculate(s.op, s.a.Get(frame, row*stride), s.b.Get(frame, row*stride))
			continue
		}
		frame.Focus(s.loop, row)
		s.code.Run(frame)
		*s.dst.address(frame, row*stride) = s.a.Get(frame, 0)
	}
}

// ColumnBuilder compiles values that read the objects of one list.
type ColumnBuilder struct {
	*Builder
	Columns
	list  *core.Fact
	loop  *core.Loop // whose object the expression in hand reads
	depth int        // tells its scratch registers from those that are in use at the same time

	columns      map[*core.Expr]Column
	arithmetic   map[columnOperation]Column
	knownColumns map[Column]bool // those that are never unknown
	// inputs holds the registers that the expressions read. While all are known, the expressions are, unless mayBeUnknown is set.
	inputs       []Register
	mayBeUnknown bool
}

type columnOperation struct {
	op   opcode
	a, b Column
}

// NewColumnBuilder returns a builder whose columns stay valid while passes and local code run.
func (b *Builder) NewColumnBuilder(list *core.Fact) *ColumnBuilder {
	return b.newColumnBuilder(list, -1)
}

func (b *Builder) newColumnBuilder(list *core.Fact, depth int) *ColumnBuilder {
	b.minSize = max(b.minSize, list.Slot+1+countPaddedRegisters(list))
	return &ColumnBuilder{
		Builder: b, Columns: Columns{stride: Stride(list)}, list: list, depth: depth,
		columns: map[*core.Expr]Column{}, arithmetic: map[columnOperation]Column{}, knownColumns: map[Column]bool{},
	}
}

// countPaddedRegisters returns the number of registers over which the kernel reads a column of list.
func countPaddedRegisters(list *core.Fact) int {
	return (list.Capacity() + vectorRows - 1) / vectorRows * vectorRows * len(list.Fields)
}

func (c *ColumnBuilder) readsObject(e *core.Expr) bool { return e.Scopes>>c.loop.Scope&1 != 0 }

// Column compiles e, which may read the object of loop, and returns the location of its value for each object.
func (c *ColumnBuilder) Column(loop *core.Loop, e *core.Expr) Column {
	c.loop = loop
	return c.compileColumn(e)
}

func (c *ColumnBuilder) compileColumn(e *core.Expr) Column {
	column, ok := c.columns[e]
	if !ok {
		column = c.locateColumn(e)
		c.columns[e] = column
	}
	return column
}

func (c *ColumnBuilder) markKnown(column Column) Column {
	c.knownColumns[column] = true
	return column
}

func (c *ColumnBuilder) locateColumn(e *core.Expr) Column {
	op, isArithmetic := arithmeticOpcodes[e.Op]
	switch {
	case !c.readsObject(e) && isAlwaysKnown(e):
		return c.markKnown(registerColumn(c.Value(e)))
	case !c.readsObject(e):
		c.inputs = append(c.inputs, c.Value(e))
		return registerColumn(c.Value(e))
	case e.Op == core.Let:
		return c.compileColumn(e.Args[0])
	case e.Op == core.Slot:
		return c.markKnown(FieldColumn(c.list, int(e.Value)-c.loop.Cursor))
	case e.Op == core.SharedKey:
		return c.markKnown(c.SharedKeys(e.List).flags)
	case isArithmetic:
		return c.calculateColumn(op, e.Args[0], e.Args[1])
	}
	var result Register
	c.passDepth++
	code := c.compileInScope(c.loop.Scope, func() { result = c.Value(e) })
	c.passDepth--
	c.mayBeUnknown = true
	return c.addStep(columnStep{a: registerColumn(result), loop: c.loop, code: code})
}

// isAlwaysKnown reports whether e is a constant, a field of an object, an argument, a hole, a part of a lane or a history that is never unknown.
func isAlwaysKnown(e *core.Expr) bool {
	return e.Op == core.Const || e.Op == core.Slot && (e.Scopes != 0 || e.Symbol == "" || isTotalHistory(cmp.Or(e.History, e.Previous)))
}

// RunsCodePerObject reports whether e, which may read the object of loop, has a part that needs more than arithmetic on columns.
func RunsCodePerObject(loop *core.Loop, e *core.Expr) (found bool) {
	e.Walk(func(part *core.Expr) bool {
		readsObject := part.Scopes>>loop.Scope&1 != 0
		found = found || readsObject && (part.Loop != nil || part.Op == core.If)
		return readsObject && !found
	})
	return found
}

// subtract returns the column of left - right, of which both or neither read the object.
func (c *ColumnBuilder) subtract(left, right *core.Expr) Column {
	if c.readsObject(left) {
		return c.calculateColumn(opSub, left, right)
	}
	return registerColumn(c.emitArithmetic(c.scopeOf(core.Logic(core.Less, left, right)), opSub, left, right))
}

func (c *ColumnBuilder) calculateColumn(op opcode, left, right *core.Expr) Column {
	operation := columnOperation{op, c.compileColumn(left), c.compileColumn(right)}
	if _, ok := c.arithmetic[operation]; !ok {
		isTotal, mayDivideByZero := c.knownColumns[operation.a] && c.knownColumns[operation.b], (op == opDiv || op == opMod) && right.Type.Holds(0)
		column := c.addStep(columnStep{op: op, isTotal: isTotal, a: operation.a, b: operation.b})
		c.arithmetic[operation], c.knownColumns[column], c.mayBeUnknown = column, isTotal && !mayDivideByZero, c.mayBeUnknown || mayDivideByZero
	}
	return c.arithmetic[operation]
}

// addStep gives step a column. As many columns as the list has fields are interleaved in one range of registers.
func (c *ColumnBuilder) addStep(step columnStep) Column {
	index, width := len(c.steps), len(c.list.Fields)
	first := c.scratch(scratchKey{c.list, c.depth, index / width}, countPaddedRegisters(c.list))
	step.dst = Column{(first + index%width) * registerSize, -1}
	c.steps = append(c.steps, step)
	return step.dst
}

func isTotalHistory(h *core.History) bool { return h != nil && (h.Value == nil || h.IsTotal) }
