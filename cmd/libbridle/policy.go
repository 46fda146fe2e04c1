package main

// #include "internal.h"
import "C"

import (
	"maps"
	"slices"

	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/policyfile"
	"github.com/bridle/bridle/internal/spell"
	"github.com/bridle/bridle/runtime"
)

// policy holds a runtime policy, and tables that let a tick avoid lookups by name.
type policy struct {
	*runtime.Policy
	numbers   map[string]int      // the handles of its facts and their fields
	targets   []target            // by handle
	templates [][]commandTemplate // by goal and option, after the fallback's
}

// target is the fact or field that a handle denotes in one policy. It is zero if the policy does not declare the name.
type target struct {
	fact  *core.Fact
	field *core.Field // of the fact's objects, or nil for the fact itself
	// A reading of this kind, from low to low+span, is stored in slot without conversion.
	directKind C.uint32_t
	slot       int
	low        int64
	span       uint64
}

func newPolicy(name string, source []byte, readParent runtime.ParentReader) (C.bridle_policy, error) {
	loaded, err := runtime.LoadWithParents(name, source, readParent)
	if err != nil {
		return C.bridle_policy{}, err
	}
	p := &policy{Policy: loaded, numbers: map[string]int{}, templates: buildTemplates(loaded.Program())}
	for _, fact := range loaded.Program().Facts {
		t := target{fact: fact, slot: fact.Slot}
		if kind := getKind(&fact.Type); !fact.IsList() && !fact.Event && (kind == C.BRIDLE_INT || kind == C.BRIDLE_BOOL) {
			t.directKind, t.low, t.span = C.uint32_t(kind), fact.Type.Min, uint64(fact.Type.Max-fact.Type.Min+1)
		}
		p.registerName(fact.Name, t)
		if fact.Element != nil {
			continue
		}
		for _, field := range fact.Fields {
			p.registerName(fact.Name+"."+field.Name, target{fact: fact, field: field})
		}
	}
	return C.bridle_policy{opaque: newHandle(p)}, nil
}

func (p *policy) registerName(name string, t target) {
	number := factHandles.intern(name)
	p.targets = append(p.targets, make([]target, max(number+1-len(p.targets), 0))...)
	p.numbers[name], p.targets[number] = number, t
}

func callOnPolicy[T any](handle C.bridle_policy, out *T, produce func(*policy) (T, error)) C.bridle_status {
	return runExport(out, func() (none T, _ error) {
		p, err := findHandle[policy]("policy", handle.opaque)
		if err != nil {
			return none, err
		}
		return produce(p)
	})
}

//export bridle_policy_open
func bridle_policy_open(path *C.const_char, out *C.bridle_policy) C.bridle_status {
	return runExport(out, func() (none C.bridle_policy, _ error) {
		name, err := copyText("the path", path)
		if err != nil {
			return none, err
		}
		source, err := policyfile.Read(name)
		if err != nil {
			return none, err
		}
		return newPolicy(name, source, policyfile.ReadParent)
	})
}

//export bridle_policy_free
func bridle_policy_free(handle C.bridle_policy) C.bridle_status {
	if handle.opaque == 0 {
		return C.BRIDLE_OK
	}
	return callOnPolicy(handle, new(any), func(*policy) (any, error) {
		deleteHandle(handle.opaque)
		return nil, nil
	})
}

//export bridle_policy_fact
func bridle_policy_fact(handle C.bridle_policy, name *C.const_char, out *C.bridle_fact) C.bridle_status {
	return callOnPolicy(handle, out, func(p *policy) (C.bridle_fact, error) {
		text, err := copyText("the name", name)
		if err == nil && p.numbers[text] == 0 {
			err = newMisuseError("%s has no fact %s; %s", p.File(), text, spell.Hint(text, slices.Sorted(maps.Keys(p.numbers))))
		}
		return C.bridle_fact{opaque: C.uint32_t(p.numbers[text])}, err
	})
}

type factDescription struct {
	Name    string            `json:"name"`
	Handle  int               `json:"handle"`
	Type    string            `json:"type"`
	Members []string          `json:"members,omitempty"`
	Fields  []factDescription `json:"fields,omitempty"`
	Element *factDescription  `json:"element,omitempty"` // of a list of plain values
}

func (p *policy) describeField(prefix string, field *core.Field) factDescription {
	d := factDescription{Name: field.Name, Handle: p.numbers[prefix+field.Name], Type: field.Type.Name()}
	if field.Type.Kind == core.Member {
		d.Members = field.Type.Enum.Members
	}
	return d
}

//export bridle_policy_json
func bridle_policy_json(handle C.bridle_policy, out **C.char) C.bridle_status {
	return callOnPolicy(handle, out, func(p *policy) (*C.char, error) {
		descriptions := []factDescription{}
		for _, fact := range p.Program().Facts {
			d := p.describeField("", &fact.Field)
			if fact.Element != nil {
				d.Type, d.Element = "list", new(p.describeField("", fact.Element))
			} else {
				for _, field := range fact.Fields {
					d.Type, d.Fields = "list", append(d.Fields, p.describeField(fact.Name+".", field))
				}
			}
			descriptions = append(descriptions, d)
		}
		return encodeJSON(map[string]any{
			"name": p.Name(), "facts": descriptions, "goals": p.Goals(), "phrases": append([]string{}, p.Phrases()...), "outcomes": p.Outcomes(),
			"params": append([]string{}, p.Params()...), "tick_period_ns": p.TickPeriod().Nanoseconds(),
		})
	})
}
