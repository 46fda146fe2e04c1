// Package remote lets another process of the same user give orders to a running agent, as "bridle order" does.
// It uses a Unix socket in a directory that only that user can enter.
package remote

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bridle/bridle/orders"
	"github.com/bridle/bridle/refusals"
)

const (
	// connectionTimeout bounds a connection, on both sides.
	connectionTimeout = 5 * time.Second
	maxMessageBytes   = 1 << 20
	socketSuffix      = ".sock"
)

// One connection carries one order and its answer, each a JSON object.
type requestMessage struct {
	Text   string `json:"text"`
	Issuer string `json:"issuer,omitempty"`
	// Overrides is the issuer whose orders a supervisor cancels, and nil for any other request.
	Overrides *string `json:"overrides,omitempty"`
}

// Handler answers one request, as an agent's Submit method does.
type Handler func(orders.Request) orders.Answer

// Refuse returns an answer that refuses request, with detail as the reason.
func Refuse(request orders.Request, detail string) orders.Answer {
	refusal := &refusals.Refusal{Stage: refusals.Objective, Reason: refusals.Unmappable, Subject: request.Text, Detail: detail}
	return orders.Answer{Text: request.Text, Issuer: request.Issuer, Status: orders.Refused, Refusal: refusal}
}

// Reply is an answer with its refusal, as encoded on the socket.
type Reply struct {
	orders.Answer
	Refusal *refusals.Refusal `json:"refusal,omitempty"`
}

// ensureSocketDirectory returns the user's socket directory, and creates it if necessary.
func ensureSocketDirectory() (string, error) {
	path := filepath.Join(os.TempDir(), fmt.Sprint("bridle-", os.Getuid()))
	if base := os.Getenv("XDG_RUNTIME_DIR"); base != "" {
		path = filepath.Join(base, "bridle")
	}
	if err := os.Mkdir(path, 0o700); err != nil && !errors.Is(err, os.ErrExist) {
		return "", err
	}
	info, err := os.Lstat(path)
	if err == nil && (!info.IsDir() || !isPrivate(info)) {
		err = fmt.Errorf("%s is not a directory that only you can access: remove it, or set XDG_RUNTIME_DIR", path)
	}
	return path, err
}

// Listener accepts orders until it is closed.
type Listener struct {
	// Name is the value for "bridle order --to": the agent's name and the process ID.
	Name string

	socket   net.Listener
	stop     context.CancelFunc
	handlers sync.WaitGroup
}

var (
	invalidNameCharacters = regexp.MustCompile(`[^A-Za-z0-9_]+`)
	listenerCount         atomic.Int64
)

// Listen is ListenForRequests for a function that takes only text, such as an agent's Order method. It refuses a request
// with an issuer or an override, since order would apply that to the wrong issuer's orders.
func Listen(name string, order func(text string) orders.Answer) (*Listener, error) {
	return ListenForRequests(name, func(request orders.Request) orders.Answer {
		if request.Issuer != "" || request.Override {
			return Refuse(request, "this program accepts no issuers: its socket must be opened with remote.ListenForRequests")
		}
		return order(request.Text)
	})
}

// ListenForRequests opens a socket named after name, and calls handler on another goroutine for each request.
func ListenForRequests(name string, handler Handler) (*Listener, error) {
	dir, err := ensureSocketDirectory()
	if err != nil {
		return nil, err
	}
	// A socket path is limited to about 100 bytes.
	l := &Listener{Name: fmt.Sprintf("%.24s-%d", invalidNameCharacters.ReplaceAllString(name, "_"), os.Getpid())}
	if n := listenerCount.Add(1); n > 1 {
		l.Name += fmt.Sprint("-", n)
	}
	path := filepath.Join(dir, l.Name+socketSuffix)
	_ = os.Remove(path) // a killed process with the same ID may have left it
	l.socket, err = net.Listen("unix", path)
	if err != nil {
		return nil, err
	}
	if err := os.Chmod(path, 0o600); err != nil {
		return nil, errors.Join(err, l.socket.Close())
	}
	var ctx context.Context
	ctx, l.stop = context.WithCancel(context.Background())
	l.handlers.Go(func() {
		for ctx.Err() == nil {
			if conn, err := l.socket.Accept(); err == nil {
				l.handlers.Go(func() { serveConnection(ctx, conn, handler) })
			} else if !errors.Is(err, net.ErrClosed) {
				time.Sleep(10 * time.Millisecond) // out of file descriptors, most likely
			}
		}
	})
	return l, nil
}

// serveConnection handles one request. It reports a failure only by closing conn.
func serveConnection(ctx context.Context, conn net.Conn, handler Handler) {
	defer conn.Close() //nolint:errcheck // no error can be reported
	_ = conn.SetDeadline(time.Now().Add(connectionTimeout))
	defer context.AfterFunc(ctx, func() { _ = conn.SetReadDeadline(time.Now()) })()
	handleRequest(conn, conn, handler)
}

func handleRequest(in io.Reader, out io.Writer, handler Handler) {
	var message requestMessage
	if decodeMessage(in, &message) != nil {
		return
	}
	request := orders.Request{Text: message.Text, Issuer: message.Issuer}
	if message.Overrides != nil {
		request.Override, request.Owner = true, *message.Overrides
	}
	result := handler(request)
	_ = json.NewEncoder(out).Encode(Reply{result, result.Refusal})
}

func decodeMessage(in io.Reader, message any) error {
	return json.NewDecoder(io.LimitReader(in, maxMessageBytes)).Decode(message)
}

// Close removes the socket, and waits for the requests in progress.
func (l *Listener) Close() error {
	l.stop()
	err := l.socket.Close()
	l.handlers.Wait()
	return err
}
