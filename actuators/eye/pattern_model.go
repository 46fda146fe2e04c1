package eye

import (
	"cmp"
	"math"
	"slices"
)

// packedScores holds one byte per object class: the scaled log-likelihood ratio of a pattern for that class against
// background. A pixel's three values are summed as one integer, in which a byte of 128 is a ratio of 1.
type packedScores uint64

const (
	neutralScore  = 128.0 / shapeCount
	cacheSizeLog2 = 19

	maxLogRatio     = 4.0 // clamp on one pattern's natural log ratio
	smoothingWeight = 3.0 // prior weight per distinct colour seen in a context
)

// contextStats holds, per class, the number of pixels and of distinct colours that followed one context.
type contextStats struct{ pixelCounts, distinctColours classCounts }

func (c *contextStats) add(counts *classCounts) {
	for class, count := range counts {
		c.pixelCounts[class] += count
		c.distinctColours[class] += min(count, 1)
	}
}

// estimateProbability returns the probability of a colour that followed the context count times in class, smoothed
// towards prior.
func (c *contextStats) estimateProbability(class int, count uint32, prior float32) float32 {
	priorWeight := smoothingWeight*float32(c.distinctColours[class]) + 1
	return (float32(count) + priorWeight*prior) / (float32(c.pixelCounts[class]) + priorWeight)
}

// patternModel converts pattern counts to class scores.
type patternModel struct {
	counts              []PatternCount
	contextOffsets      [contextCount + 1]int32 // index in counts of each context's first pattern
	contextStats        [contextCount]contextStats
	pairProbabilities   [shapeCount << 16][classCount]float32 // P(colour | previous colour, class)
	colourProbabilities [256][classCount]float32              // P(colour | class)
	cache               [shapeCount][1 << cacheSizeLog2]uint64
}

func newPatternModel(counts []PatternCount) *patternModel {
	model := &patternModel{counts: counts}
	pairs := make([]classCounts, len(model.pairProbabilities))
	pairStats := make([]contextStats, len(model.pairProbabilities)>>8)
	var colours [256]classCounts
	var total contextStats
	for i := range counts {
		key, counts := counts[i].Pattern, &counts[i].ClassCounts
		model.contextOffsets[key>>8+1]++
		model.contextStats[key>>8].add(counts)
		pairs[key.pairIndex()].add(counts)
		if key>>24 == corner {
			colours[uint8(key)].add(counts)
		}
	}
	for i := range contextCount {
		model.contextOffsets[i+1] += model.contextOffsets[i]
		pairStats[i>>8].add(&pairs[i])
	}
	for i := range colours {
		total.add(&colours[i])
	}
	for class := range classCount {
		for i := range colours {
			model.colourProbabilities[i][class] = total.estimateProbability(class, colours[i][class], 1.0/256)
		}
		for i := range pairs {
			model.pairProbabilities[i][class] = pairStats[i>>8].estimateProbability(class, pairs[i][class], model.colourProbabilities[uint8(i)][class])
		}
	}
	return model
}

// pairIndex returns the index of the pattern's shape and last two colours.
func (p pattern) pairIndex() int { return int(p>>24<<16 | p&0xffff) }

// scaleLogRatio maps log(probability / backgroundProbability) to the range 0 to 2.
func scaleLogRatio(probability, backgroundProbability float32) float64 {
	return 1 + max(-1, min(math.Log(float64(probability/backgroundProbability))/maxLogRatio, 1))
}

func (m *patternModel) computeScores(key pattern) (scores packedScores) {
	var counts classCounts
	row := m.counts[m.contextOffsets[key>>8]:m.contextOffsets[key>>8+1]]
	if i, found := slices.BinarySearchFunc(row, key, func(patternCount PatternCount, key pattern) int {
		return cmp.Compare(patternCount.Pattern, key)
	}); found {
		counts = row[i].ClassCounts
	}
	getProbability := func(class int) float32 {
		return m.contextStats[key>>8].estimateProbability(class, counts[class], m.pairProbabilities[key.pairIndex()][class])
	}
	for class, backgroundProbability := enemy, getProbability(background); class < classCount; class++ {
		scores |= packedScores(max(neutralScore*scaleLogRatio(getProbability(class), backgroundProbability), 1)) << (8 * (class - enemy))
	}
	return scores
}

// getScores is computeScores with a cache. An entry holds the three colours above the five score bytes, which are
// never zero.
func (m *patternModel) getScores(key pattern) packedScores {
	const scoreBits = 8 * (classCount - 1)
	entry, colours := &m.cache[key>>24][uint32(key)*0x9e3779b1>>(32-cacheSizeLog2)], uint64(key)<<scoreBits
	if *entry>>scoreBits<<scoreBits != colours || *entry == 0 {
		*entry = colours | uint64(m.computeScores(key))
	}
	return packedScores(*entry - colours)
}
