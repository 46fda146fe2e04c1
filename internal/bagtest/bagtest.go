// Package bagtest builds MCAP files for tests.
package bagtest

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/foxglove/mcap/go/mcap"

	"github.com/bridle/bridle/runtime"
)

// Message is a JSON message, with its log time since the Unix epoch.
type Message struct {
	Topic string
	Time  time.Duration
	JSON  string
}

func requireNoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Encode returns the MCAP file that has messages, in their order.
func Encode(t testing.TB, options mcap.WriterOptions, messages ...Message) []byte {
	t.Helper()
	var file bytes.Buffer
	writer := runtime.Must(mcap.NewWriter(&file, &options))
	requireNoError(t, writer.WriteHeader(&mcap.Header{}))
	requireNoError(t, writer.WriteSchema(&mcap.Schema{ID: 1, Name: "Any", Encoding: "jsonschema", Data: []byte("{}")}))
	channelIDs := map[string]uint16{}
	for _, message := range messages {
		if channelIDs[message.Topic] == 0 {
			channelIDs[message.Topic] = uint16(len(channelIDs) + 1)
			requireNoError(t, writer.WriteChannel(&mcap.Channel{ID: channelIDs[message.Topic], SchemaID: 1, Topic: message.Topic, MessageEncoding: "json"}))
		}
		requireNoError(t, writer.WriteMessage(&mcap.Message{ChannelID: channelIDs[message.Topic], LogTime: uint64(message.Time), Data: []byte(message.JSON)}))
	}
	requireNoError(t, writer.Close())
	return file.Bytes()
}

// WriteFile creates the file name in directory, and returns its path.
func WriteFile(t testing.TB, directory, name string, data []byte) string {
	t.Helper()
	path := filepath.Join(directory, name)
	requireNoError(t, os.WriteFile(path, data, 0o600))
	return path
}
