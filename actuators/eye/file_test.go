package eye

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/bridle/bridle/internal/allocated"
	"github.com/bridle/bridle/runtime"
)

var testEncoder = runtime.Must(zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithEncoderLevel(zstd.SpeedFastest)))

// getSmallModelParts returns the small model's compressed and decompressed body.
func getSmallModelParts(f *testing.F) (compressed, body []byte) {
	model := newSmallModel()
	if err := fileFormat.Decode(model.Encode(), &compressed); err != nil {
		f.Fatal(err)
	}
	decoder := runtime.Must(zstd.NewReader(nil))
	defer decoder.Close()
	return compressed, runtime.Must(decoder.DecodeAll(compressed, nil))
}

func decodeWithAllocationLimit(t *testing.T, compressed []byte) (model Model, err error) {
	file := fileFormat.Encode(compressed)
	allocated.AtMost(t, 16<<20+64*len(file), func() { model, err = decodeModel(file) })
	return model, err
}

func FuzzCompressedBody(f *testing.F) {
	compressed, _ := getSmallModelParts(f)
	f.Add(compressed)
	f.Add(testEncoder.EncodeAll(make([]byte, 32<<20), nil))
	f.Fuzz(func(t *testing.T, compressed []byte) { _, _ = decodeWithAllocationLimit(t, compressed) })
}

// FuzzModel fuzzes the body after the palette, and classifies a view with every model that is accepted.
func FuzzModel(f *testing.F) {
	const paletteBytes = 4 * (128 + 2*128)
	_, body := getSmallModelParts(f)
	f.Add(body[paletteBytes:])
	f.Add([]byte{0xff, 0xff, 0xff, 0x7f})
	view := newSampleGenerator().generateSample().View
	f.Fuzz(func(t *testing.T, lists []byte) {
		if model, err := decodeWithAllocationLimit(t, testEncoder.EncodeAll(append(body[:paletteBytes:paletteBytes], lists...), nil)); err == nil {
			model.Describe(255, 255)
			New(model).ClassifyView(view)
		}
	})
}

func TestReadModelRejectsOtherFiles(t *testing.T) {
	oversized := filepath.Join(t.TempDir(), "huge.eye")
	file := runtime.Must(os.Create(oversized))
	if file.Truncate(maxFileSize+1) != nil || file.Close() != nil {
		t.Fatal("cannot create", oversized)
	}
	for path, expected := range map[string]string{oversized: "at most 256 MiB",
		"testdata": "testdata is not a taught eye", "none.eye": "bridle eye teach"} {
		if _, err := ReadModel(path); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("expected %q, got %v", expected, err)
		}
	}
}
