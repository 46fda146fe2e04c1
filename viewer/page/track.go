package page

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/bridle/bridle/replays"
	"github.com/bridle/bridle/runtime"
	"github.com/bridle/bridle/shapes"
	"github.com/bridle/bridle/viewer/canvas"
	"github.com/bridle/bridle/viewer/internal/panels"
	"github.com/bridle/bridle/viewer/internal/theme"
	"github.com/bridle/bridle/viewer/internal/timeline"
	"github.com/bridle/bridle/viewer/internal/widgets"
)

// trackSummary describes the ticks [First, End) of one agent.
type trackSummary struct {
	Name, Note string
	First, End int64
	Segments   []segment
	Schemas    []*schema
	Extent     []canvas.Point // two opposite corners of all its shapes, or nil
	Layers     []string
}

// segment starts on a tick whose goal or marks differ from those of the previous tick.
type segment struct {
	Tick   int64
	Goal   string
	Colour canvas.Colour
	Marks  timeline.Marks
}

// writeTrack writes the chunks of e, which is the page's track number index.
func writeTrack(w *bufio.Writer, r *replays.Recording, e excerpt, index int, backgrounds *backgroundWriter) (*trackSummary, error) {
	whole := r.Tracks()[e.track]
	t := &trackSummary{Name: whole.Name, First: e.first, End: e.first}
	if e.end-e.first < whole.End-whole.First {
		t.Note = fmt.Sprintf("This is a part of the recording, which holds ticks %d to %d.", whole.First, whole.End-1)
	}
	var (
		err      error
		shapeMap widgets.Map
		values   valueEncoder
		c        = newChunk()
	)
	writeChunk := func() error {
		suffix := fmt.Sprint(index, "-", (t.End-1-t.First)/chunkTicks)
		writeErr := cmp.Or(writeCompressed(w, "chunk-"+suffix, c), writeCompressed(w, "values-"+suffix, values.ticks))
		c, values.ticks = newChunk(), values.ticks[:0]
		return writeErr
	}
	for d := range buildSheets(r, e, &err) {
		backgroundID, writeErr := backgrounds.writeOnce(d.Background())
		list := d.Shapes()
		shapeMap.SetShapes(d.Background(), list)
		t.addTick(d.Decision, d.sheet[panels.Action].Rows[0])
		c.addTick(d.Decision, d.sheet, list, backgroundID)
		values.addTick(d)
		if len(c.Ticks) == chunkTicks {
			writeErr = cmp.Or(writeErr, writeChunk())
		}
		if writeErr != nil {
			return t, writeErr
		}
	}
	if len(c.Ticks) > 0 {
		err = cmp.Or(err, writeChunk())
	}
	if err == nil && e.end == whole.End {
		err = r.Fault()
	}
	switch {
	case errors.Is(err, replays.ErrCut) && r.IsBeingWritten():
		t.Note = "The recording is in progress. This page ends at the last tick that was written."
	case errors.Is(err, replays.ErrCut):
		t.Note = "The recording ends here: it was cut off, or is still being written."
	case err != nil:
		t.Note = "It ends early: " + err.Error() + "."
	}
	t.Schemas, t.Extent, t.Layers = values.schemas, shapeMap.Extent, shapeMap.Layers.Names
	return t, err
}

func (t *trackSummary) addTick(d runtime.Decision, action panels.Row) {
	next := segment{t.End, action.Label, theme.GoalColour(action.Goal), timeline.Marks(0).WithTick(d)}
	if n := len(t.Segments); n == 0 || t.Segments[n-1].Goal != next.Goal || t.Segments[n-1].Marks != next.Marks {
		t.Segments = append(t.Segments, next)
	}
	t.End++
}

// backgroundWriter writes each distinct background once.
type backgroundWriter struct {
	out    *bufio.Writer
	ids    map[[sha256.Size]byte]string
	last   *shapes.Background
	lastID string
}

// writeOnce returns the ID of the element that holds background, or "" if background is nil.
func (b *backgroundWriter) writeOnce(background *shapes.Background) (id string, err error) {
	if background == nil {
		return "", nil
	}
	if background == b.last {
		return b.lastID, nil
	}
	encoded, err := json.Marshal(background)
	digest := sha256.Sum256(encoded)
	if err == nil && b.ids[digest] == "" {
		b.ids[digest] = fmt.Sprint("background-", len(b.ids))
		err = writeCompressed(b.out, b.ids[digest], json.RawMessage(encoded))
	}
	b.last, b.lastID = background, b.ids[digest]
	return b.lastID, err
}
