package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/bridle/bridle/flows/procedure"
	"github.com/bridle/bridle/flows/propose"
)

// modelFlags name an OpenAI-compatible endpoint.
type modelFlags struct{ endpoint, name string }

func (f *modelFlags) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.endpoint, "endpoint", "", "ask the OpenAI-compatible endpoint at `URL`, with any key in BRIDLE_API_KEY")
	cmd.Flags().StringVar(&f.name, "model", "", "the `NAME` of the endpoint's model")
}

// parseModel returns the model of --endpoint, or nil if that flag is not set.
func (f *modelFlags) parseModel() (*propose.Model, error) {
	if f.endpoint == "" {
		return nil, nil
	}
	model := &propose.Model{Endpoint: f.endpoint, Name: f.name, Key: os.Getenv("BRIDLE_API_KEY")}
	if err := model.Validate(); err != nil {
		return nil, usageError{err}
	}
	return model, nil
}

// toolFlags name the tools and the model that a procedure may call.
type toolFlags struct {
	modelFlags
	tools []string
}

func (f *toolFlags) addFlags(cmd *cobra.Command) {
	f.modelFlags.addFlags(cmd)
	cmd.Flags().StringArrayVar(&f.tools, "tool", nil, "execute a tool's steps with a shell command, as `NAME=COMMAND`; the name * matches any tool (repeatable)")
}

func (f *toolFlags) newHost() (*procedure.Host, error) {
	host := &procedure.Host{Tools: map[string]procedure.Tool{}, MaxSleep: time.Minute}
	for _, tool := range f.tools {
		name, commandLine, ok := strings.Cut(tool, "=")
		if !ok || name == "" || commandLine == "" {
			return nil, usagef("--tool takes NAME=COMMAND, not %q", tool)
		}
		host.Tools[name] = procedure.Command(name, commandLine)
	}
	model, err := f.parseModel()
	if model != nil {
		host.Model = model.Tool()
	}
	return host, err
}

// hostFlags are the flags of the commands that execute runs.
type hostFlags struct {
	toolFlags
	robotFlags
	phrases, signals []string
	operator         string
}

func (f *hostFlags) addFlags(cmd *cobra.Command) {
	f.toolFlags.addFlags(cmd)
	f.robotFlags.addFlags(cmd)
	cmd.Flags().StringArrayVar(&f.phrases, "say", nil, "say `PHRASE` to the next human step (repeatable)")
	cmd.Flags().StringArrayVar(&f.signals, "signal", nil, "give the next wait the object `JSON` (repeatable)")
	cmd.Flags().StringVar(&f.operator, "operator", "", "log `NAME` as the operator who gave each phrase")
}

func popFirst(queue *[]string) (first string, err error) {
	if len(*queue) == 0 {
		return "", procedure.ErrWaiting
	}
	first, *queue = (*queue)[0], (*queue)[1:]
	return first, nil
}

// executeRun calls run with the host that the flags describe, and prints the result.
func (f *hostFlags) executeRun(ctx context.Context, log string, run func(context.Context, *procedure.Host) (*procedure.Result, error)) error {
	host, err := f.newHost()
	if err != nil {
		return err
	}
	host.Operator = f.operator
	host.ReadPhrase = func(ctx context.Context, request *procedure.Request) (string, error) {
		if len(f.phrases) == 0 && !f.json && term.IsTerminal(int(os.Stdin.Fd())) {
			return promptOperator(ctx, request)
		}
		return popFirst(&f.phrases)
	}
	host.ReadSignal = func(context.Context, *procedure.Request) (json.RawMessage, error) {
		text, err := popFirst(&f.signals)
		return []byte(text), err
	}
	var result *procedure.Result
	err = f.runWithRobot(ctx, host, log, func() (err error) {
		result, err = run(ctx, host)
		return err
	})
	if result != nil {
		log = result.Log
	}
	if errors.Is(err, context.Canceled) && log != "" {
		return fmt.Errorf("the run was interrupted: resume it with bridle flow resume %s", log)
	} else if err != nil {
		return err
	}
	if unconsumed := slices.Concat(f.phrases, f.signals); len(unconsumed) > 0 {
		warn(fmt.Sprintf("no step consumed %q", unconsumed))
	}
	// A rejected phrase or signal gives exit status 1, although the run can be resumed.
	err = f.printRunResult("", result)
	if err == nil && result.Waiting != nil && result.Waiting.Reason != "" {
		return errReported
	}
	return err
}

// executeRuns calls run for the index of each of labels, in order. A run with the status failed does not stop the later ones.
func (f *hostFlags) executeRuns(labels []string, run func(int) (*procedure.Result, error)) (runFailure error) {
	for i, label := range labels {
		result, err := run(i)
		if err == nil {
			err = f.printRunResult(label+": ", result)
		}
		switch {
		case errors.Is(err, errReported):
			runFailure = err
		case errors.Is(err, context.Canceled) && result != nil && result.Log != "":
			return fmt.Errorf("%s was interrupted, and its log is %s: the same command resumes from the logs in --log", label, result.Log)
		case errors.Is(err, context.Canceled):
			return fmt.Errorf("%s was interrupted", label)
		case err != nil:
			return fmt.Errorf("%s: %w", label, err)
		}
	}
	return runFailure
}

// newSharedHost returns the host for several runs. It rejects the flags that apply to a single run.
func (f *hostFlags) newSharedHost() (*procedure.Host, error) {
	if f.phrases != nil || f.signals != nil || f.world != "" {
		return nil, usagef("--say, --signal and --world are for a single run: resume each waiting run by its log")
	}
	return f.newHost()
}

var getStdinLines = sync.OnceValue(func() <-chan string {
	lines := make(chan string)
	go func() {
		defer close(lines)
		for scanner := bufio.NewScanner(os.Stdin); scanner.Scan(); {
			lines <- scanner.Text()
		}
	}()
	return lines
})

func promptOperator(ctx context.Context, request *procedure.Request) (string, error) {
	var text textBuilder
	text.addLinef("%s needs an operator's phrase (an empty line leaves it waiting):", request.Step)
	text.writeRequest(request)
	fmt.Fprint(os.Stderr, text.String(), "> ")
	select {
	case line := <-getStdinLines():
		if strings.TrimSpace(line) == "" {
			return "", procedure.ErrWaiting
		}
		return line, nil
	case <-ctx.Done():
		return "", ctx.Err()
	}
}
