package eye

import (
	"context"
	"errors"
	"image/color"
	"slices"

	"github.com/bridle/bridle/sim/grid"
)

// Maps are assigned to folds in rotation. The trees are trained on each fold's views with that fold's counts and
// patches excluded, so that the features behave as on an unseen map.
const foldCount = 5

// modelTrainer builds a Model from samples. The result is deterministic for a given sample sequence.
type modelTrainer struct {
	palette *[256]color.RGBA
	lights  *LightTable
	rng     grid.RNG

	counter *patternCounter // for the current fold
	fold    int
	counts  [foldCount][]PatternCount
	samples [foldCount][]Sample
	patches *patchTable
}

// newTrainer returns a modelTrainer for a game with the given palette and lights.
func newTrainer(palette *[256]color.RGBA, lights *LightTable) *modelTrainer {
	return &modelTrainer{palette: palette, lights: lights, counter: new(patternCounter), patches: newPatchTable(0)}
}

// addSample counts the patterns and patches of sample, and retains it for tree training.
func (t *modelTrainer) addSample(sample Sample) {
	t.counter.countSample(&sample, t.lights, &t.rng)
	t.patches.addSamplePatches(&sample, t.fold, t.lights, &t.rng)
	t.samples[t.fold] = append(t.samples[t.fold], sample)
}

// endMap ends the current map's samples, and switches to the next fold.
func (t *modelTrainer) endMap() {
	t.counts[t.fold] = append(t.counts[t.fold], t.counter.drain(1)...)
	t.fold = (t.fold + 1) % foldCount
}

func (t *modelTrainer) mergeCountsExcluding(fold int) []PatternCount {
	for other, counts := range t.counts {
		for i := 0; other != fold && i < len(counts); i++ {
			t.counter.getCounts(counts[i].Pattern).add(&counts[i].ClassCounts)
		}
	}
	return t.counter.drain(2)
}

func (t *modelTrainer) markBackgroundPatches() {
	for fold, samples := range t.samples {
		for _, sample := range samples {
			t.patches.markBackgroundPatches(sample.View, sample.Labels, fold, &identityLight)
			t.patches.markBackgroundPatches(sample.FullBright, sample.Labels, fold, &t.lights[t.rng.IntN(len(t.lights))])
		}
	}
}

// buildModel trains the trees and returns the model. It requires samples from at least two maps.
func (t *modelTrainer) buildModel(ctx context.Context) (*Model, error) {
	if len(t.samples[0]) == 0 || len(t.samples[1]) == 0 {
		return nil, errors.New("training needs samples from at least two maps")
	}
	t.markBackgroundPatches()
	var examples []example
	for fold, samples := range t.samples {
		if samples != nil && ctx.Err() == nil {
			examples = t.appendExamples(examples, newFeatureMap(t.buildBaseModel(fold)), samples)
		}
	}
	t.samples = [foldCount][]Sample{}
	model := t.buildBaseModel(noIndex)
	model.Trees = trainForest(ctx, examples)
	slices.Sort(model.Patches)
	return model, ctx.Err()
}

// buildBaseModel returns a model without trees, from every fold except excludedFold.
func (t *modelTrainer) buildBaseModel(excludedFold int) *Model {
	const spectreLight = 6
	return &Model{Palette: *t.palette, ShadowColours: t.lights[spectreLight],
		PatternCounts: t.mergeCountsExcluding(excludedFold), Patches: t.patches.listDiscriminative(excludedFold)}
}

// appendExamples appends the training examples of samples. Every fourth view is darkened, because few training rooms
// are dark.
func (t *modelTrainer) appendExamples(examples []example, extractor *featureMap, samples []Sample) []example {
	var dimmed View
	for index, sample := range samples {
		view := sample.View
		if light := &t.lights[t.rng.IntN(len(t.lights)*2/3)]; index%4 == 0 {
			for i, colour := range sample.View {
				dimmed[i] = light[colour]
			}
			view = &dimmed
		}
		extractor.extractFeatures(view)
		columns := countColumnPixels(sample.Labels)
		for cell := range cellCount {
			if example, ok := t.buildExample(extractor, cell, sample.Labels, &columns[getCellColumn(cell)]); ok {
				examples = append(examples, example)
			}
		}
	}
	return examples
}

// buildExample returns the example for cell, or false if it is not sampled. Clear background and large objects are
// subsampled, and small objects get a higher weight.
func (t *modelTrainer) buildExample(extractor *featureMap, cell int, labels *View, column *classCounts) (example example, ok bool) {
	const targetPixels = 300 // per object class and column
	candidateScore := extractor.getCandidateScore(cell)
	if candidateScore <= 0 {
		return example, false
	}
	objectClass := uint8(background)
	for pixelIndex := range cellPixels {
		class := labels[(cell/cellColumns*cellSide+pixelIndex/cellSide)*Width+cell%cellColumns*cellSide+pixelIndex%cellSide]
		example.pixels[class]++
		if class != background && (objectClass == background || class < objectClass) {
			objectClass = class
		}
	}
	if objectClass == background {
		weight := max(12-candidateScore/3, 1)
		example.pixels[background] *= uint32(weight)
		ok = t.rng.IntN(weight) == 0
	} else {
		ok = t.rng.IntN(int(column[objectClass])) < targetPixels
		if objectClass != corpse && objectClass != prop && column[objectClass] >= minPixels {
			example.pixels[objectClass] *= max(targetPixels/column[objectClass], 1)
		}
	}
	if ok {
		example.features = make([]uint8, len(features))
		for i := range features {
			example.features[i] = extractor.computeFeature(cell, &features[i])
		}
	}
	return example, ok
}
