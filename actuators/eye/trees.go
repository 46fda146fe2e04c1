package eye

import (
	"context"
	"math"

	"github.com/bridle/bridle/sim/grid"
)

// Node is a decision tree node. If Feature exceeds Threshold, evaluation continues at RightChild, and otherwise at the
// next node. RightChild is 0 in a leaf. ClassCounts counts the training pixels that reached the node.
type Node struct {
	Feature, Threshold uint8
	RightChild         int32
	ClassCounts        classCounts
}

// tree is a decision tree's nodes in preorder.
type tree []Node

func (t tree) findLeafCounts(extractor *featureMap, cell int) *classCounts {
	i := int32(0)
	for t[i].RightChild != 0 {
		if extractor.computeFeature(cell, &features[t[i].Feature]) > t[i].Threshold {
			i = t[i].RightChild
		} else {
			i++
		}
	}
	return &t[i].ClassCounts
}

// example is a cell's feature values and its weighted pixel counts by true class.
type example struct {
	features []uint8
	pixels   classCounts
}

const (
	treeCount        = 16
	maxDepth         = 22
	minLeafExamples  = 6
	featuresPerSplit = 28
)

func trainForest(ctx context.Context, examples []example) (forest []tree) {
	for seed := 0; seed < treeCount && ctx.Err() == nil; seed++ {
		treeBuilder := treeBuilder{rng: grid.RNG(seed)}
		grid.Shuffle(&treeBuilder.rng, examples)
		treeBuilder.buildSubtree(examples[:len(examples)/2], 0)
		forest = append(forest, treeBuilder.tree)
	}
	return forest
}

// treeBuilder builds one decision tree.
type treeBuilder struct {
	tree
	rng grid.RNG
}

func (b *treeBuilder) buildSubtree(examples []example, depth int) {
	var counts classCounts
	for i := range examples {
		counts.add(&examples[i].pixels)
	}
	node, found := Node{}, false
	if depth < maxDepth && len(examples) >= 2*minLeafExamples {
		node, found = b.findBestSplit(examples)
	}
	if !found {
		b.tree = append(b.tree, Node{ClassCounts: counts})
		return
	}
	leftCount := 0
	for i := range examples {
		if examples[i].features[node.Feature] <= node.Threshold {
			examples[i], examples[leftCount] = examples[leftCount], examples[i]
			leftCount++
		}
	}
	index := len(b.tree)
	node.ClassCounts = counts
	b.tree = append(b.tree, node)
	b.buildSubtree(examples[:leftCount], depth+1)
	b.tree[index].RightChild = int32(len(b.tree))
	b.buildSubtree(examples[leftCount:], depth+1)
}

// bin is a histogram bucket for two adjacent feature values.
type bin struct {
	pixels       classCounts
	exampleCount int
}

func (b *bin) add(other *bin) {
	b.pixels.add(&other.pixels)
	b.exampleCount += other.exampleCount
}

// findBestSplit returns the split with the lowest entropy among featuresPerSplit random features, or false if none
// reduces it enough.
func (b *treeBuilder) findBestSplit(examples []example) (best Node, found bool) {
	const maxExamples = 4000 // larger sets are subsampled
	var candidates [featuresPerSplit]uint8
	for i := range candidates {
		candidates[i] = uint8(b.rng.IntN(len(features)))
	}
	var total bin
	var bins [featuresPerSplit][128]bin
	for i := 0; i < len(examples); i += len(examples)/maxExamples + 1 {
		single := bin{examples[i].pixels, 1}
		total.add(&single)
		for j, featureIndex := range candidates {
			bins[j][examples[i].features[featureIndex]/2].add(&single)
		}
	}
	minEntropy := computeEntropy(&total.pixels) - 2*cellPixels // a split must reduce the entropy by at least this margin
	for j, featureIndex := range candidates {
		if threshold, entropy := findBestThreshold(&bins[j], total); entropy < minEntropy {
			best, minEntropy, found = Node{Feature: featureIndex, Threshold: threshold}, entropy, true
		}
	}
	return best, found
}

func findBestThreshold(bins *[128]bin, right bin) (threshold uint8, minEntropy float64) {
	var left bin
	minEntropy = math.Inf(1)
	for i := range bins {
		bin := &bins[i]
		if bin.exampleCount == 0 {
			continue
		}
		for class, count := range bin.pixels {
			right.pixels[class] -= count
		}
		right.exampleCount -= bin.exampleCount
		left.add(bin)
		if left.exampleCount < minLeafExamples || right.exampleCount < minLeafExamples {
			continue
		}
		if entropy := computeEntropy(&left.pixels) + computeEntropy(&right.pixels); entropy < minEntropy {
			threshold, minEntropy = uint8(2*i+1), entropy
		}
	}
	return threshold, minEntropy
}

// computeEntropy returns the entropy of counts multiplied by their total. Background, corpse and prop count as one
// class.
func computeEntropy(counts *classCounts) float64 {
	xLogX := func(count uint32) float64 { return float64(count) * math.Log(float64(max(count, 1))) }
	return xLogX(uint32(counts.total())) - xLogX(counts[enemy]) - xLogX(counts[pickup]) - xLogX(counts[door]) -
		xLogX(counts[background]+counts[corpse]+counts[prop])
}
