package eye

import "github.com/bridle/bridle/sim/grid"

// pattern packs four bytes: a shape, the two context colours that precede a pixel in that shape, and the pixel's
// colour.
type pattern uint32

// The shapes. downward and rightward skip repeated colours, which makes them invariant to magnification.
const (
	downward  = iota // the previous two distinct colours above the pixel
	rightward        // the previous two distinct colours to its left
	corner           // the pixel above it, and the one to its left
	shapeCount
)

// appendColour returns the next pattern in the same direction, which ends in colour.
func (p pattern) appendColour(colour uint8) pattern {
	return p&0xff000000 | p&0xffff<<8 | pattern(colour)
}

// patternScanner computes the patterns of an image, row by row.
type patternScanner struct {
	// rows holds the patterns of the latest row, by shape.
	rows [shapeCount][Width]pattern
}

func (s *patternScanner) reset() {
	for x := range Width {
		s.rows[downward][x] = downward << 24
	}
}

func (s *patternScanner) scanRow(row []uint8) {
	left := pattern(rightward << 24)
	for x, colour := range row {
		above := s.rows[downward][x]
		s.rows[corner][x] = corner<<24 | above&0xff<<16 | left&0xff<<8 | pattern(colour)
		if colour != uint8(above) {
			s.rows[downward][x] = above.appendColour(colour)
		}
		if colour != uint8(left) {
			left = left.appendColour(colour)
		}
		s.rows[rightward][x] = left
	}
}

// PatternCount is the number of occurrences of a pattern in each class.
type PatternCount struct {
	Pattern     pattern
	ClassCounts classCounts
}

// contextCount is the number of combinations of a shape and two context colours.
const contextCount = shapeCount << 16

// patternCounter counts patterns by context and colour. The row of a context is allocated on first use.
type patternCounter [contextCount]*[256]classCounts

func (c *patternCounter) getCounts(key pattern) *classCounts {
	if c[key>>8] == nil {
		c[key>>8] = new([256]classCounts)
	}
	return &c[key>>8][uint8(key)]
}

// drain returns the counts sorted by pattern, and resets the counter. It omits patterns with a total below minCount.
func (c *patternCounter) drain(minCount uint32) (patternCounts []PatternCount) {
	for context, row := range c {
		for colour := 0; row != nil && colour < len(row); colour++ {
			if counts := row[colour]; counts != (classCounts{}) {
				row[colour] = classCounts{}
				if counts.total() >= int(minCount) {
					patternCounts = append(patternCounts, PatternCount{pattern(context<<8 | colour), counts})
				}
			}
		}
	}
	return patternCounts
}

// augmentation resamples a training view at a smaller scale and another light level.
type augmentation struct {
	step            int // sampling step, in sixteenths of a pixel
	shift           int
	light           *[256]uint8
	countBackground bool // whether background pixels are counted
}

func (c *patternCounter) countView(view, labels *View, transform augmentation) {
	var patternScanner patternScanner
	var colours, classes [Width]uint8
	patternScanner.reset()
	for y := transform.shift; y < Height*16; y += transform.step {
		width, first := 0, y/16*Width
		for x := transform.shift; x < Width*16; x, width = x+transform.step, width+1 {
			colours[width], classes[width] = transform.light[view[first+x/16]], labels[first+x/16]
		}
		patternScanner.scanRow(colours[:width])
		for x, class := range classes[:width] {
			if class == background && !transform.countBackground {
				continue
			}
			// A downward or rightward pattern is counted once, at the pixel where the colour changes.
			cornerPattern := patternScanner.rows[corner][x]
			c.getCounts(cornerPattern)[class]++
			if uint8(cornerPattern) != uint8(cornerPattern>>16) {
				c.getCounts(patternScanner.rows[downward][x])[class]++
			}
			if uint8(cornerPattern) != uint8(cornerPattern>>8) {
				c.getCounts(patternScanner.rows[rightward][x])[class]++
			}
		}
	}
}

// LightTable is DOOM's COLORMAP: the palette index that each colour maps to at each light level, brightest first.
type LightTable [32][256]uint8

var identityLight = func() (light [256]uint8) {
	for i := range light {
		light[i] = uint8(i)
	}
	return light
}()

// countSample counts the patterns of sample. Object pixels are rare, so it counts them again at 13 scales with random
// light levels.
func (c *patternCounter) countSample(sample *Sample, lights *LightTable, rng *grid.RNG) {
	c.countView(sample.View, sample.Labels, augmentation{step: 16, light: &identityLight, countBackground: true})
	for i, step := range [...]int{16, 20, 24, 28, 32, 36, 40, 44, 48, 52, 56, 60, 64} {
		step += rng.IntN(4) * min(i, 1)
		c.countView(sample.FullBright, sample.Labels, augmentation{step, rng.IntN(step), &lights[rng.IntN(len(lights))], i == 0})
	}
}
