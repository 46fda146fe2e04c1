package facts

import (
	"fmt"
	"unsafe"

	"github.com/bridle/bridle/internal/ids"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/spell"
)

// Handle is a fact, looked up once by name. With the readings of another policy, it stands for the fact of the same name there.
type Handle struct {
	schema *Schema
	offset int // of its slot, in bytes
	direct valueRange
	fact   *Fact
}

// valueRange is count consecutive integers, from low.
type valueRange struct {
	low   int64
	count uint64
}

func (r valueRange) contains(v int64) bool { return uint64(v-r.low) < r.count }

func rangeOf(t core.Type) valueRange { return valueRange{t.Min, uint64(t.Max - t.Min + 1)} }

func (s *Schema) findFact(name string) (*Fact, error) {
	if fact := s.program.Fact(name); fact != nil {
		return fact, nil
	}
	return nil, fmt.Errorf("%s has no fact %s; %s", s.program.File, name, spell.Hint(name, core.Names(s.program.Facts)))
}

// NewHandle finds a fact that holds a single value of a kind.
func (s *Schema) NewHandle(name string, kind core.Kind) (*Handle, error) {
	fact, err := s.findFact(name)
	switch {
	case err != nil:
		return nil, err
	case fact.IsList():
		return nil, fmt.Errorf("%s is a list: bind it with BindList", name)
	case fact.Type.Kind != kind && (kind != core.Number || fact.Type.Enum == nil || !fact.Type.Enum.HasNumbers()):
		method := map[core.Kind]string{core.Bool: "Bool", core.Number: "Int or Float", core.Member: "Enum", core.ID: "ID"}[fact.Type.Kind]
		return nil, fmt.Errorf("%s is %s: bind it with %s", name, fact.Type.Name(), method)
	}
	h := &Handle{schema: s, offset: fact.Slot * 8, fact: fact}
	if fact.Type.Scale == 0 && !fact.Event && fact.Type.Kind == kind && kind != core.ID {
		h.direct = rangeOf(fact.Type)
	}
	return h, nil
}

// Store sets an integer or a boolean that needs no conversion, and passes any other to convert.
// A call through a parameter costs less of the compiler's inlining budget than a direct one.
func (h *Handle) Store(r *Readings, v int64, convert func(*Handle, *Readings, int64)) {
	if h.schema == r.schema && uint64(v-h.direct.low) < h.direct.count {
		*(*int64)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(r.values)), h.offset)), r.hasPending = v, true
		return
	}
	convert(h, r, v)
}

// SetInt sets a numeric fact.
//
//go:noinline
func (h *Handle) SetInt(r *Readings, v int64) { h.SetID(r, ids.FromInt(v)) }

// SetID sets an id or a numeric fact.
func (h *Handle) SetID(r *Readings, id ids.ID) { setConverted(h, r, r.FromID, id) }

// SetBool sets a boolean fact from 0 or 1.
//
//go:noinline
func (h *Handle) SetBool(r *Readings, v int64) { setConverted(h, r, FromBool, v != 0) }

// SetFloat sets a numeric fact.
func (h *Handle) SetFloat(r *Readings, v float64) { setConverted(h, r, FromFloat, v) }

// SetMember sets a fact whose type is an enum.
func (h *Handle) SetMember(r *Readings, name string) { setConverted(h, r, FromMember[string], name) }

// Forget makes the fact unknown.
func (h *Handle) Forget(r *Readings) {
	if fact := h.resolve(r); fact != nil {
		r.Set(fact, Unknown(Null))
	}
}

func setConverted[T any](h *Handle, r *Readings, convert func(*Field, T) int64, v T) {
	if fact := h.resolve(r); fact != nil && !fact.IsList() {
		r.Set(fact, convert(&fact.Field, v))
	}
}

// resolve returns the fact of the handle's name in the policy of r, or nil.
func (h *Handle) resolve(r *Readings) *Fact {
	if h.schema == r.schema {
		return h.fact
	}
	return r.schema.program.Fact(h.fact.Name)
}
