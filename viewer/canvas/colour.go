package canvas

import "fmt"

// Colour is 0xTTRRGGBB, where TT is the transparency, so a literal 0xRRGGBB is opaque.
type Colour uint32

func (c Colour) channels() (r, g, b uint32) {
	return uint32(c >> 16 & 255), uint32(c >> 8 & 255), uint32(c & 255)
}

func (c Colour) opacity() uint32 { return 255 - uint32(c>>24) }

// WithOpacity returns c with its opacity multiplied by fraction.
func (c Colour) WithOpacity(fraction float64) Colour {
	return c&0xffffff | Colour(255-uint32(float64(c.opacity())*min(max(fraction, 0), 1)))<<24
}

// Mix returns the opaque linear interpolation from c to other at fraction.
func (c Colour) Mix(other Colour, fraction float64) Colour {
	var mixed Colour
	fraction = min(max(fraction, 0), 1)
	for shift := 0; shift < 24; shift += 8 {
		from, to := float64(c>>shift&255), float64(other>>shift&255)
		mixed |= Colour(from+(to-from)*fraction+0.5) << shift
	}
	return mixed
}

// MarshalText formats the colour as CSS #rrggbb, without its transparency.
func (c Colour) MarshalText() ([]byte, error) {
	return fmt.Appendf(nil, "#%06x", uint32(c&0xffffff)), nil
}

// blend blends c into pixel, whose alpha is premultiplied, with a weight from 0 to 255.
func (c Colour) blend(pixel []byte, weight uint32) {
	r, g, b := c.channels()
	weight += weight >> 7
	inverseWeight := 256 - weight
	pixel[3] = byte((255*weight + uint32(pixel[3])*inverseWeight) >> 8)
	pixel[0] = byte((r*weight + uint32(pixel[0])*inverseWeight) >> 8)
	pixel[1] = byte((g*weight + uint32(pixel[1])*inverseWeight) >> 8)
	pixel[2] = byte((b*weight + uint32(pixel[2])*inverseWeight) >> 8)
}
