package page

import (
	"bufio"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"errors"
	"slices"
	"strconv"

	"github.com/klauspost/compress/gzip"

	"github.com/bridle/bridle/runtime"
	"github.com/bridle/bridle/shapes"
	"github.com/bridle/bridle/viewer/internal/panels"
	"github.com/bridle/bridle/viewer/internal/theme"
)

// chunkTicks is the number of ticks that the browser decompresses at a time.
const chunkTicks = 500

// chunk is the content of consecutive ticks. Most rows repeat between ticks, so each text, style and row is stored once.
type chunk struct {
	Texts  []string
	Styles []rowStyle
	Rows   [][]int // a style index, then the indexes of listRowTexts, delta-encoded for compression
	Ticks  []encodedTick

	textIndexes, rowIndexes map[string]int
	styleIndexes            map[rowStyle]int
	keyBuffer               []byte
	previousSheet           panels.Sheet
}

type encodedTick struct {
	Panels     [panels.StageCount]any // for each panel, its row indexes, or its EmptyText
	Time       *int64                 `json:",omitempty"` // in Unix milliseconds
	Shapes     []shapes.Shape         `json:",omitempty"`
	Background string                 `json:",omitempty"` // the ID of its element
}

type rowStyle struct {
	Mark    panels.Mark
	Goal    int
	Colours theme.RowColours
}

func listRowTexts(row panels.Row) []string {
	texts := append(make([]string, 0, 6+3*len(row.Lines)), row.Label, row.Note, row.Value, row.Detail, row.RuleID, formatArrivalTick(row))
	for _, line := range row.Lines {
		texts = append(texts, strconv.Itoa(int(line.Kind)), line.Text, line.Value)
	}
	return texts
}

func formatArrivalTick(row panels.Row) string {
	if row.ArrivalTick == nil {
		return ""
	}
	return strconv.FormatInt(*row.ArrivalTick, 10)
}

func newChunk() *chunk {
	return &chunk{textIndexes: map[string]int{}, rowIndexes: map[string]int{}, styleIndexes: map[rowStyle]int{}}
}

func (c *chunk) addTick(d runtime.Decision, sheet panels.Sheet, list []shapes.Shape, backgroundID string) {
	tick := encodedTick{Shapes: list, Background: backgroundID}
	if timestamp, hasTime := d.Time(); hasTime {
		tick.Time = new(timestamp.UnixMilli())
	}
	for stage, panel := range sheet {
		rows, previous := make([]int, len(panel.Rows)), c.previousSheet[stage].Rows
		for i, row := range panel.Rows {
			if i < len(previous) && isSameRow(row, previous[i]) {
				indexes, _ := c.Ticks[len(c.Ticks)-1].Panels[stage].([]int)
				rows[i] = indexes[i]
			} else {
				rows[i] = c.internRow(row)
			}
		}
		tick.Panels[stage] = rows
		if len(rows) == 0 {
			tick.Panels[stage] = panel.EmptyText
		}
	}
	c.Ticks, c.previousSheet = append(c.Ticks, tick), sheet
}

func isSameRow(a, b panels.Row) bool {
	return a.Mark == b.Mark && a.Goal == b.Goal && a.Label == b.Label && a.Note == b.Note && a.Value == b.Value &&
		a.Detail == b.Detail && a.RuleID == b.RuleID && formatArrivalTick(a) == formatArrivalTick(b) && slices.Equal(a.Lines, b.Lines)
}

func (c *chunk) internRow(row panels.Row) int {
	l := rowStyle{row.Mark, row.Goal, theme.ColoursForRow(row)}
	parts := append(make([]int, 0, 7+3*len(row.Lines)), intern(c.styleIndexes, l, &c.Styles, l))
	previous := 0
	for _, text := range listRowTexts(row) {
		index := intern(c.textIndexes, text, &c.Texts, text)
		parts, previous = append(parts, index-previous), index
	}
	c.keyBuffer = c.keyBuffer[:0]
	for _, part := range parts {
		c.keyBuffer = binary.AppendVarint(c.keyBuffer, int64(part))
	}
	return intern(c.rowIndexes, string(c.keyBuffer), &c.Rows, parts)
}

// intern returns the index of key's item in list, and appends item if key is new.
func intern[K comparable, T any](indexes map[K]int, key K, list *[]T, item T) int {
	index, known := indexes[key]
	if !known {
		index = len(*list)
		indexes[key], *list = index, append(*list, item)
	}
	return index
}

// writeCompressed writes an element with id that holds value as JSON. It is compressed and encoded as base64, so that
// no text of a recording is parsed as markup.
func writeCompressed(w *bufio.Writer, id string, value any) error {
	_, _ = w.WriteString(`<script type="text/plain" id="` + id + `">`)
	text := base64.NewEncoder(base64.StdEncoding, w)
	compressed := gzip.NewWriter(text)
	encoder := json.NewEncoder(compressed)
	encoder.SetEscapeHTML(false)
	err := errors.Join(encoder.Encode(value), compressed.Close(), text.Close())
	_, _ = w.WriteString("</script>\n")
	return err
}
