package mqtt

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	robotLevel   = "{robot}"
	maxNameSize  = 64
	maxTopicSize = 1024
)

// ValidateName returns an error unless name is valid as one topic level without wildcards.
func ValidateName(name string) error {
	switch {
	case name == "" || len(name) > maxNameSize:
		return fmt.Errorf("the name %.80q must have 1 to %d bytes", name, maxNameSize)
	case !isPrintable(name) || strings.ContainsAny(name, "/+#") || name[0] == '$':
		return fmt.Errorf("the name %q must be printable, have none of / + #, and not start with $", name)
	}
	return nil
}

func isPrintable(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) })
}

var fileNameReplacer = strings.NewReplacer(".", "%2E", "+", "%20")

// escapeFileName percent-encodes every character of robotName except letters, digits, - _ and ~.
func escapeFileName(robotName string) string {
	return fileNameReplacer.Replace(url.QueryEscape(robotName))
}

// Topic is an MQTT topic with {robot} as one of its levels. Only a Source may lack that level.
type Topic string

// isBroadcast reports whether t has no placeholder, so that its readings are for every robot.
func (t Topic) isBroadcast() bool { return t != "" && !strings.ContainsAny(string(t), "{}") }

func (t Topic) validate() error {
	if !slices.Contains(strings.Split(string(t), "/"), robotLevel) || strings.Count(string(t), robotLevel) > 1 {
		return fmt.Errorf("the topic %q must have %s once, as a whole level", t, robotLevel)
	}
	return t.validateCharacters()
}

func (t Topic) validateCharacters() error {
	if strings.ContainsAny(string(t), "+#") || t[0] == '$' || !isPrintable(string(t)) || len(t) > maxTopicSize {
		return fmt.Errorf("the topic %q must be printable, have no + or #, not start with $, and have at most %d bytes", t, maxTopicSize)
	}
	return nil
}

// Expand returns t with robotName in place of {robot}.
func (t Topic) Expand(robotName string) string {
	return strings.Replace(string(t), robotLevel, robotName, 1)
}

// matchRobot returns the level of topic that corresponds to {robot}, and whether the other levels match t.
func (t Topic) matchRobot(topic string) (string, bool) {
	prefix, suffix, _ := strings.Cut(string(t), robotLevel)
	name, hasPrefix := strings.CutPrefix(topic, prefix)
	name, hasSuffix := strings.CutSuffix(name, suffix)
	return name, hasPrefix && hasSuffix && !strings.Contains(name, "/")
}

// overlaps reports whether one message could match both topics.
func (t Topic) overlaps(other Topic) bool {
	return slices.EqualFunc(strings.Split(string(t), "/"), strings.Split(string(other), "/"), func(a, b string) bool {
		return a == b || a == robotLevel || b == robotLevel
	})
}

// Share is one of Count partitions of a fleet, by the hash of each robot's name. Index starts at 1.
type Share struct{ Index, Count int }

const maxShareCount = 1000

// UnmarshalText parses "2/3" or "2of3".
func (s *Share) UnmarshalText(text []byte) error {
	index, count, _ := strings.Cut(strings.Replace(string(text), "of", "/", 1), "/")
	s.Index, _ = strconv.Atoi(index)
	s.Count, _ = strconv.Atoi(count)
	if s.Index < 1 || s.Index > s.Count || s.Count > maxShareCount {
		return fmt.Errorf("%q is not a share: write 2/3 for the second of three processes, with %d at most", text, maxShareCount)
	}
	return nil
}

// MarshalText returns the form used in topics and file names.
func (s Share) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

func (s Share) String() string { return fmt.Sprintf("%dof%d", s.Index, s.Count) }

// Contains reports whether robotName is in the share. The result is the same on every machine.
func (s Share) Contains(robotName string) bool {
	if s.Count == 1 {
		return true
	}
	digest := sha256.Sum256([]byte(strings.ToLower(robotName)))
	return int(binary.BigEndian.Uint32(digest[:])%uint32(s.Count)) == s.Index-1
}

// overlaps reports whether one robot could be in both shares.
func (s Share) overlaps(other Share) bool { return s.Count != other.Count || s == other }
