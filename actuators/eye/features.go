package eye

import (
	"fmt"
	"math"
)

// The channels of a featureMap. Each has one byte per pixel.
const (
	// class scores of the pixel's patterns
	enemyScores = iota
	pickupScores
	corpseScores
	propScores
	doorScores
	// brightness difference from the neighbouring pixels
	verticalContrast
	horizontalContrast
	spectreShadows // the colour equals that of the pixel above, darkened as by a spectre
	// class scores of the colour alone
	enemyColours
	pickupColours
	doorColours
	colourRarity // within this view
	brightness
	redness
	greenness
	blueness
	// matches of each class's block patches, weighted by colour diversity
	enemyPatches
	pickupPatches
	corpsePatches
	propPatches
	doorPatches
	enemyOnlyPatches
	pickupOnlyPatches
	patchDiversity // of any block, whether or not it matches
	// The same eight channels follow for runs.
	channelCount     = patchDiversity + 1 + runChannelOffset
	runChannelOffset = 8

	bestOtherScore = channelCount // a pseudo-channel: the highest score of any other class
)

var channelNames = [...]string{
	"enemy score", "pickup score", "corpse score", "prop score", "door score", "vertical contrast", "horizontal contrast", "spectre shadows",
	"enemy colours", "pickup colours", "door colours", "colour rarity", "brightness", "red", "green", "blue",
	"enemy blocks", "pickup blocks", "corpse blocks", "prop blocks", "door blocks", "enemy-only blocks", "pickup-only blocks", "block diversity",
	"enemy runs", "pickup runs", "corpse runs", "prop runs", "door runs", "enemy-only runs", "pickup-only runs", "run diversity",
	"best other score",
}

// window is a rectangle of cells, as inclusive offsets from a centre cell.
type window struct {
	name                     string
	left, top, right, bottom int
}

// The indices of the square windows.
const (
	window1x1 = iota
	window3x3
	window7x7
	window15x15
)

var windows = [...]window{
	{"1x1", 0, 0, 0, 0}, {"3x3", -1, -1, 1, 1}, {"7x7", -3, -3, 3, 3}, {"15x15", -7, -7, 7, 7},
	{"1x3", 0, -1, 0, 1}, {"3x9", -1, -4, 1, 4}, {"5x1", -2, 0, 2, 0}, {"17x3", -8, -1, 8, 1},
	{"3x3 above", -1, -3, 1, -1}, {"3x3 below", -1, 1, 1, 3}, {"3x3 left", -3, -1, -1, 1}, {"3x3 right", 1, -1, 3, 1},
	{"5x7 above", -2, -10, 2, -4},
}

// feature defines a value from 0 to 255 for a cell: the mean of channel over window, optionally minus that of
// subtractedChannel over subtractedWindow. If channel is noIndex, the value is derived from the cell's row.
type feature struct{ channel, window, subtractedChannel, subtractedWindow int }

const noIndex = -1

// Stored models refer to features by index, so changing this list requires a new file format version.
var features = func() []feature {
	const window1x3, window3x9, window17x3 = 4, 5, 7
	definitions := []feature{{channel: noIndex}, {channel: noIndex}}
	for channel := range channelCount {
		definitions = append(definitions, feature{channel, window1x1, noIndex, 0}, feature{channel, window3x3, noIndex, 0},
			feature{channel, window7x7, noIndex, 0})
		if channel < enemyPatches {
			definitions = append(definitions, feature{channel, window1x1, channel, window7x7}, feature{channel, window3x3, channel, window15x15})
		}
	}
	for windowIndex := range windows {
		definitions = append(definitions, feature{enemyScores, windowIndex, bestOtherScore, windowIndex},
			feature{enemyScores, windowIndex, corpseScores, windowIndex}, feature{pickupScores, windowIndex, bestOtherScore, windowIndex})
		definitions = append(definitions, feature{enemyPatches, windowIndex, corpsePatches, windowIndex})
		if windowIndex >= window15x15 {
			definitions = append(definitions, feature{enemyScores, windowIndex, noIndex, 0}, feature{enemyOnlyPatches, windowIndex, noIndex, 0})
		} else {
			definitions = append(definitions, feature{enemyPatches, windowIndex, noIndex, 0},
				feature{pickupPatches, windowIndex, propPatches, windowIndex}, feature{enemyOnlyPatches, windowIndex, pickupOnlyPatches, windowIndex})
		}
		if windowIndex <= window15x15 || windowIndex == window3x9 || windowIndex == window17x3 {
			definitions = append(definitions, feature{doorScores, windowIndex, bestOtherScore, windowIndex},
				feature{doorPatches, windowIndex, noIndex, 0}, feature{doorPatches + runChannelOffset, windowIndex, noIndex, 0})
		}
	}
	return append(definitions, feature{enemyScores, window1x3, enemyScores, window17x3}, feature{enemyColours, window1x3, enemyColours, window17x3},
		feature{brightness, window1x3, brightness, window17x3}, feature{verticalContrast, window3x3, horizontalContrast, window3x3},
		feature{spectreShadows, window15x15, noIndex, 0}, feature{spectreShadows, window3x9, noIndex, 0},
		feature{enemyPatches + runChannelOffset, window3x9, noIndex, 0},
		feature{enemyPatches + runChannelOffset, window3x3, corpsePatches + runChannelOffset, window3x3},
		feature{enemyPatches + runChannelOffset, window7x7, corpsePatches + runChannelOffset, window7x7})
}()

// formatCondition returns the text of the condition "feature > threshold".
func (f feature) formatCondition(threshold uint8) string {
	switch formatMean := func(channel, windowIndex int) string {
		return channelNames[channel] + " (" + windows[windowIndex].name + ")"
	}; {
	case f.channel == noIndex:
		return fmt.Sprintf("pixel row > %d", int(threshold)/2*cellSide+cellSide-1)
	case f.subtractedChannel == noIndex:
		return fmt.Sprintf("%s > %d", formatMean(f.channel, f.window), threshold)
	default:
		return fmt.Sprintf("%s - %s > %d", formatMean(f.channel, f.window), formatMean(f.subtractedChannel, f.subtractedWindow), int(threshold)-128)
	}
}

// windowSums holds the four corners of a window in the summed-area table.
type windowSums struct {
	bottomRight, bottomLeft, topRight, topLeft *[channelCount]int32
	pixelCount                                 int32
}

func (f *featureMap) getWindowSums(cell, window int) windowSums {
	bounds, column, row := &windows[window], cell%cellColumns, cell/cellColumns
	left := min(max(column+bounds.left, 0), cellColumns-1)
	right := max(min(column+bounds.right+1, cellColumns), 1)
	top, bottom := min(max(row+bounds.top, 0), cellRows-1), max(min(row+bounds.bottom+1, cellRows), 1)
	return windowSums{&f.sums[bottom][right], &f.sums[bottom][left], &f.sums[top][right],
		&f.sums[top][left], int32((right - left) * (bottom - top) * cellPixels)}
}

// getMean returns 16 times the mean of channel over the window.
func (w *windowSums) getMean(channel int) int {
	return int(16 * (w.bottomRight[channel] - w.bottomLeft[channel] - w.topRight[channel] + w.topLeft[channel]) / w.pixelCount)
}

// getScaledMean scales the mean of channel to the byte range. Scores are stretched around 128, and the sparse patch
// channels use a square root.
func (w *windowSums) getScaledMean(channel int) int {
	switch mean := w.getMean(channel); {
	case channel < verticalContrast:
		return mean/8 - 128
	case channel >= enemyPatches && channel%8 != patchDiversity%8:
		return int(patchScale[mean])
	default:
		return mean / 16
	}
}

var patchScale = func() (levels [16 * 256]uint8) {
	for i := range levels {
		levels[i] = uint8(clampToByte(int(5 * math.Sqrt(float64(i)))))
	}
	return levels
}()

func (f *featureMap) computeFeature(cell int, definition *feature) uint8 {
	if definition.channel == noIndex {
		return uint8(2 * (cell / cellColumns))
	}
	sums, subtrahend := f.getWindowSums(cell, definition.window), 128
	value := sums.getScaledMean(definition.channel)
	switch definition.subtractedChannel {
	case noIndex:
	case bestOtherScore:
		for channel := range verticalContrast {
			if channel != definition.channel {
				subtrahend = max(subtrahend, sums.getScaledMean(channel))
			}
		}
	default:
		sums = f.getWindowSums(cell, definition.subtractedWindow)
		subtrahend = sums.getScaledMean(definition.subtractedChannel)
	}
	return uint8(clampToByte(128 + value - subtrahend))
}

// getCandidateScore is positive if cell may contain an enemy, a pickup or a door, and increases with the evidence.
func (f *featureMap) getCandidateScore(cell int) int {
	sums, neighbourSums := f.getWindowSums(cell, window1x1), f.getWindowSums(cell, window3x3)
	scores := max(sums.getScaledMean(enemyScores), sums.getScaledMean(pickupScores)-8,
		neighbourSums.getScaledMean(enemyScores)+8, neighbourSums.getScaledMean(doorScores)+4)
	patchScore := max(neighbourSums.getScaledMean(enemyPatches), neighbourSums.getScaledMean(pickupPatches),
		neighbourSums.getScaledMean(doorPatches))
	patchScore = max(patchScore, neighbourSums.getScaledMean(enemyPatches+runChannelOffset)-8,
		neighbourSums.getScaledMean(doorPatches+runChannelOffset)-8)
	return max((scores-128)/2, patchScore/3-3, (neighbourSums.getScaledMean(spectreShadows)-36)/2)
}
