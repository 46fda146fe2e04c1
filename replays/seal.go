package replays

import (
	"errors"
	"io"

	"github.com/bridle/bridle/internal/replace"
)

// Seal repairs the truncated recording at path: it writes an end frame after the last complete frame. It does not change a
// complete or a damaged recording, and fails for one that is still being written.
func Seal(path string) (err error) {
	file, err := replace.OpenLocked(path)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	r, err := openFile(file.File)
	if err != nil {
		return err
	} else if !errors.Is(r.fault, ErrCut) {
		return r.fault
	}
	w := &Writer{out: io.NewOffsetWriter(file, r.endOffset), index: r.index}
	w.size.Store(r.endOffset)
	w.setError(file.Truncate(r.endOffset))
	w.writeEndFrame()
	return errors.Join(w.getError(), file.Sync())
}
