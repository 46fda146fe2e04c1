package eye

import (
	"bytes"
	"slices"
	"testing"

	"github.com/bridle/bridle/actuators/doom"
	"github.com/bridle/bridle/actuators/doom/wad"
	"github.com/bridle/bridle/internal/need"
	"github.com/bridle/bridle/runtime"
	"github.com/bridle/bridle/sim/fighter"
)

func startFirstMap(t *testing.T) *doom.Body {
	need.Program(t, "dsda-doom")
	id := wad.MapID{Episode: 1, Number: 1}
	game := runtime.Must(wad.Open(need.Data(t, "doom/doom1.wad")))
	body := runtime.Must(doom.Start(doom.Setup{Game: game, Map: id, Through: id, Skill: 4, TimeoutTics: 500}))
	t.Cleanup(body.Close)
	return body
}

func playGame(t *testing.T, body fighter.Body, onTick func(runtime.Decision)) {
	pilot := runtime.Must(fighter.NewPilot(fighter.Policy().NewAgent(), body))
	if _, _, err := pilot.Play(t.Context(), fighter.PlayOptions{TickLimit: doom.UnlimitedTicks,
		AfterTick: func(decision runtime.Decision, _ fighter.Result) { onTick(decision) }}); err != nil {
		t.Fatal(err)
	}
}

func TestRenderLabelsDoesNotChangeGameState(t *testing.T) {
	unlabelled, labelled := startFirstMap(t), startFirstMap(t)
	playGame(t, unlabelled, func(runtime.Decision) {})
	var labelCounts [Unsure]int
	playGame(t, labelled, func(decision runtime.Decision) {
		if decision.Tick()%sampleIntervalTicks != 0 {
			return
		}
		sample := runtime.Must(renderSample(labelled))
		if after := runtime.Must(CropView(runtime.Must(labelled.RenderPicture()))); *after != *sample.View {
			t.Fatalf("on tick %d, rendering the labels changed the picture", decision.Tick())
		}
		for _, label := range GetTrueLabels(sample.Labels) {
			labelCounts[label]++
		}
	})
	if slices.Contains(labelCounts[:], 0) || !bytes.Equal(unlabelled.EncodeDemo(), labelled.EncodeDemo()) {
		t.Errorf("a label count is zero in %v, or the demos differ", labelCounts)
	}
}

// A model that predicts only background disagrees with every enemy that the engine reports.
func TestDisagreementDelaysFiring(t *testing.T) {
	backgroundOnly := newSmallModel()
	backgroundOnly.Trees = []tree{{{ClassCounts: classCounts{background: 1}}}}
	witness := &Witness{Body: startFirstMap(t), Eye: New(backgroundOnly)}
	sighted, fired := 0, false
	playGame(t, witness, func(decision runtime.Decision) {
		facts := decision.Policy().Program()
		sighted++
		if decision.Report()[facts.Fact("sighted").Slot] == 0 {
			sighted = 0
		}
		fires := slices.Contains(decision.Admissible(), "SHOOT")
		fired = fired || fires && sighted > 0
		if fires && 0 < sighted && sighted <= 12 || facts.Fact("cards").Len(decision.Report()) != Columns {
			t.Fatalf("on tick %d, after %d ticks of disagreement, SHOOT is admissible or the cards are missing", decision.Tick(), sighted)
		}
	})
	if !fired {
		t.Error("SHOOT never became admissible during a disagreement")
	}
}
