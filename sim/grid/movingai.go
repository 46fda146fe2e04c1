package grid

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/bridle/bridle/internal/bom"
)

// lineReader reads the non-blank lines of a text, and tracks the line number.
type lineReader struct {
	scanner    *bufio.Scanner
	lineNumber int
	line       string
}

func newLineReader(r io.Reader) *lineReader {
	scanner := bufio.NewScanner(bom.NewReader(r))
	scanner.Buffer(nil, 2*MaxTiles)
	return &lineReader{scanner: scanner}
}

func (l *lineReader) scan() bool {
	for l.scanner.Scan() {
		l.lineNumber++
		l.line = strings.TrimSpace(l.scanner.Text())
		if l.line != "" {
			return true
		}
	}
	return false
}

// addLineNumber prefixes cause with the current line number. A read error takes precedence over cause.
func (l *lineReader) addLineNumber(cause error) error {
	if err := l.scanner.Err(); errors.Is(err, bufio.ErrTooLong) {
		return fmt.Errorf("line %d: it is too long for a row of a map, which has at most %d tiles", l.lineNumber+1, MaxTiles)
	} else if err != nil {
		return fmt.Errorf("line %d: %w", l.lineNumber+1, err)
	}
	if cause != nil {
		return fmt.Errorf("line %d: %w", max(l.lineNumber, 1), cause)
	}
	return nil
}

// ReadMap reads a map in the format of the Moving AI benchmarks. Ground and
// swamp (. G S) are open. Trees, water and the void (T W @ O) are blocked.
func ReadMap(r io.Reader) (*Grid, error) {
	reader := newLineReader(r)
	g, err := readMapHeader(reader)
	if err == nil {
		err = g.readRows(reader)
	}
	if err := reader.addLineNumber(err); err != nil {
		return nil, err
	}
	return g, nil
}

var errOnlyCR = errors.New("the lines end in CR alone: save the file with LF or CR LF")

func readMapHeader(reader *lineReader) (*Grid, error) {
	size := map[string]int{}
	for reader.scan() {
		if strings.Contains(reader.line, "\r") {
			return nil, errOnlyCR
		}
		words := strings.Fields(strings.ToLower(reader.line))
		switch key := words[0]; key {
		case "type":
		case "width", "height":
			n, err := strconv.Atoi(strings.Join(words[1:], " "))
			if err != nil || n < 1 {
				return nil, fmt.Errorf("the %s must be a whole number above 0, but the line is %.40q", key, reader.line)
			}
			size[key] = n
		case "map":
			width, height := size["width"], size["height"]
			if width == 0 || height == 0 {
				return nil, errors.New(`"width" and "height" must come before "map"`)
			}
			if err := checkSize(width, height); err != nil {
				return nil, err
			}
			return New(width, height), nil
		default:
			return nil, fmt.Errorf(`a Moving AI map begins with "type", "height", "width" and "map", not %.40q`, reader.line)
		}
	}
	return nil, errors.New(`the file ends before the line "map" of a Moving AI map`)
}

func (g *Grid) readRows(reader *lineReader) error {
	for y := range g.Height {
		if !reader.scan() {
			return fmt.Errorf("the map ends after %d of its %d rows", y, g.Height)
		}
		row := []rune(reader.line)
		if len(row) != g.Width {
			return fmt.Errorf("the row has %d tiles, but the width is %d", len(row), g.Width)
		}
		for x, tile := range row {
			if !strings.ContainsRune(".GSTW@O", tile) {
				return fmt.Errorf("%q in column %d is not a tile: open ones are . G S, and blocked ones @ O T W", tile, x+1)
			}
			g.Set(Point{x, y}, strings.ContainsRune(".GS", tile))
		}
	}
	if reader.scan() {
		return fmt.Errorf("the map has more rows than its height of %d", g.Height)
	}
	return nil
}

// Problem is one line of a Moving AI scenario.
type Problem struct {
	Map         string
	Start, Goal Point
	Optimal     int // the length of the shortest route in the units of an octile field, rounded
}

// ReadScenario reads a scenario in the format of the Moving AI benchmarks.
func ReadScenario(r io.Reader) ([]Problem, error) {
	reader := newLineReader(r)
	if !reader.scan() || !strings.HasPrefix(strings.ToLower(reader.line), "version") {
		return nil, reader.addLineNumber(errors.New(`a Moving AI scenario begins with "version"`))
	}
	if strings.Contains(reader.line, "\r") {
		return nil, reader.addLineNumber(errOnlyCR)
	}
	var problems []Problem
	for reader.scan() {
		problem, err := parseProblem(strings.Fields(reader.line))
		if err != nil {
			return nil, reader.addLineNumber(err)
		}
		problems = append(problems, problem)
	}
	return problems, reader.addLineNumber(nil)
}

func parseProblem(fields []string) (Problem, error) {
	if len(fields) < 9 {
		return Problem{}, fmt.Errorf("%d fields, where a problem has 9: bucket, map, width, height, start x and y, goal x and y, length", len(fields))
	}
	// The numbers are counted from the end, since the map's name may hold spaces.
	name, numbers := fields[1:len(fields)-7], fields[len(fields)-7:]
	p := Problem{Map: strings.Join(name, " ")}
	var width, height int
	for i, target := range []*int{&width, &height, &p.Start.X, &p.Start.Y, &p.Goal.X, &p.Goal.Y} {
		n, err := strconv.Atoi(numbers[i])
		if err != nil {
			return p, fmt.Errorf("%.40q is not a whole number", numbers[i])
		}
		*target = n
	}
	if err := checkSize(width, height); err != nil {
		return p, err
	}
	if bounds := (Rect{Max: Point{width - 1, height - 1}}); !bounds.Contains(p.Start) || !bounds.Contains(p.Goal) {
		return p, fmt.Errorf("the start or the goal lies outside the map of %d by %d", width, height)
	}
	integerPart, fraction, _ := strings.Cut(numbers[6], ".")
	millionths, err := strconv.ParseUint(integerPart+(fraction + "000000")[:6], 10, 41)
	if err != nil {
		return p, fmt.Errorf("%.40q is not a length such as 13.657", numbers[6])
	}
	p.Optimal = int((millionths*Straight + 500_000) / 1_000_000)
	return p, nil
}
