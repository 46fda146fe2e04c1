// Package theme defines the colours and the fonts of the window and of the HTML page.
package theme

import "github.com/bridle/bridle/viewer/canvas"

// The surface colours from back to front, the text colours from brightest to dimmest, and the status colours. A status is
// always also shown by an icon or a word.
const (
	Background canvas.Colour = 0x0c0f14
	Card       canvas.Colour = 0x151a22
	Raised     canvas.Colour = 0x202733
	Border     canvas.Colour = 0x2b3442

	Foreground canvas.Colour = 0xeef2f7
	Secondary  canvas.Colour = 0xb0bac9
	Muted      canvas.Colour = 0x838fa1

	Accent  canvas.Colour = 0x6cb8ff
	Success canvas.Colour = 0x4fd6a8
	Warning canvas.Colour = 0xf5c451
	Danger  canvas.Colour = 0xff8266
)

// The fonts.
var (
	Headline = canvas.Font{Size: 22, Bold: true}
	Large    = canvas.Font{Size: 15}
	Title    = canvas.Font{Size: 13, Bold: true}
	Body     = canvas.Font{Size: 13}
	Small    = canvas.Font{Size: 12}
	Tag      = canvas.Font{Size: 11, Bold: true}
)

// goalPalette is Okabe and Ito's palette for colour-blind readers, lightened for a dark background.
var goalPalette = [...]canvas.Colour{0x2fc79a, 0xf0e442, 0xdd8fc0, 0xf0703c, 0x5b7fe8, 0xf2ac29, 0x6cc5f5}

// GoalColour returns the colour of the goal at index in its policy, or of the fallback if index is negative. After the end
// of the palette the hues repeat, first lighter and then darker.
func GoalColour(index int) canvas.Colour {
	if index < 0 {
		return 0x939eb0
	}
	hue := goalPalette[index%len(goalPalette)]
	return [...]canvas.Colour{hue, hue.Mix(Foreground, 0.6), hue.Mix(Background, 0.28)}[index/len(goalPalette)%3]
}
