package wad

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// MapID identifies a map slot. Episode is zero in DOOM II, which has no episodes.
type MapID struct{ Episode, Number int }

var mapNamePattern = regexp.MustCompile(`^(?:E([1-9])M([1-9])|MAP(0?[1-9]|[1-9][0-9]))$`)

// ParseMapID reads a name such as E1M1 or MAP01, in either case.
func ParseMapID(name string) (MapID, error) {
	parts := mapNamePattern.FindStringSubmatch(strings.ToUpper(strings.TrimSpace(name)))
	if parts == nil {
		return MapID{}, fmt.Errorf("%q is not the name of a map, such as E1M1 or MAP01", name)
	}
	episode, _ := strconv.Atoi(parts[1]) // zero if absent
	number, _ := strconv.Atoi(parts[2] + parts[3])
	return MapID{episode, number}, nil
}

func (id MapID) String() string {
	if id.Episode == 0 {
		return fmt.Sprintf("MAP%02d", id.Number)
	}
	return fmt.Sprintf("E%dM%d", id.Episode, id.Number)
}

// MarshalText returns the map's name.
func (id MapID) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

// Compare orders maps by episode, then by number.
func (id MapID) Compare(other MapID) int {
	return cmp.Or(id.Episode-other.Episode, id.Number-other.Number)
}
