package replays

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"os"

	"github.com/bridle/bridle/internal/replace"
	"github.com/bridle/bridle/internal/stored"
)

var (
	journalFormat = stored.Format{Name: "bridle run log", Version: 1}
	journalHeader = journalFormat.StreamHeader()
)

// IsRecording reports whether a file that starts with prefix is a recording, of any version.
func IsRecording(prefix []byte) bool { return recordingFormat.IsStream(prefix) }

// IsJournal is IsRecording for a journal.
func IsJournal(prefix []byte) bool { return journalFormat.IsStream(prefix) }

// Journal is an append-only log. Each entry is one checksummed, hash-chained frame, as in a recording.
// A truncated last frame is discarded. Any other damage is an error.
type Journal struct {
	Entries [][]byte

	file      *os.File
	hasher    hash.Hash
	endOffset int64
}

// ReadJournal returns the entries of the journal in data, which may still be open for writing.
func ReadJournal(data []byte) ([][]byte, error) {
	j := &Journal{hasher: sha256.New()}
	err := j.loadEntries(bytes.NewReader(data), int64(len(data)))
	return j.Entries, err
}

// OpenJournal opens or creates the journal at path, for appending. The caller must ensure that it has no other writer.
func OpenJournal(path string) (*Journal, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	j := &Journal{file: file, hasher: sha256.New()}
	size, err := file.Seek(0, io.SeekEnd)
	if err == nil {
		err = j.loadEntries(file, size)
	}
	if err == nil && j.endOffset < size {
		err = file.Truncate(j.endOffset)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), file.Close())
	}
	replace.SyncDirectory(path)
	return j, nil
}

func (j *Journal) loadEntries(in io.ReaderAt, size int64) error {
	r := &Recording{in: in, size: size}
	prefix, err := r.readBytes(0, min(int64(len(journalHeader)), size))
	if err != nil {
		return err
	}
	_, err = journalFormat.ParseStreamHeader(prefix)
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil
	case errors.Is(err, stored.ErrWrongFormat):
		return errors.New("this is not the log of a run")
	case err != nil:
		return err
	}
	j.endOffset = int64(len(prefix))
	for cursor := (frameCursor{offset: j.endOffset}); ; {
		f, err := cursor.readFrame(r)
		if errors.Is(err, ErrCut) {
			return nil
		}
		var entry []byte
		if err == nil {
			entry, err = r.readPayload(f, nil)
		}
		if err == nil && (f.Kind != entryFrame || f.Tick != int64(len(j.Entries)) || extendDigest(j.hasher, entry) != f.Digest) {
			err = newDamageError(j.endOffset, "an entry breaks the hash chain")
		}
		if err != nil {
			return err
		}
		j.Entries, j.endOffset = append(j.Entries, entry), f.getEndOffset()
	}
}

// Append writes entry, which then survives a process crash, and after Sync a power failure. After an error, call only Close.
func (j *Journal) Append(entry []byte) error {
	h := frameHeader{Kind: entryFrame, Tick: int64(len(j.Entries)), Digest: extendDigest(j.hasher, entry)}
	if err := h.checkLimits(entry); err != nil {
		return err
	}
	var data []byte
	if j.endOffset == 0 {
		data = bytes.Clone(journalHeader)
	}
	data = appendFrame(data, h, entry)
	n, err := j.file.WriteAt(data, j.endOffset)
	j.Entries, j.endOffset = append(j.Entries, entry), j.endOffset+int64(n)
	return err
}

// Sync commits the entries to stable storage.
func (j *Journal) Sync() error { return j.file.Sync() }

// Close calls Sync, and closes the file.
func (j *Journal) Close() error { return errors.Join(j.Sync(), j.file.Close()) }
