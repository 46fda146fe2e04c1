package main

// #include "internal.h"
import "C"

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
	"unsafe"

	"github.com/bridle/bridle/facts"
	"github.com/bridle/bridle/internal/ids"
	"github.com/bridle/bridle/internal/lang/core"
)

// readingHeader and payload are the two halves of a bridle_reading. A packet stores them in separate arrays.
type (
	readingHeader struct{ fact, kind C.uint32_t }
	payload       [8]byte
)

func (p *payload) asInteger() int64 { return *(*int64)(unsafe.Pointer(p)) }
func (p *payload) asMember() *byte  { return *(**byte)(unsafe.Pointer(p)) }

// readings is an array of readings, in the layout of bridle_tick or of a packet.
type readings struct {
	headers, payloads unsafe.Pointer
	stride, count     int
}

// readingWriter stores readings in report. It buffers the fields of the current object until that is complete.
type readingWriter struct {
	report      *facts.Readings
	targets     []target
	list        facts.List
	currentList *core.Fact // the list that was started last
	object      []int64    // the current object's fields, or empty
}

func (f *readingWriter) reset(report *facts.Readings, targets []target) {
	f.report, f.targets, f.currentList, f.object = report, targets, nil, f.object[:0]
}

// fillFromArray stores the readings passed to bridle_tick.
func (f *readingWriter) fillFromArray(first *C.const_reading, count C.size_t) error {
	input, err := borrowArray("the readings", first, count, maxReadings)
	if len(input) == 0 {
		return err
	}
	return f.storeAll(readings{unsafe.Pointer(first), unsafe.Pointer(&first.as), int(unsafe.Sizeof(*first)), len(input)})
}

// fillFromPacket stores the readings passed to bridle_tick_packet.
func (f *readingWriter) fillFromPacket(packet unsafe.Pointer) error {
	const word = int(unsafe.Sizeof(readingHeader{}))
	if packet == nil {
		return newMisuseError("the packet is NULL")
	}
	for *(*uint64)(packet) != 0 {
		headers, err := borrowArray("the packet", (*readingHeader)(unsafe.Add(packet, word)), C.size_t(*(*uint64)(packet)), maxReadings)
		if err == nil {
			err = f.storeAll(readings{unsafe.Add(packet, word), unsafe.Add(packet, word*(1+len(headers))), word, len(headers)})
		}
		if err != nil {
			return err
		}
		packet = unsafe.Add(packet, word*(1+2*len(headers)))
	}
	return nil
}

func (f *readingWriter) storeAll(in readings) error {
	slots, targets := f.report.Values(), f.targets
	for i := range in.count {
		h, p := *(*readingHeader)(unsafe.Add(in.headers, i*in.stride)), (*payload)(unsafe.Add(in.payloads, i*in.stride))
		t := &noTarget
		if uint(h.fact) < uint(len(targets)) {
			t = &targets[h.fact]
		}
		if v := p.asInteger(); h.kind == t.directKind && uint64(v-t.low) < t.span {
			slots[t.slot] = v
		} else if err := f.storeReading(h, p, t); err != nil {
			return newMisuseError("reading %d cannot be read: %w", i, err)
		}
	}
	f.endObject()
	return nil
}

var noTarget target

func (f *readingWriter) storeReading(h readingHeader, p *payload, t *target) error {
	switch {
	case h.kind == C.BRIDLE_NONE:
	case h.kind > C.BRIDLE_ID:
		return fmt.Errorf("there is no kind %d", h.kind)
	case h.fact == 0:
		return errors.New("its fact did not come from bridle_policy_fact")
	case t.fact == nil: // a fact of another policy, such as the one before a swap
	case t.field != nil:
		if t.fact != f.currentList || len(f.object) == 0 {
			return fmt.Errorf("%s.%s must follow a bridle_object of its list", t.fact.Name, t.field.Name)
		}
		f.object[t.field.Slot] = f.convertValue(t.field, h.kind, p)
	case !t.fact.IsList() || h.kind == C.BRIDLE_NULL:
		f.setFact(t.fact, f.convertValue(&t.fact.Field, h.kind, p))
	case h.kind == C.BRIDLE_LIST:
		f.endObject()
		f.list, f.currentList = f.report.List(t.fact), t.fact
	case h.kind == C.BRIDLE_OBJECT && t.fact.Element == nil:
		return f.startObject(t.fact)
	case t.fact == f.currentList && t.fact.Element != nil:
		f.list.Add([]int64{f.convertValue(t.fact.Element, h.kind, p)})
	default:
		f.setFact(t.fact, facts.Unknown(facts.WrongType))
	}
	return nil
}

func (f *readingWriter) setFact(fact *core.Fact, v int64) {
	f.report.Set(fact, v)
	if fact == f.currentList {
		f.currentList, f.object = nil, f.object[:0]
	}
}

func (f *readingWriter) startObject(list *core.Fact) error {
	if list != f.currentList {
		return fmt.Errorf("an object of %s must follow its bridle_list", list.Name)
	}
	f.endObject()
	f.object = slices.Grow(f.object, len(list.Fields))[:len(list.Fields)]
	for i := range f.object {
		f.object[i] = facts.Unknown(facts.NotGiven)
	}
	return nil
}

func (f *readingWriter) endObject() {
	if len(f.object) > 0 {
		f.list.Add(f.object)
		f.object = f.object[:0]
	}
}

func (f *readingWriter) convertValue(field *core.Field, kind C.uint32_t, p *payload) int64 {
	switch {
	case kind == C.BRIDLE_BOOL && uint64(p.asInteger()) <= 1:
		return facts.FromBool(field, p.asInteger() != 0)
	case kind == C.BRIDLE_INT:
		return f.report.FromID(field, ids.FromInt(p.asInteger()))
	case kind == C.BRIDLE_ID:
		return f.report.FromID(field, ids.FromUint(uint64(p.asInteger())))
	case kind == C.BRIDLE_FLOAT:
		return facts.FromFloat(field, math.Float64frombits(uint64(p.asInteger())))
	case kind == C.BRIDLE_NULL || kind == C.BRIDLE_ENUM && p.asMember() == nil:
		return facts.Unknown(facts.Null)
	case kind == C.BRIDLE_ENUM && field.Type.Kind == core.Number: // as for a JSON string
		return facts.FromNumeral(field, bytes.TrimSpace(borrowText(p.asMember())))
	case kind == C.BRIDLE_ENUM:
		return facts.FromMember(field, borrowText(p.asMember()))
	}
	return facts.Unknown(facts.WrongType)
}

//export bridle_mark_unreadable
func bridle_mark_unreadable(handle C.bridle_agent, fact C.bridle_fact) C.bridle_status {
	return runOnAgent(handle, func(a *agent) error {
		if fact.opaque == 0 {
			return newMisuseError("the fact did not come from bridle_policy_fact")
		}
		// As in a reading, a fact that the agent's policy does not declare is ignored.
		if targets := a.policy.targets; uint(fact.opaque) < uint(len(targets)) && targets[fact.opaque].fact != nil {
			a.core.Readings().MarkUnreadable(targets[fact.opaque].fact)
		}
		return nil
	})
}
