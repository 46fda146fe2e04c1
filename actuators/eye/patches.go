package eye

import (
	"math/bits"
	"slices"

	"github.com/bridle/bridle/sim/grid"
)

// patch holds either a block, the colours of 2 by 3 pixels in row order, or a run, five successive distinct colours
// down a column. The model keeps the patches that occurred on objects and never on background, which are rarer and
// more discriminative than patterns.
type patch uint64

const (
	patchWidth  = 2
	patchHeight = 3
	patchBits   = 8 * patchWidth * patchHeight

	runLength       = 5
	runFlag   patch = 1 << patchBits // distinguishes a run from a block
)

// colourDiversity returns the number of distinct colours in the patch minus two, or 0. A patch with 0 is
// uninformative.
func (p patch) colourDiversity() int {
	var colourBits [4]uint64
	for range patchWidth * patchHeight {
		colourBits[uint8(p)>>6] |= 1 << (p & 63)
		p >>= 8
	}
	return max(bits.OnesCount64(colourBits[0])+bits.OnesCount64(colourBits[1])+bits.OnesCount64(colourBits[2])+bits.OnesCount64(colourBits[3])-2, 0)
}

// appendRow returns the block shifted down by one row, whose colours are left and right.
func (p patch) appendRow(left, right uint8) patch {
	return (p<<16 | patch(left)<<8 | patch(right)) & (1<<patchBits - 1)
}

// appendToRun returns the run extended by colour. The first colour is duplicated to fill six bytes.
func (p patch) appendToRun(colour uint8) patch {
	const colours = 1<<(8*runLength) - 1
	p = (p<<8 | patch(colour)) & colours
	return runFlag | p>>(8*(runLength-1))<<(8*runLength) | p
}

// LabelledPatch is a patch in the upper bytes, and a bit set of the classes on which it occurred in the lowest byte.
type LabelledPatch uint64

// getFoldBit returns the flag for class in fold. During training, a patch has one flag per class and fold.
func getFoldBit(fold int, class uint8) uint32 { return 1 << (fold*classCount + int(class)) }

// blockSampleCounts is the number of blocks sampled at each pixel, by class. runPassCount is the number of scans of
// each pixel column for runs.
var blockSampleCounts = [classCount]int{enemy: 48, pickup: 48, corpse: 4, prop: 3, door: 3}

const runPassCount = 6

// getRandomStep returns a sampling step in sixteenths of a pixel, from 1 to about 1 + maxExtraPixels pixels, biased
// towards 1.
func getRandomStep(randomBits, maxExtraPixels int) int {
	return 16 + (randomBits&63)*(randomBits>>6&63)*maxExtraPixels/256
}

// addSamplePatches adds the patches inside each object of sample, at random scales and light levels.
func (t *patchTable) addSamplePatches(sample *Sample, fold int, lights *LightTable, rng *grid.RNG) {
	const largeObjectPixels = 1200 // per column; above this, the object is near enough to be magnified
	columns := countColumnPixels(sample.Labels)
	for i, class := range sample.Labels {
		count, maxExtraPixels := blockSampleCounts[class], 4
		if columns[i%Width/columnWidth][class] > largeObjectPixels {
			count, maxExtraPixels = (count+1)/2, 12
		}
		for range count {
			randomBits := rng.IntN(1 << 30)
			if key, ok := sample.sampleBlock(i%Width*16+randomBits>>12&15, i/Width*16+randomBits>>16&15,
				getRandomStep(randomBits, maxExtraPixels), &lights[randomBits>>20&31]); ok {
				t.add(key, getFoldBit(fold, class))
			}
		}
	}
	for x := range Width {
		for pass := 0; pass < runPassCount && columns[x/columnWidth][background] < columnWidth*Height; pass++ {
			randomBits := rng.IntN(1 << 30)
			t.addColumnRuns(sample, fold, x, getRandomStep(randomBits, pass), &lights[randomBits>>20&31])
		}
	}
}

func (t *patchTable) addColumnRuns(sample *Sample, fold, x, step int, light *[256]uint8) {
	key, length, currentClass := runFlag, 0, uint8(background)
	for y := 0; y < Height*16; y += step {
		i := y/16*Width + x
		if sample.Labels[i] != currentClass {
			length, currentClass = 0, sample.Labels[i]
		}
		if currentClass == background || length > 0 && light[sample.FullBright[i]] == uint8(key) {
			continue
		}
		key, length = key.appendToRun(light[sample.FullBright[i]]), length+1
		if length >= runLength && key.colourDiversity() > 0 {
			t.add(key, getFoldBit(fold, currentClass))
		}
	}
}

func (s *Sample) sampleBlock(x, y, step int, light *[256]uint8) (key patch, inside bool) {
	if x+step >= Width*16 || y+(patchHeight-1)*step >= Height*16 {
		return 0, false
	}
	class := s.Labels[y/16*Width+x/16]
	for range patchHeight {
		left, right := y/16*Width+x/16, y/16*Width+(x+step)/16
		if s.Labels[left] != class || s.Labels[right] != class {
			return 0, false
		}
		key, y = key.appendRow(light[s.FullBright[left]], light[s.FullBright[right]]), y+step
	}
	return key, key.colourDiversity() > 0
}

// markBackgroundPatches sets the background flag of fold on each stored patch that occurs in the background of view
// under light.
func (t *patchTable) markBackgroundPatches(view, labels *View, fold int, light *[256]uint8) {
	var blocks, runs [Width]patch
	var backgroundLengths [Width]int // number of trailing background colours in each column's run
	markBackground := func(key patch) {
		if flags := t.findFlags(key); flags != nil {
			*flags |= getFoldBit(fold, background)
		}
	}
	for y := range Height {
		for x := range Width - 1 {
			i := y*Width + x
			if labels[i] != background {
				backgroundLengths[x] = 0
			}
			colour, previousBlock := light[view[i]], blocks[x]
			blocks[x] = previousBlock.appendRow(colour, light[view[i+1]])
			if y > 0 && labels[i-Width] == background && blocks[x] != previousBlock {
				markBackground(blocks[x])
			}
			if colour != uint8(runs[x]) {
				runs[x], backgroundLengths[x] = runs[x].appendToRun(colour), backgroundLengths[x]+1
				if backgroundLengths[x] > runLength/2+1 {
					markBackground(runs[x])
				}
			}
		}
	}
}

// listDiscriminative returns, unordered, the patches that occurred on an object and never on background, ignoring
// excludedFold.
func (t *patchTable) listDiscriminative(excludedFold int) (patches []LabelledPatch) {
	for slot, key := range t.patches {
		var classBits uint32
		for fold := 0; key != 0 && fold < foldCount; fold++ {
			if fold != excludedFold {
				classBits |= t.flags[slot] >> (fold * classCount) & (1<<classCount - 1)
			}
		}
		if classBits != 0 && classBits&(1<<background) == 0 {
			patches = append(patches, LabelledPatch(key)<<8|LabelledPatch(classBits))
		}
	}
	return slices.Clip(patches)
}
