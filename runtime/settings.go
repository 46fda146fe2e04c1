package runtime

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/bridle/bridle/facts"
	"github.com/bridle/bridle/internal/fixed"
	"github.com/bridle/bridle/internal/ids"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/spell"
	"github.com/bridle/bridle/refusals"
)

// Params lists the names of the policy's params.
func (p *Policy) Params() (names []string) {
	for _, h := range p.program.Histories {
		if h.Kind == core.Param {
			names = append(names, h.Name)
		}
	}
	return names
}

// SetParam sets a param of this agent, from the next tick on. value is a number, a bool, an id, an enum's member, a time.Duration,
// or any of those as text, such as "6 s". A value that the param cannot hold exactly is an error, and changes nothing.
func (a *Agent) SetParam(name string, value any) error {
	a.inbox.Lock()
	defer a.inbox.Unlock()
	_, text, err := a.policy.parseParam(name, fmt.Sprint(value))
	if err == nil {
		a.enqueue(Event{Kind: ParamEvent, Text: name + "=" + text})
	}
	return err
}

// SetParams calls SetParam for each entry of values, in the order of their names, up to the first error.
func (a *Agent) SetParams(values map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if err := a.SetParam(name, values[name]); err != nil {
			return err
		}
	}
	return nil
}

// parseParam returns the param called name, and text in policy syntax.
func (p *Policy) parseParam(name, text string) (h *core.History, normalized string, err error) {
	h = p.program.History(name)
	switch {
	case h != nil && h.Kind == core.Param:
	case p.Params() == nil:
		return nil, "", fmt.Errorf("%s has no param %s, or any other", p.File(), name)
	default:
		return nil, "", fmt.Errorf("%s has no param %s; %s", p.File(), name, spell.Hint(name, p.Params()))
	}
	text = strings.TrimSpace(text)
	numeral := text
	if duration, isDuration := parseDuration(text); isDuration && h.Type.Kind == core.Number {
		if p.program.TickPeriod == 0 {
			return nil, "", fmt.Errorf("the param %s cannot be %s: the policy declares no tick", name, text)
		}
		numeral = strconv.FormatInt(int64((duration+p.program.TickPeriod-1)/p.program.TickPeriod), 10)
	}
	normalized, ok := normalizeParamValue(h.Type, numeral)
	if !ok {
		return nil, "", fmt.Errorf("the param %s cannot be %q: it is %s", name, text, describeType(h.Type))
	}
	return h, normalized, nil
}

// normalizeParamValue fails unless text is exactly a value of t. A misspelt member is not the "else" member.
func normalizeParamValue(t core.Type, text string) (normalized string, ok bool) {
	switch t.Kind {
	case core.ID:
		id, ok := ids.Parse(text)
		return id.String(), ok
	case core.Member:
		member, ok := core.FindMember(t.Enum, text)
		return t.Enum.Members[member], ok
	default:
		value := facts.FromText(&core.Field{Type: t}, text)
		number, isNumber := fixed.Parse(text, t.Scale)
		return t.Format(value), core.Known(value) && (!isNumber || number.IsExact())
	}
}

// parseDuration accepts a time as a policy or a time.Duration spells it.
func parseDuration(text string) (time.Duration, bool) {
	if !strings.ContainsFunc(text, unicode.IsLetter) {
		return 0, false
	}
	duration, err := time.ParseDuration(strings.Replace(strings.ReplaceAll(text, " ", ""), "min", "m", 1))
	return duration, err == nil && duration >= 0
}

func describeType(t core.Type) string {
	switch t.Kind {
	case core.Number:
		return t.Name() + " " + t.Range()
	case core.Member:
		return "one of " + strings.Join(t.Enum.Members, ", ")
	default:
		return t.Name()
	}
}

// applyParam applies a ParamEvent, or adds a refusal to batch if the policy has changed and cannot take it.
func (a *Agent) applyParam(event *Event, batch *eventBatch) {
	name, text, _ := strings.Cut(event.Text, "=")
	h, text, err := a.policy.parseParam(name, text)
	if err != nil {
		batch.refusals = append(batch.refusals, refusals.Refusal{Stage: refusals.Facts, Reason: refusals.Unmappable, Subject: name, Detail: err.Error()})
		return
	}
	param := core.HistoryValue{History: h, Value: a.readings.FromText(&h.Field, text)}
	a.reportParamChange(param, batch)
	a.readings.SetHistory(param)
}

// SetSeed seeds the agent's random draws, from the next tick on. The agents of a crowd share a seed, and differ by name.
func (a *Agent) SetSeed(seed uint64, name string) {
	a.send(Event{Kind: SeedEvent, Text: strconv.FormatUint(core.HashValues(seed, name), 16)})
}

func (a *Agent) applySeed(event *Event) { a.seed, _ = strconv.ParseUint(event.Text, 16, 64) }

// HasRandomDraws reports whether some goal is "random", so that a seed matters.
func (p *Policy) HasRandomDraws() bool { return p.hasRandomDraws }

// takeDefaultSeed returns a seed that no other agent of p has been given, or zero if p needs none.
func (p *Policy) takeDefaultSeed() uint64 {
	if !p.hasRandomDraws {
		return 0
	}
	return core.HashValues("agent", p.seededAgentCount.Add(1))
}

// drawRandomBits returns the output of SplitMix64 for this tick and the lane of goal. Its state is the seed and the tick's number.
func (a *Agent) drawRandomBits(goal *core.Goal) uint64 {
	const increment = 0x9e3779b97f4a7c15
	return core.MixBits(core.MixBits(a.seed+uint64(goal.Lane)*increment) + uint64(a.ticks+1)*increment)
}
