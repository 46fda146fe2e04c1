package replays

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	goruntime "runtime"
	"sync"
	"sync/atomic"
)

const (
	// workerQueueLength is enough for the frames between two snapshots of most policies.
	workerQueueLength = 64
	// After a payload of largePayloadSize bytes, the reader waits for the workers, which bounds memory use.
	largePayloadSize = 1 << 20
)

// Verify checks every byte, and decides every tick of every track again. It returns the number of ticks that match the
// recording. The error is ErrCut, ErrDamaged, a *Divergence or an I/O error.
//
// The segments between snapshots are replayed in parallel. The error is the first in file order.
func (r *Recording) Verify() (tickCount int64, err error) {
	v := &verifier{recording: r, worldHasher: sha256.New()}
	for range goruntime.GOMAXPROCS(0) {
		queue := make(chan replayJob, workerQueueLength)
		defer close(queue)
		v.workerQueues = append(v.workerQueues, queue)
		go v.runWorker(queue)
	}
	_, err = r.scanFrames(newStartCursor(), &v.index, v.visitFrame)
	v.pendingJobs.Wait()
	if failed := v.firstFailedJob.Load(); failed != nil {
		return failed.precedingTicks, failed.err
	}
	return v.tickCount, err
}

type verifier struct {
	recording   *Recording
	index       index // of the frames so far
	tickCount   int64 // in the frames so far
	tracks      []trackVerifier
	worldHasher hash.Hash

	workerQueues   []chan replayJob
	segmentCount   int
	jobCount       int64
	pendingJobs    sync.WaitGroup
	bufferPool     sync.Pool
	firstFailedJob atomic.Pointer[replayJob]
}

// trackVerifier holds a track's running hash, and the replayer and the worker of its current segment.
type trackVerifier struct {
	hasher      hash.Hash
	replayer    *replayer
	workerQueue chan replayJob
}

// replayJob is a frame to replay.
type replayJob struct {
	storedFrame
	payload   *[]byte
	replayer  *replayer
	trackName string

	sequenceNumber, precedingTicks int64
	err                            error
}

var errWorkerFailed = errors.New("a worker has found an error")

func (v *verifier) visitFrame(f storedFrame) (err error) {
	switch {
	case v.firstFailedJob.Load() != nil:
		return errWorkerFailed
	case f.isWorldFrame():
		return v.verifyWorldFrame(f)
	case f.Kind == nameFrame:
		v.tracks = append(v.tracks, trackVerifier{hasher: sha256.New()})
	}
	payload, ok := v.bufferPool.Get().(*[]byte)
	if !ok {
		payload = new([]byte)
	}
	track, job := &v.tracks[f.Track], replayJob{storedFrame: f, payload: payload, trackName: v.index[f.Track].Name}
	*payload, err = v.recording.readPayload(f, *payload)
	if err != nil {
		return v.addTrackName(job, err)
	}
	if extendDigest(track.hasher, *payload) != f.Digest && !f.isShort {
		return v.addTrackName(job, newDamageError(f.offset, fmt.Sprintf("the frame at tick %d breaks the hash chain", f.Tick)))
	}
	isLarge := len(*payload) >= largePayloadSize
	if track.replayer != nil {
		v.submitJob(track, job)
	}
	// A snapshot is replayed twice: to compare it with the end of the previous segment, and to start the next.
	if f.Kind == snapshotFrame {
		track.replayer, track.workerQueue = &replayer{recording: v.recording}, v.workerQueues[v.segmentCount%len(v.workerQueues)]
		v.segmentCount++
		v.submitJob(track, job)
	}
	v.tickCount += int64(f.TickCount)
	if isLarge {
		v.pendingJobs.Wait()
	}
	return nil
}

func (v *verifier) verifyWorldFrame(f storedFrame) error {
	payload, err := v.recording.readPayload(f, nil)
	if err == nil && extendDigest(v.worldHasher, payload) != f.Digest {
		return newDamageError(f.offset, fmt.Sprintf("the world's frame at tick %d breaks the hash chain", f.Tick))
	}
	return err
}

// addTrackName prefixes err with the name of job's track, if the recording has several.
func (v *verifier) addTrackName(job replayJob, err error) error {
	if len(v.recording.index) > 1 {
		return fmt.Errorf("%s: %w", job.trackName, err)
	}
	return err
}

func (v *verifier) submitJob(track *trackVerifier, job replayJob) {
	job.replayer, job.sequenceNumber, job.precedingTicks = track.replayer, v.jobCount, v.tickCount
	v.jobCount++
	v.pendingJobs.Add(1)
	track.workerQueue <- job
}

func (v *verifier) runWorker(queue <-chan replayJob) {
	for job := range queue {
		if failed := v.firstFailedJob.Load(); failed == nil || job.sequenceNumber < failed.sequenceNumber {
			v.runJob(job)
		}
		v.pendingJobs.Done()
	}
}

func (v *verifier) runJob(job replayJob) {
	err := job.replayer.startFrame(job.storedFrame, *job.payload)
	if err == nil {
		err = job.replayer.finishFrame()
	}
	if err != nil {
		v.recordFailure(job, err)
	} else if job.Kind == ticksFrame {
		v.bufferPool.Put(job.payload)
	}
}

// recordFailure stores job with err in firstFailedJob, unless an earlier job has failed.
func (v *verifier) recordFailure(job replayJob, err error) {
	job.err = v.addTrackName(job, err)
	for {
		failed := v.firstFailedJob.Load()
		if failed != nil && failed.sequenceNumber < job.sequenceNumber || v.firstFailedJob.CompareAndSwap(failed, &job) {
			return
		}
	}
}
