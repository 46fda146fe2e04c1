package canvas

import (
	_ "embed"
	"image"
	"math"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/image/draw"
	"golang.org/x/image/font"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"
)

var (
	//go:embed fonts/Inter-Regular.otf
	regularFontData []byte
	//go:embed fonts/Inter-SemiBold.otf
	boldFontData []byte

	typefaces = sync.OnceValue(func() map[bool]*opentype.Font {
		return map[bool]*opentype.Font{false: must(opentype.Parse(regularFontData)), true: must(opentype.Parse(boldFontData))}
	})
)

// must is for the embedded fonts, which cannot fail to load.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Font is a size in points, and a weight.
type Font struct {
	Size float64
	Bold bool
}

const (
	// subpixelPhases is the number of horizontal subpixel positions of a glyph.
	subpixelPhases = 3
	// maxGlyphs bounds the cached glyphs of one font.
	maxGlyphs = 2048
	capHeight = 0.727 // of Inter, as a fraction of its size
)

type fontCache struct {
	scale float64
	faces map[Font]*face
}

func newFontCache(scale float64) *fontCache { return &fontCache{scale, map[Font]*face{}} }

type face struct {
	font.Face
	glyphs map[rune]*glyph
}

type glyph struct {
	advance float64 // in pixels
	masks   [subpixelPhases]*image.Alpha
}

func (f *fontCache) getFace(style Font) *face {
	if f.faces[style] == nil {
		options := &opentype.FaceOptions{Size: style.Size * f.scale, DPI: 72}
		f.faces[style] = &face{must(opentype.NewFace(typefaces()[style.Bold], options)), map[rune]*glyph{}}
	}
	return f.faces[style]
}

func (f *face) getGlyph(r rune) *glyph {
	if unicode.IsSpace(r) {
		r = ' '
	}
	if g := f.glyphs[r]; g != nil {
		return g
	}
	if len(f.glyphs) == maxGlyphs {
		clear(f.glyphs)
	}
	g := &glyph{}
	for phase := range g.masks {
		area, mask, corner, advance, _ := f.Glyph(fixed.Point26_6{X: fixed.Int26_6(64 * phase / subpixelPhases)}, r)
		g.advance, g.masks[phase] = float64(advance)/64, image.NewAlpha(area)
		if mask != nil {
			draw.Draw(g.masks[phase], area, mask, corner, draw.Src)
		}
		// Gamma correction: without it, light text on a dark background looks too thin.
		for i, coverage := range g.masks[phase].Pix {
			g.masks[phase].Pix[i] = byte(255 * math.Pow(float64(coverage)/255, 0.8))
		}
	}
	f.glyphs[r] = g
	return g
}

// MeasureText returns the width of text, in points.
func (c Canvas) MeasureText(style Font, text string) (width float64) {
	face := c.fonts.getFace(style)
	for _, r := range text {
		width += face.getGlyph(r).advance
	}
	return width / c.scale
}

// CountFittingBytes returns the length of the longest prefix of text that fits in width.
func (c Canvas) CountFittingBytes(style Font, text string, width float64) int {
	face, available := c.fonts.getFace(style), width*c.scale+0.01
	for i, r := range text {
		available -= face.getGlyph(r).advance
		if available < 0 {
			return i
		}
	}
	return len(text)
}

// Truncate shortens text to fit in width, and ends it with an ellipsis if it was too long.
func (c Canvas) Truncate(style Font, text string, width float64) string {
	if c.CountFittingBytes(style, text, width) == len(text) {
		return text
	}
	if kept := text[:c.CountFittingBytes(style, text, width-c.MeasureText(style, "…"))]; kept != "" {
		return strings.TrimRight(kept, " ") + "…"
	}
	return ""
}

// WrapText breaks text into lines that fit in width, at spaces where possible.
func (c Canvas) WrapText(style Font, text string, width float64) (lines []string) {
	for text != "" {
		_, first := utf8.DecodeRuneInString(text)
		end := max(c.CountFittingBytes(style, text, width), first)
		if space := strings.LastIndexByte(text[:min(end+1, len(text))], ' '); end < len(text) && space > 0 {
			end = space
		}
		lines, text = append(lines, text[:end]), strings.TrimLeft(text[end:], " ")
	}
	return lines
}

// DrawText draws one line, left-aligned and vertically centred in b, and truncated to fit. It returns the drawn width.
func (c Canvas) DrawText(b Box, style Font, colour Colour, text string) float64 {
	face := c.fonts.getFace(style)
	start := float64(c.toPixel(b.X))
	x, baseline := start, c.toPixel(b.Y+(b.H+capHeight*style.Size)/2)
	for _, r := range c.Truncate(style, text, b.W) {
		g, position := face.getGlyph(r), int(math.Round(max(x, 0)*subpixelPhases))
		c.drawGlyphMask(g.masks[position%subpixelPhases], image.Pt(position/subpixelPhases, baseline), colour)
		x += g.advance
	}
	return (x - start) / c.scale
}

// DrawTextRight is DrawText, right-aligned.
func (c Canvas) DrawTextRight(b Box, style Font, colour Colour, text string) float64 {
	text = c.Truncate(style, text, b.W)
	return c.DrawText(b.CutRight(c.MeasureText(style, text)), style, colour, text)
}

// DrawTextCentred is DrawText, horizontally centred.
func (c Canvas) DrawTextCentred(b Box, style Font, colour Colour, text string) {
	text = c.Truncate(style, text, b.W)
	c.DrawText(CentredAt(b.Centre(), c.MeasureText(style, text), b.H), style, colour, text)
}

func (c Canvas) drawGlyphMask(mask *image.Alpha, position image.Point, colour Colour) {
	area, opacity := mask.Rect.Add(position).Intersect(c.clip), colour.opacity()
	for y := area.Min.Y; y < area.Max.Y; y++ {
		pixels := c.image.Pix[c.image.PixOffset(area.Min.X, y):]
		for x, coverage := range mask.Pix[mask.PixOffset(area.Min.X-position.X, y-position.Y):][:area.Dx()] {
			if coverage != 0 {
				colour.blend(pixels[4*x:], uint32(coverage)*opacity/255)
			}
		}
	}
}
