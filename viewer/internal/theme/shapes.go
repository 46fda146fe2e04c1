package theme

import (
	"image/color"

	"github.com/bridle/bridle/viewer/canvas"
)

const (
	// DefaultLayerName labels the debug shapes that have no layer.
	DefaultLayerName = "default"
	// ShapeFillOpacity keeps what is under a filled shape visible.
	ShapeFillOpacity = 0.35
)

// ConvertShapeColour returns c, or defaultColour if c is the zero value.
func ConvertShapeColour(c color.NRGBA, defaultColour canvas.Colour) canvas.Colour {
	if c == (color.NRGBA{}) {
		return defaultColour
	}
	return canvas.Colour(uint32(255-c.A)<<24 | uint32(c.R)<<16 | uint32(c.G)<<8 | uint32(c.B))
}
