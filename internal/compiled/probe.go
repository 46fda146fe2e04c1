package compiled

import (
	"math"
	"slices"
	"unsafe"

	"github.com/bridle/bridle/internal/lang/core"
)

const (
	// A probe's bucket index and class index are one byte each.
	bucketCount = 256
	// Each literal adds at most two classes.
	maxProbeLiterals = bucketCount/2 - 2
)

// computeKeepMask returns the terms that have no false literal in literals when the register's value is v.
func computeKeepMask(literals []termLiteral, v int64) termSet {
	remaining := termSet{math.MaxUint64, math.MaxUint64, math.MaxUint64, math.MaxUint64}
	for _, l := range literals {
		if !l.holds(v) {
			remaining[l.word] &^= 1 << l.bit
		}
	}
	return remaining
}

// probe maps one register's value to a class: an interval of values on which each of its literals is constant.
type probe struct {
	reg         int
	low         int64
	scale       uint64    // scales the register's range to 64 bits, of which the top byte is the bucket index
	keepMasks   []termSet // the remaining terms for each class; index 0 is for an unknown value
	classStarts []int64   // the lowest value of each known class
	// classes holds the class of each bucket, or zero where a bucket has several.
	classes [bucketCount]uint8
}

func (p *probe) getBucket(v int64) int { return int(uint64(v-p.low) * p.scale >> 56) }

func newProbe(literals []termLiteral, valueRange span) probe {
	classStarts := []int64{valueRange.low}
	for _, l := range literals {
		for _, first := range []int64{l.low, l.end()} {
			if valueRange.low < first && first <= valueRange.high {
				classStarts = append(classStarts, first)
			}
		}
	}
	slices.Sort(classStarts)
	classStarts = slices.Compact(classStarts)
	p := probe{
		reg: literals[0].reg, low: valueRange.low, scale: math.MaxUint64 / uint64(valueRange.high-valueRange.low+1),
		keepMasks: make([]termSet, len(classStarts)+1), classStarts: classStarts,
	}
	p.keepMasks[0] = computeKeepMask(literals, core.Unknown)
	previousBucket := -1
	for i, first := range classStarts {
		p.keepMasks[i+1] = computeKeepMask(literals, first)
		last := valueRange.high
		if i+1 < len(classStarts) {
			last = classStarts[i+1] - 1
		}
		for bucket := p.getBucket(first); bucket <= p.getBucket(last); bucket++ {
			p.classes[bucket] = uint8(i + 1)
			if bucket == previousBucket {
				p.classes[bucket] = 0
			}
		}
		previousBucket = p.getBucket(last)
	}
	return p
}

// filterByProbes clears from remaining the terms that the probes find false.
// The last probe is a zero-valued sentinel, so the inner loop needs no bounds check.
func filterByProbes(probes []probe, remaining *termSet, frame Frame) {
	last := &probes[len(probes)-1]
	for p := probes[0].applyBucketLookups(remaining, frame); p != last; p = p.getNext().applyBucketLookups(remaining, frame) {
		v, class := frame.Get(p.reg), 0
		for _, first := range p.classStarts {
			class += int(core.Truth(v >= first))
		}
		*remaining = remaining.intersect(p.keepMasks[class])
	}
}

func (p *probe) getNext() *probe { return (*probe)(unsafe.Add(unsafe.Pointer(p), unsafe.Sizeof(*p))) }

// applyBucketLookups applies the probes from p on, and returns the first whose bucket does not determine the class.
func (p *probe) applyBucketLookups(remaining *termSet, frame Frame) *probe {
	a, b, c, d := remaining[0], remaining[1], remaining[2], remaining[3]
	for ; ; p = p.getNext() {
		v := frame.Get(p.reg)
		class := uint64(p.classes[p.getBucket(v)])
		if v < p.low || class == 0 {
			*remaining = termSet{a, b, c, d}
			return p
		}
		keepMask := (*termSet)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(p.keepMasks)), class*termSetSize))
		a, b, c, d = a&keepMask[0], b&keepMask[1], c&keepMask[2], d&keepMask[3]
	}
}
