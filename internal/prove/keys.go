package prove

import (
	"github.com/bridle/bridle/internal/aig"
	"github.com/bridle/bridle/internal/lang/core"
)

// isSharedKey returns the condition that more than one object of fact has key.
func (e *encoder) isSharedKey(fact *core.Fact, key number) aig.Wire {
	encoded := e.encodeList(fact)
	if shared, ok := encoded.sharedKeys[key.formatKey()]; ok {
		return shared
	}
	once, twice := aig.False, aig.False
	for i := 0; i < len(encoded.rows) && len(encoded.rows) <= maxRankedObjects; i++ {
		matches := e.And(encoded.rows[i].present, e.areValuesEqual(fact.Key.Type, encoded.rows[i].fields[fact.Key.Slot], value{truth: e.isEqual(key, constantNumber(1)), number: key}))
		once, twice = e.Or(once, matches), e.Or(twice, e.And(once, matches))
	}
	// An object that is not encoded, or not compared, may have the key too.
	hasOthers := e.isLess(constantNumber(int64(len(encoded.rows))), encoded.length.number)
	if len(encoded.rows) > maxRankedObjects {
		hasOthers = e.isLess(constantNumber(1), encoded.length.number)
	}
	hidden := hiddenDuplicate{key, e.And(hasOthers, e.getSharedFlag("duplicate "+fact.Name+" "+key.formatKey()))}
	encoded.hiddenDuplicates, encoded.sharedKeys[key.formatKey()] = append(encoded.hiddenDuplicates, hidden), e.Or(twice, hidden.exists)
	return encoded.sharedKeys[key.formatKey()]
}

// hiddenDuplicate holds the condition that an object outside a list's encoded rows has key.
type hiddenDuplicate struct {
	key    number
	exists aig.Wire
}

// encodeKey returns the value of a key as a number.
func (e *encoder) encodeKey(v value) number {
	if v.constant == nil {
		return e.selectNumber(v.truth, constantNumber(1), constantNumber(0))
	}
	return v.number
}

// assignKeys sets the keys of the objects that fillList added: first those of the hidden duplicates, and then unused ones.
func (r *rulesEncoder) assignKeys(fact *core.Fact, readings []int64) {
	encoded, keyType := r.lists[fact], fact.Key.Type
	firstAdded, used := 1, map[int64]bool{}
	var duplicateKeys []int64
	if encoded != nil {
		firstAdded = len(encoded.rows)
		for _, duplicate := range encoded.hiddenDuplicates {
			if r.ReadWire(duplicate.exists) {
				duplicateKeys = append(duplicateKeys, r.readNumber(duplicate.key))
			}
		}
	}
	next := min(max(0, keyType.Min), keyType.Max)
	for row := range fact.Len(readings) {
		key := &fact.Object(readings, row)[fact.Key.Slot]
		switch isAdded := row >= firstAdded; {
		case isAdded && len(duplicateKeys) > 0:
			*key, duplicateKeys = duplicateKeys[0], duplicateKeys[1:]
		case used[*key] && (isAdded || firstAdded > maxRankedObjects && len(duplicateKeys) == 0):
			for used[next] && next < keyType.Max {
				next++
			}
			*key = next
		}
		used[*key] = true
	}
}
