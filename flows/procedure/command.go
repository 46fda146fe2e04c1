package procedure

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"
)

// maxStderrBytes is the length of the end of a command's standard error that a failure quotes.
const maxStderrBytes = 2000

// Command returns a tool that runs commandLine in the shell. The command reads the request as JSON on standard input and
// its key in BRIDLE_IDEMPOTENCY_KEY, so no value of a run is part of a command line. It prints an object with the values that
// the step writes, or {"failure": NAME, "detail": TEXT}. A non-zero exit status is an error.
//
// Every process that the command starts is killed when the call ends, or when this process dies.
func Command(name, commandLine string) Tool {
	return Tool{"the command for the tool " + name, func(ctx context.Context, request *Request) (json.RawMessage, error) {
		cmd := newShellCommand(ctx, commandLine)
		stdout, stderr := &headBuffer{}, &tailBuffer{}
		cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(append(mustMarshal(request), '\n')), stdout, stderr
		cmd.Env, cmd.WaitDelay = append(os.Environ(), "BRIDLE_IDEMPOTENCY_KEY="+request.Key), time.Second
		if err := runInProcessGroup(cmd); err != nil && !errors.Is(err, exec.ErrWaitDelay) && len(stdout.data) <= MaxAnswer {
			return nil, errors.New(strings.TrimSuffix(fmt.Sprintf("%v: %s", err, bytes.TrimSpace(stderr.data)), ": "))
		}
		return stdout.data, nil
	}}
}

// headBuffer fails once it holds more than MaxAnswer bytes, which stops a command with unbounded output.
type headBuffer struct{ data []byte }

func (b *headBuffer) Write(p []byte) (int, error) {
	if len(b.data) > MaxAnswer {
		return 0, io.ErrShortWrite
	}
	b.data = append(b.data, p...)
	return len(p), nil
}

// tailBuffer holds the last maxStderrBytes written to it, where a traceback has its cause.
type tailBuffer struct{ data []byte }

func (b *tailBuffer) Write(p []byte) (int, error) {
	b.data = append(b.data, p...)
	b.data = b.data[max(len(b.data)-maxStderrBytes, 0):]
	return len(p), nil
}
