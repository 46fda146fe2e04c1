package query

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/bridle/bridle/internal/wire"
	"github.com/bridle/bridle/replays"
)

// openStored opens the recording or the run log at the table's path.
func (r *openTable) openStored(ctx context.Context, in io.Reader, isLog bool) error {
	if r.isStream {
		return errors.New("a recording or a run's log cannot come through a pipe: name its file")
	}
	if isLog {
		return r.openLogs(false)
	}
	// Reading to EOF completes the hash.
	if _, err := io.Copy(io.Discard, in); err != nil {
		return err
	}
	recording, err := replays.Open(r.table.Path)
	if err != nil {
		return err
	}
	r.closers = append(r.closers, recording.Close)
	r.recordReader = newObjectFlattener(func(yield func(jsonRow, error) bool) { yieldTicks(ctx, recording, yield) }, r)
	return nil
}

// yieldTicks yields each tick of each agent in the format of "bridle export", with the agent's name.
func yieldTicks(ctx context.Context, recording *replays.Recording, yield func(jsonRow, error) bool) {
	var line []byte
	for i, track := range recording.Tracks() {
		name, _ := json.Marshal(track.Name) // a string always encodes
		for decision, err := range recording.Decisions(i) {
			err = errors.Join(err, ctx.Err())
			if err == nil {
				line = append(append(line[:0], `{"agent":`...), name...)
				start := len(line)
				line = wire.AppendAnswer(line, decision, true)
				line[start] = ','
			}
			if errors.Is(err, replays.ErrCut) {
				err = fmt.Errorf("%w, or is still being written: to ask about what is there, bridle export it first", err)
			}
			if !yield(jsonRow{text: line}, err) {
				return
			}
		}
	}
}
