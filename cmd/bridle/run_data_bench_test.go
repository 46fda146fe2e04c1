package main

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/bridle/bridle/internal/need"
	"github.com/bridle/bridle/runtime"
)

// compareCommands alternates between bridle's command and its peer's, and reports how many times as fast the first is.
// It returns the mean CPU time of command.
func compareCommands(b *testing.B, peerName string, command, peerCommand []string) time.Duration {
	var wall, cpu [2]time.Duration
	for b.Loop() {
		for side, line := range [][]string{command, peerCommand} {
			elapsed, used := measureCommand(b, line[0], line[1:]...)
			wall[side] += elapsed
			cpu[side] += used
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(wall[0].Seconds()/float64(b.N), "s/run")
	b.ReportMetric(wall[1].Seconds()/wall[0].Seconds(), "times-"+peerName)
	b.ReportMetric(cpu[1].Seconds()/cpu[0].Seconds(), "cpu-times-"+peerName)
	return cpu[0] / time.Duration(b.N)
}

// BenchmarkBag runs the example's policy on bags that are mostly images on a topic that is not mapped. Its peer only reads and
// decodes the mapped topics, with the npm libraries. The goal is to be twice as fast, in memory that does not grow with the bag.
func BenchmarkBag(b *testing.B) {
	const scripts, example, imageBytes = "../../internal/telemetry/testdata/", "../../examples/bag/", 640 * 480
	node, gnuTime, program := need.Program(b, "node"), need.Program(b, "time"), buildCommand(b)
	if _, err := os.Stat(scripts + "node_modules"); err != nil {
		need.Missing(b, "run npm install in internal/telemetry/testdata to run this benchmark")
	}
	for _, c := range []struct {
		name, compression string
		seconds           int // of 25 images each
	}{{"100MB", "none", 13}, {"1GB", "none", 130}, {"zstd", "zstd", 260}} {
		b.Run(c.name, func(b *testing.B) {
			path := filepath.Join(b.TempDir(), "patrol.mcap")
			measureCommand(b, node, scripts+"write_patrol.js", path, c.compression, strconv.Itoa(c.seconds), strconv.Itoa(imageBytes))
			command := []string{program, "run", example + "patrol.bridle", path, "--mapping", example + "patrol.toml"}
			compareCommands(b, "npm", command, []string{node, scripts + "read_patrol.js", path, "/scan", "/odom", "/battery_state"})
			memoryPath := filepath.Join(b.TempDir(), "memory")
			runtime.Must(exec.Command(gnuTime, append([]string{"-f", "%M", "-o", memoryPath}, command...)...).Output())
			b.ReportMetric(runtime.Must(strconv.ParseFloat(string(bytes.TrimSpace(runtime.Must(os.ReadFile(memoryPath)))), 64))/1024, "peak-MiB")
			b.ReportMetric(float64(runtime.Must(os.Stat(path)).Size())/1e6, "file-MB")
		})
	}
}

// BenchmarkMappedLines runs the courier on nested lines. Its peer is the jq filter that only flattens them. The goal is to be twice as fast.
func BenchmarkMappedLines(b *testing.B) {
	const filter = `{battery: (.power.level * 100), carrying: .gripper.closed, zone: .pose.zone, person: .lidar.nearest[0],` +
		` parcels: [.tracks[] | {id, distance: .range.metres, zone: .place.zone}]}`
	jq, program, rng := need.Program(b, "jq"), buildCommand(b), rand.New(rand.NewPCG(1, 2))
	zones := []string{"floor", "dock", "freezer"}
	var text []byte
	for i := range 100_000 {
		text = fmt.Appendf(text, `{"header":{"seq":%d,"frame_id":"map"},"power":{"level":%.2f,"volts":24.1},"gripper":{"closed":%t},`, i, rng.Float64(), rng.IntN(2) == 0)
		text = fmt.Appendf(text, `"pose":{"x":%.3f,"y":%.3f,"zone":%q},"lidar":{"nearest":[%.3f,30]},"tracks":[`, rng.Float64(), rng.Float64(), zones[rng.IntN(3)], 30*rng.Float64())
		for track := range rng.IntN(5) {
			text = fmt.Appendf(text, `{"id":%d,"range":{"metres":%d},"place":{"zone":%q}},`, track, rng.IntN(500), zones[rng.IntN(3)])
		}
		text = append(bytes.TrimSuffix(text, []byte(",")), "]}\n"...)
	}
	path := filepath.Join(b.TempDir(), "nested.jsonl")
	if err := os.WriteFile(path, text, 0o666); err != nil {
		b.Fatal(err)
	}
	command := []string{program, "run", courierPolicy, path}
	for _, field := range []string{
		"battery=power.level*100", "carrying=gripper.closed", "zone=pose.zone", "person=lidar.nearest[0]",
		"parcels=tracks", "parcels.distance=range.metres", "parcels.zone=place.zone",
	} {
		command = append(command, "--field", field)
	}
	flattened := exec.Command(program, "run", courierPolicy)
	flattened.Stdin = bytes.NewReader(runtime.Must(exec.Command(jq, "-c", filter, path).Output()))
	if !bytes.Equal(runtime.Must(flattened.Output()), runtime.Must(exec.Command(command[0], command[1:]...).Output())) {
		b.Fatal("the answers to the mapped lines differ from those to the flattened ones")
	}
	compareCommands(b, "jq", command, []string{jq, "-c", filter, path})
}
