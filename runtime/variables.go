package runtime

import (
	"fmt"

	"github.com/bridle/bridle/internal/fixed"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/spell"
)

// Value returns a state or a param, as the tick had it, in policy syntax. It returns false if the policy has none called name.
func (d Decision) Value(name string) (string, bool) {
	h := d.agent.policy.program.History(name)
	if h == nil {
		return "", false
	}
	return h.Type.Format(d.agent.readings.GetHistory(h)), true
}

func (d Decision) readVariable(name string, kind core.Kind) (*core.Type, int64) {
	program := d.agent.policy.program
	switch h := program.History(name); {
	case h == nil || !h.IsTotal:
		panic(fmt.Sprintf("bridle: %s has no state or param %s; %s", program.File, name, spell.Hint(name, core.Names(program.Histories))))
	case h.Type.Kind != kind:
		panic(fmt.Sprintf("bridle: %s is %s: read it with the method for that type", name, h.Type.Name()))
	default:
		return &h.Type, d.agent.readings.GetHistory(h)
	}
}

// Int returns a numeric state or param, rounded toward zero. Like Float, Bool and Enum, it panics if the policy has none called name.
func (d Decision) Int(name string) int {
	t, value := d.readVariable(name, core.Number)
	return int(fixed.Rescale(value, t.Scale, 0))
}

// Float returns a numeric state or param.
func (d Decision) Float(name string) float64 {
	t, value := d.readVariable(name, core.Number)
	return fixed.ToFloat(value, t.Scale)
}

// Bool returns a boolean state or param.
func (d Decision) Bool(name string) bool {
	_, value := d.readVariable(name, core.Bool)
	return value != 0
}

// ID returns the 64 bits of a state or a param whose type is id.
func (d Decision) ID(name string) uint64 {
	t, value := d.readVariable(name, core.ID)
	return t.IDs.Decode(value).Bits
}

// Enum returns the name of the member that a state or a param holds.
func (d Decision) Enum(name string) string {
	t, value := d.readVariable(name, core.Member)
	return t.Enum.Members[value]
}
