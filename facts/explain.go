package facts

import (
	"fmt"

	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/refusals"
)

// refuse returns the refusal for fact, whose value in the report is the unknown value v.
func (s *Schema) refuse(fact *Fact, v int64) refusals.Refusal {
	detail := s.notGivenDetails[fact.Index]
	if v != core.Unknown {
		detail = describeUnknown(fact, v)
	}
	return refusals.Refusal{Stage: refusals.Facts, Reason: refusals.NoEvidence, Subject: fact.Name, Detail: detail, Rule: refusals.At(s.program, fact.Span)}
}

// AppendRefusals adds a refusal for each fact of the last report that is unknown, other than an absent witness.
func (r *Readings) AppendRefusals(result []refusals.Refusal) []refusals.Refusal {
	for i, bounds := range r.schema.slotRanges {
		if v := r.frame.Get(bounds.slot); !core.Known(v) && !isAbsentWitness(r.schema.program.Facts[i], v) {
			result = append(result, r.schema.refuse(r.schema.program.Facts[i], v))
		}
	}
	return result
}

func describeUnknown(fact *Fact, v int64) string {
	switch cause, detail := CauseOf(v), detailOf(v); {
	case cause == Stale:
		return fmt.Sprintf("%s is stale: its last reading is %d ticks old, and stays fresh for %d", fact.Name, detail, fact.Fresh)
	case cause == Overfull:
		return fmt.Sprintf("%s has %d %ss, and holds %d", fact.Name, detail, fact.GetItemNoun(), fact.Capacity())
	case fact.Element != nil && detail > 0:
		return fmt.Sprintf("value %d of %s %s", detail, fact.Name, describeCause(cause, fact.Element.Type))
	case fact.IsList() && detail > 0:
		fieldCount := int64(len(fact.Fields))
		field := fact.Fields[detail%fieldCount]
		return fmt.Sprintf("%s of object %d of %s %s", field.Name, detail/fieldCount, fact.Name, describeCause(cause, field.Type))
	case fact.IsList() && cause == WrongType:
		return fact.Name + " is not a list of " + fact.GetItemNoun() + "s"
	case cause == OutOfRange && fact.Type.Kind == core.Number && max(detail, -detail) < maxDetail:
		return fact.Name + " is " + fact.Type.Format(detail) + ", outside " + fact.Type.Range()
	default:
		return fact.Name + " " + describeCause(cause, fact.Type)
	}
}

func describeCause(cause Cause, t core.Type) string {
	switch {
	case cause == NotGiven:
		return "was not given"
	case cause == Null:
		return "is null"
	case cause == NotANumber:
		return "is NaN"
	case cause == Unreadable:
		return "could have been in a message that could not be read"
	case cause == Overwritten:
		return "changed and changed back between two ticks: declare it as \"bool event\" to keep such a pulse"
	case cause == Conflicting:
		return "was given twice in one message"
	case cause == TooPrecise:
		return "crosses a threshold whichever way it is rounded: declare it with more digits than " + t.Range()
	case t.Kind == core.Member:
		return "is not one of " + t.Enum.FormatMembers()
	case t.Kind == core.ID:
		return "is not a 64-bit integer with all its digits"
	case t.Kind == core.Bool:
		return "is not true or false"
	case cause == OutOfRange:
		return "is outside " + t.Range()
	}
	return "is not a plain number"
}

// isAbsentWitness reports whether a fact is a witness that was not given, which is not an error.
func isAbsentWitness(fact *Fact, v int64) bool {
	return fact.Witness && !core.Known(v) && CauseOf(v) == NotGiven
}

// State is the human-readable form of a fact in the report.
type State struct {
	Name  string `json:"name"`
	Value string `json:"value"` // for a list, its length
	Known bool   `json:"known"`
	List  bool   `json:"list,omitempty"`
	Stale bool   `json:"stale,omitempty"`
	// Truncated marks a list from which "keep" dropped objects.
	Truncated bool  `json:"truncated,omitempty"`
	Age       int64 `json:"age,omitempty"` // ticks since a fresh fact's last reading
	// Witness marks a fact that can only narrow the admissible set, and Absent a witness with no reading.
	Witness bool `json:"witness,omitempty"`
	Absent  bool `json:"absent,omitempty"`
	// Values holds the items of a list of plain values.
	Values []string `json:"values,omitempty"`
	// Objects holds a list's objects, field by field.
	Objects [][]refusals.Reading `json:"objects,omitempty"`
	Refusal *refusals.Refusal    `json:"refusal,omitempty"`
}

// Explain describes each fact of the last report.
func (r *Readings) Explain() []State {
	slots := r.ReportValues()
	states := make([]State, len(r.schema.program.Facts))
	for i, fact := range r.schema.program.Facts {
		v := slots[fact.Slot]
		state := State{
			Name: fact.Name, Value: fact.Type.Format(min(v, fact.Type.Max)), Known: core.Known(v), List: fact.IsList(),
			Truncated: fact.IsTruncated(slots), Witness: fact.Witness, Absent: isAbsentWitness(fact, v),
		}
		if age := r.findAge(fact); age != nil {
			state.Age = *age
		}
		if !state.Known {
			state.Stale, state.Refusal = CauseOf(v) == Stale, new(r.schema.refuse(fact, v))
		}
		for row := 0; fact.IsList() && row < fact.Len(slots); row++ {
			if fact.Element != nil {
				state.Values = append(state.Values, fact.Element.Type.Format(fact.Object(slots, row)[0]))
			} else {
				state.Objects = append(state.Objects, Describe(fact.Fields, fact.Object(slots, row)))
			}
		}
		states[i] = state
	}
	return states
}

// Describe names and formats a row of values.
func Describe(fields []*Field, values []int64) []refusals.Reading {
	readings := make([]refusals.Reading, len(values))
	for i, v := range values {
		readings[i] = refusals.Reading{Name: fields[i].Name, Value: fields[i].Type.Format(v)}
	}
	return readings
}
