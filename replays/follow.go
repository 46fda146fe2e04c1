package replays

import (
	"errors"
	"slices"
)

// Grown returns a recording that includes the frames appended to r's file since r was opened, or r if the file is unchanged.
// While the file is being written, its Fault is ErrCut. Both share the file, so close only one of them.
func (r *Recording) Grown() (*Recording, error) {
	if r.file == nil || !errors.Is(r.fault, ErrCut) {
		return r, nil
	}
	info, err := r.file.Stat()
	switch {
	case err != nil || info.Size() == r.size:
		return r, err
	case info.Size() < r.size:
		return r, errors.New("the recording's file has been overwritten: open it again")
	}
	grown := &Recording{formatVersion: r.formatVersion, in: r.in, size: info.Size(), file: r.file, policies: r.policies}
	cursor := &frameCursor{offset: r.endOffset, implied: r.impliedAtEnd}
	for _, t := range r.index {
		cursor.endTicks = append(cursor.endTicks, t.End)
		grown.index = append(grown.index, t.clone())
	}
	grown.lastBackground.Store(r.lastBackground.Load())
	grown.indexFrames(cursor)
	return grown, nil
}

func (t *trackIndex) clone() trackIndex {
	copied := *t
	copied.SeekPoints = slices.Clone(t.SeekPoints)
	if t.World != nil {
		copied.World = new(t.World.clone())
	}
	return copied
}

// Follow lets the player continue into the frames of grown, which Recording.Grown returned.
func (p *Player) Follow(grown *Recording) { p.recording = grown }
