package main

import (
	"image/png"
	"os"
	"os/exec"
	goruntime "runtime"
	"strings"
	"testing"

	"github.com/bridle/bridle/runtime"
)

func TestViewingWithNoDisplay(t *testing.T) {
	if goruntime.GOOS != "linux" {
		t.Skip("this system always has a display")
	}
	t.Chdir(t.TempDir())
	t.Setenv("DISPLAY", "")
	t.Setenv("XDG_RUNTIME_DIR", shortTempDir(t))
	for _, step := range []struct {
		args           string
		status         int
		expectedOutput string
	}{
		{"demo --ticks 50 --record run.replay", 0, "no display to open a window on, so this runs in the terminal"},
		{"view run.replay", 1, "--png FILE and --html FILE need none"},
		{"view run.replay --tick 49 --png a.png --size 640x360 --scale 2", 0, ""},
		{"view run.replay --png a.png", 1, "a.png already exists"},
		{"view run.replay --png run.replay --force", 1, "also an input"},
		{"view run.replay --tick 50 --png b.png", 1, "holds ticks 0 to 49"},
		{"view run.replay --png b.png --size 99999x900", 2, "--size is like"},
		{"view run.replay --png b.png --size wide", 2, "--size is like"},
		{"view run.replay --png b.png --agent nobody", 2, `"fighter"`},
		{"view run.replay --png /dev/full --force", 1, "no space left on device"},
		{"view run.replay --png nowhere/b.png", 1, "no such file or directory"},
		{"view a.png --png b.png", 1, "not a Bridle recording"},
		{"view run.replay --tick 7 --html a.html", 0, ""},
		{"export run.replay --to html", 0, `"First":0,"End":50`},
	} {
		bridle := exec.Command("bridle", strings.Fields(step.args)...)
		if out, _ := bridle.CombinedOutput(); bridle.ProcessState.ExitCode() != step.status || !strings.Contains(string(out), step.expectedOutput) {
			t.Errorf("bridle %s: %v, and it says %.300q", step.args, bridle.ProcessState, out)
		}
	}
	frame := runtime.Must(png.DecodeConfig(strings.NewReader(string(runtime.Must(os.ReadFile("a.png"))))))
	if files := runtime.Must(os.ReadDir(".")); frame.Width != 1280 || frame.Height != 720 || len(files) != 3 {
		t.Errorf("the frame is %d by %d, among %v", frame.Width, frame.Height, files)
	}
	if page := string(runtime.Must(os.ReadFile("a.html"))); !strings.Contains(page, `"End":50,`) || !strings.Contains(page, `"InitialTick":7,`) {
		t.Error("the page does not open at tick 7")
	}
}
