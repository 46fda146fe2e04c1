// Package eye classifies each column of a rendered DOOM frame, using only its pixel colours.
//
// Its model consists of counts of pixels that the engine labelled: the frequency of each three-colour pattern per
// class, the small patches that occurred only on objects, and a random forest over features derived from both. It has
// no neural network.
package eye

import (
	"image/color"
	"slices"

	"github.com/bridle/bridle/actuators/doom/wad"
)

// Model is the trained data of an eye.
type Model struct {
	Palette       [256]color.RGBA
	ShadowColours [256]uint8      // the colour to which a spectre darkens each palette index
	PatternCounts []PatternCount  // sorted by pattern
	Patches       []LabelledPatch // sorted
	Trees         []tree
}

// Eye classifies views with a Model. It is not safe for concurrent use.
type Eye struct {
	Model
	featureMap *featureMap
}

// New returns an Eye that uses model.
func New(model Model) *Eye { return &Eye{model, newFeatureMap(&model)} }

// Open returns an Eye with the model in the file at path. It fails if that was trained on another palette than game's.
func Open(path string, game *wad.Game) (*Eye, error) {
	model, err := ReadModel(path)
	if err != nil {
		return nil, err
	}
	if err := model.checkPalette(game); err != nil {
		return nil, err
	}
	return New(model), nil
}

// Card is the classification of one column.
type Card struct {
	Label Label
	// Confidence is the mean share, in per cent, of Enemy, Pickup and Door in the column's topCellCount highest cells.
	Confidence [Nothing]int
}

const (
	fullShare    = 256 // the share of a cell that is entirely one class
	topCellCount = 4   // cells per column that determine its confidence

	// abstainThreshold is the enemy confidence from which an otherwise empty column is labelled Unsure.
	abstainThreshold = 33
)

// confidenceThresholds holds the minimum confidence for each label. The values were tuned on E1M1 and E1M3, with a
// model trained on the other maps up to E1M5.
var confidenceThresholds = [Nothing]int{Enemy: 36, Pickup: 52, Door: 59}

// ClassifyView returns a card for each column of view, from left to right.
func (e *Eye) ClassifyView(view *View) (cards [Columns]Card) {
	e.featureMap.extractFeatures(view)
	var topShares [Columns][Nothing][topCellCount]int
	for cell := range cellCount {
		for label, share := range e.classifyCell(cell) {
			if top := &topShares[getCellColumn(cell)][label]; share > top[0] {
				top[0] = share
				slices.Sort(top[:])
			}
		}
	}
	for column := range cards {
		cards[column] = buildCard(&topShares[column])
	}
	return cards
}

// classifyCell returns the share of each label in cell, averaged over the trees. It stops early if every share is low,
// as in most cells.
func (e *Eye) classifyCell(cell int) (shares [Nothing]int) {
	const minSharePerTree = 5
	if e.featureMap.getCandidateScore(cell) <= 0 {
		return shares
	}
	treeCount := 0
	for _, tree := range e.Trees {
		leaf := tree.findLeafCounts(e.featureMap, cell)
		total := max(leaf.total(), 1)
		for label, class := range classByLabel {
			shares[label] += fullShare * int(leaf[class]) / total
		}
		treeCount++
		if treeCount > 1 && slices.Max(shares[:])/treeCount < minSharePerTree*(treeCount-1) {
			break
		}
	}
	for label := range shares {
		shares[label] /= treeCount
	}
	return shares
}

func buildCard(topShares *[Nothing][topCellCount]int) Card {
	card := Card{Label: Nothing}
	for label := range Nothing {
		sum := 0
		for _, share := range topShares[label] {
			sum += share
		}
		card.Confidence[label] = 100 * sum / (topCellCount * fullShare)
		if card.Confidence[label] >= confidenceThresholds[label] {
			card.Label = min(card.Label, label)
		}
	}
	if card.Label == Nothing && card.Confidence[Enemy] >= abstainThreshold {
		card.Label = Unsure
	}
	return card
}
