package viewer

import (
	"bytes"
	"fmt"
	"math"
	"path/filepath"
	goruntime "runtime"
	"slices"
	"testing"
	"time"

	"github.com/bridle/bridle/play"

	"github.com/bridle/bridle/internal/workload"
	"github.com/bridle/bridle/replays"
	"github.com/bridle/bridle/runtime"
	"github.com/bridle/bridle/sim/grid"
	"github.com/bridle/bridle/sim/warehouse"
	"github.com/bridle/bridle/viewer/page"
)

func measureDuration(action func()) float64 {
	start := time.Now()
	action()
	return float64(time.Since(start))
}

func measureHeapBytes() float64 {
	var stats goruntime.MemStats
	goruntime.GC()
	goruntime.GC() // the second collection empties each sync.Pool
	goruntime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

// BenchmarkLongRecording compares opening with verifying, and the slowest seek with replaying 5,000 ticks. Each short
// duration is the minimum of many runs, which excludes the effect of other load.
func BenchmarkLongRecording(b *testing.B) {
	for _, ticks := range []int{1_000_000, 10_000_000} {
		b.Run(fmt.Sprint(ticks), func(b *testing.B) {
			g := newSyntheticRun(b, 16, 8)
			g.runTicks(ticks)
			requireNoError(b, g.writer.Close())
			for b.Loop() {
				var v *Viewer
				var openTimes, seekTimes, replayTimes []float64
				for range 9 {
					openTimes = append(openTimes, measureDuration(func() { v = openViewer(b, g.path) }))
				}
				verifyTime := measureDuration(func() { runtime.Must(v.recording.Verify()) })
				for i := range int64(101) {
					// The plots of snapshot+198 start before the snapshot, so the seek replays from the previous one: the worst case.
					snapshot := (1 + i*7919%int64(ticks/replays.SnapshotEvery-3)) * replays.SnapshotEvery
					seekTimes = append(seekTimes, measureDuration(func() { v.PauseAt(snapshot + 198) }))
					player := runtime.Must(v.recording.Seek(0, snapshot))
					replayTimes = append(replayTimes, measureDuration(func() {
						for range 5000 {
							runtime.Must(player.Next())
						}
					}))
				}
				v.ReadTimeline(time.Hour)
				heapWithViewer := measureHeapBytes()
				goruntime.KeepAlive(v)
				b.ReportMetric((heapWithViewer-measureHeapBytes())/1e6, "viewer-MB")
				b.ReportMetric(slices.Min(openTimes)/1e6, "open-ms")
				b.ReportMetric(100*slices.Min(openTimes)/verifyTime, "open-%-of-verify")
				b.ReportMetric(slices.Min(seekTimes)/1e6, "seek-ms")
				b.ReportMetric(slices.Min(seekTimes)/slices.Min(replayTimes), "seek/5000-ticks")
			}
		})
	}
}

// BenchmarkFrame is one live tick: played, recorded, read back, explained and drawn.
func BenchmarkFrame(b *testing.B) {
	for name, game := range map[string]func() *play.Game{
		"arena":     func() *play.Game { return newArenaGame(1500) },
		"warehouse": func() *play.Game { return newWarehouseGame(warehouse.Config{}) },
	} {
		for _, pixelDensity := range []int{1, 2} {
			b.Run(fmt.Sprintf("%s/%dx", name, pixelDensity), func(b *testing.B) {
				v, c := startLiveViewer(b, game(), Options{}), NewCanvas(1440*pixelDensity, 900*pixelDensity, float64(pixelDensity))
				for b.Loop() {
					v.stepTicks(1)
					v.ReadTimeline(0)
					v.Draw(c)
				}
			})
		}
	}
}

// listPolicy has a list of up to 100 objects, and 400 situations if a learn line is appended.
const listPolicy = `agent picker
fact aisle: int 0..199
fact parcels: list 100 key id { id: int 0..999, distance: int 0..500, heavy: bool }
action stop
action drive(speed: int 1..3) uses motion
goal RUSH for p in parcels by min p.distance when p.distance < 5 and not p.heavy { drive(speed: 3) }
goal FETCH for p in parcels by min p.distance when p.distance < 100 {
  fast: drive(speed: 2)
  slow: drive(speed: 1)
}
fallback stop
`

type listFacts struct {
	Aisle   int
	Parcels []listedParcel
}

type listedParcel struct {
	ID, Distance int
	Heavy        bool
}

// recordTicks records tickCount ticks of the policy source, and returns the path. The function from newSetter sets each
// tick's facts.
func recordTicks(b *testing.B, source string, tickCount int, newSetter func(*runtime.Agent) func(tick int)) string {
	agent, path := runtime.Must(runtime.Load("bench.bridle", source)).NewAgent(), filepath.Join(b.TempDir(), "bench.replay")
	w, setFacts := runtime.Must(replays.Create(path, false)), newSetter(agent)
	requireNoError(b, w.Record("bench", agent))
	for tick := range tickCount {
		setFacts(tick)
		runtime.Must(agent.Tick())
	}
	requireNoError(b, w.Close())
	return path
}

func recordLarge(b *testing.B, tickCount int) string {
	large := workload.Large()
	return recordTicks(b, large.Policy(""), tickCount, func(agent *runtime.Agent) func(int) {
		vectors := large.Smooth()
		return func(tick int) {
			for i, fact := range large.Facts {
				if value := vectors[tick%len(vectors)][i]; fact.Bool {
					runtime.Must(agent.Policy().Bool(fact.Name)).Set(agent, value == 1)
				} else {
					runtime.Must(agent.Policy().Int(fact.Name)).Set(agent, value)
				}
			}
		}
	})
}

func recordLists(b *testing.B, tickCount, objectCount int, learn string) string {
	return recordTicks(b, listPolicy+learn, tickCount, func(agent *runtime.Agent) func(int) {
		binding, rng := runtime.Must(runtime.Bind[listFacts](agent.Policy())), grid.RNG(1)
		facts := listFacts{Parcels: make([]listedParcel, objectCount)}
		return func(tick int) {
			facts.Aisle = tick / 5 % 200
			for i := range facts.Parcels {
				facts.Parcels[i] = listedParcel{i, (tick + 37*i) % (5 * objectCount), i%2 == 0}
			}
			binding.Set(agent, &facts)
			if rng.Chance(5) {
				agent.Outcome("bump")
			}
		}
	})
}

func recordFleet(b *testing.B, tickCount int) string {
	floor := grid.New(140, 72)
	for p := range floor.Bounds().Points() {
		floor.Set(p, p.Y%4 < 2 || p.X%12 < 2)
	}
	v := startLiveViewer(b, newWarehouseGame(warehouse.Config{Map: floor, Robots: 1000}), Options{})
	playTo(b, v, int64(tickCount))
	requireNoError(b, v.Close())
	return v.path
}

// BenchmarkRecordings opens, seeks, plays and exports recordings of several kinds, at two lengths.
func BenchmarkRecordings(b *testing.B) {
	for _, kind := range []struct {
		name   string
		ticks  int
		record func(b *testing.B, ticks int) string
	}{
		{"large", 1000, recordLarge},
		{"lists", 1000, func(b *testing.B, ticks int) string { return recordLists(b, ticks, 100, "") }},
		{"learning", 1000, func(b *testing.B, ticks int) string {
			return recordLists(b, ticks, 4, "learn from bump within 5 by aisle")
		}},
		{"fleet", 50, recordFleet},
	} {
		for _, ticks := range []int{kind.ticks, 10 * kind.ticks} {
			b.Run(fmt.Sprint(kind.name, "/", ticks), func(b *testing.B) { measureRecording(b, kind.record(b, ticks), int64(ticks)) })
		}
	}
}

// measureRecording reports the minimum duration of each operation, and the HTML page's cost per tick.
func measureRecording(b *testing.B, path string, tickCount int64) {
	c := NewCanvas(1440, 900, 1)
	var v *Viewer
	reportMinimum := func(unit string, repeatCount int, setUp, action func()) {
		best := math.Inf(1)
		for range repeatCount {
			setUp()
			best = min(best, measureDuration(action))
		}
		b.ReportMetric(best/1e6, unit)
	}
	for b.Loop() {
		reportMinimum("open-ms", 3, func() {}, func() { v = openViewer(b, path) })
		reportMinimum("seek-ms", 3, func() { v.PauseAt(tickCount - 1) }, func() { v.PauseAt(tickCount / 2) })
		reportMinimum("frame-ms", 20, func() {}, func() { v.stepTicks(1); v.Draw(c) })
		var html bytes.Buffer
		duration := measureDuration(func() { requireNoError(b, page.Write(&html, v.recording, 0, 0)) })
		b.ReportMetric(duration/1e3/float64(tickCount), "html-µs/tick")
		b.ReportMetric(float64(html.Len())/float64(tickCount), "html-B/tick")
	}
}
