package eye

import "math"

// featureMap holds the channels of one view as summed-area tables over its cells, so that a window sum takes four
// lookups.
type featureMap struct {
	patternModel   *patternModel
	patches        *patchTable
	shadowColours  [256]uint8
	colourChannels [256]uint64 // channels enemyColours to blueness by palette index, without colourRarity
	sums           [cellRows + 1][cellColumns + 1][channelCount]int32
}

func clampToByte(value int) uint64 { return uint64(max(0, min(value, 255))) }

func newFeatureMap(model *Model) *featureMap {
	extractor := &featureMap{patternModel: newPatternModel(model.PatternCounts),
		patches: buildPatchTable(model.Patches), shadowColours: model.ShadowColours}
	for i, colour := range &model.Palette {
		probabilities, r, g, b := &extractor.patternModel.colourProbabilities[i], int(colour.R), int(colour.G), int(colour.B)
		getColourScore := func(class int) int { return int(128 * scaleLogRatio(probabilities[class], probabilities[background])) }
		scaleTint := func(value int) int { return 128 + 256*value/(r+g+b+24) }
		for channel, value := range [...]int{getColourScore(enemy), getColourScore(pickup),
			getColourScore(door), 0, int(9 * math.Sqrt(float64(r+g+b))), scaleTint(r - g), scaleTint(g - b), scaleTint(b - r)} {
			extractor.colourChannels[i] |= clampToByte(value) << (8 * channel)
		}
	}
	return extractor
}

// byteAccumulator sums the eight bytes of up to 257 words separately, in 16-bit lanes.
type byteAccumulator struct{ even, odd uint64 }

func (a *byteAccumulator) add(bytes uint64) {
	const evenByteMask = 0x00ff00ff00ff00ff
	a.even, a.odd = a.even+bytes&evenByteMask, a.odd+bytes>>8&evenByteMask
}

func (a *byteAccumulator) addTo(sums []int32) {
	for i := range 4 {
		sums[2*i] += int32(uint16(a.even >> (16 * i)))
		sums[2*i+1] += int32(uint16(a.odd >> (16 * i)))
	}
}

func (f *featureMap) extractFeatures(view *View) {
	var columns columnState
	colourChannels := f.getColourChannels(view)
	columns.reset()
	for row := range cellRows {
		var sums [cellColumns][channelCount / 8]byteAccumulator
		for y := row * cellSide; y < (row+1)*cellSide; y++ {
			columns.scanRow(view[y*Width:][:Width])
			f.addColours(&sums, &columns, &colourChannels)
			f.addPatches(&sums, &columns, view[min(y+1, Height-1)*Width:][:Width])
		}
		var running [channelCount]int32
		for column := range sums {
			for i := range sums[column] {
				sums[column][i].addTo(running[8*i:])
			}
			for channel, sum := range &running {
				f.sums[row+1][column+1][channel] = f.sums[row][column+1][channel] + sum
			}
		}
	}
}

// columnState holds the scan state of each pixel column.
type columnState struct {
	patternScanner
	blocks, runs               [Width]patch
	blockChannels, runChannels [Width]uint64
}

func (f *featureMap) addColours(sums *[cellColumns][channelCount / 8]byteAccumulator, columns *columnState, colourChannels *[256]uint64) {
	for x, key := range &columns.rows[corner] {
		colour, left, above := uint8(key), uint8(key>>8), uint8(key>>16)
		scores := uint64(f.patternModel.getScores(key) + f.patternModel.getScores(columns.rows[downward][x]) +
			f.patternModel.getScores(columns.rows[rightward][x]))
		scores |= getContrast(colourChannels[colour], colourChannels[above]) << (8 * verticalContrast)
		scores |= getContrast(colourChannels[colour], colourChannels[left]) << (8 * horizontalContrast)
		if colour == f.shadowColours[above] && colour != above {
			scores |= 255 << (8 * spectreShadows)
		}
		sums[x/cellSide][0].add(scores)
		sums[x/cellSide][1].add(colourChannels[colour])
	}
}

// addPatches accumulates the patch channels. next is the following row, so that each block is centred on the current
// row.
func (f *featureMap) addPatches(sums *[cellColumns][channelCount / 8]byteAccumulator, columns *columnState, next []uint8) {
	for x, colour := range next {
		if block := columns.blocks[x].appendRow(colour, next[min(x+1, Width-1)]); block != columns.blocks[x] {
			columns.blocks[x], columns.blockChannels[x] = block, f.getPatchChannels(block)
		}
		if colour != uint8(columns.runs[x]) {
			columns.runs[x] = columns.runs[x].appendToRun(colour)
			columns.runChannels[x] = f.getPatchChannels(columns.runs[x])
		}
		sums[x/cellSide][2].add(columns.blockChannels[x])
		sums[x/cellSide][3].add(columns.runChannels[x])
	}
}

// patchChannelMasks maps a class bit set to a word with 1 in each of the eight patch channels to which such a patch
// contributes.
var patchChannelMasks = func() (masks [1 << classCount]uint64) {
	for classBits := range masks {
		for i, contributes := range [...]bool{classBits>>enemy&1 > 0, classBits>>pickup&1 > 0, classBits>>corpse&1 > 0,
			classBits>>prop&1 > 0, classBits>>door&1 > 0, classBits == 1<<enemy, classBits == 1<<pickup, true} {
			if contributes {
				masks[classBits] |= 1 << (8 * i)
			}
		}
	}
	return masks
}()

func (f *featureMap) getPatchChannels(key patch) uint64 {
	weight := [...]uint64{0, 32, 96, 176, 255}[key.colourDiversity()]
	if weight > 0 {
		if classBits := f.patches.findFlags(key); classBits != nil {
			return weight * patchChannelMasks[*classBits]
		}
	}
	return weight * patchChannelMasks[0]
}

// getColourChannels returns colourChannels with the rarity of each colour in view added. Wall textures repeat, so rare
// colours indicate objects.
func (f *featureMap) getColourChannels(view *View) [256]uint64 {
	var pixels [256]int
	for _, colour := range view {
		pixels[colour]++
	}
	colourChannels := f.colourChannels
	for colour, count := range pixels {
		colourChannels[colour] |= clampToByte(int(24*math.Log(Width*Height/float64(count+1)))) << (8 * (colourRarity - enemyColours))
	}
	return colourChannels
}

// getContrast returns the scaled brightness difference between two colours' channel words.
func getContrast(channels, other uint64) uint64 {
	const shift = 8 * (brightness - enemyColours)
	difference := int(uint8(channels>>shift)) - int(uint8(other>>shift))
	return uint64(min(6*max(difference, -difference), 255))
}
