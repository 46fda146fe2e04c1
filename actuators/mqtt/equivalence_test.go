package mqtt_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bridle/bridle/internal/mqtttest"
	"github.com/bridle/bridle/runtime"
)

// generateCourierFacts returns random facts for one tick, some of them missing or invalid.
func generateCourierFacts(rng *rand.Rand) map[string]any {
	pickZone := func() string { return []string{"floor", "dock", "freezer"}[rng.IntN(3)] }
	parcels := []any{}
	for id := range rng.IntN(4) {
		parcels = append(parcels, map[string]any{"id": id, "distance": rng.IntN(4), "zone": pickZone()})
	}
	tick := map[string]any{"battery": 10 + rng.IntN(91), "carrying": rng.IntN(2) == 0, "zone": pickZone(), "person": rng.Float64() * 12, "parcels": parcels}
	switch name := []string{"battery", "carrying", "zone", "person", "parcels"}[rng.IntN(5)]; rng.IntN(12) {
	case 0, 1:
		delete(tick, name)
	case 2:
		tick[name] = []any{nil, "wrong", -1}[rng.IntN(3)]
	case 3, 4:
		tick["outcome"] = []string{"bump", "done", "failed"}[rng.IntN(3)]
	}
	return tick
}

func TestTheSameFactsGiveTheSameDecisionsAsBridleRun(t *testing.T) {
	const tickCount = 500
	env := newFixture(t)
	env.policy = string(runtime.Must(os.ReadFile("../../examples/courier/courier.bridle")))
	env.serveFleet("tick = '10m'\n[[readings]]\ntopic = 'robots/{robot}/facts'\nticks = true")
	phrases := []string{"halt", "cancel all", "cancel all", "keep under 0.7", "stay out of dock", "fetch first", "no deliveries", "dance"}
	rng := rand.New(rand.NewPCG(6, 3))
	var lines strings.Builder
	for i := range tickCount {
		tick := generateCourierFacts(rng)
		line := maps.Clone(tick)
		if rng.IntN(10) == 0 {
			order := phrases[rng.IntN(len(phrases))]
			line["orders"] = []string{order}
			env.SendOrder("r1", order)
		}
		fmt.Fprintf(&lines, "%s\n", runtime.Must(json.Marshal(line)))
		env.publishAndWait(string(runtime.Must(json.Marshal(tick))), fmt.Sprintf(`{"tick":%d,`, i))
	}

	requireNoError(t, os.WriteFile(filepath.Join(env.directory, "rover.bridle"), []byte(env.policy), 0o600))
	run := mqtttest.NewCommand(t, mqtttest.BuildBridle(t), "run", "rover.bridle")
	run.Dir, run.Stdin = env.directory, strings.NewReader(lines.String())
	output, err := run.Output()
	requireNoError(t, err)
	requireContains(t, string(output), `"goal":"YIELD"`, `"goal":"CHARGE"`, `"option":"side_aisle"`, `"goal":"FETCH"`, `"goal":null`, `"alongside"`)
	answers, commands := strings.Split(strings.TrimSpace(string(output)), "\n"), env.ListMessages(0, commandTopic)
	if len(answers) != tickCount || len(commands) != tickCount {
		t.Fatalf("%d answers and %d commands", len(answers), len(commands))
	}
	for i, answer := range answers {
		if decision, _, _ := strings.Cut(commands[i].Payload, `,"expires":`); decision+"}" != answer {
			t.Fatalf("MQTT gave\n%s\nand bridle run gave\n%s", commands[i].Payload, answer)
		}
	}
}
