package eye

import (
	"fmt"
	"image"
)

// The size in pixels of the view above the status bar, and its division into columns and cells.
const (
	Width   = 320
	Height  = 168
	Columns = 8

	columnWidth = Width / Columns
	cellSide    = 4
	cellPixels  = cellSide * cellSide
	cellColumns = Width / cellSide
	cellRows    = Height / cellSide
	cellCount   = cellColumns * cellRows
)

// View holds one byte per pixel in row order: a palette index, or a class in a label image.
type View [Width * Height]uint8

// CropView returns the part of picture above the status bar. The result shares picture's memory.
func CropView(picture *image.Paletted) (*View, error) {
	if size := picture.Bounds().Size(); size.X != Width || picture.Stride != Width || size.Y < Height {
		return nil, fmt.Errorf("the picture is %d by %d, and the eye needs %d by 200", size.X, size.Y, Width)
	}
	return (*View)(picture.Pix), nil
}

// The pixel classes, as numbered by the engine's shim. corpse and prop are separate so that they are not mistaken for
// the others.
const (
	background = iota
	enemy
	pickup
	corpse
	prop
	door
	classCount
)

var classNames = [classCount]string{"background", "enemy", "pickup", "corpse", "prop", "door"}

// classCounts holds one count per pixel class.
type classCounts [classCount]uint32

func (c *classCounts) add(other *classCounts) {
	for class, count := range other {
		c[class] += count
	}
}

func (c *classCounts) total() (sum int) {
	for _, count := range c {
		sum += int(count)
	}
	return sum
}

// Label is the classification of a column.
type Label uint8

// The labels, in priority order for a column that contains several classes. A true label is never Unsure.
const (
	Enemy Label = iota
	Pickup
	Door
	Nothing
	Unsure
)

// String returns the corresponding member of the fighter policy's enum Sight.
func (l Label) String() string { return [...]string{"enemy", "pickup", "door", "nothing", "unsure"}[l] }

// classByLabel maps each object label to its pixel class.
var classByLabel = [Nothing]int{Enemy: enemy, Pickup: pickup, Door: door}

// minPixels is the pixel count that a class needs to label a column. It is about the area of an imp at 1,000 units.
const minPixels = 32

func getCellColumn(cell int) int { return cell % cellColumns * cellSide / columnWidth }

func countColumnPixels(labels *View) (pixels [Columns]classCounts) {
	for i, class := range labels {
		pixels[i%Width/columnWidth][class]++
	}
	return pixels
}

// GetTrueLabels returns the label of each column, given the engine's per-pixel classes.
func GetTrueLabels(labels *View) (truth [Columns]Label) {
	pixels := countColumnPixels(labels)
	for column := range truth {
		for truth[column] < Nothing && pixels[column][classByLabel[truth[column]]] < minPixels {
			truth[column]++
		}
	}
	return truth
}

// Sample is a view with the engine's per-pixel classes.
type Sample struct {
	View       *View
	FullBright *View // the same view at full brightness
	Labels     *View
}
