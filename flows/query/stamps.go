package query

import (
	"slices"
	"strings"

	"github.com/bridle/bridle/internal/calendar"
	"github.com/bridle/bridle/internal/fixed"
	"github.com/bridle/bridle/internal/lang/querylang"
	"github.com/bridle/bridle/internal/mapping"
)

// isPathNamed reports whether the query names o.path itself.
func (o *objectFlattener) isPathNamed() bool {
	isNamed, isCached := o.isNamedByPath[string(o.path)]
	if !isCached {
		path := "." + querylang.NormalizeColumnName(string(o.path))
		isNamed = slices.ContainsFunc(o.expectedNames, func(name string) bool { return strings.HasSuffix(path, "."+querylang.NormalizeColumnName(name)) })
		if len(o.isNamedByPath) < maxColumns && len(o.path) <= maxNameBytes {
			o.isNamedByPath[string(o.path)] = isNamed
		}
	}
	return isNamed
}

// flattenStamp sets the cell at o.path to a timestamp, if the query names that path and object is a ROS time.
func (o *objectFlattener) flattenStamp(object []byte) error {
	if !o.isPathNamed() {
		return nil
	}
	seconds, isStamp := mapping.ParseStamp(object)
	if !isStamp {
		return nil
	}
	text, _ := calendar.FormatTimestamp(seconds.Add(fixed.NewDecimal(calendar.UnixEpochSeconds, 0)), "Z") // empty, so missing, outside its years
	return o.setCell(text)
}
