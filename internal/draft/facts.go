package draft

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/bridle/bridle/internal/fixed"
	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/internal/mapping"
)

const (
	tickPeriod = 100 * time.Millisecond
	maxFacts   = 200
	// maxMagnitude leaves a drafted number room for arithmetic. A greater integer is drafted as an id.
	maxMagnitude = 1e14
)

// fact is a drafted fact, or a field of a list's objects.
type fact struct {
	name  string
	topic string
	path  string
	// keys holds the levels of the topic and the keys of the path, from which the name is made.
	keys []string
	// observed describes the values at path, and value the scalars among them. value is nil for a yaw or a list of objects.
	observed, value *observation
	isYaw           bool
	fields          []*fact
	// lifetime is "", "held" or "fresh N".
	lifetime string
}

func (f *fact) isList() bool { return f.observed.kinds == arrayKind }

// factCollector finds the facts below one root.
type factCollector struct {
	topic, timePath string
	facts           []*fact
	// omittedPaths lists the values that no fact's type fits.
	omittedPaths []string
	// parent is the observation of a list's elements, or nil at the top level.
	parent *observation
	warn   func(string)
}

// listFacts returns the named facts of s, and the paths that are not drafted although they hold data.
func (s *survey) listFacts(warn func(string)) (facts []*fact, omittedPaths []string) {
	for _, topic := range s.topics.keys {
		c := &factCollector{topic: topic, timePath: s.timePath, warn: warn}
		c.collectFacts(s.topics.members[topic], "", strings.Split(topic, "/"))
		facts = append(facts, c.facts...)
		for _, path := range c.omittedPaths {
			omittedPaths = append(omittedPaths, strings.TrimSpace(topic+" "+path))
		}
	}
	for _, f := range facts[min(len(facts), maxFacts):] {
		omittedPaths = append(omittedPaths, strings.TrimSpace(f.topic+" "+f.path))
	}
	facts = facts[:min(len(facts), maxFacts)]
	for _, f := range facts {
		f.lifetime = s.chooseLifetime(f.observed)
	}
	return facts, omittedPaths
}

// chooseLifetime returns how long a reading of o stays known. With times, that is twice the mean interval between readings.
func (s *survey) chooseLifetime(o *observation) string {
	switch {
	case !s.isTimed && o.count >= s.rowCount:
		return ""
	case o.firstTime >= o.lastTime:
		return "held"
	case !s.isTimed:
		return fmt.Sprint("fresh ", o.longestGap)
	}
	meanInterval := float64(o.lastTime-o.firstTime) / float64(o.count-1)
	return fmt.Sprint("fresh ", int64(min(max(math.Round(2*meanInterval/float64(tickPeriod)), 2), core.MaxTicks)))
}

// isMetadata reports whether the member key describes a message, not the world.
func isMetadata(key string) bool {
	key = strings.ToLower(key)
	return slices.Contains([]string{"header", "stamp", "seq", "frame_id", "child_frame_id"}, key) || strings.HasSuffix(key, "covariance")
}

func (c *factCollector) collectFacts(o *observation, path string, keys []string) {
	next := &fact{topic: c.topic, path: path, keys: keys, observed: o}
	_, pathErr := mapping.ParsePath("." + path)
	switch {
	case o.count == 0 || path != "" && strings.EqualFold(path, c.timePath):
		return
	case path == mapping.OrdersKey || path == mapping.OutcomeKey:
		return
	case pathErr != nil:
		// No path can spell a key that has both kinds of quotes.
	case c.parent != nil && (o.count < c.parent.count || o.hasNaN):
		// One missing field would make the whole list unknown.
	case isQuaternion(o):
		next.isYaw, next.keys = true, append(slices.Clone(keys), "yaw")
	case o.kinds == objectKind:
		for _, key := range o.keys {
			if !isMetadata(key) {
				c.collectFacts(o.members[key], mapping.AppendKey(path, key), append(slices.Clone(keys), key))
			}
		}
		return
	case o.kinds == numberKind|textKind && o.textCount < o.finiteCount:
		c.warn(fmt.Sprintf("%s is drafted as a number, so a text such as %q makes it unknown", strings.TrimSpace(c.topic+" "+path), o.texts[0]))
		o.kinds = numberKind
		c.collectFacts(o, path, keys)
		return
	case isScalar(o):
		next.value = o
	case o.kinds == arrayKind && o.maxLength == 0:
		return
	case o.kinds != arrayKind || o.maxLength > core.MaxObjects || o.element == nil || c.parent != nil:
	case isScalar(o.element):
		next.value = o.element
	case o.element.kinds == objectKind:
		elements := &factCollector{parent: o.element, warn: c.warn}
		elements.collectFacts(o.element, "", nil)
		next.fields = elements.facts[:min(len(elements.facts), maxFacts)]
		for _, omitted := range elements.omittedPaths {
			c.omittedPaths = append(c.omittedPaths, path+"[:]."+omitted)
		}
	}
	if next.value == nil && !next.isYaw && len(next.fields) == 0 {
		c.omittedPaths = append(c.omittedPaths, path)
		return
	}
	c.facts = append(c.facts, next)
}

func isQuaternion(o *observation) bool {
	return o.kinds == objectKind && len(o.keys) == 4 && !slices.ContainsFunc([]string{"x", "y", "z", "w"}, func(key string) bool {
		component := o.members[key]
		return component == nil || component.kinds != numberKind || max(-component.low, component.high) > 1.01
	})
}

// isScalar reports whether one type of fact fits all values of o.
func isScalar(o *observation) bool {
	switch o.kinds {
	case numberKind:
		return o.finiteCount > 0 && (max(-o.low, o.high) < maxMagnitude || isID(o))
	case textKind:
		return len(o.texts) <= maxEnumMembers
	default:
		return o.kinds == boolKind
	}
}

func isID(o *observation) bool {
	return max(-o.low, o.high) >= maxMagnitude && o.decimals == 0 && o.low >= math.MinInt64 && o.high <= math.MaxUint64
}

// getRange returns the narrowest range with o.decimals that holds the numbers of o.
func (o *observation) getRange() (low, high int64) {
	roundOutward := func(value float64, direction int64) int64 {
		parsed, _ := fixed.ParseFloat(value, o.decimals) // value is finite
		if !parsed.IsExact() && parsed.Negative == (direction < 0) {
			return parsed.Cut + direction
		}
		return parsed.Cut
	}
	return roundOutward(o.low, -1), roundOutward(o.high, 1)
}
