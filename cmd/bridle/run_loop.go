package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/bridle/bridle/internal/wire"
	"github.com/bridle/bridle/play"
	"github.com/bridle/bridle/runtime"
)

const (
	ioBufferSize = 64 << 10
	// drainTimeout is how long an interrupted run waits for a write of answers to finish.
	drainTimeout = time.Second
)

// tickLoop answers each input line. It buffers the answers, and flushes them before each read.
type tickLoop struct {
	agent   *runtime.Agent
	in      io.Reader
	answers []byte
	ioErr   error // of either stream

	agentMutex     sync.Mutex    // unlocked only during I/O, which is between two ticks
	writeSemaphore chan struct{} // held during a write
}

// runTickLoop answers on standard output until the input ends or ctx is cancelled. The agent has stopped when it returns.
// newInput receives a reader of in, which an input with its own files ignores.
func runTickLoop(ctx context.Context, agent *runtime.Agent, session *play.Session, in io.Reader, newInput func(io.Reader) tickInput) error {
	l := &tickLoop{agent: agent, in: in, writeSemaphore: make(chan struct{}, 1)}
	done := make(chan error, 1)
	go func() { done <- l.answerLines(newInput) }()
	session.StartAutosave(&l.agentMutex, agent.Ticks)
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		session.StopAutosave()
		l.agentMutex.Lock() // never unlocked, so that the agent cannot tick again
		select {
		case l.writeSemaphore <- struct{}{}:
		case <-time.After(drainTimeout):
		}
		return errInterrupted
	}
}

func (l *tickLoop) flushAnswers() error {
	if len(l.answers) == 0 {
		return nil
	}
	l.writeSemaphore <- struct{}{}
	l.agentMutex.Unlock()
	_, err := os.Stdout.Write(l.answers)
	<-l.writeSemaphore
	l.agentMutex.Lock()
	l.answers = l.answers[:0]
	if err != nil {
		return fmt.Errorf("sending the answers: %w", err)
	}
	return nil
}

func (l *tickLoop) Read(p []byte) (n int, err error) {
	err = l.flushAnswers()
	if err == nil {
		l.agentMutex.Unlock()
		n, err = l.in.Read(p)
		l.agentMutex.Lock()
	}
	if !errors.Is(err, io.EOF) {
		l.ioErr = err
	}
	return n, err
}

func (l *tickLoop) answerLines(newInput func(io.Reader) tickInput) error {
	l.agentMutex.Lock()
	defer l.agentMutex.Unlock()
	input := newInput(bufio.NewReaderSize(l, ioBufferSize))
	var firstLineErr error
	var unreadableCount int
	for isRecording := true; ; {
		err := input.next()
		if l.ioErr != nil {
			return l.ioErr // a partly read line is discarded
		} else if err != nil {
			if errors.Is(err, io.EOF) {
				break
			} else if !wire.IsRecoverable(err) {
				return errors.Join(err, l.flushAnswers())
			}
			l.agent.Abstain(err.Error())
			if unreadableCount == 0 {
				firstLineErr = err
			}
			unreadableCount++
		}
		decision, err := l.agent.Tick()
		if err != nil && isRecording {
			isRecording = false // closing the session reports it again
			warn(err.Error() + ": the run goes on unrecorded")
		}
		if input.finishTick != nil {
			input.finishTick(decision)
		}
		l.answers = wire.AppendAnswer(l.answers, decision, false)
		if len(l.answers) >= ioBufferSize {
			if err := l.flushAnswers(); err != nil {
				return err
			}
		}
	}
	if l.agent.Ticks() == 0 {
		warn("the input holds no line of facts")
	} else if unreadableCount > 1 {
		firstLineErr = fmt.Errorf("%w (and %s more)", firstLineErr, formatCount(unreadableCount-1, "line"))
	}
	return errors.Join(firstLineErr, l.flushAnswers())
}
