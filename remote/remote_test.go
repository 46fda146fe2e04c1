//go:build unix

package remote

import (
	"bytes"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/bridle/bridle/orders"
	"github.com/bridle/bridle/runtime"
)

func useTemporarySocketDirectory(t *testing.T) string {
	dir := runtime.Must(os.MkdirTemp("", "r")) //nolint:usetesting // t.TempDir's path is too long for a socket
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	t.Setenv("XDG_RUNTIME_DIR", dir)
	return filepath.Join(dir, "bridle")
}

func TestAnOrderReachesTheAgentThroughAPrivateSocket(t *testing.T) {
	dir := useTemporarySocketDirectory(t)
	agent := runtime.Must(runtime.Load("p", `agent a action rest action go uses legs fallback rest order "halt" forbids legs`)).NewAgent()
	listener := runtime.Must(Listen("../odd name", agent.Order))
	for _, path := range []string{dir, filepath.Join(dir, listener.Name+socketSuffix)} {
		if mode := runtime.Must(os.Stat(path)).Mode(); mode.Perm()&0o077 != 0 {
			t.Errorf("%s has the mode %v", path, mode)
		}
	}
	// An idle connection does not block other clients.
	idleConnection := runtime.Must(dial(listener.Name))
	defer idleConnection.Close() //nolint:errcheck // nothing was written
	if reply := runtime.Must(Send(listener.Name, orders.Request{Text: "Halt!"})); reply.Status != orders.Accepted || len(agent.Standing()) != 1 {
		t.Errorf("got %+v", reply)
	}
	if reply := runtime.Must(Send(listener.Name, orders.Request{Text: strings.Repeat("x", 1<<20)})); !strings.Contains(reply.Refusal.Detail, "at most") {
		t.Errorf("got %+v", reply.Refusal)
	}
	if !slices.Equal(runtime.Must(ListRunning()), []string{listener.Name}) || listener.Close() != nil || runtime.Must(ListRunning()) != nil {
		t.Error("the listener must be listed only while it is open")
	}
}

func TestIssuersReachTheAgentOrAreRefused(t *testing.T) {
	useTemporarySocketDirectory(t)
	agent := runtime.Must(runtime.Load("p", `agent a action rest action go uses legs fallback rest order "halt" forbids legs`)).NewAgent()
	full, textOnly := runtime.Must(ListenForRequests("full", agent.Submit)), runtime.Must(Listen("text", agent.Order))
	for _, step := range []struct {
		listener      *Listener
		request       orders.Request
		status        orders.Status
		standingCount int
	}{
		{textOnly, orders.Request{Text: "halt"}, orders.Accepted, 1},
		{textOnly, orders.Request{Text: "cancel halt", Issuer: "night"}, orders.Refused, 1},
		{textOnly, orders.Request{Text: "cancel halt", Override: true, Owner: "night"}, orders.Refused, 1},
		{full, orders.Request{Text: "halt", Issuer: "night"}, orders.Accepted, 2},
		{full, orders.Request{Text: "cancel halt", Issuer: "day"}, orders.Refused, 2},
		{full, orders.Request{Text: "cancel halt", Issuer: "day", Override: true}, orders.Accepted, 1},
		{full, orders.Request{Text: "cancel halt", Issuer: "day", Override: true, Owner: "night"}, orders.Accepted, 0},
	} {
		reply := runtime.Must(Send(step.listener.Name, step.request))
		if reply.Status != step.status || reply.Issuer != step.request.Issuer || len(agent.Standing()) != step.standingCount {
			t.Errorf("%+v: got %+v, and the standing orders %v", step.request, reply, agent.Standing())
		}
	}
	if full.Close() != nil || textOnly.Close() != nil {
		t.Error("a listener failed to close")
	}
}

// FuzzMessages sends the bytes to a listener as a request, and to Send as a reply.
func FuzzMessages(f *testing.F) {
	for _, seed := range []string{
		`{"text":"halt"}`, `{"text":"cancel \ud800"} {`, `{"text":7}`, `{"text":"cancel all","issuer":"a","overrides":""}`, `null`, strings.Repeat("[", 20_000),
		`{"text":"x","status":"refused","refusal":{"stage":"objective","reason":"unmappable","rule":{"line":1},"values":[{}]}}`,
	} {
		f.Add([]byte(seed))
	}
	policy := runtime.Must(runtime.Load("p", `agent a action rest action go uses legs fallback rest order "halt" forbids legs`))
	f.Fuzz(func(t *testing.T, message []byte) {
		var out bytes.Buffer
		agent := policy.NewAgent()
		handleRequest(bytes.NewReader(message), &out, agent.Submit)
		reply, err := readReply(bytes.NewReader(out.Bytes()))
		if err != nil && out.Len() > 0 || len(agent.Standing()) > 0 && (err != nil || reply.Refusal != nil) {
			t.Fatalf("%v stands, and the reply %q gives %v", agent.Standing(), &out, err)
		}
		if reply, err := readReply(bytes.NewReader(message)); err == nil && (reply.Status == orders.Accepted) != (reply.Refusal == nil) {
			t.Fatalf("%+v was accepted as a reply", reply)
		}
	})
}

func TestAKilledAgentsSocketIsRemoved(t *testing.T) {
	dir := useTemporarySocketDirectory(t)
	runtime.Must(ensureSocketDirectory())
	staleSocket := runtime.Must(net.ListenUnix("unix", &net.UnixAddr{Name: filepath.Join(dir, "dead-1"+socketSuffix)}))
	staleSocket.SetUnlinkOnClose(false)
	if staleSocket.Close() != nil || runtime.Must(ListRunning()) != nil || len(runtime.Must(os.ReadDir(dir))) != 0 {
		t.Error("the stale socket was not removed")
	}
}

func TestADirectoryThatOthersCanAccessIsRefused(t *testing.T) {
	dir := useTemporarySocketDirectory(t)
	if os.Mkdir(dir, 0o700) != nil || os.Chmod(dir, 0o777) != nil {
		t.Fatal("cannot create the directory")
	}
	if _, err := Listen("a", nil); err == nil || !strings.Contains(err.Error(), "only you can access") {
		t.Errorf("got %v", err)
	}
}
