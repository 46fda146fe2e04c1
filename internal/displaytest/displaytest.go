// Package displaytest runs tests of real windows on a private Xvfb server.
package displaytest

import (
	"bufio"
	"encoding/binary"
	"image"
	"image/color"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bridle/bridle/internal/need"
)

// The size of the screen, in pixels.
const (
	Width  = 1280
	Height = 720
)

// Display is an Xvfb server, whose frame buffer is a file in Directory.
type Display struct {
	*testing.T
	Directory string
	Server    *exec.Cmd
}

// Start starts a server for the duration of the test, and sets DISPLAY to it.
func Start(t *testing.T) Display {
	need.Program(t, "xdotool")
	d := Display{T: t, Directory: t.TempDir()}
	d.Server = exec.Command(need.Program(t, "Xvfb"), "-displayfd", "1", "-screen", "0", "1280x720x24", "-nocursor", "-noreset", "-nolisten", "tcp", "-fbdir", d.Directory)
	out, err := d.Server.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	d.StartProcess(d.Server)
	number, err := bufio.NewReader(out).ReadString('\n')
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("DISPLAY", ":"+strings.TrimSpace(number))
	return d
}

// StartProcess returns a function that interrupts the program, and waits for it. The end of the test also calls it.
func (d Display) StartProcess(program *exec.Cmd) (stop func() error) {
	if err := program.Start(); err != nil {
		d.Fatal(err)
	}
	stop = func() error {
		_ = program.Process.Signal(os.Interrupt) // it may have ended
		return program.Wait()
	}
	d.Cleanup(func() { _ = stop() })
	return stop
}

// RunProgram runs a program to its end, and fails the test if it fails.
func (d Display) RunProgram(program string, args ...string) {
	d.Helper()
	if out, err := exec.Command(program, args...).CombinedOutput(); err != nil {
		d.Fatalf("%s %q: %v\n%s", program, args, err, out)
	}
}

// CaptureScreen returns the current content of the screen.
func (d Display) CaptureScreen() *image.RGBA {
	dump, err := os.ReadFile(filepath.Join(d.Directory, "Xvfb_screen0"))
	if err != nil {
		d.Fatal(err)
	}
	// An XWD file ends with its pixels, and its thirteenth 32-bit word is the row stride.
	stride := int(binary.BigEndian.Uint32(dump[48:]))
	pixels, screen := dump[len(dump)-Height*stride:], image.NewRGBA(image.Rect(0, 0, Width, Height))
	for y := range Height {
		for x := range Width {
			bgr := pixels[y*stride+4*x:]
			screen.SetRGBA(x, y, color.RGBA{bgr[2], bgr[1], bgr[0], 255})
		}
	}
	return screen
}
