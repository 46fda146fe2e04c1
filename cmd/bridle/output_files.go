package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/bridle/bridle/internal/replace"
)

// checkOutputPath fails if path is one of inputs, or exists and force is false. The input "-" is standard input.
func checkOutputPath(path string, force bool, inputs ...string) error {
	target, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case target.IsDir():
		return fmt.Errorf("%s is a directory: name a file to write", path)
	case target.Mode()&fs.ModeCharDevice != 0:
		return nil
	}
	for _, input := range inputs {
		source, err := os.Stat(input)
		if input == "-" {
			source, err = os.Stdin.Stat()
		}
		if err == nil && os.SameFile(source, target) {
			return fmt.Errorf("%s is also an input of this command: write to another file", path)
		}
	}
	if !force && target.Mode()&fs.ModeNamedPipe == 0 {
		return fmt.Errorf("%s already exists: choose another name, or pass --force to replace it", path)
	}
	return nil
}

// writeAtomically calls write for a new version of path, so that a write error, an interrupt or a kill leaves the old file,
// or none. If write fails on a damaged recording after some output, that output is kept.
func writeAtomically(ctx context.Context, path string, force bool, input string, write func(io.Writer) error) error {
	if err := checkOutputPath(path, force, input); err != nil {
		return err
	}
	draft, err := replace.Begin(path)
	if err != nil {
		return err
	}
	out := &trackingWriter{out: draft}
	err = runUntilInterrupted(ctx, func() error { return write(out) })
	if errors.Is(err, errInterrupted) || out.hasFailed || err != nil && !out.hasWritten {
		return errors.Join(err, draft.Discard())
	}
	// Another process may have created the file during the write.
	if pathErr := checkOutputPath(path, force, input); pathErr != nil {
		return errors.Join(pathErr, draft.Discard())
	}
	if commitErr := draft.Commit(); commitErr != nil || err == nil {
		return errors.Join(err, commitErr)
	}
	return fmt.Errorf("%w: %s holds all that came before", err, path)
}

// trackingWriter records whether Write was called, and whether it failed.
type trackingWriter struct {
	out                   io.Writer
	hasWritten, hasFailed bool
}

func (t *trackingWriter) Write(data []byte) (int, error) {
	n, err := t.out.Write(data)
	t.hasWritten, t.hasFailed = true, t.hasFailed || err != nil
	return n, err
}
