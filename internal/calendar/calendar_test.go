package calendar

import (
	"testing"
	"time"

	"github.com/bridle/bridle/internal/fixed"
)

func TestDayNumbers(t *testing.T) {
	for text, expected := range map[string]int64{"0001-01-01": 0, "1970-01-01": 719_162, "2000-02-29": 730_178, "9999-12-31": MaxDay} {
		if actual, _, ok := ParseDate(text); !ok || actual != expected || FormatDate(expected) != text {
			t.Errorf("ParseDate(%q) = %d, %v; FormatDate(%d) = %s", text, actual, ok, expected, FormatDate(expected))
		}
	}
	for _, text := range []string{"0000-01-01", "1900-02-29", "2027-04-31", "2027-13-01", "2027-01-00", "2027-01-1x", "2027-01-011"} {
		if _, _, ok := ParseDate(text); ok {
			t.Errorf("ParseDate(%q) succeeded", text)
		}
	}
}

func TestTimesOfDay(t *testing.T) {
	for text, expected := range map[string]string{
		"9:05": "32700", "12:00 AM": "0", "12:00:01 pm": "43201", "1:00\u202fPM": "46800", "0:00:00,25": "0.25", "100:00:00": "360000",
		"2:00+02": "0", "2:00 -0130": "12600", "2:00 UTC": "7200", "9": "", "9:5": "", "9:61": "", "13:00 PM": "", "9:00 CET": "", "9:00:00.": "",
	} {
		if actual, ok := ParseTimeOfDay(text); ok != (expected != "") || ok && actual.Seconds.String() != expected {
			t.Errorf("ParseTimeOfDay(%q) = %v, %v", text, actual, ok)
		}
	}
}

// Every timestamp that the standard library formats as RFC 3339 parses to the same instant.
func FuzzTimestamp(f *testing.F) {
	f.Add("2027-01-05T10:30:00.5+02:00")
	f.Add("0001-01-01T00:00:00-11:45")
	f.Fuzz(func(t *testing.T, text string) {
		actual, ok := ParseTimestamp(text)
		instant, err := time.Parse(time.RFC3339Nano, text)
		if _, offset := instant.Zone(); err != nil || instant.Format(time.RFC3339Nano) != text || instant.Year() == 0 || max(offset, -offset) >= SecondsPerDay {
			return
		}
		expected := fixed.NewDecimal(instant.Unix()+unixEpochDay*SecondsPerDay, 0).Add(fixed.NewDecimal(int64(instant.Nanosecond()), 9))
		if !ok || actual.Zone != Offset || actual.Seconds.Cmp(expected) != 0 {
			t.Errorf("ParseTimestamp(%q) = %v, %v; expected %v", text, actual, ok, expected)
		}
	})
}
