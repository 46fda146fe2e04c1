package overlay_test

import (
	"bufio"
	"fmt"
	"image/color"
	"image/png"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hajimehoshi/ebiten/v2"
	"github.com/hajimehoshi/ebiten/v2/inpututil"

	"github.com/bridle/bridle/internal/displaytest"
	"github.com/bridle/bridle/runtime"
	"github.com/bridle/bridle/shapes"
	"github.com/bridle/bridle/viewer/overlay"
)

const policySource = `agent guard
fact distance: int 0..99
let near = distance < 50
action wait
action chase(speed: decimal 0.0..3.0) uses legs
goal FLEE when near and distance < 2 { wait }
goal CHASE when near { chase(speed: 3.0) }
fallback wait
order "halt" forbids legs
`

const gameVariable = "BRIDLE_TEST_OVERLAY_GAME"

// testGame has a screen of 320×180 pixels. It prints each change of its goal, and each press of H that it sees.
type testGame struct {
	agent    *runtime.Agent
	distance runtime.Int
	goal     string
}

func (g *testGame) Update() error {
	if inpututil.IsKeyJustPressed(ebiten.KeyH) {
		fmt.Println("key H")
	}
	g.distance.Set(g.agent, 10)
	if err := g.agent.Draw(shapes.Point(5, 4).WithColor(color.RGBA{255, 0, 0, 255}), shapes.Circle(10, 9, 4).WithFill().WithLabel("hearing").WithLayer("senses")); err != nil {
		return err
	}
	d, err := g.agent.Tick()
	if d.Goal() != g.goal {
		g.goal = d.Goal()
		fmt.Printf("goal %q\n", g.goal)
	}
	return err
}

func (g *testGame) Draw(screen *ebiten.Image) { screen.Fill(color.RGBA{20, 60, 40, 255}) }

func (g *testGame) Layout(int, int) (int, int) { return 320, 180 }

func runGame() error {
	policy := runtime.Must(runtime.Load("guard.bridle", policySource))
	game := &testGame{agent: policy.NewAgent(), distance: runtime.Must(policy.Int("distance"))}
	debug := overlay.Wrap(game, overlay.Options{Camera: func() (camera ebiten.GeoM) {
		camera.Scale(10, 10)
		return camera
	}})
	debug.Add("guard", game.agent)
	ebiten.SetWindowTitle("overlay test")
	ebiten.SetWindowSize(displaytest.Width, displaytest.Height)
	ebiten.SetTPS(20)
	return ebiten.RunGame(debug)
}

func TestMain(m *testing.M) {
	if os.Getenv(gameVariable) != "" {
		log.Fatal(runGame())
	}
	m.Run()
}

func TestTheOverlayDrawsOverARealGameAndTakesAnOrder(t *testing.T) {
	d := displaytest.Start(t)
	game := exec.Command(runtime.Must(os.Executable()))
	game.Dir, game.Env, game.Stderr = t.TempDir(), append(os.Environ(), gameVariable+"=1"), t.Output()
	output := bufio.NewScanner(runtime.Must(game.StdoutPipe()))
	d.StartProcess(game)
	defer time.AfterFunc(3*time.Minute, func() { _ = game.Process.Kill() }).Stop()
	expectOutput := func(expected string) {
		t.Helper()
		if !output.Scan() || output.Text() != expected {
			t.Fatalf("the game printed %q, expected %q", output.Text(), expected)
		}
	}
	waitForPoint := func(isExpected bool) {
		t.Helper()
		// The point (5, 4) is scaled by 10 by the camera, and by 4 to the window.
		for deadline := time.Now().Add(time.Minute); (d.CaptureScreen().RGBAAt(200, 160) == color.RGBA{255, 0, 0, 255}) != isExpected; time.Sleep(100 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("the debug shape's visibility is not %v", isExpected)
			}
		}
	}
	expectOutput(`goal "CHASE"`)
	d.RunProgram("xdotool", "search", "--sync", "--onlyvisible", "--name", "overlay test", "windowmove", "0", "0", "windowfocus", "--sync")
	waitForPoint(true)
	d.RunProgram("xdotool", "key", "F8", "h", "a", "l", "t", "Return")
	expectOutput(`goal ""`)

	edited := strings.Replace(policySource, "near and distance < 2", "near", 1)
	if err := os.WriteFile(filepath.Join(game.Dir, "guard.bridle"), []byte(edited), 0o644); err != nil {
		t.Fatal(err)
	}
	expectOutput(`goal "FLEE"`)
	if directory := os.Getenv("BRIDLE_SCREENSHOTS"); directory != "" {
		d.RunProgram("xdotool", "mousemove", "1000", "230", "sleep", "0.5", "click", "1", "sleep", "1")
		file := runtime.Must(os.Create(filepath.Join(directory, "overlay.png")))
		if err := png.Encode(file, d.CaptureScreen()); err != nil || file.Close() != nil {
			t.Fatal(err)
		}
	}
	d.RunProgram("xdotool", "key", "F12")
	waitForPoint(false)
	d.RunProgram("xdotool", "key", "h")
	expectOutput("key H")
}
