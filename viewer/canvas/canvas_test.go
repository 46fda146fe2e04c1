package canvas

import (
	"image"
	"math"
	"strings"
	"testing"
)

const white Colour = 0xffffff

// measureWhiteArea returns the area painted white on black, in square points.
func measureWhiteArea(c Canvas) (area float64) {
	for i := 0; i < len(c.image.Pix); i += 4 {
		area += float64(c.image.Pix[i]) / 255
	}
	return area / c.scale / c.scale
}

var shapes = map[string]struct {
	draw func(Canvas)
	area float64
}{
	"disc":    {func(c Canvas) { c.FillCircle(Pt(50.3, 50), 20, white) }, 400 * math.Pi},
	"ring":    {func(c Canvas) { c.StrokeCircle(Pt(50, 50), 20, 4, white) }, 160 * math.Pi},
	"line":    {func(c Canvas) { c.DrawLine(Pt(80, 20), Pt(20, 31), 4, white) }, 4*61 + 4*math.Pi},
	"polygon": {func(c Canvas) { c.FillPolygon(white, Pt(10, 10), Pt(90, 30), Pt(10, 70)) }, 2400},
	"round":   {func(c Canvas) { c.FillRounded(Rect(10, 10, 60, 40), 10, white.WithOpacity(0.5)) }, (2000 + 100*math.Pi) / 2},
}

func TestShapesHaveTheirAreasAtAnyScale(t *testing.T) {
	for _, scale := range []float64{1, 1.5, 2} {
		for name, shape := range shapes {
			c := New(200, 200, scale)
			shape.draw(c)
			if math.Abs(measureWhiteArea(c)/shape.area-1) > 0.02 {
				t.Errorf("at %v×, a %s covers %.0f, expected %.0f", scale, name, measureWhiteArea(c), shape.area)
			}
		}
	}
}

func TestNothingIsDrawnOutsideTheClip(t *testing.T) {
	c, inside := New(100, 100, 1), Rect(40, 20, 20, 20)
	for _, clip := range []Box{inside, Rect(500, 500, 5, 5)} {
		for _, shape := range shapes {
			shape.draw(c.WithClip(clip))
		}
		c.WithClip(clip).DrawText(Rect(-30, 20, 500, 20), Font{Size: 40}, white, "Wide 漢字\x00")
		c.WithClip(clip).DrawImage(c.Bounds(), image.NewRGBA(image.Rect(0, 0, 1, 1)))
	}
	c.Fill(inside, 0)
	if measureWhiteArea(c) != 0 {
		t.Errorf("%v square points lie outside", measureWhiteArea(c))
	}
}

func TestTextFitsItsWidth(t *testing.T) {
	c, font := New(1, 1, 1.25), Font{Size: 13}
	const text = "the Größe of a_very_long_name_with_no_space_in_it is 12"
	for width := 20.0; width < 400; width += 7 {
		lines := append(c.WrapText(font, text, width), c.Truncate(font, text, width))
		for _, line := range lines {
			if c.MeasureText(font, line) > width+0.1 {
				t.Errorf("%q is wider than %v", line, width)
			}
		}
		if kept := strings.Join(lines[:len(lines)-1], ""); strings.ReplaceAll(kept, " ", "") != strings.ReplaceAll(text, " ", "") {
			t.Errorf("wrapping at %v leaves %q", width, kept)
		}
	}
}
