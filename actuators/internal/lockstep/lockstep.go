// Package lockstep runs a stock game engine as a child process, with a preloaded library that answers one request at a
// time. It is independent of the game.
//
// The library reads requests from descriptor 3. It writes replies to descriptor 4, each as a little-endian 32-bit
// length and that many bytes. It sends the first reply without a request, once it controls the engine.
package lockstep

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync/atomic"
	"time"
)

const (
	maxReplySize = 16 << 20

	// Timeouts are counted in poll intervals, so that time during which this process is suspended (Ctrl-Z) does not count.
	pollInterval      = time.Second
	replyTimeoutPolls = 10
	startTimeoutPolls = 30
)

// Session is the request and reply channel to one running engine.
type Session struct {
	child    *Child
	requests *os.File
	replies  *os.File
	reader   *bufio.Reader
	reply    []byte
	failure  error

	exchangeCounter atomic.Int64 // odd while a reply is pending
	timedOutPolls   atomic.Int64 // the poll count at which the engine was killed, or 0
}

func startSession(library, program string, args ...string) (*Session, error) {
	child, err := NewChild(program, args...)
	if err != nil {
		return nil, err
	}
	session := &Session{child: child}
	if err := session.startChild(library); err != nil {
		session.Close()
		return nil, err
	}
	go session.enforceTimeout()
	return session, nil
}

func (s *Session) startChild(library string) error {
	preload, err := os.Open(library)
	if err != nil {
		return err
	}
	var requestReader, replyWriter *os.File
	defer func() { _, _, _ = preload.Close(), requestReader.Close(), replyWriter.Close() }()
	requestReader, s.requests, err = os.Pipe()
	if err != nil {
		return err
	}
	s.replies, replyWriter, err = os.Pipe()
	if err != nil {
		return err
	}
	s.replies.Fd() // switches to blocking reads, which are faster than the runtime's poller
	s.reader = bufio.NewReaderSize(s.replies, 1<<16)

	// LD_PRELOAD cannot contain a path with a space, so the library is passed as descriptor 5.
	s.child.cmd.ExtraFiles = []*os.File{requestReader, replyWriter, preload}
	s.child.cmd.Env = append(s.child.cmd.Env, "LD_PRELOAD=/proc/self/fd/5")
	return s.child.Start()
}

// enforceTimeout kills the engine if a reply is pending for replyTimeoutPolls, or the first reply for
// startTimeoutPolls.
func (s *Session) enforceTimeout() {
	var lastCounter, polls int64
	for {
		select {
		case <-s.child.Exited:
			return
		case <-time.After(pollInterval):
		}
		if current := s.exchangeCounter.Load(); current != lastCounter || current%2 == 0 {
			lastCounter, polls = current, 0
		}
		polls++
		if polls >= startTimeoutPolls || polls >= replyTimeoutPolls && lastCounter > 1 {
			s.timedOutPolls.Store(polls)
			s.child.Kill()
		}
	}
}

// SendRequest sends request and returns the reply, which is valid until the next call. An empty request returns the
// first reply. After a failure, every call returns the same error.
func (s *Session) SendRequest(request []byte) ([]byte, error) {
	if s.failure != nil {
		return nil, s.failure
	}
	s.exchangeCounter.Add(1)
	defer s.exchangeCounter.Add(1)
	_, err := s.requests.Write(request)
	if err == nil {
		s.reply, err = readReply(s.reader, s.reply)
	}
	if err != nil {
		s.failure = s.explainFailure(err)
		return nil, s.failure
	}
	return s.reply, nil
}

var errReplyTooLarge = fmt.Errorf("a reply of over %d MiB", maxReplySize>>20)

// readReply reads one length-prefixed reply into buffer, which grows only as data arrives.
func readReply(r io.Reader, buffer []byte) ([]byte, error) {
	const chunkSize = 1 << 16
	buffer = slices.Grow(buffer[:0], 4)[:4]
	if _, err := io.ReadFull(r, buffer); err != nil {
		return nil, err
	}
	size := binary.LittleEndian.Uint32(buffer)
	if size > maxReplySize {
		return nil, errReplyTooLarge
	}
	for buffer = buffer[:0]; len(buffer) < int(size); {
		readCount, chunkLength := len(buffer), min(int(size)-len(buffer), chunkSize)
		buffer = slices.Grow(buffer, chunkLength)[:readCount+chunkLength]
		if _, err := io.ReadFull(r, buffer[readCount:]); err != nil {
			return nil, err
		}
	}
	return buffer, nil
}

// explainFailure returns the cause of the I/O error err. It waits for the engine to exit, which enforceTimeout
// guarantees.
func (s *Session) explainFailure(err error) error {
	if errors.Is(err, errReplyTooLarge) {
		return fmt.Errorf("%s sent %w", s.child.name, err)
	}
	<-s.child.Exited
	if polls := s.timedOutPolls.Load(); polls > 0 {
		return fmt.Errorf("%s did not reply for %v, and was killed (hung or suspended)", s.child.name, time.Duration(polls)*pollInterval)
	}
	return s.child.ExitError()
}

// Close terminates the engine and removes its temporary directory.
func (s *Session) Close() {
	s.child.Close()
	_, _ = s.requests.Close(), s.replies.Close()
}
