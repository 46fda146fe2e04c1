package viewer

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bridle/bridle/play"

	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/replays"
	"github.com/bridle/bridle/viewer/internal/panels"
	"github.com/bridle/bridle/viewer/internal/widgets"
)

// commandTarget is the game that an order or a strike applies to, given the displayed tick.
type commandTarget int

const (
	noTarget     commandTarget = iota
	liveTarget                 // the live game, from its next tick
	branchTarget               // a new branch, from the displayed tick
)

func (v *Viewer) findCommandTarget() commandTarget {
	canBranch := v.world != nil && play.CanBranch(v.stage.Scene())
	switch {
	case v.isRunning() && (v.tick >= v.lastTick() || !canBranch):
		return liveTarget
	case canBranch && v.player != nil:
		return branchTarget
	}
	return noTarget
}

// applyCommand applies action to the live game or, at a past tick, to a new branch. If action fails, no branch is created.
func (v *Viewer) applyCommand(successMessage string, action func(*play.Game) error) {
	var err error
	switch v.findCommandTarget() {
	case liveTarget:
		err = action(v.live.Game)
		if err == nil && v.tick < v.lastTick() {
			v.goToEnd()
		} else if !v.isPlaying {
			successMessage += " It acts on the next tick."
		}
	case branchTarget:
		err = v.startBranch(action)
		if err == nil {
			successMessage += " Playing on into " + v.fileName()
		}
	case noTarget:
		err = errors.New("only a live run or a built-in world can be changed here; for a recording, try bridle whatif")
	}
	v.orderBox.ShowMessage(panels.Chosen, successMessage)
	if err != nil {
		v.orderBox.ShowError(err)
	}
}

func (v *Viewer) giveOrder(text string) {
	v.applyCommand(fmt.Sprintf("Accepted: “%s”.", text), func(game *play.Game) error {
		answer, err := game.Submit(widgets.ParseRequest(text))
		return cmp.Or(err, answer.Err())
	})
	// Selects the addressed agent, because only its panels show the order's effect.
	if name, _, found := strings.Cut(text, ":"); found && v.orderBox.Mark == panels.Chosen {
		hasName := func(track replays.Track) bool { return slices.Equal(core.Words(track.Name), core.Words(name)) }
		if track := slices.IndexFunc(v.tracks, hasName); track >= 0 {
			v.selectTrack(track)
		}
	}
}

func (v *Viewer) strikeRule(ruleID string) {
	v.applyCommand("Rule "+ruleID+" is struck.", func(game *play.Game) error { return game.StrikeRule(v.track, ruleID) })
}

// branchWithoutOrder starts a branch with no order, to try an edited policy.
func (v *Viewer) branchWithoutOrder() {
	if v.findCommandTarget() != liveTarget {
		v.applyCommand("Branched.", func(*play.Game) error { return nil })
	} else {
		v.orderBox.ShowMessage(panels.Plain, "To branch, first go back in time.")
	}
}

// startBranch applies action before the displayed tick, and continues from there into a new recording.
func (v *Viewer) startBranch(action func(*play.Game) error) error {
	defer v.blockRemoteOrders()()
	game, err := play.NewBranch(v.recording, v.tick)
	if err != nil {
		return err
	}
	if v.options.PolicyFile != "" {
		v.swapPolicyFile(game, false)
	}
	if err := action(game); err != nil {
		return err
	}
	stem := cmp.Or(strings.TrimSuffix(v.path, filepath.Ext(v.path)), v.decision.Policy().Name())
	live, recording, path, err := play.StartBranch(game, stem, v.tick)
	if err != nil {
		return err
	}
	t, err := newLivePlayback(live, recording, path, v.track)
	if err != nil {
		return err
	}
	v.parents, v.playback, v.isPlaying = append(v.parents, v.playback), t, true
	if v.options.OnBranch != nil {
		v.options.OnBranch(path)
	}
	return nil
}

// leaveBranch ends the displayed branch, and returns to its parent.
func (v *Viewer) leaveBranch() {
	if len(v.parents) == 0 {
		return
	}
	defer v.blockRemoteOrders()()
	v.orderBox.ShowMessage(panels.Plain, "The branch is kept in "+v.path)
	if err := v.close(); err != nil {
		v.orderBox.ShowError(err)
	}
	last := len(v.parents) - 1
	v.playback, v.parents = v.parents[last], v.parents[:last]
	v.PauseAt(v.tick)
}
