package mqtt

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/bridle/bridle/internal/replace"
	"github.com/bridle/bridle/runtime"
)

// A revision is a journal without Answered. Revisions overwrite two files alternately and in place, which is far cheaper than
// replacing the journal's file. A torn write fails its checksum, and leaves the previous revision in the other file.
const revisionFileCount = 2

func (j *journal) getRevisionPath(directory string, revision int64) string {
	return filepath.Join(directory, fmt.Sprintf("%s.revision%d", escapeFileName(j.RobotName), uint64(revision)%revisionFileCount))
}

// saveRevision writes the state of agent as the next revision. It survives a kill, and with isDurable also a power failure.
func (j *journal) saveRevision(directory string, agent *runtime.Agent, isDurable bool) error {
	j.captureState(agent)
	revision := *j
	revision.Answered, revision.Revision = nil, j.Revision+1
	path := j.getRevisionPath(directory, revision.Revision)
	if err := overwriteFile(path, journalFormat.Encode(revision), isDurable); err != nil {
		return j.wrapSaveError(err)
	}
	j.Revision++
	if isDurable && j.Revision <= revisionFileCount {
		replace.SyncDirectory(path) // the file may be new
	}
	return nil
}

// overwriteFile writes data at the start of the file at path. It does not truncate, because the decoder ignores trailing bytes.
func overwriteFile(path string, data []byte, isDurable bool) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err == nil && isDurable {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}

// loadLatestRevision replaces j with its newest intact revision, if it has one.
func (f *Fleet) loadLatestRevision(j *journal) error {
	for index := range int64(revisionFileCount) {
		path := j.getRevisionPath(f.getOrdersDirectory(), index)
		data, err := os.ReadFile(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if len(data) == 0 {
			continue
		}
		var revision journal
		if err := journalFormat.Decode(data, &revision); err != nil {
			f.log.Warn("an incomplete revision of a robot's state is ignored", "file", path, "error", err)
		} else if revision.SaveID == j.SaveID && revision.Revision > j.Revision {
			revision.Answered = j.Answered
			*j = revision
		}
	}
	return nil
}
