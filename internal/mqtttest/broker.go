// Package mqtttest gives tests a real broker on loopback, clients of it, and the bridle command.
package mqtttest

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/bridle/bridle/internal/need"
)

// Broker is a broker process that the test started.
type Broker struct {
	*Process
	// Address is its host and port.
	Address string

	t       testing.TB
	command []string
}

// NewBroker starts a broker without persistence. Each of settings is appended to its configuration file.
func NewBroker(t testing.TB, settings ...string) *Broker {
	t.Helper()
	program := "mosquitto"
	if _, err := exec.LookPath(program); err != nil {
		// Debian installs it outside the PATH of most users.
		program = "/usr/sbin/mosquitto"
	}
	program = need.Program(t, program)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	RequireNoError(t, err)
	b := &Broker{Address: listener.Addr().String(), t: t}
	RequireNoError(t, listener.Close())
	// A child that a parallel test has just forked holds the listener open until its exec.
	WaitUntil(t, "the port is free", func() bool { return !b.isListening() })
	currentUser, err := user.Current()
	RequireNoError(t, err)
	_, port, _ := net.SplitHostPort(b.Address)
	config := filepath.Join(t.TempDir(), "mosquitto.conf")
	text := fmt.Sprintf("user %s\nlog_type error\nset_tcp_nodelay true\nlistener %s 127.0.0.1\n", currentUser.Username, port)
	if len(settings) == 0 {
		settings = []string{"allow_anonymous true"}
	}
	RequireNoError(t, os.WriteFile(config, []byte(text+strings.Join(settings, "\n")+"\n"), 0o600))
	b.command = []string{program, "-c", config}
	b.Start()
	return b
}

// Start starts the broker again after Kill, on the same port.
func (b *Broker) Start() {
	b.t.Helper()
	b.Process = StartProcess(b.t, b.command...)
	WaitUntil(b.t, "the broker listens", b.isListening)
}

func (b *Broker) isListening() bool {
	conn, err := net.Dial("tcp", b.Address)
	return err == nil && conn.Close() == nil
}

// URL returns the broker's mqtt:// URL.
func (b *Broker) URL() string { return "mqtt://" + b.Address }

// RequireNoError ends the test unless err is nil.
func RequireNoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Timeout bounds every wait in a test. It allows for a heavily loaded machine.
const Timeout = 45 * time.Second

// WaitUntil polls condition until it is true, and ends the test after Timeout.
func WaitUntil(t testing.TB, description string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Timeout); !condition(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("timed out waiting until " + description)
		}
	}
}
