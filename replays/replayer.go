package replays

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"sync/atomic"

	"github.com/vmihailenco/msgpack/v5/msgpcode"

	"github.com/bridle/bridle/internal/stored"
	"github.com/bridle/bridle/refusals"
	"github.com/bridle/bridle/runtime"
)

// Divergence is the first point at which a replay differs from the recording.
type Divergence struct {
	Tick  int64
	Stage refusals.Stage // empty if the snapshot before Tick differs
}

func (d *Divergence) Error() string {
	if d.Stage == "" {
		return fmt.Sprintf("the replay differs from the recording in the snapshot before tick %d", d.Tick)
	}
	return fmt.Sprintf("the replay differs from the recording at tick %d, in the %s stage", d.Tick, d.Stage)
}

var errNeedsDecisions = errors.New("an event needs an agent that decides")

// policyCache keeps the last compiled policy, which most snapshots of a recording share.
type policyCache struct {
	last atomic.Pointer[runtime.Policy]
}

func (s *snapshot) listSources() []runtime.SourceFile {
	return append([]runtime.SourceFile{{Name: s.File, Text: s.Source}}, s.Parents...)
}

func (c *policyCache) loadPolicy(s snapshot) (*runtime.Policy, error) {
	if policy := c.last.Load(); policy != nil && slices.Equal(policy.Sources(), s.listSources()) && policy.Program().Release1 == *s.Release1 {
		return policy, nil
	}
	load := func(string, string) (*runtime.Policy, error) { return runtime.LoadSources(s.listSources()) }
	if *s.Release1 {
		load = runtime.LoadRelease1
	}
	policy, err := load(s.File, s.Source)
	if err == nil {
		c.last.Store(policy)
	}
	return policy, err
}

// replayer runs one track's frames through an agent, and compares each trace with the recorded one.
type replayer struct {
	recording *Recording
	agent     *runtime.Agent

	frame         storedFrame
	payloadBuffer []byte
	unread        []byte // the rest of the frame's payload

	annotations   annotationDecoder
	vector, trace []int64
	// isAdopting makes the agent adopt the recorded choices. The replayer then returns no valid Decision.
	isAdopting bool
	// A tick's trace is compared with the recording if its number has none of the bits of checkMask.
	checkMask   int64
	traceStages []refusals.Stage
}

// loadFrame reads the payload of f, the track's next frame, and calls startFrame.
func (p *replayer) loadFrame(f storedFrame) (err error) {
	p.payloadBuffer, err = p.recording.readPayload(f, p.payloadBuffer)
	if err != nil {
		return err
	}
	return p.startFrame(f, p.payloadBuffer)
}

// startFrame makes f the current frame. If it is a snapshot, it restores the agent.
func (p *replayer) startFrame(f storedFrame, payload []byte) error {
	p.frame = f
	switch {
	case f.Kind == nameFrame:
		return nil
	case f.Kind == snapshotFrame:
		return p.loadSnapshot(payload)
	case p.agent == nil || p.agent.Ticks() != f.Tick:
		return p.newDamageError("a frame is missing or out of order")
	}
	p.unread = payload
	return nil
}

func (p *replayer) newDamageError(cause string) error { return newDamageError(p.frame.offset, cause) }

func (p *replayer) loadSnapshot(payload []byte) error {
	var s snapshot
	if err := stored.Unmarshal(payload, &s); err != nil {
		return p.newDamageError(err.Error())
	}
	if (s.Release1 == nil) != (p.recording.formatVersion == 1) {
		return p.newDamageError("a snapshot is not of the recording's format version")
	}
	s.Release1 = cmp.Or(s.Release1, new(true))
	policy, err := p.recording.policies.loadPolicy(s)
	if err != nil {
		return fmt.Errorf("the recording's policy does not load: %w", err)
	}
	restored, err := policy.Restore(s.State)
	switch {
	case err != nil:
		return p.newDamageError(err.Error())
	case restored.Ticks() != p.frame.Tick:
		return p.newDamageError(fmt.Sprintf("the frame at tick %d holds a snapshot of tick %d", p.frame.Tick, restored.Ticks()))
	case p.agent != nil && (!p.agent.Policy().HasSameSources(restored.Policy()) || !bytes.Equal(p.agent.Checkpoint(), restored.Checkpoint())):
		return &Divergence{Tick: p.frame.Tick}
	}
	// Continuing with the restored agent verifies that a seek gives the same run.
	p.agent = restored
	p.annotations.startSnapshot(s)
	p.resetVector()
	return nil
}

func (p *replayer) resetVector() {
	p.traceStages = p.agent.Policy().TraceStages()
	p.vector = append(p.vector[:0], make([]int64, p.agent.Readings().GetRecordedLength()+len(p.traceStages))...)
}

func (p *replayer) isAtEvent() bool { return msgpcode.IsFixedMap(p.unread[0]) }

// advanceInFrame replays the next events and at least one tick, and may continue with ticks below endTick.
// It returns the last decision, or io.EOF at the end of the frame.
func (p *replayer) advanceInFrame(endTick int64) (d runtime.Decision, err error) {
	for len(p.unread) > 0 {
		if !p.isAtEvent() {
			return p.replayTicks(endTick)
		}
		if err := p.replayEvent(); errors.Is(err, errNeedsDecisions) {
			return d, err
		} else if err != nil {
			return d, p.newDamageError("an event cannot be replayed: " + err.Error())
		}
	}
	if p.frame.Kind == ticksFrame && p.agent.Ticks() != p.frame.Tick+int64(p.frame.TickCount) {
		return d, p.newDamageError("a frame's tick count does not match its payload")
	}
	return d, io.EOF
}

func (p *replayer) replayEvent() (err error) {
	var event runtime.Event
	p.unread, err = stored.UnmarshalFirst(p.unread, &event)
	if err != nil {
		return err
	}
	if p.recording.formatVersion == 1 {
		event = event.MigrateRelease1()
	}
	if p.isAdopting && event.ChangesOnlyDecisions() {
		return nil
	} else if p.isAdopting {
		return errNeedsDecisions
	}
	if err := p.agent.Apply(event); err != nil {
		return err
	}
	if event.Kind == runtime.SwapEvent {
		p.resetVector()
	}
	return nil
}

// replayTicks replays one tick, and continues until endTick, the next event or the end of the frame.
func (p *replayer) replayTicks(endTick int64) (runtime.Decision, error) {
	agent, vector := p.agent, p.vector
	recordedTrace := vector[len(vector)-len(p.traceStages):]
	for {
		if !isArray(p.unread[0]) || p.annotations.current.Background != nil {
			p.unread, _ = p.annotations.readAnnotation(agent.Ticks(), p.unread) // applyDeltas fails after a malformed annotation
			agent.Annotate(&p.annotations.current)
		}
		var d runtime.Decision
		var ok bool
		var err error
		p.unread, ok = applyDeltas(vector, p.unread)
		ok = ok && agent.Readings().Load(vector)
		if ok && p.isAdopting {
			ok, err = agent.AdoptTick(recordedTrace)
		} else if ok {
			d, err = p.decideTick(recordedTrace)
		}
		if !ok {
			err = p.newDamageError(fmt.Sprintf("tick %d cannot be read", agent.Ticks()))
		}
		if err != nil || agent.Ticks() >= endTick || len(p.unread) == 0 || p.isAtEvent() {
			return d, err
		}
	}
}

// decideTick ticks the agent, and compares its trace with recordedTrace.
func (p *replayer) decideTick(recordedTrace []int64) (runtime.Decision, error) {
	d, err := p.agent.Tick()
	if err != nil || d.Tick()&p.checkMask != 0 {
		return d, err
	}
	p.trace = d.AppendTrace(p.trace[:0])
	for i, v := range p.trace {
		if v != recordedTrace[i] {
			return d, &Divergence{d.Tick(), p.traceStages[i]}
		}
	}
	return d, nil
}

// finishFrame replays the rest of the frame.
func (p *replayer) finishFrame() error {
	for {
		switch _, err := p.advanceInFrame(math.MaxInt64); {
		case err == nil:
		case errors.Is(err, io.EOF):
			return nil
		default:
			return err
		}
	}
}
