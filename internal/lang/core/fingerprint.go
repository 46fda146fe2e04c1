package core

import (
	"cmp"
	"fmt"
	"hash/fnv"

	"github.com/bridle/bridle/internal/fixed"
)

// Fingerprinter hashes the lowered form of expressions. The hash does not depend on lets, on the names of loop
// variables, on trailing zeros, on the order of commutative operands, or on the rest of the policy.
// Snapshots and saved orders store these hashes, so changing one needs a migration.
type Fingerprinter struct {
	// describeInput, unless it is nil, returns text that is hashed along with a slot or a fold.
	describeInput func(*Expr) string
	hashes        map[*Expr]uint64
	operandSums   map[*Expr]uint64
}

// NewFingerprinter returns a fingerprinter. The describeInput function may be nil.
func NewFingerprinter(describeInput func(*Expr) string) *Fingerprinter {
	return &Fingerprinter{describeInput, map[*Expr]uint64{}, map[*Expr]uint64{}}
}

// HashValues returns a non-zero hash of the text form of values.
func HashValues(values ...any) uint64 {
	hash := fnv.New64a()
	_, _ = fmt.Fprintln(hash, values...) // writing to a hash cannot fail
	// Mixing makes sums of hashes unlikely to collide.
	return MixBits(hash.Sum64()) | 1
}

// MixBits is the finalizer of SplitMix64.
func MixBits(bits uint64) uint64 {
	bits = (bits ^ bits>>30) * 0xbf58476d1ce4e5b9
	bits = (bits ^ bits>>27) * 0x94d049bb133111eb
	return bits ^ bits>>31
}

// simplify removes the outer nodes of e that do not change its value.
func simplify(e *Expr) *Expr {
	for e.Symbol == "" && len(e.Args) > 0 {
		first := e.Args[0]
		shift := e.Type.Scale - first.Type.Scale
		switch {
		case e.Op == Let && shift == 0, (e.Op == And || e.Op == Or) && len(e.Args) == 1:
			e = first
		case e.Op == Mul && shift > 0 && e.Args[1].Type.Scale == 0 && IsConstant(e.Args[1], fixed.Unit(shift)):
			e = first
		case e.Op == Not && InlineLets(first).Op == Not:
			e = InlineLets(first).Args[0]
		default:
			return e
		}
	}
	return e
}

// Hash returns the fingerprint of e.
func (f *Fingerprinter) Hash(e *Expr) uint64 {
	if f.hashes[e] == 0 {
		f.hashes[e] = f.computeHash(simplify(e))
	}
	return f.hashes[e]
}

func (f *Fingerprinter) computeHash(e *Expr) uint64 {
	description := ""
	if f.describeInput != nil && (e.Op == Slot || e.Loop != nil) {
		description = f.describeInput(e)
	}
	switch {
	case e.History != nil && e.History.Kind == Derived && f.describeInput != nil:
		return HashValues(e.Symbol, f.Hash(e.History.When), f.Hash(cmp.Or(e.History.Value, e.History.When)))
	case e.Symbol != "":
		return HashValues(e.Symbol, description)
	case e.Op == Const:
		return HashValues(e.Type.FormatShortest(e.Value))
	case e.Op == Let:
		return HashValues("scale", e.Type.Scale-e.Args[0].Type.Scale, f.Hash(e.Args[0]))
	case e.Op == And, e.Op == Or, e.Op == Add, e.Op == Min, e.Op == Max:
		return HashValues(e.Op, f.sumOperands(e))
	case e.Op == Equal, e.Op == Mul:
		return HashValues(e.Op, f.Hash(e.Args[0])+f.Hash(e.Args[1]))
	}
	values := []any{e.Op, e.Value, description}
	if e.Loop != nil {
		values = append(values, e.Loop.List.Name, e.Loop.Scope)
	}
	for _, arg := range e.Args {
		values = append(values, f.Hash(arg))
	}
	return HashValues(values...)
}

// sumOperands adds the hashes of the operands of an associative operation, through nested uses of that operation.
func (f *Fingerprinter) sumOperands(e *Expr) uint64 {
	sum, ok := f.operandSums[e]
	if ok {
		return sum
	}
	for _, arg := range e.Args {
		if inner := simplify(arg); inner.Op == e.Op && inner.Symbol == "" {
			sum += f.sumOperands(inner)
		} else {
			sum += f.Hash(arg)
		}
	}
	f.operandSums[e] = sum
	return sum
}

// FingerprintBan hashes the condition of a ban, with holeValues, by slot, in place of the holes.
// The hash also covers the parts of the facts' declarations that change a reading, such as "or more".
func (p *Program) FingerprintBan(ban *Ban, holeValues map[int]string) uint64 {
	return NewFingerprinter(func(e *Expr) string {
		switch {
		case e.Loop != nil:
			return DescribeSaturation(e.Loop.List)
		case holeValues[int(e.Value)] != "":
			return holeValues[int(e.Value)]
		}
		return DescribeSaturation(p.Fact(e.Symbol))
	}).Hash(ban.When)
}

// DescribeSaturation returns the part of a fact's declaration that changes a reading without making it unknown.
func DescribeSaturation(fact *Fact) (text string) {
	if fact == nil {
		return ""
	}
	if fact.Keep != nil {
		text = fmt.Sprint(" keep ", fact.Capacity(), fact.KeepMax, fact.Keep.Name)
	}
	for _, field := range append([]*Field{&fact.Field}, fact.Fields...) {
		if field.OrLess {
			text += " " + field.Name + " from " + field.Type.Format(field.Type.Min)
		}
		if field.OrMore {
			text += " " + field.Name + " to " + field.Type.Format(field.Type.Max)
		}
	}
	return text
}
