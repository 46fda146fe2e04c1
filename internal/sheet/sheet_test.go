package sheet

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"github.com/bridle/bridle/internal/fixed"
)

// readAll returns the header and the rows, with the error message in place of each invalid row.
func readAll(in io.Reader, expected ...string) (rows [][]string) {
	r, err := Open(in, expected)
	if err != nil {
		return [][]string{{err.Error()}}
	}
	for rows = append(rows, r.Header); ; {
		row, err := r.Next()
		if _, unreadable := errors.AsType[*LineError](err); unreadable {
			row = []string{err.Error()}
		} else if err != nil {
			return rows
		}
		rows = append(rows, slices.Clone(row))
	}
}

var savedTables = map[string]string{
	"\ufeffa,b\r\n1,2\r\n\r\n,\r\n3,4":        "[[a b] [1 2] [3 4]]",
	"a\tb\r1\t2\r":                            "[[a b] [1 2]]",
	"\xff\xfea\x00;\x00b\x00\n\x001\x00;\x00": "[[a b] [1 ]]",
	"Sales\n\na;b\n1,5;2\n":                   "[[a b] [1,5 2]]",
	"Sales, by region\n\na,b\nx,2\n":          "[[a b] [x 2]]",
	"a,b\n\nx,y\n\nz,w\n":                     "[[a b] [x y] [z w]]",
	"a\n1,5\n2\n2,25\n":                       "[[a] [1,5] [2] [2,25]]",
	"a,b\n1,5\n2,25\n":                        "[[a b] [1 5] [2 25]]",
	"a,b\n1,2\n\ufeffa,b\n3,4\n":              "[[a b] [1 2] [3 4]]",
	"a,b\n\"x,\r\ny\",6\" gap\n":              "[[a b] [line 2 cannot be read: " + errQuote.Error() + "] [y\" 6\" gap]]",
	"a,b\n\"x\"\"\ny\",2\n6\" gap,3\n":        "[[a b] [x\"\ny 2] [6\" gap 3]]",
}

func TestTablesAsTheyAreSaved(t *testing.T) {
	for text, expected := range savedTables {
		if actual := fmt.Sprint(readAll(strings.NewReader(text))); actual != expected {
			t.Errorf("%q: got %q", text, actual)
		}
	}
}

func TestOnlyTheRowThatExceedsALimitFails(t *testing.T) {
	for _, c := range []struct{ row, expected string }{
		{strings.Repeat("x", MaxLine-2) + ",1", "xxx"},
		{strings.Repeat("x", MaxLine-1) + ",1", "longer than 16 MiB"},
		{strings.Repeat("x", 2*MaxLine), "longer than 16 MiB"},
		{`"x` + strings.Repeat("\n", maxRowLines-1) + `x",1`, "x\n\n"},
		{`"x` + strings.Repeat("\n", maxRowLines), "not closed within 1000 lines"},
	} {
		rows := readAll(strings.NewReader("a,b\r\n1,2\r\n" + c.row + "\r\n3,4\r\n"))
		if len(rows) != 4 || !strings.Contains(rows[2][0], c.expected) || rows[3][1] != "4" {
			t.Errorf("%.20q: got %.80q", c.row, rows)
		}
	}
}

// numberCases maps each cell to its value in a table with decimal commas.
var numberCases = map[string]string{
	"12": "12", "-1,5": "-1.5", "−1.5": "-1.5", "1,234": "1.234", "1.234": "1234", "0.234": "0.234", "1.234,5": "1234.5", "1,234.5": "1234.5",
	"1.234.567": "1234567", "1 234,567": "1234.567", "1\u202f234": "1234", "1'234.50": "1234.50", ",5": ".5", "1,5E+3": "1.5E+3",
	"1.2.3": "", "1,23,456": "", "1 234.567,8": "", "12 34": "", "1,234,5": "", "$1": "", "-": "",
}

func TestNumbers(t *testing.T) {
	for cell, expected := range numberCases {
		actual, err := Style{DecimalComma: true, IsCertain: true}.NormalizeNumber(cell)
		if _, isNumeric := fixed.ParseDecimal(actual); err != nil || isNumeric != (expected != "") || isNumeric && actual != expected {
			t.Errorf("%s: got %s, %v", cell, actual, err)
		}
	}
}

var dateCases = map[string]error{
	"2027-01-31": nil, "2027/1/31": nil, "31.01.2027": nil, "31. 1. 2027": nil, "1/31/2027 0:00": nil, "31 Jan 2027": nil, "January 31, 2027": nil,
	"01/02/2027": ErrAmbiguousDate, "31/01/27": ErrNotDate, "2027-01-31 09:00": ErrNotDate, "30.02.2027": ErrNotDate, "1.31.2027": ErrNotDate,
}

func TestDates(t *testing.T) {
	day, _ := DayFirst.ParseDate("2027-01-31")
	for cell, expected := range dateCases {
		if actual, err := DateOrder("").ParseDate(cell); !errors.Is(err, expected) || err == nil && actual != day {
			t.Errorf("%s: got %d, %v", cell, actual, err)
		}
	}
}

// The lines do not depend on how the input is chunked, and there are no more rows than bytes.
func FuzzTable(f *testing.F) {
	for text := range savedTables {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if rows := readAll(bytes.NewReader(data), "a"); len(rows) > len(data)+1 {
			t.Errorf("%d rows", len(rows))
		}
		complete, byteByByte := NewLines(bytes.NewReader(data)), NewLines(iotest.OneByteReader(bytes.NewReader(data)))
		for complete.Next() {
			if !byteByByte.Next() || !bytes.Equal(complete.Text, byteByByte.Text) {
				t.Fatalf("line %d is %q, or %q", complete.Number, complete.Text, byteByByte.Text)
			}
		}
	})
}

// Rows that encoding/csv writes are read back unchanged.
func FuzzWrittenRows(f *testing.F) {
	f.Add("x, \"y\"\nz", "1,5", uint8(1))
	f.Fuzz(func(t *testing.T, a, b string, selector uint8) {
		if !utf8.ValidString(a+b) || strings.ContainsAny(a+b, "\r\ufeff") || strings.Count(a+b, "\n") >= maxRowLines {
			t.Skip()
		}
		var text bytes.Buffer
		writer := csv.NewWriter(&text)
		writer.Comma = rune(Delimiters[int(selector)%len(Delimiters)])
		if err := writer.WriteAll([][]string{{a, b, "."}, {b, a, "."}}); err != nil {
			t.Fatal(err)
		}
		r := NewReader(NewLines(&text), writer.Comma, []string{"a", "b", "c"})
		a, b = strings.TrimSpace(a), strings.TrimSpace(b)
		for _, expected := range [][]string{{a, b, "."}, {b, a, "."}} {
			if row, err := r.Next(); !slices.Equal(row, expected) {
				t.Fatalf("got %q, %v", row, err)
			}
		}
	})
}

// Normalising preserves a number's digits, and only an ambiguous number depends on the style. A date that parses with no order
// matches one of the two orders.
func FuzzCell(f *testing.F) {
	for cell := range numberCases {
		f.Add(cell)
	}
	for cell := range dateCases {
		f.Add(cell)
	}
	extractDigits := func(text string) string {
		return strings.Join(strings.FieldsFunc(text, func(c rune) bool { return c < '0' || c > '9' }), "")
	}
	f.Fuzz(func(t *testing.T, cell string) {
		point, _ := Style{IsCertain: true}.NormalizeNumber(cell)
		comma, _ := Style{DecimalComma: true, IsCertain: true}.NormalizeNumber(cell)
		if _, isDetected := DetectStyle(cell); extractDigits(point) != extractDigits(cell) || (point != comma) != IsAmbiguous(cell) || isDetected && point != comma {
			t.Errorf("%q or %q", point, comma)
		}
		dayFirst, _ := DayFirst.ParseDate(cell)
		monthFirst, _ := MonthFirst.ParseDate(cell)
		if date, err := DateOrder("").ParseDate(cell); err == nil && date != dayFirst && date != monthFirst {
			t.Errorf("%d is neither %d nor %d", date, dayFirst, monthFirst)
		}
	})
}
