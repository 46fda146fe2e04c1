package actuators

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/bridle/bridle/internal/fixed"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/spell"
)

// Command is an action with its arguments, and the choice that it comes from.
type Command struct {
	Goal, Option string // empty for the fallback
	Action       string
	Alongside    bool
	// IsObjectUnsigned is true if the key is an id that is not negative, so that uint64(Object) is its value.
	IsObjectUnsigned bool
	// Activation identifies this start of the command. It increases with each start, and an outcome may refer to it.
	Activation int64

	// List is the fact that the goal's object comes from, or nil.
	List *core.Fact
	// Object is that object's key, or its index in the report if the list has no key. For an id it is its 64 bits.
	Object int64

	// Params and Values are the arguments as the policy stores them. Int, Float, Bool, Enum and ID read them by name.
	Params []*core.Field
	Values []int64
}

// Has reports whether the action has an argument of this name.
func (c Command) Has(name string) bool { return core.Find(c.Params, name) != nil }

func (c Command) findArgument(name string, kind core.Kind) (core.Type, int64) {
	for i, param := range c.Params {
		if param.Name != name {
			continue
		}
		if param.Type.Kind != kind {
			panic(fmt.Sprintf("bridle: %s.%s is %s: read it with the method for that type", c.Action, name, param.Type.Name()))
		}
		return param.Type, c.Values[i]
	}
	panic(fmt.Sprintf("bridle: %s has no argument %s; %s", c.Action, name, spell.Hint(name, core.Names(c.Params))))
}

// Int returns a numeric argument, rounded toward zero. Like Float, Bool and
// Enum, it panics if the action has no such argument.
func (c Command) Int(name string) int {
	t, v := c.findArgument(name, core.Number)
	return int(fixed.Rescale(v, t.Scale, 0))
}

// Fixed returns a numeric argument as a count of 10^-digits, rounded toward zero.
func (c Command) Fixed(name string, digits int) int64 {
	t, v := c.findArgument(name, core.Number)
	return fixed.Rescale(v, t.Scale, digits)
}

// Float returns a numeric argument.
func (c Command) Float(name string) float64 {
	t, v := c.findArgument(name, core.Number)
	return fixed.ToFloat(v, t.Scale)
}

// Bool returns a boolean argument.
func (c Command) Bool(name string) bool {
	_, v := c.findArgument(name, core.Bool)
	return v != 0
}

// Enum returns the name of an enum argument's member.
func (c Command) Enum(name string) string {
	t, v := c.findArgument(name, core.Member)
	return t.Enum.Members[v]
}

// ID returns the 64 bits of an id argument. Convert them to int64 if the host's ids are signed.
func (c Command) ID(name string) uint64 {
	t, v := c.findArgument(name, core.ID)
	return t.IDs.Decode(v).Bits
}

// ExternalValue returns the text or the number that the policy gives an enum argument's member, or else its name.
func (c Command) ExternalValue(name string) string {
	t, v := c.findArgument(name, core.Member)
	return t.Enum.GetExternalValue(int(v)).Text
}

// ObjectName returns the object's key in policy syntax, or its index if the list has no key.
func (c Command) ObjectName() string {
	if c.IsObjectUnsigned {
		return strconv.FormatUint(uint64(c.Object), 10)
	}
	if c.List.Key == nil || c.List.Key.Type.Kind == core.ID {
		return fixed.Format(c.Object, 0)
	}
	return c.List.Key.Type.Format(c.Object)
}

// String returns the action and its arguments in policy syntax.
func (c Command) String() string {
	if len(c.Params) == 0 {
		return c.Action
	}
	args := make([]string, len(c.Params))
	for i, param := range c.Params {
		args[i] = param.Name + ": " + param.Type.Format(c.Values[i])
	}
	return c.Action + "(" + strings.Join(args, ", ") + ")"
}
