package eye

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/bridle/bridle/actuators/doom"
	"github.com/bridle/bridle/actuators/doom/wad"
	"github.com/bridle/bridle/sim/fighter"
)

const (
	// DefaultTimeoutTics is three minutes. It keeps a game that is stuck in one room from dominating the samples.
	DefaultTimeoutTics = 3 * 60 * fighter.TicksPerSecond
	// maxTrainingTics is the limit on the sum of the training games' timeouts, because every sample stays in memory.
	maxTrainingTics = 400_000
)

// MapCallback is called after the last game on the map id. sampleCount is the total over all maps so far.
type MapCallback func(id wad.MapID, sampleCount int)

// ValidateTrainingGames returns an error if setups, which share one timeout, cover one map only or exceed maxTrainingTics.
func ValidateTrainingGames(setups []doom.Setup) error {
	if !slices.ContainsFunc(setups, func(setup doom.Setup) bool { return setup.Map != setups[0].Map }) {
		return errors.New("--maps needs at least two maps, because training holds out each map in turn")
	}
	if timeout := setups[0].TimeoutTics; timeout > maxTrainingTics/len(setups) {
		return fmt.Errorf("%d games of %d ticks exceed the limit of %d ticks in total: lower --ticks, or select fewer games",
			len(setups), timeout, maxTrainingTics)
	}
	return nil
}

// Train plays setups with the fighter's policy, and returns a model trained on their samples.
func Train(ctx context.Context, setups []doom.Setup, onMapDone MapCallback) (*Model, error) {
	palette, lights, err := readColourTables(setups[0].Game)
	if err != nil {
		return nil, err
	}
	trainer := newTrainer(palette, lights)
	err = sampleGames(ctx, setups, trainer.addSample, func(id wad.MapID, sampleCount int) {
		trainer.endMap()
		onMapDone(id, sampleCount)
	})
	if err != nil {
		return nil, err
	}
	return trainer.buildModel(ctx)
}

// MapReport is the Report of one map.
type MapReport struct {
	Map string `json:"map"`
	Report
}

// Evaluation is the comparison of an eye's cards with the engine's labels.
type Evaluation struct {
	Confusion ConfusionMatrix `json:"confusion"`
	Maps      []MapReport     `json:"maps"`
	Total     Report          `json:"total"`
}

// Evaluate plays setups with the fighter's policy, and scores the eye on their samples.
func (e *Eye) Evaluate(ctx context.Context, setups []doom.Setup, onMapDone MapCallback) (evaluation Evaluation, err error) {
	var mapMatrix ConfusionMatrix
	scoreSample := func(sample Sample) { mapMatrix.Add(GetTrueLabels(sample.Labels), e.ClassifyView(sample.View)) }
	err = sampleGames(ctx, setups, scoreSample, func(id wad.MapID, sampleCount int) {
		evaluation.Confusion.Merge(&mapMatrix)
		evaluation.Maps = append(evaluation.Maps, MapReport{id.String(), mapMatrix.ComputeReport()})
		mapMatrix = ConfusionMatrix{}
		onMapDone(id, sampleCount)
	})
	evaluation.Total = evaluation.Confusion.ComputeReport()
	return evaluation, err
}

// sampleGames plays setups in map order, and passes every sample to onSample.
func sampleGames(ctx context.Context, setups []doom.Setup, onSample func(Sample), onMapDone MapCallback) error {
	setups = slices.SortedStableFunc(slices.Values(setups), func(a, b doom.Setup) int { return a.Map.Compare(b.Map) })
	policy, sampleCount := fighter.Policy(), 0
	for i, setup := range setups {
		err := collectSamples(ctx, setup, policy, func(sample Sample) {
			sampleCount++
			onSample(sample)
		})
		if err != nil {
			return err
		}
		if i+1 == len(setups) || setups[i+1].Map != setup.Map {
			onMapDone(setup.Map, sampleCount)
		}
	}
	return nil
}
