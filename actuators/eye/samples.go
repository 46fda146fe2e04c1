package eye

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image/color"

	"github.com/bridle/bridle/actuators/doom"
	"github.com/bridle/bridle/actuators/doom/wad"
	"github.com/bridle/bridle/runtime"
	"github.com/bridle/bridle/sim/fighter"
)

// sampleIntervalTicks is the number of ticks between samples. It is not a multiple of the weapon and monster animation
// periods.
const sampleIntervalTicks = 9

// readColourTables returns the palette (PLAYPAL) and the light table (COLORMAP) of game.
func readColourTables(game *wad.Game) (palette *[256]color.RGBA, lights *LightTable, err error) {
	palette, lights = new([256]color.RGBA), new(LightTable)
	rgb, table := game.Lump("PLAYPAL"), game.Lump("COLORMAP")
	if len(rgb) < 3*len(palette) || len(table) < 256*len(lights) {
		return nil, nil, fmt.Errorf("%s has a missing or truncated PLAYPAL or COLORMAP lump", game.IWAD)
	}
	for i := range palette {
		palette[i] = color.RGBA{rgb[3*i], rgb[3*i+1], rgb[3*i+2], 0xff}
	}
	for i := range lights {
		copy(lights[i][:], table[256*i:])
	}
	return palette, lights, nil
}

// checkPalette returns an error if the palette of game differs from the one on which the model was trained.
func (m *Model) checkPalette(game *wad.Game) error {
	palette, _, err := readColourTables(game)
	if err == nil && *palette != m.Palette {
		return errors.New("this eye was taught on a game with another palette: teach one on this game with `bridle eye teach`")
	}
	return err
}

// collectSamples plays setup with policy and no eye, and calls onSample every sampleIntervalTicks. It skips a sample
// if the player has not moved or turned and no monster is tracked.
func collectSamples(ctx context.Context, setup doom.Setup, policy *runtime.Policy, onSample func(Sample)) error {
	body, err := doom.Start(setup)
	if err != nil {
		return err
	}
	defer body.Close()
	pilot, err := fighter.NewPilot(policy.NewAgent(), body)
	if err != nil {
		return err
	}
	last := body.Player()
	for tick := 1; ctx.Err() == nil; tick++ {
		if _, result, err := pilot.Step(); err != nil || result.Outcome != "" {
			return err
		}
		current := body.Player()
		if tick%sampleIntervalTicks != 0 || current.Position.Dist(last.Position) < 4 && current.Angle == last.Angle &&
			len(body.AppendMonsters(nil)) == 0 {
			continue
		}
		sample, err := renderSample(body)
		last = current
		if err != nil {
			return err
		}
		onSample(sample)
	}
	return ctx.Err()
}

func renderSample(body *doom.Body) (Sample, error) {
	picture, err := body.RenderPicture()
	labels, labelErr := body.RenderLabels()
	if err := cmp.Or(err, labelErr); err != nil {
		return Sample{}, err
	}
	view, err := CropView(picture)
	if err != nil {
		return Sample{}, err
	}
	return Sample{View: view, FullBright: (*View)(labels.Pix), Labels: (*View)(labels.Pix[len(picture.Pix):])}, nil
}
