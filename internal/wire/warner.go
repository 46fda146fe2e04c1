package wire

import (
	"fmt"

	"github.com/bridle/bridle/internal/spell"
)

const (
	// MaxWarnings and maxNameLength bound the memory used for a stream with many distinct keys.
	MaxWarnings   = 1000
	maxNameLength = 200
)

// nameKind is the kind of an undeclared name, as a warning calls it.
type nameKind string

const (
	factName    nameKind = "fact"
	fieldName   nameKind = "field"
	outcomeName nameKind = "outcome"
)

// warner warns once of each name that the policy does not declare.
type warner struct {
	warn   func(string)
	warned map[string]bool
	key    []byte
}

// warnUndeclared warns of name, with the closest of candidates. For a field, list is the name of its list.
func (w *warner) warnUndeclared(kind nameKind, list string, name []byte, candidates func() []string) {
	name = name[:min(len(name), maxNameLength)]
	w.key = append(append(append(append(w.key[:0], kind...), list...), '.'), name...)
	if len(w.warned) >= MaxWarnings || w.warned[string(w.key)] {
		return
	}
	if w.warned == nil {
		w.warned = map[string]bool{}
	}
	w.warned[string(w.key)] = true
	if list != "" {
		list += "."
	}
	message := fmt.Sprintf("the policy has no %s %.80q, so it is ignored", kind, list+string(name))
	if suggestion, ok := spell.Likely(string(name), candidates()); ok {
		message += "; did you mean " + suggestion + "?"
	}
	if len(w.warned) == MaxWarnings {
		message += " (further names are ignored with no warning)"
	}
	w.warn(message)
}
