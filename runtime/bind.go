package runtime

import (
	"reflect"
	"unsafe"

	"github.com/bridle/bridle/facts"
	"github.com/bridle/bridle/internal/ids"
	"github.com/bridle/bridle/internal/lang/core"
)

// Binding sets all of a policy's facts from a struct.
type Binding[T any] struct{ binding *facts.Binding }

// Bind matches each fact to the exported field of T that has the tag `bridle:"name"`, or else to the one that has its name,
// whatever the letter case and the underscores. Other fields are ignored. Two fields that match equally are an error.
//
// A number takes any integer or float, and an id any integer.
// An enum takes a string, an integer type with a String method, or any integer if
// its members have numbers. A list takes a slice of its plain values, of structs, or of pointers to structs, whose nil
// ones are left out. A pointer to any of these gives no reading while it is nil.
func Bind[T any](p *Policy) (Binding[T], error) {
	binding, err := p.schema.BindStruct(reflect.TypeFor[T]())
	return Binding[T]{binding}, err
}

// Set gives the readings for an agent's next tick.
func (b Binding[T]) Set(a *Agent, readings *T) { b.binding.Set(&a.readings, unsafe.Pointer(readings)) }

// Tick is Set and then the agent's Tick, and often faster.
func (b Binding[T]) Tick(a *Agent, readings *T) (Decision, error) {
	b.binding.SetForReport(&a.readings, unsafe.Pointer(readings))
	return a.Tick()
}

// List sets a list fact from a slice.
type List[T any] struct {
	handle
	binding *facts.Binding
}

// BindList matches the fields of a list's objects to those of T, as Bind does. For a list of plain values, T is their type.
func BindList[T any](p *Policy, name string) (List[T], error) {
	binding, h, err := p.schema.BindList(name, reflect.TypeFor[[]T]())
	return List[T]{handle{h}, binding}, err
}

// Set gives the list's reading for an agent's next tick.
func (l List[T]) Set(a *Agent, objects []T) { l.binding.Set(&a.readings, unsafe.Pointer(&objects)) }

// handle is a fact, looked up once by name. It serves every agent of its policy, and follows them through swaps.
type handle struct{ fact *facts.Handle }

type (
	// Int sets a numeric fact from an int.
	Int struct{ handle }
	// Float sets a numeric fact from a float64.
	Float struct{ handle }
	// Bool sets a boolean fact.
	Bool struct{ handle }
	// Enum sets a fact whose type is an enum.
	Enum struct{ handle }
	// ID sets a fact whose type is id.
	ID struct{ handle }
)

// Int binds a numeric fact, or an enum whose members have numbers.
func (p *Policy) Int(name string) (Int, error) {
	h, err := p.schema.NewHandle(name, core.Number)
	return Int{handle{h}}, err
}

// Float binds a numeric fact.
func (p *Policy) Float(name string) (Float, error) {
	h, err := p.schema.NewHandle(name, core.Number)
	return Float{handle{h}}, err
}

// Bool binds a boolean fact.
func (p *Policy) Bool(name string) (Bool, error) {
	h, err := p.schema.NewHandle(name, core.Bool)
	return Bool{handle{h}}, err
}

// Enum binds a fact whose type is an enum.
func (p *Policy) Enum(name string) (Enum, error) {
	h, err := p.schema.NewHandle(name, core.Member)
	return Enum{handle{h}}, err
}

// ID binds a fact whose type is id.
func (p *Policy) ID(name string) (ID, error) {
	h, err := p.schema.NewHandle(name, core.ID)
	return ID{handle{h}}, err
}

// Set gives the fact's reading for an agent's next tick.
func (h ID) Set(a *Agent, v uint64) { h.fact.SetID(&a.readings, ids.FromUint(v)) }

// SetSigned is Set for a host whose ids are signed. -1 and 2^64-1 are different ids.
func (h ID) SetSigned(a *Agent, v int64) { h.fact.SetID(&a.readings, ids.FromInt(v)) }

// Set gives the fact's reading for an agent's next tick. One that is out of range makes the fact unknown.
func (h Int) Set(a *Agent, v int) { h.fact.Store(&a.readings, int64(v), (*facts.Handle).SetInt) }

// Set gives the fact's reading. It is rounded to the nearest value that crosses no threshold. NaN makes the fact unknown.
func (h Float) Set(a *Agent, v float64) { h.fact.SetFloat(&a.readings, v) }

// Set gives the fact's reading.
func (h Bool) Set(a *Agent, v bool) {
	h.fact.Store(&a.readings, core.Truth(v), (*facts.Handle).SetBool)
}

// Set gives the fact's reading. It takes a member's name or its external text. Any other is the "else" member, or unknown.
func (h Enum) Set(a *Agent, member string) { h.fact.SetMember(&a.readings, member) }

// Forget makes the fact unknown at once, even if it is held or still fresh.
func (h handle) Forget(a *Agent) { h.fact.Forget(&a.readings) }
