package page

import (
	"encoding/json"
	"iter"
	"slices"

	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/replays"
	"github.com/bridle/bridle/runtime"
	"github.com/bridle/bridle/viewer/internal/panels"
)

const (
	// MaxTicks is the most ticks on one page, of all its agents together.
	MaxTicks = 100_000
	// MaxTextBytes is the approximate limit of the panels' text and the shapes before compression. A large policy's page
	// therefore has fewer ticks.
	MaxTextBytes = 500_000_000
)

// excerpt is the ticks [first, end) of a track. Those from readFrom on are replayed, to find when orders arrived.
type excerpt struct {
	track                int
	readFrom, first, end int64
}

// TickRange returns the ticks [first, end) of a page that opens at tick: the whole track, or as many around tick as fit.
func TickRange(r *replays.Recording, track int, tick int64) (first, end int64) {
	t, maxTicks := r.Tracks()[track], estimateTickCapacity(r, track, tick)
	first = max(min(tick-maxTicks/2, t.End-maxTicks), t.First)
	return first, min(first+maxTicks, t.End)
}

// estimateTickCapacity returns the number of track's ticks that fill a page, from the size of a few of them.
func estimateTickCapacity(r *replays.Recording, track int, tick int64) int64 {
	t, size := r.Tracks()[track], 1
	for _, sample := range []int64{t.First, tick, t.End - 1} {
		for d := range buildSheets(r, excerpt{track, sample, sample, sample + 1}, new(error)) {
			size = max(size, measureTick(d))
		}
	}
	return int64(min(max(MaxTextBytes/size, 1), MaxTicks))
}

// measureTick returns the bytes of a tick's shapes and text. It excludes quoted source, which a chunk stores once.
func measureTick(d replayedTick) int {
	encodedShapes, _ := json.Marshal(d.Shapes()) // writing the page reports the error
	size := len(encodedShapes)
	for _, panel := range d.sheet {
		for _, row := range panel.Rows {
			size += len(row.Label) + len(row.Note) + len(row.Value) + len(row.Detail)
			for _, line := range row.Lines {
				if line.Kind != panels.SourceLine {
					size += len(line.Text) + len(line.Value)
				}
			}
		}
	}
	return size
}

// planExcerpts returns the TickRange of track, and that of each following track until the page is full, sorted by track.
func planExcerpts(r *replays.Recording, track int, tick int64) (excerpts []excerpt) {
	tracks, usedFraction := r.Tracks(), 0.0
	for i := range tracks {
		index := (track + i) % len(tracks)
		t := tracks[index]
		first, end := TickRange(r, index, tick)
		usedFraction += float64(end-first) / float64(estimateTickCapacity(r, index, first))
		if i > 0 && usedFraction > 1 {
			break
		}
		excerpts = append(excerpts, excerpt{index, t.First, first, end})
	}
	slices.SortFunc(excerpts, func(a, b excerpt) int { return a.track - b.track })
	return excerpts
}

// replayedTick is a decision with its panels.
type replayedTick struct {
	runtime.Decision
	sheet           panels.Sheet
	previousOptions []*core.Option
}

// buildSheets yields the sheets of e, and stores any read error in *readErr. A larger memory is summarised less often, which
// bounds its cost per tick.
func buildSheets(r *replays.Recording, e excerpt, readErr *error) iter.Seq[replayedTick] {
	const situationsPerTick = 8
	return func(yield func(replayedTick) bool) {
		recent := panels.Recent{Arrivals: &panels.Arrivals{}}
		var memorySummary *panels.MemorySummary
		player, err := r.Seek(e.track, e.readFrom)
		for err == nil && player.Agent().Ticks() < e.end {
			var d runtime.Decision
			previousOptions := player.Agent().LastOptions()
			d, err = player.Next()
			if err != nil {
				break
			}
			recent.Arrivals.Add(d)
			if d.Tick() > e.first-panels.RecentTicks {
				recent.Add(d)
			}
			if d.Tick() < e.first {
				continue
			}
			if memorySummary == nil || d.Tick() > memorySummary.Tick+int64(memorySummary.SituationCount/situationsPerTick) || d.Tick() == e.end-1 {
				memorySummary = panels.SummariseMemory(player.Agent())
			}
			if !yield(replayedTick{d, panels.BuildSheet(d, &recent, memorySummary), previousOptions}) {
				break
			}
		}
		*readErr = err
	}
}
