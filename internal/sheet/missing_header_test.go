package sheet

import (
	"errors"
	"strings"
	"testing"
)

func TestATableWithNoHeaderIsRefused(t *testing.T) {
	for text, hasHeader := range map[string]bool{
		"1,2\n3,4\n":                 false,
		"alice,10\nbob,20\n":         false,
		"alice;1,5\r\nbob;2,5\r\n":   false,
		"north,open\nsouth,open\n":   false,
		"r1,true,nan\nr2,false,1\n":  false,
		"2027-01-05T10:00:01Z,1.5\n": false,
		"2027-01-05T10:00:01Z,idle\n2027-01-05T10:00:02Z,busy\n": false,
		"name,amount\nalice,10\n":                                true,
		"name,city\nalice,Oslo\nname,city\n":                     true,
		"region,2026,2027\nnorth,10,20\n":                        true,
		"region,2027-01-01,2027-02-01\nnorth,1,2\n":              true,
		"id,1,2\n7,10,20\n":                                      true,
		"expected,1,2\nnorth,10,20\n":                            true,
	} {
		_, err := Open(strings.NewReader(text), []string{"expected"})
		lineErr, isLineErr := errors.AsType[*LineError](err)
		if hasHeader && err != nil || !hasHeader && (!isLineErr || !errors.Is(lineErr.Cause, ErrNoHeader)) {
			t.Errorf("%q: got error %v, expected hasHeader = %v", text, err, hasHeader)
		}
	}
}
