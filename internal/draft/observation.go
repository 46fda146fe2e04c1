package draft

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/buger/jsonparser"

	"github.com/bridle/bridle/internal/fixed"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/sheet"
	"github.com/bridle/bridle/internal/wire"
)

const (
	maxEnumMembers  = 32
	maxTextBytes    = 64
	maxDecimals     = 3
	maxDepth        = 32
	maxObservations = 20000
)

// kinds is a set of the types that a value has had.
type kinds uint8

const (
	boolKind kinds = 1 << iota
	numberKind
	textKind
	arrayKind
	objectKind
)

// observation summarises the values at one path.
type observation struct {
	kinds kinds
	// count is the number of values other than null. firstTime and lastTime are theirs, in nanoseconds or in rows.
	count, firstTime, lastTime, longestGap int64

	// low and high bound the finite numbers, of which there are finiteCount.
	low, high                       float64
	finiteCount                     int64
	decimals                        int
	hasNaN, hasPlusInf, hasMinusInf bool

	// texts has the distinct texts, and stops growing after maxEnumMembers+1.
	texts     []string
	textCount int64

	keys      []string // in the order of their first occurrence
	members   map[string]*observation
	element   *observation
	maxLength int
}

// observer adds the values of documents to observations.
type observer struct {
	document *wire.Document
	// style is nil unless the strings are the cells of a table.
	style            *sheet.Style
	time             int64
	observationCount int
	err              error
}

func (o *observation) getMember(key string) *observation {
	if o.members[key] == nil {
		if o.members == nil {
			o.members = map[string]*observation{}
		}
		o.keys, o.members[key] = append(o.keys, key), &observation{}
	}
	return o.members[key]
}

func (o *observation) getElement() *observation {
	if o.element == nil {
		o.element = &observation{}
	}
	return o.element
}

// markFloats gives decimals to each value that is a float in example, so that one whose values are all whole is not drafted as an int.
func (o *observation) markFloats(example *wire.Document, index int) {
	if string(example.GetJSON(index)) == "0.0" {
		o.decimals = maxDecimals
	}
	for _, child := range example.IterateChildren(index) {
		if example.GetKind(index) == jsonparser.Array {
			o.getElement().markFloats(example, child)
		} else {
			o.getMember(string(example.GetKey(child))).markFloats(example, child)
		}
	}
}

// observeValue adds the value at index, which is nested depth deep, to o.
func (r *observer) observeValue(o *observation, index, depth int) {
	kind := r.document.GetKind(index)
	if kind == jsonparser.Null || depth > maxDepth {
		return
	}
	switch kind {
	case jsonparser.Object:
		r.observeMembers(o, index, depth)
	case jsonparser.Array:
		o.kinds |= arrayKind
		for position, element := range r.document.IterateChildren(index) {
			o.maxLength = max(o.maxLength, position+1)
			if position == core.MaxObjects {
				break
			}
			r.observeValue(o.getElement(), element, depth+1)
		}
	case jsonparser.Boolean:
		o.kinds |= boolKind
	case jsonparser.Number:
		o.observeNumber(string(r.document.GetContent(index)))
	default:
		if !r.observeText(o, strings.TrimSpace(string(r.document.GetContent(index)))) {
			return
		}
	}
	if o.count == 0 {
		o.firstTime, o.lastTime = r.time, r.time
	}
	o.count++
	o.longestGap, o.lastTime = max(o.longestGap, r.time-o.lastTime), r.time
}

func (r *observer) observeMembers(o *observation, index, depth int) {
	o.kinds |= objectKind
	for _, child := range r.document.IterateChildren(index) {
		member := o.members[string(r.document.GetKey(child))]
		if member == nil && r.observationCount < maxObservations {
			r.observationCount++
			member = o.getMember(string(r.document.GetKey(child)))
		}
		if member != nil {
			r.observeValue(member, child, depth+1)
		}
	}
}

// observeText adds text as a number, a cell's boolean or a text. It returns false if text stands for no value.
func (r *observer) observeText(o *observation, text string) bool {
	numeral := text
	if r.style != nil {
		var err error
		numeral, err = r.style.NormalizeReading(text, maxDecimals)
		if err != nil && r.err == nil {
			r.err = &ambiguousNumberError{text, err}
		}
	}
	switch {
	case text == "" || r.style != nil && wire.IsNullCell(text):
		return false
	case o.observeNumber(numeral):
	case r.style != nil && slices.Contains([]string{"true", "false", "yes", "no"}, strings.ToLower(text)):
		o.kinds |= boolKind
	case len(text) > maxTextBytes:
		o.kinds |= textKind
		o.textCount++
		o.texts = slices.Repeat([]string{text[:maxTextBytes] + "…"}, maxEnumMembers+1)
	default:
		o.kinds |= textKind
		o.textCount++
		if len(o.texts) <= maxEnumMembers && !slices.Contains(o.texts, text) {
			o.texts = append(o.texts, text)
		}
	}
	return true
}

type ambiguousNumberError struct {
	text  string
	cause error
}

func (e *ambiguousNumberError) Error() string {
	return e.text + " " + e.cause.Error() + ", or pass --decimal"
}

// observeNumber adds numeral, and reports whether it is a number.
func (o *observation) observeNumber(numeral string) bool {
	value, err := strconv.ParseFloat(numeral, 64)
	switch {
	case err != nil || strings.ContainsAny(numeral, "xX_"):
		return false
	case math.IsNaN(value):
		o.hasNaN = true
	case math.IsInf(value, 0):
		o.hasPlusInf, o.hasMinusInf = o.hasPlusInf || value > 0, o.hasMinusInf || value < 0
	default:
		if o.finiteCount == 0 {
			o.low, o.high = value, value
		}
		o.finiteCount++
		o.low, o.high = min(o.low, value), max(o.high, value)
		for ; o.decimals < maxDecimals; o.decimals++ {
			if parsed, _ := fixed.Parse(numeral, o.decimals); parsed.IsExact() || math.Abs(value) >= maxMagnitude {
				break
			}
		}
	}
	o.kinds |= numberKind
	return true
}
