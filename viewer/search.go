package viewer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/bridle/bridle/replays"
	"github.com/bridle/bridle/replays/analysis"
	"github.com/bridle/bridle/runtime"
	"github.com/bridle/bridle/viewer/internal/panels"
	"github.com/bridle/bridle/viewer/internal/widgets"
)

// maxMatches bounds the ranges that a search keeps.
const maxMatches = 1_000_000

// tickRange includes both of its ends.
type tickRange struct{ from, to int64 }

type searchResult struct {
	matches []tickRange
	err     error
}

// search is a condition, and the ticks of one track on which it is true.
type search struct {
	condition string
	recording *replays.Recording // as it was when the search started
	matches   []tickRange

	pendingResult chan searchResult // nil unless the search is running
	cancel        context.CancelFunc
	onResult      func()
}

// stop cancels a running search, and waits until it no longer reads the recording.
func (s *search) stop() {
	if s.pendingResult != nil {
		s.cancel()
		<-s.pendingResult
		s.pendingResult, s.recording = nil, nil
	}
}

// findMatch returns the index of the first match that ends at or after tick, and whether that match contains tick.
func (s *search) findMatch(tick int64) (index int, isInside bool) {
	index, _ = slices.BinarySearchFunc(s.matches, tick, func(r tickRange, tick int64) int { return cmp.Compare(r.to, tick) })
	return index, index < len(s.matches) && s.matches[index].from <= tick
}

// startSearch searches the displayed track for condition in the background. Update calls onResult if there is a match.
// An empty condition clears the search.
func (v *Viewer) startSearch(condition string, onResult func()) {
	v.search.stop()
	v.search = search{}
	if condition == "" {
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	pendingResult, recording, track := make(chan searchResult, 1), v.recording, v.track
	v.search = search{condition: condition, recording: recording, pendingResult: pendingResult, cancel: cancel, onResult: onResult}
	go func() {
		defer cancel()
		var result searchResult
		result.err = analysis.Find(ctx, recording, track, condition, func(r analysis.Range) bool {
			result.matches = append(result.matches, tickRange{r.From, r.To})
			return len(result.matches) < maxMatches
		})
		pendingResult <- result
	}()
}

// submitSearch pauses, searches for condition, and goes to the first match from the displayed tick.
func (v *Viewer) submitSearch(condition string) {
	v.PauseAt(v.tick)
	v.orderBox.ShowMessage(panels.Plain, "")
	v.startSearch(condition, func() {
		if _, isInside := v.search.findMatch(v.tick); !isInside {
			v.seekMatch(true)
		}
	})
}

func (v *Viewer) pollSearch() {
	select {
	case result := <-v.search.pendingResult:
		v.search.pendingResult, v.search.matches, v.needsRedraw = nil, result.matches, true
		if len(result.matches) > 0 {
			v.search.onResult()
		}
		// The header already reports a recording that is cut off or damaged.
		if problems, isInvalid := errors.AsType[runtime.Problems](result.err); isInvalid {
			v.orderBox.SetText(widgets.SearchPrefix + v.search.condition)
			v.orderBox.ShowMessage(panels.Refused, problems[0].Message+" ("+problems[0].Hint+")")
			v.search = search{}
		} else if len(result.matches) == maxMatches {
			v.orderBox.ShowMessage(panels.Refused, "The search stopped after "+widgets.FormatThousands(maxMatches)+" matches.")
		}
	default:
	}
}

// goToMatch seeks to the next or the previous match. It first repeats the search if the recording has grown.
func (v *Viewer) goToMatch(isForward bool) {
	switch {
	case v.search.condition == "":
		v.orderBox.ShowMessage(panels.Plain, "To search, type "+widgets.SearchPrefix+" and a condition.")
	case v.search.recording != v.recording:
		v.PauseAt(v.tick)
		v.startSearch(v.search.condition, func() { v.seekMatch(isForward) })
	case len(v.search.matches) > 0:
		v.seekMatch(isForward)
	}
}

// seekMatch pauses at the start of the next or the previous match, and wraps around.
func (v *Viewer) seekMatch(isForward bool) {
	matches := v.search.matches
	index, isInside := v.search.findMatch(v.tick)
	if isForward && isInside {
		index++
	} else if !isForward && (!isInside || matches[index].from == v.tick) {
		index--
	}
	v.PauseAt(matches[(index+len(matches))%len(matches)].from)
}

// describeSearch returns the state of the search, for the timeline.
func (v *Viewer) describeSearch() string {
	count := widgets.FormatThousands(int64(len(v.search.matches)))
	switch index, isInside := v.search.findMatch(v.tick); {
	case v.search.pendingResult != nil:
		return "searching…"
	case isInside:
		return fmt.Sprint(widgets.FormatThousands(int64(index+1)), " of ", count)
	case len(v.search.matches) == 0:
		return "no match"
	case len(v.search.matches) == 1:
		return "1 match"
	}
	return count + " matches"
}
