// Package counterexample holds the inputs of a run that breaks a claim, simplifies them, and formats them.
package counterexample

import (
	"encoding/json"
	"slices"

	"github.com/bridle/bridle/internal/jsonline"
	"github.com/bridle/bridle/internal/lang/core"
)

// Omitted is the reading of a fact that a tick does not give. core.Unknown is a reading of null.
const Omitted = core.Unknown + 1

// Run is the inputs of an agent from its first tick.
type Run struct {
	// Facts gives the layout of the readings.
	Facts  []*core.Fact
	Params []Param
	// Seed is that of the draws of random goals, if HasSeed is set.
	Seed    uint64
	HasSeed bool
	// RepeatsOrders means that each tick gives its standing orders again, so that none lapses.
	RepeatsOrders bool
	Ticks         []Tick
}

// Param is a value that the host sets before the first tick.
type Param struct {
	Name  string
	Type  core.Type
	Value int64
}

// FormatValue returns the value in source syntax.
func (p Param) FormatValue() string { return p.Type.Format(p.Value) }

// Tick is the inputs of one tick. Several ticks may share its slices.
type Tick struct {
	Readings []int64
	// Standing holds the orders that, given in this sequence to an agent with none, leave those of the tick.
	Standing []Order
	Outcomes []string
	// Preferred holds the options, as GOAL.option, that memory must pick ahead of earlier ones.
	Preferred []string
}

// Order is the text of an order. It has an issuer only where it would else replace another.
type Order struct{ Text, Issuer string }

// MarshalJSON writes the order as a tick's input has it.
func (o Order) MarshalJSON() ([]byte, error) {
	if o.Issuer == "" {
		return json.Marshal(o.Text)
	}
	return json.Marshal(map[string]string{"text": o.Text, "issuer": o.Issuer})
}

// NeedsMemory reports whether the run depends on what memory prefers.
func (r *Run) NeedsMemory() bool {
	return slices.ContainsFunc(r.Ticks, func(t Tick) bool { return t.Preferred != nil })
}

// ListOrders returns the orders and the cancellations to give before the tick at index.
func (r *Run) ListOrders(index int) (orders []Order) {
	var previous []Order
	current := r.Ticks[index].Standing
	if index > 0 {
		previous = r.Ticks[index-1].Standing
	}
	if !r.RepeatsOrders && len(previous) <= len(current) && slices.Equal(previous, current[:len(previous)]) {
		return current[len(previous):]
	}
	for _, order := range previous {
		if cancellation := (Order{core.Cancel + " all", order.Issuer}); !slices.Contains(orders, cancellation) {
			orders = append(orders, cancellation)
		}
	}
	return append(orders, current...)
}

// AppendLine appends the tick at index as a line of input for "bridle run", without a line break.
func (r *Run) AppendLine(line []byte, index int) []byte {
	tick := &r.Ticks[index]
	given := slices.DeleteFunc(slices.Clone(r.Facts), func(fact *core.Fact) bool { return tick.Readings[fact.Slot] == Omitted })
	line = jsonline.AppendFactsAsInput(line, given, tick.Readings)
	line = AppendOrders(line, r.ListOrders(index))
	if len(tick.Outcomes) > 0 {
		line = appendMember(line, "outcome", tick.Outcomes)
	}
	if index == 0 {
		line = r.AppendSettings(line)
	}
	return line
}

// AppendSettings adds the seed and the params, if the run has any, to the object that ends line.
func (r *Run) AppendSettings(line []byte) []byte {
	settings, params := map[string]any{}, map[string]json.RawMessage{}
	for _, param := range r.Params {
		settings["params"], params[param.Name] = params, jsonline.AppendValue(nil, &param.Type, param.Value)
	}
	if r.HasSeed {
		settings["seed"] = r.Seed
	}
	if len(settings) == 0 {
		return line
	}
	return appendMember(line, "settings", settings)
}

// AppendOrders adds orders, if there are any, to the object that ends line.
func AppendOrders(line []byte, orders []Order) []byte {
	if len(orders) == 0 {
		return line
	}
	return appendMember(line, "orders", orders)
}

func appendMember(line []byte, key string, value any) []byte {
	encoded, _ := json.Marshal(value) // every caller's type encodes
	return append(append(jsonline.AppendKey(line[:len(line)-1], key), encoded...), '}')
}
