package facts

import (
	"github.com/bridle/bridle/internal/fixed"
	"github.com/bridle/bridle/internal/lang/core"
)

// linearSearchLimit is the number of members that are faster to compare than to look up in a map.
const linearSearchLimit = 8

// FromMember converts the external value of an enum member, or its case-insensitive name, to a value of f.
func FromMember[Text string | []byte](f *Field, name Text) int64 {
	if f.Type.Kind != core.Member {
		return Unknown(WrongType)
	}
	enum := f.Type.Enum
	for i := range min(len(enum.Members), linearSearchLimit) {
		if enum.Members[i] == string(name) {
			return int64(i)
		}
	}
	if member, ok := core.FindMember(enum, name); ok {
		return int64(member)
	}
	if number, ok := fixed.Parse(name, 0); ok && enum.AcceptsNumbers() {
		return fromMemberNumber(enum, number.Cut, number.IsExact())
	}
	return getElseMember(enum)
}

// fromMemberNumber converts a number with the integer part number to a member of enum.
func fromMemberNumber(enum *core.Enum, number int64, isInteger bool) int64 {
	if !enum.AcceptsNumbers() {
		return Unknown(WrongType)
	}
	if member, ok := enum.FindNumber(number); ok && isInteger {
		return int64(member)
	}
	return getElseMember(enum)
}

func getElseMember(enum *core.Enum) int64 {
	if member, ok := enum.GetElseMember(); ok {
		return int64(member)
	}
	return Unknown(OutOfRange)
}

// isDeclaredMember reports whether name denotes a member of enum other than by way of its "else" member.
func isDeclaredMember(enum *core.Enum, name string) bool {
	_, ok := core.FindMember(enum, name)
	return ok
}
