package core

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// ExternalValue is the text or the integer by which other systems denote a member of an enum.
type ExternalValue struct {
	Text     string // for an integer, its decimal form
	IsNumber bool
}

// externalValues holds what an enum declares besides the names of its members.
type externalValues struct {
	byMember map[int]ExternalValue
	byText   map[string]int
	byNumber map[int64]int
	// letterHashes holds hashLetters of each normalised name. It is nil unless the enum has an "else" member.
	letterHashes map[uint64]bool
	elseMember   int
}

// SetExternalValue gives member a value, which must not denote another member. Only the checker calls it.
func (e *Enum) SetExternalValue(member int, value ExternalValue) {
	if e.external.byMember == nil {
		e.external.byMember, e.external.byNumber = map[int]ExternalValue{}, map[int64]int{}
	}
	e.external.byMember[member] = value
	setEntry(&e.external.byText, value.Text, member)
	if number, err := strconv.ParseInt(value.Text, 10, 64); err == nil && strconv.FormatInt(number, 10) == value.Text {
		e.external.byNumber[number] = member
	}
}

// SetElseMember makes member stand for all undeclared values. Only the checker calls it, after the last AddMember.
func (e *Enum) SetElseMember(member int) {
	e.external.elseMember, e.external.letterHashes = member, map[uint64]bool{}
	for name := range e.byNormalizedName {
		hash, _ := hashLetters(name)
		e.external.letterHashes[hash] = true
	}
}

// GetElseMember returns the index of the "else" member, if there is one.
func (e *Enum) GetElseMember() (member int, ok bool) {
	return e.external.elseMember, e.external.letterHashes != nil
}

// GetExternalValue returns the declared value of member, or else its name.
func (e *Enum) GetExternalValue(member int) ExternalValue {
	if value, ok := e.external.byMember[member]; ok {
		return value
	}
	return ExternalValue{Text: e.Members[member]}
}

// HasNumbers reports whether some member has an integer as its external value.
func (e *Enum) HasNumbers() bool { return len(e.external.byNumber) > 0 }

// AcceptsNumbers reports whether some number denotes a member, which may be the "else" member.
func (e *Enum) AcceptsNumbers() bool { return e.HasNumbers() || e.external.letterHashes != nil }

// FindNumber returns the member whose external value is number.
func (e *Enum) FindNumber(number int64) (member int, ok bool) {
	member, ok = e.external.byNumber[number]
	return member, ok
}

// FindMember returns the member of e that has text as its external value, or as its name in any letter case.
// It does not fall back to the "else" member.
func FindMember[Text string | []byte](e *Enum, text Text) (member int, ok bool) {
	if member, ok := e.byName[string(text)]; ok {
		return member, true
	}
	if member, ok := e.external.byText[string(text)]; ok {
		return member, true
	}
	// Undeclared values are normal input with an "else" member, so they avoid Words, which allocates.
	if hash, isASCII := hashLetters(text); isASCII && e.external.letterHashes != nil && !e.external.letterHashes[hash] {
		return 0, false
	}
	member, ok = e.byNormalizedName[strings.Join(Words(string(text)), " ")]
	return member, ok
}

// hashLetters hashes the ASCII letters and non-zero digits of text, without regard to letter case.
func hashLetters[Text string | []byte](text Text) (hash uint64, isASCII bool) {
	isASCII = true
	for i := range len(text) {
		if lower := text[i] | ('a' - 'A'); 'a' <= lower && lower <= 'z' || '1' <= text[i] && text[i] <= '9' {
			hash = hash*131 + uint64(lower)
		}
		isASCII = isASCII && text[i] < utf8.RuneSelf
	}
	return hash, isASCII
}

// FormatMembers returns the members in source syntax, with commas between them.
func (e *Enum) FormatMembers() string {
	texts := make([]string, len(e.Members))
	for i, name := range e.Members {
		if member, ok := e.GetElseMember(); ok && member == i {
			name = "else " + name
		}
		if value, ok := e.external.byMember[i]; ok && value.IsNumber {
			name += " = " + value.Text
		} else if ok {
			name += ` = "` + value.Text + `"`
		}
		texts[i] = name
	}
	return strings.Join(texts, ", ")
}
