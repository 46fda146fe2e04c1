package eye

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"image/color"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/bridle/bridle/runtime"
	"github.com/bridle/bridle/sim/grid"
)

// sampleGenerator generates synthetic views in which each class has its own 8 by 8 texture, all from the same eight
// colours.
type sampleGenerator struct {
	rng      grid.RNG
	textures [classCount][8][8]uint8
	palette  [256]color.RGBA
	lights   LightTable
}

func newSampleGenerator() *sampleGenerator {
	generator := &sampleGenerator{rng: 1}
	for i := range classCount * 64 {
		generator.textures[i/64][i/8%8][i%8] = uint8(1 + generator.rng.IntN(8))
	}
	for i := range generator.palette {
		generator.palette[i] = color.RGBA{uint8(i), uint8(i), uint8(i), 0xff}
	}
	for i := range generator.lights {
		generator.lights[i] = identityLight
	}
	return generator
}

func (g *sampleGenerator) generateSample() Sample {
	view, labels := new(View), new(View)
	for column := range Columns {
		class, top := uint8(g.rng.IntN(classCount)), g.rng.IntN(Height-20)
		for i := range 20 * 16 {
			labels[(top+i/16)*Width+column*columnWidth+12+i%16] = class
		}
	}
	for i, class := range labels {
		view[i] = g.textures[class][i/Width%8][i%8]
	}
	return Sample{view, view, labels}
}

func (g *sampleGenerator) trainModel(t *testing.T) *Model {
	trainer := newTrainer(&g.palette, &g.lights)
	for range 2 {
		for range 8 {
			trainer.addSample(g.generateSample())
		}
		trainer.endMap()
	}
	return runtime.Must(trainer.buildModel(t.Context()))
}

func TestTrainedModelClassifiesNewViews(t *testing.T) {
	generator := newSampleGenerator()
	model := generator.trainModel(t)
	if !bytes.Equal(model.Encode(), newSampleGenerator().trainModel(t).Encode()) {
		t.Error("the same samples produced different models")
	}
	eye := New(runtime.Must(decodeModel(model.Encode())))
	var matrix ConfusionMatrix
	for range 20 {
		sample := generator.generateSample()
		matrix.Add(GetTrueLabels(sample.Labels), eye.ClassifyView(sample.View))
	}
	if report := matrix.ComputeReport(); report.Agreement < 98 || report.AlwaysNothing > 65 {
		t.Errorf("%+v", report)
	}
}

func TestTrueLabelUsesPriorityAndMinPixels(t *testing.T) {
	var labels View
	fillColumn := func(column, x int, class uint8, pixels int) {
		for y := range pixels {
			labels[y*Width+column*columnWidth+x] = class
		}
	}
	fillColumn(0, 0, enemy, minPixels-1)
	fillColumn(1, 0, enemy, minPixels)
	fillColumn(1, 1, door, Height)
	fillColumn(2, 0, corpse, Height)
	fillColumn(7, 39, door, minPixels)
	expected := [Columns]Label{Nothing, Enemy, Nothing, Nothing, Nothing, Nothing, Nothing, Door}
	if actual := GetTrueLabels(&labels); actual != expected {
		t.Errorf("got %v, expected %v", actual, expected)
	}
}

func TestAbstentionCountsAsError(t *testing.T) {
	var uncertain [Nothing][topCellCount]int
	uncertain[Enemy] = [topCellCount]int{0, 0, fullShare/3 + 3, fullShare}
	var matrix ConfusionMatrix
	matrix.Add([Columns]Label{Enemy, Enemy, Nothing, Nothing, Nothing, Nothing, Door, Nothing},
		[Columns]Card{{Label: Enemy}, buildCard(&uncertain), buildCard(&uncertain), {Label: Enemy},
			{Label: Nothing}, {Label: Nothing}, {Label: Door}, {Label: Enemy}})
	report := matrix.ComputeReport()
	if report.Agreement != 50 || report.Abstained != 25 || report.AlwaysNothing != 62.5 ||
		report.Labels[Enemy] != (LabelMetrics{"enemy", 2, 100.0 / 3, 50}) {
		t.Errorf("%+v", report)
	}
}

func newSmallModel() Model {
	generator := newSampleGenerator()
	return Model{
		Palette: generator.palette, ShadowColours: identityLight,
		PatternCounts: []PatternCount{{downward<<24 | 0x010203, classCounts{1, 9}}, {corner<<24 | 0x040506, classCounts{door: 7}}},
		Patches:       []LabelledPatch{0x010203040506<<8 | 1<<enemy, LabelledPatch(runFlag|0x010102030405)<<8 | 1<<door},
		Trees: []tree{{{uint8(len(features) - 1), 131, 2, classCounts{5, 5}}, {ClassCounts: classCounts{5}},
			{ClassCounts: classCounts{0, 5}}}},
	}
}

// Release 1 wrote testdata/eye.v1. Never regenerate it.
func TestDecodeGoldenModel(t *testing.T) {
	const path = "testdata/eye.v1"
	expected := newSmallModel()

	actual, err := decodeModel(runtime.Must(os.ReadFile(path)))
	if err != nil || !reflect.DeepEqual(actual, expected) {
		t.Fatalf("the decoded model differs: %v", err)
	}
	for _, line := range []string{"#010101 over #020202 over #030303: background 1, enemy 9",
		"if enemy runs (7x7) - corpse runs (7x7) > 3:\n    enemy 5"} {
		if text := actual.Describe(5, 3); !strings.Contains(text, line) {
			t.Errorf("%q is not in:\n%s", line, text)
		}
	}
}

// Release 1 trained testdata/trained.v1 on the sample generator's views, and computed the expected values below.
// Never regenerate it.
func TestRelease1ModelClassifiesAsInRelease1(t *testing.T) {
	model, err := ReadModel("testdata/trained.v1")
	if err != nil {
		t.Fatal(err)
	}
	if sizes := [3]int{len(model.PatternCounts), len(model.Patches), len(model.Trees)}; sizes != [3]int{1400, 11220, 16} {
		t.Errorf("the pattern, patch and tree counts are %v", sizes)
	}
	if checksum := crc32.ChecksumIEEE(fmt.Append(nil, features)); checksum != 0x0b903c55 {
		t.Errorf("the feature list has checksum %#x: stored trees index it, so changing it requires a new format version", checksum)
	}
	generator := newSampleGenerator()
	for range 19 {
		generator.generateSample()
	}
	doorCard, emptyCard := Card{Door, [Nothing]int{Door: 99}}, Card{Label: Nothing}
	expected := [Columns]Card{
		doorCard, emptyCard, {Pickup, [Nothing]int{1, 99, 19}}, {Pickup, [Nothing]int{1, 99, 21}}, doorCard, emptyCard, emptyCard, emptyCard,
	}
	if actual := New(model).ClassifyView(generator.generateSample().View); actual != expected {
		t.Errorf("got %v, expected %v", actual, expected)
	}
}

func TestCorruptModelIsRejected(t *testing.T) {
	for name, corrupt := range map[string]func(*Model){
		"cyclic tree":           func(model *Model) { model.Trees[0][2].RightChild = 1 },
		"invalid feature index": func(model *Model) { model.Trees[0][0].Feature = 255 },
		"no tree":               func(model *Model) { model.Trees = nil },
		"invalid pattern shape": func(model *Model) { model.PatternCounts[1].Pattern = 9 << 24 },
		"invalid patch class":   func(model *Model) { model.Patches[0] |= 0x80 },
	} {
		model := newSmallModel()
		corrupt(&model)
		if _, err := decodeModel(model.Encode()); err == nil {
			t.Errorf("%s is accepted", name)
		}
	}
	model := newSmallModel()
	file := model.Encode()
	for length := range file {
		if _, err := decodeModel(file[:length]); err == nil {
			t.Fatalf("the first %d bytes are accepted", length)
		}
	}
}
