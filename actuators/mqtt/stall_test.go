//go:build unix

package mqtt_test

import (
	"encoding/json"
	"strings"
	"syscall"
	"testing"
	"time"
)

// A stalled broker keeps its sockets open, so only the missing heartbeats show that commands are accumulating.
func TestCommandsDoNotAccumulateBehindAStalledBroker(t *testing.T) {
	env := newFixture(t)
	running := env.serveFleet("[broker]\nmax_delay = '1s'")
	env.publishAndWait(`{"clear":true}`, driveAction)
	requireNoError(t, env.broker.Process.Process.Signal(syscall.SIGSTOP))
	freezeTime := time.Now()
	running.waitForLog(t, "no heartbeat has come back")
	time.Sleep(500 * time.Millisecond)
	requireNoError(t, env.broker.Process.Process.Signal(syscall.SIGCONT))
	requireContains(t, env.WaitForMessage(0, commandTopic, "the link to the broker was lost").Payload, stopAction)
	env.WaitForMessage(0, "bridle/status/", "offline")
	for _, message := range env.ListMessages(0, commandTopic) {
		var decoded struct{ Expires float64 }
		requireNoError(t, json.Unmarshal([]byte(message.Payload), &decoded))
		// A command that the broker had already received can still arrive, but only after its expiry time.
		if lifetime := time.UnixMilli(int64(decoded.Expires * 1000)).Sub(freezeTime); strings.Contains(message.Payload, driveAction) && lifetime > 1200*time.Millisecond {
			t.Fatalf("a command that is valid until %v after the freeze was sent: %s", lifetime, message.Payload)
		}
	}
}
