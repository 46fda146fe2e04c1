package facts

import (
	"errors"
	"fmt"
	"reflect"
	"unsafe"

	"github.com/bridle/bridle/internal/ids"
	"github.com/bridle/bridle/internal/lang/core"
)

// Binding sets facts from a Go value. It is derived by reflection once, and then reads fields by their offsets.
// With the readings of another policy, it sets the facts that have the same names there.
type Binding struct {
	schema *Schema
	// findSources matches the Go type to the facts of a schema. It returns those that match, even with an error.
	findSources         func(*Schema) ([]source, error)
	transient, retained factCopier
	hasRetained         bool
	isComplete          bool // it has a source for every fact
}

// source is where a fact's reading lies in the host's value.
type source struct {
	fieldReader
	fact *Fact
	list *listCopier // nil for a single value
}

// factCopier copies some facts from a struct.
type factCopier struct {
	scalars scalarCopier
	lists   []*listCopier // those that are not behind a pointer
	others  []source
}

// readingsCache holds what only some agents need, beyond their readings.
type readingsCache struct {
	rebound       map[*Binding]*Binding // for each binding of another policy, its counterpart
	object        []int64               // scratch
	ids           *ids.Holder           // nil until a large id is read
	rounding      *paramRounding        // for params that are not the defaults
	freshReadings []int64               // the unrounded readings of fresh facts, laid out like their slots
}

// BindStruct matches each fact to a field of structType.
func (s *Schema) BindStruct(structType reflect.Type) (*Binding, error) {
	if structType.Kind() != reflect.Struct {
		return nil, fmt.Errorf("%s is not a struct: bind the struct's own type, and hand Set a pointer", structType)
	}
	return s.newBinding(func(s *Schema) (sources []source, err error) {
		for _, fact := range s.program.Facts {
			var found source
			field, factErr := findStructField(structType, fact.Name)
			if factErr == nil {
				found, factErr = newSource(fact, field)
			}
			if factErr == nil {
				sources = append(sources, found)
			}
			err = errors.Join(err, factErr)
		}
		return sources, err
	})
}

// BindList matches the list called name to sliceType.
func (s *Schema) BindList(name string, sliceType reflect.Type) (*Binding, *Handle, error) {
	binding, err := s.newBinding(func(s *Schema) ([]source, error) {
		fact, err := s.findFact(name)
		if err != nil {
			return nil, err
		}
		found, err := newSource(fact, reflect.StructField{Type: sliceType})
		if err != nil {
			return nil, err
		}
		return []source{found}, nil
	})
	return binding, &Handle{schema: s, fact: s.program.Fact(name)}, err
}

func (s *Schema) newBinding(findSources func(*Schema) ([]source, error)) (*Binding, error) {
	sources, err := findSources(s)
	b := &Binding{schema: s, findSources: findSources, isComplete: len(sources) == len(s.program.Facts)}
	for _, found := range sources {
		copier := &b.transient
		if !isTransient(found.fact) {
			copier, b.hasRetained = &b.retained, true
		}
		switch {
		case found.list != nil && !found.isPointer:
			copier.lists = append(copier.lists, found.list)
		case found.list != nil || found.fact.Event || !copier.scalars.add(found.fieldReader):
			copier.others = append(copier.others, found)
		}
	}
	return b, err
}

func newSource(fact *Fact, field reflect.StructField) (s source, err error) {
	s.fact = fact
	if fact.IsList() {
		var sliceType reflect.Type
		s.fieldReader, sliceType = locateField(field)
		s.list, err = newListCopier(fact, sliceType, s.offset)
	} else {
		s.fieldReader, err = newFieldReader(&fact.Field, field)
	}
	return s, err
}

// Set gives r the readings in the value at base.
func (b *Binding) Set(r *Readings, base unsafe.Pointer) {
	if b.schema != r.schema {
		b = b.rebind(r)
	}
	b.transient.copy(r, r.Values(), base, false)
	if b.hasRetained {
		b.retained.copy(r, r.values, base, false)
	}
}

// SetForReport is Set for a caller that calls TakeReport next. It overwrites the last report, which spares a copy.
func (b *Binding) SetForReport(r *Readings, base unsafe.Pointer) {
	if b.schema != r.schema || r.hasPending || !b.isComplete {
		b.Set(r, base)
		return
	}
	r.isInFrame = true
	b.transient.copy(r, r.ReportValues(), base, true)
	if b.hasRetained {
		b.retained.copy(r, r.values, base, false)
	}
}

func (r *Readings) getCache() *readingsCache {
	if r.cache == nil {
		r.cache = &readingsCache{}
	}
	return r.cache
}

// rebind returns the binding for the policy of r. A fact that the host's type cannot give gets no reading.
func (b *Binding) rebind(r *Readings) *Binding {
	cache := r.getCache()
	if cache.rebound == nil {
		cache.rebound = map[*Binding]*Binding{}
	}
	if cache.rebound[b] == nil {
		cache.rebound[b], _ = r.schema.newBinding(b.findSources)
	}
	return cache.rebound[b]
}

// copy writes the readings into values. If isReport is true, a nil pointer makes its fact unknown, where it would else leave it.
func (c *factCopier) copy(r *Readings, values []int64, base unsafe.Pointer, isReport bool) {
	if !c.scalars.copy(unsafe.SliceData(values), base) {
		c.scalars.convertNumbers(r, values, base)
	}
	for _, list := range c.lists {
		list.copy(r, values, unsafe.Add(base, list.offset))
	}
	for i := range c.others {
		s := &c.others[i]
		switch address := s.findValue(base); {
		case address == nil:
			if isReport {
				values[s.fact.Slot] = core.Unknown
			}
		case s.list != nil:
			s.list.copy(r, values, address)
		case s.fact.Event:
			r.Set(s.fact, s.read(r, address))
		default:
			values[s.fact.Slot] = s.read(r, address)
		}
	}
}
