package prove

import (
	"fmt"
	"slices"

	"github.com/bridle/bridle/internal/aig"
	"github.com/bridle/bridle/internal/fixed"
	"github.com/bridle/bridle/internal/lang/core"
)

// haveSameValues reports whether each value of a and of b is one of the other, with the same meaning.
func haveSameValues(a, b core.Type) bool {
	return a.Kind == b.Kind && a.Scale == b.Scale && a.Min == b.Min && a.Max == b.Max && (a.Kind != core.Member || slices.Equal(a.Enum.Members, b.Enum.Members))
}

// readSameTexts reports whether each text or number means the same member to a and to b, or is unknown to one of them.
func readSameTexts(a, b *core.Enum) bool {
	elseOfA, hasElseInA := a.GetElseMember()
	elseOfB, hasElseInB := b.GetElseMember()
	if hasElseInA != hasElseInB || hasElseInA && (a.Members[elseOfA] != b.Members[elseOfB] || len(a.Members) != len(b.Members)) {
		return false
	}
	for member, name := range a.Members {
		if other := b.Index(name); other < 0 && hasElseInA || other >= 0 && a.GetExternalValue(member) != b.GetExternalValue(other) {
			return false
		}
	}
	return true
}

// addApproximation records a difference between two policies that their model leaves out, so that it cannot prove them equivalent.
func (m *arithmetic) addApproximation(format string, args ...any) {
	m.approximations = append(m.approximations, fmt.Sprintf(format, args...))
}

// mergeFields returns a declaration with the values that an input can have for a or for b, and one beyond each end at which only
// one of them saturates.
func (m *arithmetic) mergeFields(a, b *core.Field) core.Field {
	merged := core.Field{Name: a.Name, Type: a.Type, OrLess: a.OrLess && b.OrLess, OrMore: a.OrMore && b.OrMore}
	t := &merged.Type
	if a.Type.Kind == core.Member && b.Type.Kind == core.Member && !readSameTexts(a.Type.Enum, b.Type.Enum) {
		m.addApproximation("the two read %s from different texts or numbers", a.Name)
	}
	switch {
	case a.Type.Kind != b.Type.Kind:
		m.addApproximation("%s is %s in one and %s in the other", a.Name, a.Type.Name(), b.Type.Name())
	case t.Kind == core.Member && !haveSameValues(a.Type, b.Type):
		t.Enum = &core.Enum{Name: a.Type.Enum.Name}
		for _, member := range slices.Concat(a.Type.Enum.Members, b.Type.Enum.Members) {
			if !t.Enum.AddMember(member) && t.Enum.Index(member) < 0 {
				m.addApproximation("the two spell the member %s differently", member)
			}
		}
		t.Max = int64(len(t.Enum.Members) - 1)
	case t.Kind == core.Number:
		if a.Type.Scale != b.Type.Scale {
			m.addApproximation("the two round %s to different digits", a.Name)
		}
		t.Scale = min(a.Type.Scale, b.Type.Scale)
		t.Min = min(fixed.Rescale(a.Type.Min, a.Type.Scale, t.Scale), fixed.Rescale(b.Type.Min, b.Type.Scale, t.Scale)) - core.Truth(a.OrLess != b.OrLess)
		t.Max = max(fixed.Rescale(a.Type.Max, a.Type.Scale, t.Scale), fixed.Rescale(b.Type.Max, b.Type.Scale, t.Scale)) + core.Truth(a.OrMore != b.OrMore)
	}
	return merged
}

// convertValue returns what field holds after an input of v, which has the type from.
func (e *encoder) convertValue(v value, from core.Type, field *core.Field) value {
	to := field.Type
	switch {
	case haveSameValues(from, to):
		return v
	case from.Kind != to.Kind:
		return value{aig.False, aig.False, constantNumber(to.Min)}
	case to.Kind == core.Member:
		converted := value{known: aig.False, number: constantNumber(0)}
		for index, member := range to.Enum.Members {
			isMember := e.isEqual(v.number, constantNumber(int64(from.Enum.Index(member))))
			converted.known, converted.number = e.Or(converted.known, isMember), e.selectNumber(isMember, constantNumber(int64(index)), converted.number)
		}
		converted.known = e.And(converted.known, v.known)
		return converted
	}
	n := scaleUp(v.number, to.Scale-from.Scale)
	isBelow, isAbove := e.isLess(n, constantNumber(to.Min)), e.isLess(constantNumber(to.Max), n)
	known := e.And(v.known, e.Or(isBelow.Not(), aig.NewConstant(field.OrLess)), e.Or(isAbove.Not(), aig.NewConstant(field.OrMore)))
	return value{known: known, number: e.maximum(e.minimum(n, constantNumber(to.Max)), constantNumber(to.Min))}
}
