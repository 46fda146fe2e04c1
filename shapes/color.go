package shapes

import (
	"encoding/hex"
	"fmt"
	"image/color"
	"strings"

	"golang.org/x/image/colornames"

	"github.com/bridle/bridle/internal/spell"
)

func convertColor(c color.Color) color.NRGBA {
	if c == nil {
		return color.NRGBA{}
	}
	//nolint:forcetypeassert // the model returns no other type
	return color.NRGBAModel.Convert(c).(color.NRGBA)
}

// ParseColor reads an SVG colour name, #rgb, #rgba, #rrggbb or #rrggbbaa, in any letter case. Empty text is the default colour.
func ParseColor(text string) (color.NRGBA, error) {
	name := strings.ToLower(strings.TrimSpace(text))
	if named, ok := colornames.Map[name]; ok || name == "" {
		return color.NRGBA(named), nil
	}
	digits, hasPrefix := strings.CutPrefix(name, "#")
	if len(digits) == 3 || len(digits) == 4 {
		var doubled []byte
		for _, digit := range []byte(digits) {
			doubled = append(doubled, digit, digit)
		}
		digits = string(doubled)
	}
	if len(digits) == 6 {
		digits += "ff"
	}
	if channels, err := hex.DecodeString(digits); hasPrefix && err == nil && len(channels) == 4 {
		return color.NRGBA{R: channels[0], G: channels[1], B: channels[2], A: channels[3]}, nil
	}
	example, ok := spell.Likely(name, colornames.Names)
	if !ok {
		example = "red"
	}
	return color.NRGBA{}, fmt.Errorf("%.40q is not a colour: use a name such as %q, #rrggbb or #rrggbbaa", text, example)
}

// FormatColor returns c as #rrggbb, or as #rrggbbaa if it is not opaque. The default colour is empty.
func FormatColor(c color.NRGBA) string {
	switch {
	case c == color.NRGBA{}:
		return ""
	case c.A == 0xff:
		return fmt.Sprintf("#%02x%02x%02x", c.R, c.G, c.B)
	}
	return fmt.Sprintf("#%02x%02x%02x%02x", c.R, c.G, c.B, c.A)
}
