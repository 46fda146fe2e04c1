package remote

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/bridle/bridle/orders"
)

// ListRunning lists the names of the user's agents that accept orders. It removes the stale sockets of killed processes.
func ListRunning() (names []string, err error) {
	dir, err := ensureSocketDirectory()
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		name, isSocket := strings.CutSuffix(entry.Name(), socketSuffix)
		if !isSocket {
			continue
		}
		if conn, err := dial(name); err == nil {
			names = append(names, name)
			_ = conn.Close()
		} else if errors.Is(err, syscall.ECONNREFUSED) {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
	return names, err
}

func dial(name string) (net.Conn, error) {
	dir, err := ensureSocketDirectory()
	if err != nil {
		return nil, err
	}
	return net.DialTimeout("unix", filepath.Join(dir, filepath.Base(name)+socketSuffix), connectionTimeout)
}

// Send sends request to the agent called name, as listed by ListRunning.
func Send(name string, request orders.Request) (reply Reply, err error) {
	message := requestMessage{Text: orders.Clip(request.Text), Issuer: orders.Clip(request.Issuer)}
	if request.Override {
		message.Overrides = new(orders.Clip(request.Owner))
	}
	conn, err := dial(name)
	if err != nil {
		return reply, err
	}
	defer conn.Close() //nolint:errcheck // the reply has been read
	err = errors.Join(conn.SetDeadline(time.Now().Add(connectionTimeout)), json.NewEncoder(conn).Encode(message))
	if err == nil {
		reply, err = readReply(conn)
	}
	if err != nil {
		return reply, fmt.Errorf("%s did not answer, so the order may not stand: %w", name, err)
	}
	return reply, nil
}

func readReply(in io.Reader) (reply Reply, err error) {
	err = decodeMessage(in, &reply)
	if err == nil && (reply.Status == orders.Accepted) != (reply.Refusal == nil) {
		err = errors.New("its reply neither accepts nor refuses")
	}
	return reply, err
}
