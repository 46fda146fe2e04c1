package mcap_test

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/bridle/bridle/replays"
	"github.com/bridle/bridle/replays/mcap"
	"github.com/bridle/bridle/runtime"
)

// read.js validates each scene update against Foxglove's own schema.
func TestShapesBecomeSceneUpdates(t *testing.T) {
	const target = `{"$draw":[{"circle":[3,4,0.5],"color":"red","label":"target","fill":true},{"point":[1,2],"layer":"a/b"}]}`
	c := exportAndRead(t, `{"$background":{"shapes":[{"polygon":[0,0,4,0,4,3],"fill":true},{"line":[[0,0],[1,1]]}],"y_down":true}}`, target, target, `{}`, `{}`)
	for topic, expectedMessages := range map[string][][]string{
		"/background":   {{`"indices":[0,1,2]`, `{"x":4,"y":-3,"z":0}`, `"type":1`, `"type":0`}},
		"/shapes":       {{`"color":{"a":1,"b":0,"g":0,"r":1}`, `"position":{"x":3,"y":-4,"z":0}`, `"size":{"x":1,"y":1,`, `"text":"target"`, `"nsec":100000000`}, {`"entities":[]`, `"type":1`}},
		"/shapes/a%2Fb": {{`"spheres":[{`, `"position":{"x":1,"y":-2,"z":0}`}, {`"entities":[]`}},
	} {
		if len(c.Topics[topic]) != len(expectedMessages) {
			t.Fatalf("%s has %d messages, expected %d", topic, len(c.Topics[topic]), len(expectedMessages))
		}
		for i, expectedParts := range expectedMessages {
			actual := string(runtime.Must(json.Marshal(c.Topics[topic][i].Value)))
			for _, part := range expectedParts {
				if !strings.Contains(actual, part) {
					t.Errorf("message %d of %s lacks %s: %s", i, topic, part, actual)
				}
			}
		}
	}
}

func TestRecordedTimesAreExported(t *testing.T) {
	var recording, file bytes.Buffer
	writer, agent := replays.NewWriter(&recording), runtime.Must(runtime.Load("rover.bridle", roverPolicy)).NewAgent()
	requireNoError(t, writer.Record("rover", agent))
	for _, unixNano := range []int64{-1, 5_000_000_001, -1, 7_250_000_000} {
		agent.SetTime(time.Unix(0, unixNano))
		runtime.Must(agent.Tick())
	}
	requireNoError(t, writer.Close())
	requireNoError(t, exportAt(mcap.RecordedTimes, recording.Bytes(), &file))
	decisions := readWithMCAPCore(t, file.Bytes()).Topics["/decision"]
	for i, expected := range []int64{5_000_000_001, 5_000_000_001, 5_000_000_001, 7_250_000_000} {
		if decisions[i].Time != expected {
			t.Errorf("tick %d is at %d, expected %d", i, decisions[i].Time, expected)
		}
	}
}
