//go:build !linux

package window

import "context"

func runOnDisplay(_ context.Context, run func() error) error { return run() }
