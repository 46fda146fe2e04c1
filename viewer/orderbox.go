package viewer

import (
	"strconv"
	"strings"

	"github.com/bridle/bridle/viewer/internal/panels"
	"github.com/bridle/bridle/viewer/internal/reload"
	"github.com/bridle/bridle/viewer/internal/widgets"
)

// listCompletions returns the phrases that match the typed text.
func (v *Viewer) listCompletions() []string {
	if v.player == nil || v.findCommandTarget() == noTarget {
		return nil
	}
	var address string
	if len(v.tracks) > 1 {
		address = v.tracks[v.track].Name
	}
	return v.orderBox.ListCompletions(v.player.Agent(), address)
}

// submitText runs the command or gives the order that text holds.
func (v *Viewer) submitText(text string) {
	if text == reload.DiscardCommand {
		v.retrySwapDiscarding()
	} else if number, found := strings.CutPrefix(text, widgets.CommandPrefix); found {
		v.goToTick(number)
	} else if condition, found := strings.CutPrefix(text, widgets.SearchPrefix); found {
		v.submitSearch(strings.TrimSpace(condition))
	} else if text != "" {
		v.giveOrder(text)
	}
}

func (v *Viewer) goToTick(number string) {
	tick, err := strconv.ParseInt(strings.NewReplacer(",", "", " ", "").Replace(number), 10, 64)
	if err != nil || tick < v.firstTick() || tick > v.lastTick() {
		v.orderBox.ShowMessage(panels.Refused, "After @ comes a tick from "+widgets.FormatThousands(v.firstTick())+" to "+widgets.FormatThousands(v.lastTick())+".")
		return
	}
	v.PauseAt(tick)
}
