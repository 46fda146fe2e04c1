package mqtt

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/bridle/bridle/internal/filelock"
	"github.com/bridle/bridle/replays"
	"github.com/bridle/bridle/runtime"
)

const (
	recordingExtension = ".replay"
	// truncatedExtension marks a recording that a crash truncated and a later process sealed.
	truncatedExtension = "-cut" + recordingExtension
)

var recordingNamePattern = regexp.MustCompile(`^(\d{6,9})(?:-cut)?\.replay$`)

// recorder writes one robot's recordings as numbered files in directory.
type recorder struct {
	config    RecordingConfig
	directory string
	robotName string
	agent     *runtime.Agent
	onError   func(error)

	writer     *replays.Writer
	number     int
	closeGroup errgroup.Group
	pruneMutex sync.Mutex
}

type recordingFile struct {
	number int
	path   string
}

// listRecordings returns the recordings in directory, oldest first.
func listRecordings(directory string) (recordings []recordingFile, err error) {
	files, err := os.ReadDir(directory)
	for _, file := range files {
		if match := recordingNamePattern.FindStringSubmatch(file.Name()); match != nil {
			number, _ := strconv.Atoi(match[1]) // the pattern allows at most nine digits
			recordings = append(recordings, recordingFile{number, filepath.Join(directory, file.Name())})
		}
	}
	slices.SortFunc(recordings, func(a, b recordingFile) int { return cmp.Compare(a.number, b.number) })
	return recordings, err
}

// startRecording creates the next recording. An error stops the fleet, so that no tick is unrecorded.
func (r *recorder) startRecording() {
	if err := r.createRecording(); err != nil {
		r.onError(fmt.Errorf("recording %s: %w", r.robotName, err))
	}
}

func (r *recorder) createRecording() (err error) {
	if err := os.MkdirAll(r.directory, 0o777); err != nil {
		return err
	}
	if r.number == 0 {
		existing, err := listRecordings(r.directory)
		if err != nil {
			return err
		}
		for _, file := range existing {
			r.number = file.number
		}
	}
	r.number++
	r.writer, err = replays.Create(filepath.Join(r.directory, fmt.Sprintf("%06d%s", r.number, recordingExtension)), false)
	if err != nil {
		return err
	}
	return r.writer.Record(r.robotName, r.agent)
}

func (r *recorder) rotateIfFull() {
	if r.writer != nil && float64(r.writer.Size()) >= r.config.MaxMB*1e6 {
		r.finishRecording()
		r.startRecording()
	}
}

// finishRecording detaches the current recording from the agent, and closes it in the background.
func (r *recorder) finishRecording() {
	writer, number := r.writer, r.number
	r.writer = nil
	if writer == nil {
		return
	}
	writer.Release()
	r.closeGroup.Go(func() error {
		err := errors.Join(writer.Close(), r.pruneRecordings(number))
		if err != nil {
			r.onError(err)
		}
		return err
	})
}

// pruneRecordings removes all but the newest KeepCount recordings up to lastNumber.
func (r *recorder) pruneRecordings(lastNumber int) error {
	if r.config.KeepCount == 0 {
		return nil
	}
	r.pruneMutex.Lock()
	defer r.pruneMutex.Unlock()
	recordings, err := listRecordings(r.directory)
	for _, file := range recordings {
		if file.number <= lastNumber-r.config.KeepCount {
			if fileErr := os.Remove(file.path); !errors.Is(fileErr, fs.ErrNotExist) {
				err = errors.Join(err, fileErr)
			}
		}
	}
	return err
}

func (r *recorder) waitUntilClosed() error { return r.closeGroup.Wait() }

// listExistingRecordings returns the recordings of this share's robots that earlier processes wrote.
func (f *Fleet) listExistingRecordings() (recordings []recordingFile, err error) {
	entries, err := os.ReadDir(f.config.Recordings.Directory)
	for _, entry := range entries {
		if name, unescapeErr := url.PathUnescape(entry.Name()); unescapeErr == nil && entry.IsDir() && f.config.Share.Contains(name) {
			files, fileErr := listRecordings(filepath.Join(f.config.Recordings.Directory, entry.Name()))
			recordings, err = append(recordings, files...), errors.Join(err, fileErr)
		}
	}
	return recordings, err
}

// sealExistingRecordings seals each truncated recording in existingRecordings, so that it verifies.
func (f *Fleet) sealExistingRecordings() {
	for _, file := range f.existingRecordings {
		if f.ctx.Err() != nil {
			return
		}
		if sealedPath, err := sealRecording(file.path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			f.log.Warn("an earlier recording could not be sealed", "error", err)
		} else if sealedPath != "" {
			f.log.Info("sealed a recording that was truncated", "file", sealedPath)
		}
	}
	if len(f.existingRecordings) > 0 {
		f.log.Info("the earlier recordings are checked", "count", len(f.existingRecordings))
	}
	f.existingRecordings = nil
}

// sealRecording seals the file at path if it is truncated, and returns its new path.
// It renames the file first, so that a crash cannot leave a sealed file without truncatedExtension.
func sealRecording(path string) (sealedPath string, err error) {
	// Releasing the lock removes the lock file that a killed process left.
	lock, err := filelock.AcquireWriteLock(path)
	if err != nil {
		return "", err
	}
	if err := lock.Release(); err != nil {
		return "", err
	}
	r, err := replays.Open(path)
	if errors.Is(err, replays.ErrCut) {
		return "", os.Remove(path) // it has no complete frame
	} else if err != nil {
		return "", err
	}
	if err := r.Close(); err != nil || !errors.Is(r.Fault(), replays.ErrCut) {
		return "", errors.Join(err, r.Fault())
	}
	sealedPath = path
	if !strings.HasSuffix(path, truncatedExtension) {
		sealedPath = strings.TrimSuffix(path, recordingExtension) + truncatedExtension
	}
	if err := os.Rename(path, sealedPath); err != nil {
		return "", err
	}
	return sealedPath, replays.Seal(sealedPath)
}
