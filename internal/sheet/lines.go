package sheet

import (
	"bufio"
	"bytes"
	"io"

	"github.com/bridle/bridle/internal/bom"
)

// MaxLine is the maximum length of an input line, in bytes.
const MaxLine = 16 << 20

// Lines reads lines that end in LF, CRLF or CR. It never blocks for input beyond the current line.
type Lines struct {
	scanner       *bufio.Scanner
	Number        int
	Text          []byte
	TooLong       bool // the line exceeds MaxLine, and Text may hold only its end
	afterCR       bool
	skipping      bool
	searchedBytes int // the prefix of the current line that is known to have no terminator
	pushedBack    [][]byte
}

// NewLines returns a reader of in, positioned before the first line. It decodes UTF-16 that has a byte-order mark.
func NewLines(in io.Reader) *Lines {
	l := &Lines{scanner: bufio.NewScanner(bom.NewReader(in))}
	l.scanner.Buffer(make([]byte, 64<<10), MaxLine+3)
	l.scanner.Split(l.splitLine)
	return l
}

func (l *Lines) splitLine(data []byte, atEOF bool) (advance int, line []byte, err error) {
	likelyTerminator, otherTerminator := byte('\n'), byte('\r')
	if len(data) > 0 && l.afterCR && data[0] == '\n' {
		data, advance = data[1:], 1
	} else if l.afterCR {
		likelyTerminator, otherTerminator = otherTerminator, likelyTerminator
	}
	end := l.searchedBytes + findByteOrEnd(data[l.searchedBytes:], likelyTerminator)
	end = l.searchedBytes + findByteOrEnd(data[l.searchedBytes:end], otherTerminator)
	l.searchedBytes = 0
	switch isTerminated := end < len(data); {
	case isTerminated || atEOF && (len(data) > 0 || l.skipping):
		l.afterCR, l.TooLong, l.skipping = isTerminated && data[end] == '\r', l.skipping || end > MaxLine, false
		return advance + min(end+1, len(data)), data[:end], nil
	case len(data) > MaxLine:
		l.afterCR, l.skipping = false, true
		return advance + len(data), nil, nil
	}
	l.searchedBytes = len(data)
	return 0, nil, nil
}

func findByteOrEnd(data []byte, c byte) int {
	if i := bytes.IndexByte(data, c); i >= 0 {
		return i
	}
	return len(data)
}

// Next moves to the next line, and reports whether there is one.
func (l *Lines) Next() bool {
	if len(l.pushedBack) > 0 {
		l.Number, l.Text, l.pushedBack = l.Number+1, l.pushedBack[0], l.pushedBack[1:]
		return true
	}
	if !l.scanner.Scan() {
		return false
	}
	l.Number, l.Text = l.Number+1, l.scanner.Bytes()
	return true
}

// unreadLines pushes lines back, so that Next returns them again.
func (l *Lines) unreadLines(lines [][]byte) {
	l.Number, l.pushedBack = l.Number-len(lines), append(lines, l.pushedBack...)
}

// NextNonBlank is Next, but skips blank lines.
func (l *Lines) NextNonBlank() bool {
	for l.Next() {
		if len(bytes.TrimSpace(l.Text)) > 0 || l.TooLong {
			return true
		}
	}
	return false
}

// Err returns the read error, if there was one.
func (l *Lines) Err() error { return l.scanner.Err() }

// GetFinalError returns the read error, or io.EOF if there was none.
func (l *Lines) GetFinalError() error {
	if err := l.scanner.Err(); err != nil {
		return err
	}
	return io.EOF
}
