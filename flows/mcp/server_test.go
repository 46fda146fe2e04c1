package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/bridle/bridle/flows/library"
	"github.com/bridle/bridle/flows/query"
	"github.com/bridle/bridle/internal/sheet"
	"github.com/bridle/bridle/runtime"
)

const (
	examplesDirectory  = "../../examples/flows/"
	initializeMessages = `{"jsonrpc":"2.0","id":"first","method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
`
	finalPing = "\n" + `{"jsonrpc":"2.0","id":"the last of all","method":"ping"}`
)

// newConfig returns a configuration with one flow of each kind, and no tool.
func newConfig(t testing.TB) Config {
	config := Config{
		Library: library.Library{Directory: t.TempDir(), KeyFile: filepath.Join(t.TempDir(), "key")}, RunsDirectory: t.TempDir(),
		Tables: []query.Table{{Name: "invoices", Path: examplesDirectory + "invoices.csv"}},
	}
	for _, file := range []string{"square.flow", "approved_total.query", "inspector.bridle"} {
		draft, _, err := config.Library.LocateFlow(examplesDirectory + file)
		draft.Tables = config.Tables
		if err != nil {
			t.Fatal(err)
		}
		runtime.Must(config.Library.Keep(t.Context(), draft, false))
	}
	return config
}

// runSession sends lines to a new server and returns its output. The test fails unless the server writes only JSON, answers a
// final ping and exits at EOF.
func runSession(t *testing.T, config Config, lines string) string {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var out bytes.Buffer
	if err := errors.Join(Serve(ctx, config, strings.NewReader(initializeMessages+lines+finalPing), &out), ctx.Err()); err != nil {
		t.Fatal(err)
	}
	for line := range bytes.Lines(out.Bytes()) {
		if !json.Valid(line) {
			t.Fatalf("it printed %q", line)
		}
	}
	if !strings.Contains(out.String(), `"id":"the last of all"`) {
		t.Fatalf("the last call has no reply: %s", &out)
	}
	return out.String()
}

func formatToolCall(id int, tool, arguments string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, id, tool, arguments)
}

var expectedReplies = map[string]string{
	"garbage":                                                        `"code":-32700,"message":"line 3 cannot be read`,
	`[{"jsonrpc":"2.0"}]`:                                            `"code":-32600`,
	formatToolCall(1, "square", `{"x":3}`):                           `"outputs":{"y":9}`,
	formatToolCall(1, "square", `[1]`):                               `"isError":true`,
	formatToolCall(1, "approved_total", "null") + " \r":              `"value":"1600.45"`,
	formatToolCall(1, "inspector", `{"person":0,"orders":["halt"]}`): `"admissible":["YIELD","STAND_BY"],"goal":null`,
	formatToolCall(1, "describe", `{"kind":"procedure","text":"1. Weigh it.","prose":true}`):            `[1] 1. Weigh it.`,
	formatToolCall(1, "why", `{"flow":"square"}`):                                                       `"admitted":true`,
	formatToolCall(1, "why", `{"run":"../x"}`):                                                          `"isError":true`,
	formatToolCall(1, "why", `{"table":"invoices","tick":1}`):                                           `"isError":true`,
	formatToolCall(1, "propose", `{"source":"rows | sum(amont)","name":"n"}`):                           `did you mean amount`,
	formatToolCall(1, "propose", `{"source":"procedure p milestone m task t { cites 2 }","prose":"a"}`): `no such passage`,
	`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`:                                                    `"name":"square"`,
	`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":"first"}}`:               "",
}

func TestEachLineHasItsReply(t *testing.T) {
	config := newConfig(t)
	for line, expected := range expectedReplies {
		if actual := runSession(t, config, line); !strings.Contains(actual, expected) {
			t.Errorf("%s: %s", line, actual)
		}
	}
	if actual := runSession(t, config, strings.Repeat("x", sheet.MaxLine+1)); !strings.Contains(actual, "longer than 16 MiB") {
		t.Error(actual)
	}
}

func TestCallsOverTheConcurrencyLimitAreQueued(t *testing.T) {
	var lines []string
	for id := range 3 * maxConcurrentCalls {
		lines = append(lines, formatToolCall(id, "approved_total", "{}"))
	}
	if actual := strings.Count(runSession(t, newConfig(t), strings.Join(lines, "\n")), `"value":"1600.45"`); actual != len(lines) {
		t.Errorf("%d answers", actual)
	}
}

func TestAClosedOutputEndsTheServer(t *testing.T) {
	in, client := io.Pipe()
	closedReader, out := io.Pipe()
	go func() { _, _ = io.WriteString(client, initializeMessages) }()
	if err := errors.Join(closedReader.Close(), Serve(t.Context(), newConfig(t), in, out), client.Close()); !errors.Is(err, io.ErrClosedPipe) {
		t.Error(err)
	}
}

func FuzzInput(f *testing.F) {
	config := newConfig(f)
	for line := range expectedReplies {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, lines string) { runSession(t, config, lines) })
}

func TestARequestWithAnInvalidIDIsRefusedAndNotRun(t *testing.T) {
	config := newConfig(t)
	for _, id := range []string{"null", "1.5", "9007199254740993", "true", "{}"} {
		output := runSession(t, config, strings.Replace(formatToolCall(1, "square", `{"x":3}`), `"id":1`, `"id":`+id, 1))
		if logs := runtime.Must(os.ReadDir(config.RunsDirectory)); !strings.Contains(output, `"code":-32600`) || !strings.Contains(output, `"id":null`) || len(logs) != 0 {
			t.Errorf("id %s started %d runs: %s", id, len(logs), output)
		}
	}
}
