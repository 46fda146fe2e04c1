package eye

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"image/color"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/klauspost/compress/zstd"

	"github.com/bridle/bridle/internal/stored"
)

const (
	maxFileSize = 256 << 20
	// Models compress poorly, so a body that decompresses to more than maxExpansionRatio times its size plus
	// expansionAllowance is rejected.
	maxExpansionRatio, expansionAllowance = 8, 1 << 20
)

var fileFormat = stored.Format{Name: "taught eye", Version: 1}

// Encode returns the model's file contents. The body is a zstd-compressed sequence of varints, with sorted lists
// delta-encoded.
func (m *Model) Encode() []byte {
	var body []byte
	appendNumbers := func(numbers ...uint64) {
		for _, number := range numbers {
			body = binary.AppendUvarint(body, number)
		}
	}
	appendCounts := func(counts *classCounts) {
		for _, count := range counts {
			appendNumbers(uint64(count))
		}
	}
	for i, colour := range m.Palette {
		appendNumbers(uint64(colour.R), uint64(colour.G), uint64(colour.B), uint64(m.ShadowColours[i]))
	}
	appendNumbers(uint64(len(m.PatternCounts)))
	last := pattern(0)
	for _, patternCount := range m.PatternCounts {
		appendNumbers(uint64(patternCount.Pattern - last))
		appendCounts(&patternCount.ClassCounts)
		last = patternCount.Pattern
	}
	appendNumbers(uint64(len(m.Patches)))
	previous := LabelledPatch(0)
	for _, labelled := range m.Patches {
		appendNumbers(uint64(labelled>>8-previous>>8), uint64(uint8(labelled)))
		previous = labelled
	}
	appendNumbers(uint64(len(m.Trees)))
	for _, tree := range m.Trees {
		appendNumbers(uint64(len(tree)))
		for _, node := range tree {
			appendNumbers(uint64(node.Feature), uint64(node.Threshold), uint64(node.RightChild))
			appendCounts(&node.ClassCounts)
		}
	}
	encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1)) // cannot fail: the options are constant
	return fileFormat.Encode(encoder.EncodeAll(body, nil))
}

// varintReader reads varints. After the first error, it returns zeros.
type varintReader struct {
	remaining []byte
	err       error
}

func (r *varintReader) readUint() uint64 {
	value, size := binary.Uvarint(r.remaining)
	if size <= 0 {
		r.remaining, r.err = nil, cmp.Or(r.err, io.ErrUnexpectedEOF)
		return 0
	}
	r.remaining = r.remaining[size:]
	return value
}

func (r *varintReader) readClassCounts() (counts classCounts) {
	for class := range counts {
		counts[class] = uint32(r.readUint())
	}
	return counts
}

// readList reads a length and that many items. It rejects a length for which fewer than minItemSize bytes per item
// remain.
func readList[T any](reader *varintReader, minItemSize int, readItem func() T) []T {
	count := reader.readUint()
	if count > uint64(len(reader.remaining)/minItemSize) {
		reader.remaining, reader.err, count = nil, cmp.Or(reader.err, io.ErrUnexpectedEOF), 0
	}
	items := make([]T, count)
	for i := range items {
		items[i] = readItem()
	}
	return items
}

// ReadModel reads and validates the model in the file at path.
func ReadModel(path string) (Model, error) {
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
		return Model{}, fmt.Errorf("%q does not exist: create it with `bridle eye teach`", path)
	case err == nil && (!info.Mode().IsRegular() || info.Size() > maxFileSize):
		return Model{}, fmt.Errorf("%s is not a %s, which is a file of at most %d MiB", path, fileFormat.Name, maxFileSize>>20)
	}
	file, err := os.ReadFile(path)
	if err != nil {
		return Model{}, err
	}
	model, err := decodeModel(file)
	if err != nil {
		err = fmt.Errorf("%s: %w", path, err)
	}
	return model, err
}

func decodeModel(file []byte) (model Model, err error) {
	var compressed []byte
	if err := fileFormat.Decode(file, &compressed); err != nil {
		return model, err
	}
	maxBodySize := min(expansionAllowance+maxExpansionRatio*uint64(len(compressed)), 2*maxFileSize)
	decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(maxBodySize)) // cannot fail: the options are in range
	defer decoder.Close()
	body, err := decoder.DecodeAll(compressed, nil)
	reader := &varintReader{body, err}
	for i := range model.Palette {
		model.Palette[i] = color.RGBA{uint8(reader.readUint()), uint8(reader.readUint()), uint8(reader.readUint()), 0xff}
		model.ShadowColours[i] = uint8(reader.readUint())
	}
	var last pattern
	var previous LabelledPatch
	model.PatternCounts = readList(reader, 1+classCount, func() PatternCount {
		last += pattern(reader.readUint())
		return PatternCount{last, reader.readClassCounts()}
	})
	model.Patches = readList(reader, 2, func() LabelledPatch {
		previous += LabelledPatch(reader.readUint()) << 8
		return previous | LabelledPatch(uint8(reader.readUint()))
	})
	model.Trees = readList(reader, 4+classCount, func() tree {
		return readList(reader, 3+classCount, func() Node {
			return Node{uint8(reader.readUint()), uint8(reader.readUint()), int32(reader.readUint()), reader.readClassCounts()}
		})
	})
	if err := cmp.Or(reader.err, model.validate()); err != nil {
		return Model{}, fmt.Errorf("this %s is damaged: %w", fileFormat.Name, err)
	}
	return model, nil
}

func (m *Model) validate() error {
	switch {
	case slices.ContainsFunc(m.PatternCounts, func(patternCount PatternCount) bool { return patternCount.Pattern>>8 >= contextCount }):
		return errors.New("a pattern has an invalid shape")
	case !slices.IsSortedFunc(m.PatternCounts, func(a, b PatternCount) int { return cmp.Compare(a.Pattern, b.Pattern) }):
		return errors.New("the patterns are not sorted")
	case slices.ContainsFunc(m.Patches, func(labelledPatch LabelledPatch) bool { return uint8(labelledPatch) >= 1<<classCount }):
		return errors.New("a patch has an invalid class")
	case len(m.Trees) == 0 || len(m.Trees) > treeCount || slices.ContainsFunc(m.Trees, func(tree tree) bool {
		return tree.findSubtreeEnd(0, 0) != len(tree)
	}):
		return errors.New("the tree count or a tree is invalid")
	}
	return nil
}

// findSubtreeEnd returns the index after the subtree rooted at index, or noIndex if the subtree is not in valid
// preorder layout.
func (t tree) findSubtreeEnd(index, depth int) int {
	switch {
	case index >= len(t) || depth > maxDepth:
		return noIndex
	case t[index].RightChild == 0:
		return index + 1
	case t[index].RightChild < 0 || int(t[index].Feature) >= len(features) || t.findSubtreeEnd(index+1, depth+1) != int(t[index].RightChild):
		return noIndex
	}
	return t.findSubtreeEnd(int(t[index].RightChild), depth+1)
}
