package window

import (
	"context"
	"errors"
	"os"
	"runtime"
	"time"

	"github.com/ebitengine/purego"
)

var errDisplayLost = errors.New("the display went away, so the window has closed")

// runOnDisplay calls run, and returns when it does or when the X server is lost. run has its own thread, because it may
// never return from a call to a dead or frozen server.
func runOnDisplay(ctx context.Context, run func() error) error {
	const shutdownTimeout = 5 * time.Second
	result := make(chan error)
	// Without X, ebiten would use the console's frame buffer, which a remote user cannot see.
	if os.Getenv("DISPLAY") == "" || !monitorXServer(result) {
		return ErrNoDisplay
	}
	go func() {
		runtime.LockOSThread()
		result <- run()
	}()
	context.AfterFunc(ctx, func() {
		time.Sleep(shutdownTimeout)
		result <- errDisplayLost
	})
	return <-result
}

// monitorXServer reports whether an X server is available, and sends to errs when the connection fails.
//
// On a connection error Xlib calls a handler, and exits the process if that returns, before the recording and the memory are
// saved. The monitor uses its own connection, because Mesa can hang on the window's before Xlib detects the error.
func monitorXServer(errs chan<- error) bool {
	xlib, err := purego.Dlopen("libX11.so.6", purego.RTLD_LAZY|purego.RTLD_GLOBAL)
	if err != nil {
		return false
	}
	var initThreads func() int32
	var openDisplay, onError, onIOError func(uintptr) uintptr
	var nextEvent func(display uintptr, event *[24]int64) int32
	for name, function := range map[string]any{
		"XInitThreads": &initThreads, "XOpenDisplay": &openDisplay, "XNextEvent": &nextEvent,
		"XSetErrorHandler": &onError, "XSetIOErrorHandler": &onIOError,
	} {
		purego.RegisterLibFunc(function, xlib, name)
	}
	initThreads()
	display := openDisplay(0)
	if display == 0 {
		return false
	}
	newErrorHandler := func(err error) uintptr {
		return purego.NewCallback(func(uintptr) uintptr {
			errs <- err
			select {}
		})
	}
	onIOError(newErrorHandler(errDisplayLost))
	onError(newErrorHandler(errors.New("the display refused a request, as it does for a window that was destroyed")))
	go func() {
		for event := new([24]int64); ; {
			nextEvent(display, event)
		}
	}()
	return true
}
