package wolf3d

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/bridle/bridle/actuators/wolf3d/floor"
	"github.com/bridle/bridle/replays"
	"github.com/bridle/bridle/sim/fighter"
)

// ReplayResult is the result of replaying a recording's inputs.
type ReplayResult struct {
	Setup   Setup
	Ticks   int
	Outcome fighter.Outcome
}

// ReplayInputs sends the inputs in recording to a new engine, without an agent. It returns an error at the first state
// digest that differs.
func ReplayInputs(ctx context.Context, data *floor.Data, recording *replays.Recording) (result ReplayResult, err error) {
	var scene Scene
	player := replays.NewWorldPlayer(&scene)
	if err := player.Seek(recording, 0); err != nil {
		return result, err
	}
	result.Setup = scene.Setup
	engine, err := startEngine(data, scene.Setup)
	if err != nil {
		return result, err
	}
	defer engine.Close()
	for ; ctx.Err() == nil; result.Ticks++ {
		if digest, err := engine.ComputeDigest(); err != nil {
			return result, err
		} else if digest != scene.Digest {
			return result, fmt.Errorf("before tick %d, the engine's state differs from the recorded one: check that it was recorded with the data in %s",
				result.Ticks, data.Directory)
		}
		result.Outcome = getOutcome(engine.Frame.State)
		if result.Outcome == "" {
			result.Outcome = fighter.Stopped
		}
		if err := player.Seek(recording, int64(result.Ticks+1)); err != nil || scene.Tick == result.Ticks {
			return result, err
		}
		if err := engine.RunFrame(scene.Input); err != nil {
			return result, err
		}
	}
	return result, context.Cause(ctx)
}

// VerifyWithReferee sends the inputs so far to a new engine, and returns an error unless its final state digest
// matches.
func (b *Body) VerifyWithReferee(ctx context.Context) error {
	replayEngine, err := startEngine(b.data, b.Setup)
	if err != nil {
		return err
	}
	defer replayEngine.Close()
	for _, input := range b.inputs {
		if err := cmp.Or(ctx.Err(), replayEngine.RunFrame(input)); err != nil {
			return err
		}
	}
	replayDigest, err := replayEngine.ComputeDigest()
	liveDigest, liveErr := b.Engine.ComputeDigest()
	if err := cmp.Or(err, liveErr); err != nil || replayDigest == liveDigest {
		return err
	}
	return errors.New("replaying the same inputs in a new engine produced a different final state")
}
