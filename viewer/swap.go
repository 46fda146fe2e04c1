package viewer

import (
	"time"

	"github.com/bridle/bridle/play"
	"github.com/bridle/bridle/viewer/internal/panels"
	"github.com/bridle/bridle/viewer/internal/reload"
)

// pollPolicyFile swaps the policy file into the live game after each save.
func (v *Viewer) pollPolicyFile(elapsed time.Duration) {
	if v.options.PolicyFile != "" && v.isRunning() && v.reloader.Poll(elapsed) {
		v.swapPolicyFile(v.live.Game, false)
	}
}

// swapPolicyFile swaps the policy file into game. isDiscarding is as for reload.Reloader.Swap.
func (v *Viewer) swapPolicyFile(game *play.Game, isDiscarding bool) {
	v.needsRedraw = true
	result := v.reloader.Swap(game.Agents[0].Policy(), game.SwapPolicyDiscarding, isDiscarding)
	if message := reload.FormatResults(result); message != "" {
		v.orderBox.ShowMessage(panels.Chosen, message)
	}
}

func (v *Viewer) retrySwapDiscarding() {
	if !v.reloader.CanDiscard() || !v.isRunning() {
		v.orderBox.ShowMessage(panels.Refused, "No swap of a running game is waiting for "+reload.DiscardCommand+".")
		return
	}
	v.swapPolicyFile(v.live.Game, true)
}
