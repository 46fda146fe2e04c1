package modelcheck

import (
	"math/bits"
	"slices"

	"github.com/bridle/bridle/internal/aig"
)

// randomRuns drives a simulator with pseudo-random inputs. The lanes differ in how often an input changes, and in how often it
// is true. A lane whose inputs break a constraint keeps its state, and draws again.
type randomRuns struct {
	*simulator
	seed       uint64
	flags      []aig.Wire // the inputs that belong to no word
	inputWords []wordSamples
	validLanes uint64
}

// wordSamples holds, for each bit of an input word, that bit of 64 values.
type wordSamples struct {
	*aig.Word
	samples []uint64
}

func (p *problem) newRandomRuns(seed uint64) *randomRuns {
	r := &randomRuns{simulator: p.newSimulator(), seed: seed}
	r.flags = filterWires(p.Inputs, func(input aig.Wire) bool { return p.FindWord(input) == nil })
	thresholds := p.collectThresholds()
	for _, word := range p.Words {
		if !word.IsState() {
			r.inputWords = append(r.inputWords, wordSamples{word, r.drawSamples(word, thresholds[word])})
		}
	}
	return r
}

// collectThresholds returns the constants with which each word is compared.
func (p *problem) collectThresholds() map[*aig.Word][]int64 {
	thresholds := map[*aig.Word][]int64{}
	for _, output := range p.Gates {
		if sum := p.Comparisons[output].Sum; len(sum.Addends) == 1 && sum.Addends[0].Word != nil {
			addend := sum.Addends[0]
			thresholds[addend.Word] = append(thresholds[addend.Word], -sum.Constant/addend.Factor)
		}
	}
	return thresholds
}

// drawBits returns the next output of a SplitMix64 generator.
func (r *randomRuns) drawBits() uint64 {
	r.seed += 0x9e3779b97f4a7c15
	z := (r.seed ^ r.seed>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

// drawSamples returns 64 values of word, bit by bit. Half lie at its ends or at one of thresholds.
func (r *randomRuns) drawSamples(word *aig.Word, thresholds []int64) []uint64 {
	r.Budget.ConsumeSteps(16 * len(word.Bits))
	thresholds = append(thresholds, word.Min, word.Max)
	samples := make([]uint64, len(word.Bits))
	for lane := range 64 {
		value := word.Min + int64(r.drawBits()%uint64(word.Max-word.Min+1))
		if r.drawBits()&1 == 0 {
			value = min(max(thresholds[r.drawBits()%uint64(len(thresholds))]+int64(r.drawBits()%3)-1, word.Min), word.Max)
		}
		for i := range samples {
			samples[i] |= uint64(value>>i&1) << lane
		}
	}
	return samples
}

// drawChanges returns the lanes in which an input takes a new value. By quarters, they do so always, often, seldom and never.
func (r *randomRuns) drawChanges() uint64 {
	const always, often, seldom = 0xffff, 0xffff << 16, 0xffff << 32
	random := r.drawBits()
	quarter := random & bits.RotateLeft64(random, 16)
	rare := quarter & bits.RotateLeft64(quarter, 32)
	return always | often&quarter | seldom&rare&r.drawBits() | ^r.validLanes
}

// runTick draws inputs, and evaluates them. The caller then reads the values, and calls advance.
func (r *randomRuns) runTick() {
	const unbiasedLanes = 0x5555555555555555
	r.Budget.ConsumeSteps(len(r.flags) + len(r.inputWords) + len(r.Inputs)/4)
	for _, flag := range r.flags {
		bias := r.drawBits()
		bias &= r.drawBits()
		r.setLanes(flag, r.drawBits()&(unbiasedLanes|bias), r.drawChanges())
	}
	for _, word := range r.inputWords {
		changes, rotation := r.drawChanges(), int(r.drawBits()%64)
		for i, bit := range word.Bits {
			r.setLanes(bit, bits.RotateLeft64(word.samples[i], rotation), changes)
		}
	}
	r.validLanes = r.evaluate()
}

// searchBySimulation tries longer and longer random runs, until one is a counterexample or the budget is exhausted.
func (p *problem) searchBySimulation() Result {
	for tickCount := 16; tickCount <= MaxTraceTicks; tickCount *= 8 {
		runs := p.newRandomRuns(uint64(tickCount))
		for tick := range tickCount {
			runs.runTick()
			if badLanes := runs.getLanes(p.bad) & runs.validLanes; badLanes != 0 {
				// The last lane has the fewest changes.
				return Result{Verdict: Refuted, Trace: p.recordLane(uint64(tickCount), bits.Len64(badLanes)-1, tick+1)}
			}
			runs.advance(runs.validLanes)
		}
	}
	return Result{}
}

// recordLane repeats tickCount ticks of the random runs with seed, and returns the trace of lane.
func (p *problem) recordLane(seed uint64, lane, tickCount int) (trace Trace) {
	runs := p.newRandomRuns(seed)
	for range tickCount {
		runs.runTick()
		if runs.validLanes>>lane&1 != 0 {
			trace = trace.appendTick(p.Inputs, func(input aig.Wire) bool { return runs.getLanes(input)>>lane&1 != 0 })
		}
		runs.advance(runs.validLanes)
	}
	return trace
}

// markReachedAtRandom sets isReached for each of targets that is true on some tick of a few random runs.
func (p *problem) markReachedAtRandom(targets []aig.Wire, isReached []bool) {
	const tickCount = 128
	runs := p.newRandomRuns(0)
	for tick := 0; tick < tickCount && slices.Contains(isReached, false); tick++ {
		runs.runTick()
		for i, target := range targets {
			isReached[i] = isReached[i] || runs.getLanes(target)&runs.validLanes != 0
		}
		runs.advance(runs.validLanes)
	}
}
