//go:build unix

package replays

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/bridle/bridle/runtime"
)

const fighterDirectory = "../bench/testdata/"

// fighterTick holds only the slots of a tick that have readings, so that it is as compact as a host's own data.
type fighterTick struct {
	slotRanges [][2]int
	values     []int64
	deltas     []int64 // from the previous tick, as they are stored
}

// loadFighterTicks reads the ticks of a recorded DOOM level.
func loadFighterTicks(b *testing.B) (policy *runtime.Policy, ticks []fighterTick) {
	policy = runtime.Must(runtime.Load("fighter.bridle", runtime.Must(os.ReadFile(fighterDirectory+"fighter.bridle"))))
	player, readings := runtime.Must(openTestFile(fighterDirectory+"e1m5.replay").Seek(0, 0)), policy.NewAgent().Readings()
	for {
		previous := slices.Clone(player.vector)
		if _, err := player.Next(); errors.Is(err, io.EOF) {
			return policy, ticks
		} else if err != nil || !readings.Load(player.vector) {
			b.Fatal("the recording does not match the policy: ", err)
		}
		tick := fighterTick{deltas: listDeltas(nil, previous, player.vector)}
		for firstSlot, values := range readings.Segments {
			tick.slotRanges, tick.values = append(tick.slotRanges, [2]int{firstSlot, firstSlot + len(values)}), append(tick.values, values...)
		}
		ticks = append(ticks, tick)
	}
}

func runFighterTicks(agent *runtime.Agent, ticks []fighterTick) {
	for _, tick := range ticks {
		readings, values := agent.Readings().Values(), tick.values
		for _, slots := range tick.slotRanges {
			values = values[copy(readings[slots[0]:slots[1]], values):]
		}
		_, _ = agent.Tick() // Flush returns any error
	}
}

// getCPUTime returns the CPU time of all threads of the process.
func getCPUTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func computeMedian(values []float64) float64 {
	return slices.Sorted(slices.Values(values))[len(values)/2]
}

// BenchmarkFighter alternates between an unrecorded run, a recorded run and Verify. It reports medians of CPU time, which includes
// the background hashing, compression and writes. The goals are recorded/unrecorded <= 1.5, and verify/recorded <= 1.
func BenchmarkFighter(b *testing.B) {
	policy, ticks := loadFighterTicks(b)
	ticks = slices.Repeat(ticks, 4)
	path := filepath.Join(b.TempDir(), "fighter.replay")
	measureTick := func(run func() error) float64 {
		start := getCPUTime(b)
		if err := run(); err != nil {
			b.Fatal(err)
		}
		return float64(getCPUTime(b)-start) / float64(len(ticks))
	}
	var unrecordedTimes, recordRatios, verifyRatios []float64
	for b.Loop() {
		unrecorded := measureTick(func() error { runFighterTicks(policy.NewAgent(), ticks); return nil })
		w, agent := runtime.Must(Create(path, true)), policy.NewAgent()
		recorded := measureTick(func() error {
			err := w.Record("fighter", agent)
			runFighterTicks(agent, ticks)
			return errors.Join(err, w.Flush())
		})
		if err := w.Close(); err != nil {
			b.Fatal(err)
		}
		r := openTestFile(path)
		runtime.Must(r.At(0, 0)) // compiles the policy, which the other two runs exclude as well
		verified := measureTick(func() error { _, err := r.Verify(); return err })
		unrecordedTimes, recordRatios, verifyRatios = append(unrecordedTimes, unrecorded), append(recordRatios, recorded/unrecorded), append(verifyRatios, verified/recorded)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(computeMedian(unrecordedTimes), "unrecorded-ns/tick")
	b.ReportMetric(computeMedian(recordRatios), "recorded/unrecorded")
	b.ReportMetric(computeMedian(verifyRatios), "verify/recorded")
	b.ReportMetric(float64(runtime.Must(os.Stat(path)).Size())/float64(len(ticks)), "bytes/tick")
}

// BenchmarkDeltaEncoding encodes and decodes the fighter's deltas, with this package's functions and with the msgpack library.
func BenchmarkDeltaEncoding(b *testing.B) {
	_, ticks := loadFighterTicks(b)
	var buffer bytes.Buffer
	encoder, decoder, vector := msgpack.NewEncoder(&buffer), msgpack.NewDecoder(&buffer), make([]int64, 1<<12)
	for name, roundTrip := range map[string]func(deltas []int64){
		"package": func(deltas []int64) {
			data := appendArrayHeader(buffer.AvailableBuffer(), len(deltas))
			for _, n := range deltas {
				data = appendCompactInt(data, n)
			}
			applyDeltas(vector, data)
		},
		"library": func(deltas []int64) {
			_ = encoder.EncodeArrayLen(len(deltas)) // writing to a buffer cannot fail
			for _, n := range deltas {
				_ = encoder.EncodeInt(n)
			}
			var index int64
			for range runtime.Must(decoder.DecodeArrayLen()) / 2 {
				index += runtime.Must(decoder.DecodeInt64())
				vector[index] += runtime.Must(decoder.DecodeInt64())
			}
		},
	} {
		b.Run(name, func(b *testing.B) {
			buffer.Grow(1 << 16)
			start := getCPUTime(b)
			for i := 0; b.Loop(); i++ {
				roundTrip(ticks[i%len(ticks)].deltas)
			}
			b.ReportMetric(float64(getCPUTime(b)-start)/float64(b.N), "cpu-ns/op")
		})
	}
}
