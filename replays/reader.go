package replays

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/bridle/bridle/internal/filelock"
	"github.com/bridle/bridle/internal/stored"
	"github.com/bridle/bridle/runtime"
	"github.com/bridle/bridle/shapes"
)

// Recording is an open recording. Several players may read it concurrently.
type Recording struct {
	formatVersion uint
	in            io.ReaderAt
	size          int64
	file          *os.File // nil unless Open opened it
	index         index
	endOffset     int64 // of the last valid frame of any track
	fault         error // the error at endOffset, or nil if a valid end frame is there

	hasWriter bool // when the file was opened

	// impliedAtEnd is valid if fault is ErrCut.
	impliedAtEnd impliedTrack

	policies             *policyCache
	lastBackground       atomic.Pointer[cachedBackground]
	sharedBackground     *shapes.Background
	sharedBackgroundOnce sync.Once
}

// Open opens the recording at path. A truncated or damaged one is readable up to that point: see Fault.
func Open(path string) (*Recording, error) {
	// Opening a pipe would block until it has a writer.
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return nil, fmt.Errorf("%s is a directory: name a recording, such as %s", path, suggestRecording(path))
	} else if err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is a pipe or a device: save the recording as a file first", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	r, err := openFile(file)
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return r, nil
}

// suggestRecording returns the path of a recording in directory or in a subdirectory, for an error message.
func suggestRecording(directory string) string {
	for _, pattern := range []string{"*.replay", "*/*.replay", "*/*/*.replay"} {
		if matches, _ := fs.Glob(os.DirFS(directory), pattern); matches != nil {
			return filepath.Join(directory, matches[0])
		}
	}
	return "one that --record made"
}

func openFile(file *os.File) (r *Recording, err error) {
	hasWriter := filelock.IsWriteLocked(file.Name()) // before the size is read, since the writer may finish at any time
	info, err := file.Stat()
	if err == nil {
		r, err = NewRecording(file, info.Size())
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file.Name(), err)
	}
	r.file, r.hasWriter = file, hasWriter
	return r, nil
}

// NewRecording opens the recording in the first size bytes of in.
func NewRecording(in io.ReaderAt, size int64) (*Recording, error) {
	r := &Recording{in: in, size: size, policies: &policyCache{}}
	prefix, err := r.readBytes(0, min(int64(len(fileHeader)), size))
	if err != nil {
		return nil, err
	}
	r.formatVersion, err = recordingFormat.ParseStreamHeader(prefix)
	switch {
	case size == 0:
		return nil, fmt.Errorf("%w before its first byte: the file is empty", ErrCut)
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, fmt.Errorf("%w before its first frame", ErrCut)
	case errors.Is(err, stored.ErrWrongFormat):
		return nil, errors.New("this is not a Bridle recording, or its first bytes are damaged")
	case errors.Is(err, stored.ErrInvalidVersion):
		return nil, newDamageError(int64(len(fileHeader)-1), err.Error())
	case err != nil:
		return nil, fmt.Errorf("%w, unless the file is damaged", err)
	}
	if !r.readIndex() {
		r.index = nil
		r.indexFrames(newStartCursor())
	}
	return r, nil
}

// Close closes the file that Open opened.
func (r *Recording) Close() error {
	if r.file == nil {
		return nil
	}
	return r.file.Close()
}

// Tracks lists the agents of the recording.
func (r *Recording) Tracks() []Track {
	tracks := make([]Track, len(r.index))
	for i, t := range r.index {
		tracks[i] = t.Track
	}
	return tracks
}

// Fault returns the error that Open found at the end of the recording: ErrCut, ErrDamaged or nil. Only Verify checks every byte.
func (r *Recording) Fault() error { return r.fault }

// IsBeingWritten reports whether the recording lacks its end only because its writer was still running when it was opened.
func (r *Recording) IsBeingWritten() bool { return r.hasWriter && errors.Is(r.fault, ErrCut) }

func (r *Recording) readBytes(offset, size int64) ([]byte, error) {
	return r.readBytesInto(nil, offset, size)
}

func (r *Recording) readBytesInto(buffer []byte, offset, size int64) ([]byte, error) {
	if offset < 0 || offset > r.size-size {
		return nil, ErrCut
	}
	data := slices.Grow(buffer[:0], int(size))[:size]
	n, err := r.in.ReadAt(data, offset)
	switch {
	case n == len(data):
		return data, nil
	case errors.Is(err, io.EOF): // a player treats io.EOF as the end of a complete track
		return nil, fmt.Errorf("%w while it was being read", ErrCut)
	}
	return nil, err
}

// storedFrame is a frame's header and its offset in the file.
type storedFrame struct {
	frameHeader
	offset int64
}

func (f storedFrame) getEndOffset() int64 {
	if f.isShort {
		return f.offset + int64(f.StoredSize)
	}
	return f.offset + frameHeaderSize + int64(f.StoredSize)
}

// readPayload checks and decompresses the payload of f. It reuses the storage of buffer.
func (r *Recording) readPayload(f storedFrame, buffer []byte) ([]byte, error) {
	if f.isShort {
		return r.readShortPayloads(f, buffer)
	}
	compressed, err := r.readBytes(f.offset+frameHeaderSize, int64(f.StoredSize))
	if err != nil {
		return nil, err
	}
	if crc32.ChecksumIEEE(compressed) != f.PayloadCRC {
		return nil, newDamageError(f.offset, fmt.Sprintf("the frame at tick %d does not match its checksum", f.Tick))
	}
	payload, err := decompressPayload(compressed, buffer)
	if err != nil {
		return nil, newDamageError(f.offset, err.Error())
	}
	return payload, nil
}

// readIndex loads r.index from the end frame, and reports whether that is present and valid.
func (r *Recording) readIndex() bool {
	trailerSize := int64(len(encodeTrailer(0)))
	trailer, err := r.readBytes(r.size-trailerSize, trailerSize)
	if err != nil || stored.Unmarshal(trailer, &r.endOffset) != nil {
		return false
	}
	f, err := (&frameCursor{offset: r.endOffset}).readFrame(r)
	if err != nil || f.Kind != endFrame || r.checkTrailer(f) != nil {
		return false
	}
	payload, err := r.readPayload(f, nil)
	return err == nil && stored.Unmarshal(payload, &r.index) == nil && r.index.isValid()
}

func (r *Recording) checkTrailer(end storedFrame) error {
	expected, offset := encodeTrailer(end.offset), end.getEndOffset()
	actual, err := r.readBytes(offset, int64(len(expected)))
	if err == nil && (!bytes.Equal(actual, expected) || offset+int64(len(expected)) != r.size) {
		return newDamageError(offset, "the file does not end as it was written")
	}
	return err
}

func newStartCursor() *frameCursor { return &frameCursor{offset: int64(len(fileHeader))} }

// indexFrames adds the frames from cursor on to r.index, and sets the fields that describe their end.
func (r *Recording) indexFrames(cursor *frameCursor) {
	r.endOffset, r.fault = r.scanFrames(cursor, &r.index, nil)
	r.impliedAtEnd = cursor.implied
}

// scanFrames adds each frame from cursor on to x, and calls visit, unless it is nil, with each.
// It returns the offset of the end frame, or else that of the first error, with the error.
func (r *Recording) scanFrames(cursor *frameCursor, x *index, visit func(storedFrame) error) (int64, error) {
	for {
		offset := cursor.offset
		f, err := cursor.readFrame(r)
		var payload []byte
		if err == nil && (f.Kind == nameFrame || f.Kind == endFrame) {
			payload, err = r.readPayload(f, nil)
		}
		switch {
		case err != nil:
		case f.Kind == endFrame && !bytes.Equal(payload, stored.Marshal(*x)):
			return offset, newIndexError(offset)
		case f.Kind == endFrame:
			return offset, r.checkTrailer(f)
		case !x.addFrame(f.frameHeader, offset, payload):
			err = newDamageError(offset, "a frame is missing or out of order")
		case visit != nil:
			err = visit(f)
		}
		if err != nil {
			return offset, err
		}
	}
}

// Find returns the index of the track called name. An empty name matches the track of a recording that has only one.
func (r *Recording) Find(name string) (int, error) {
	tracks := r.Tracks()
	track := slices.IndexFunc(tracks, func(t Track) bool { return t.Name == name || name == "" && len(tracks) == 1 })
	switch {
	case track >= 0:
		return track, nil
	case len(tracks) == 0:
		return 0, errors.Join(errors.New("the recording holds no agent"), r.fault)
	case len(tracks) == 1:
		return 0, fmt.Errorf("the recording's only agent is %q", tracks[0].Name)
	}
	return 0, fmt.Errorf("name one of the recording's %d agents, from %q to %q", len(tracks), tracks[0].Name, tracks[len(tracks)-1].Name)
}

// At replays track up to tick, and returns that tick's decision.
func (r *Recording) At(track int, tick int64) (runtime.Decision, error) {
	if t := r.index[track]; tick < t.First || tick >= t.End {
		tickRange := "no ticks"
		if t.End > t.First {
			tickRange = fmt.Sprintf("ticks %d to %d", t.First, t.End-1)
		}
		return runtime.Decision{}, errors.Join(fmt.Errorf("there is no tick %d: the recording holds %s", tick, tickRange), r.fault)
	}
	var d runtime.Decision
	player, err := r.Seek(track, tick)
	if err == nil {
		d, err = player.Next()
	}
	if errors.Is(err, io.EOF) {
		err = newIndexError(r.endOffset)
	}
	return d, err
}

func newIndexError(offset int64) error {
	return newDamageError(offset, "the index does not match the frames")
}
