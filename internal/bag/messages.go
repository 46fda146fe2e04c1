package bag

import (
	"cmp"
	"container/heap"
	"fmt"
	"io"
	"runtime"
	"slices"
	"sync"
)

const (
	maxWorkers = 4
	// maxPrefetchBytes bounds the total size of the chunks that the workers hold, unless there is only one worker.
	maxPrefetchBytes = 64 << 20
	// maxPendingBytes bounds the messages that wait for earlier ones in later chunks.
	maxPendingBytes = 512 << 20
	// messageOverheadBytes is the memory of a pending message besides its payload.
	messageOverheadBytes = 64
)

// loadedSegment is the result of loading one segment.
type loadedSegment struct {
	messages []Message
	err      error
}

// MessageReader reads the messages of some channels by log time, and then in the order of the files.
// The memory that it uses depends on the size and the overlap of the chunks, not on their number.
type MessageReader struct {
	segments []*segment
	// ranks holds the positions in segments, by start time. The first loadedCount of them have been added to pending.
	ranks       []int
	loadedCount int
	pending     pendingMessages
	results     []chan loadedSegment
	stopWorkers func()
}

// ReadMessages starts to read the channels in isSelected. The caller must close the reader before b.
func (b *Bag) ReadMessages(isSelected map[*Channel]bool) *MessageReader {
	r := &MessageReader{}
	for _, f := range b.files {
		for _, s := range f.segments {
			if s.canContain(isSelected) {
				r.ranks = append(r.ranks, len(r.segments))
				r.segments = append(r.segments, s)
			}
		}
	}
	slices.SortStableFunc(r.ranks, func(a, b int) int { return cmp.Compare(r.segments[a].startTime, r.segments[b].startTime) })
	r.results, r.stopWorkers = startWorkers(r.segments, r.ranks, isSelected)
	return r
}

// Next returns the next message, or io.EOF after the last. It must not be called after an error.
func (r *MessageReader) Next() (Message, error) {
	for ; r.loadedCount < len(r.ranks); r.loadedCount++ {
		position := r.ranks[r.loadedCount]
		s := r.segments[position]
		if r.pending.Len() > 0 && r.pending.runs[0].messages[0].LogTime < s.startTime {
			break
		}
		result := <-r.results[r.loadedCount%len(r.results)]
		if result.err != nil {
			return Message{}, fmt.Errorf("%s: %w", s.file.path, s.wrapError(result.err))
		} else if r.pending.byteCount > maxPendingBytes {
			return Message{}, fmt.Errorf("%s: more than %d MiB of its messages are out of order: rewrite it with mcap sort", s.file.path, maxPendingBytes>>20)
		}
		r.pending.addRun(result.messages, position)
	}
	if r.pending.Len() == 0 {
		return Message{}, io.EOF
	}
	return r.pending.removeFirst(), nil
}

// Close stops the reader's goroutines.
func (r *MessageReader) Close() { r.stopWorkers() }

// startWorkers loads segments in the order of ranks. The result for ranks[i] arrives on results[i%len(results)].
// stop returns when the workers have exited.
func startWorkers(segments []*segment, ranks []int, isSelected map[*Channel]bool) (results []chan loadedSegment, stop func()) {
	workerCount := min(runtime.GOMAXPROCS(0), maxWorkers)
	for _, s := range segments {
		if s.chunk != nil && s.chunk.UncompressedSize > maxPrefetchBytes/maxWorkers {
			workerCount = 1
		}
	}
	var workers sync.WaitGroup
	done := make(chan struct{})
	for first := range workerCount {
		out := make(chan loadedSegment, 1)
		results = append(results, out)
		workers.Go(func() {
			var loader segmentLoader
			defer loader.close()
			for i := first; i < len(ranks); i += workerCount {
				messages, err := loader.loadMessages(segments[ranks[i]], isSelected)
				slices.SortStableFunc(messages, func(a, b Message) int { return cmp.Compare(a.LogTime, b.LogTime) })
				select {
				case out <- loadedSegment{messages, err}:
				case <-done:
					return
				}
			}
		})
	}
	return results, func() {
		close(done)
		workers.Wait()
	}
}

// messageRun is the sorted messages of one segment that have not been yielded.
type messageRun struct {
	messages []Message
	position int // of the segment, which orders equal log times
}

// pendingMessages is a heap of non-empty runs, by their first messages.
type pendingMessages struct {
	runs      []messageRun
	byteCount int
}

func (p *pendingMessages) Len() int      { return len(p.runs) }
func (p *pendingMessages) Swap(i, j int) { p.runs[i], p.runs[j] = p.runs[j], p.runs[i] }

func (p *pendingMessages) Less(i, j int) bool {
	a, b := &p.runs[i], &p.runs[j]
	return cmp.Or(cmp.Compare(a.messages[0].LogTime, b.messages[0].LogTime), cmp.Compare(a.position, b.position)) < 0
}

func (p *pendingMessages) Push(run any) {
	p.runs = append(p.runs, run.(messageRun)) //nolint:forcetypeassert // only addRun pushes
}

func (p *pendingMessages) Pop() any {
	p.runs = slices.Delete(p.runs, len(p.runs)-1, len(p.runs))
	return nil
}

func (p *pendingMessages) addRun(messages []Message, position int) {
	for _, message := range messages {
		p.byteCount += len(message.Data) + messageOverheadBytes
	}
	if len(messages) > 0 {
		heap.Push(p, messageRun{messages, position})
	}
}

// removeFirst removes and returns the earliest message.
func (p *pendingMessages) removeFirst() Message {
	run := &p.runs[0]
	message := run.messages[0]
	run.messages[0] = Message{}
	p.byteCount -= len(message.Data) + messageOverheadBytes
	if len(run.messages) == 1 {
		heap.Pop(p)
	} else {
		run.messages = run.messages[1:]
		heap.Fix(p, 0)
	}
	return message
}
