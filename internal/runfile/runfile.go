// Package runfile feeds a counterexample to agents as lines of JSON, and writes it as such lines or as a recording.
package runfile

import (
	"bufio"
	"errors"
	"io"

	"github.com/bridle/bridle/internal/counterexample"
	"github.com/bridle/bridle/internal/wire"
	"github.com/bridle/bridle/replays"
	"github.com/bridle/bridle/runtime"
)

// ErrNeedsMemory is the error of writing a run that no file of inputs can hold.
var ErrNeedsMemory = errors.New("the run needs memory to prefer certain options, as its table shows, and a file of inputs cannot set that")

// Player gives the ticks of a run to a new agent, in the way that "bridle run" does.
type Player struct {
	Agent       *runtime.Agent
	run         *counterexample.Run
	feeder      *wire.Feeder
	line        []byte
	needsMemory bool
}

// NewPlayer returns a player of run, with an agent of policy.
func NewPlayer(policy *runtime.Policy, run *counterexample.Run) *Player {
	agent := policy.NewAgent()
	feeder := wire.NewFeeder(agent, func(string) {})
	feeder.AcceptSettings()
	return &Player{Agent: agent, run: run, feeder: feeder, needsMemory: run.NeedsMemory()}
}

// PlayTick runs the next tick. The error is the recorder's.
func (p *Player) PlayTick() (runtime.Decision, error) {
	index := int(p.Agent.Ticks())
	if p.needsMemory {
		p.Agent.PreferOptions(p.run.Ticks[index].Preferred)
	}
	p.line = p.run.AppendLine(p.line[:0], index)
	feedErr := p.feeder.Feed(p.line)
	decision, err := p.Agent.Tick()
	return decision, errors.Join(feedErr, err)
}

// WriteLines writes run as input for "bridle run".
func WriteLines(out io.Writer, run *counterexample.Run) error {
	if run.NeedsMemory() {
		return ErrNeedsMemory
	}
	buffered := bufio.NewWriter(out)
	for i := range run.Ticks {
		if _, err := buffered.Write(append(run.AppendLine(buffered.AvailableBuffer(), i), '\n')); err != nil {
			return err
		}
	}
	return buffered.Flush()
}

// Track is a policy, and the name of its agent in a recording.
type Track struct {
	Name   string
	Policy *runtime.Policy
}

// WriteRecording records an agent for each of tracks on run.
func WriteRecording(out io.Writer, run *counterexample.Run, tracks ...Track) (err error) {
	if run.NeedsMemory() {
		return ErrNeedsMemory
	}
	writer := replays.NewWriter(out)
	defer func() { err = errors.Join(err, writer.Close()) }()
	for _, track := range tracks {
		player := NewPlayer(track.Policy, run)
		if err := writer.Record(track.Name, player.Agent); err != nil {
			return err
		}
		for range run.Ticks {
			if _, err := player.PlayTick(); err != nil {
				return err
			}
		}
	}
	return nil
}
