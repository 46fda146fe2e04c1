package inspector

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bridle/bridle/internal/policyfile"
	"github.com/bridle/bridle/runtime"
	"github.com/bridle/bridle/viewer/canvas"
	"github.com/bridle/bridle/viewer/internal/panels"
	"github.com/bridle/bridle/viewer/internal/widgets"
)

const policySource = "agent guard\naction wait\naction walk uses legs\ngoal PATROL { walk }\nfallback wait\norder \"halt\" forbids legs\n"

// testGame ticks its agents on every second update.
type testGame struct {
	*Inspector
	*testing.T
	agents      []*runtime.Agent
	updateCount int
}

func newTestGame(t *testing.T, policy *runtime.Policy) *testGame {
	g := &testGame{Inspector: New(t.TempDir(), false), T: t}
	for _, name := range []string{"north", "south"} {
		g.agents = append(g.agents, policy.NewAgent())
		g.Add(name, g.agents[len(g.agents)-1])
	}
	return g
}

func newGuardPolicy() *runtime.Policy {
	return runtime.Must(runtime.Load("guard.bridle", policySource))
}

func (g *testGame) runFrames(frameCount int) {
	for range frameCount {
		err := g.Update(policyfile.PollInterval, func() error {
			g.updateCount++
			for i := 0; g.updateCount%2 == 0 && i < len(g.agents); i++ {
				runtime.Must(g.agents[i].Tick())
			}
			return nil
		})
		if err != nil {
			g.Fatal(err)
		}
		g.DrawPanels(canvas.New(Width, MinHeight, 1), true)
	}
}

func (g *testGame) submitOrder(text string) {
	g.StartTyping()
	g.Paste(text, nil)
	g.PressKey(widgets.Enter, false)
}

func (g *testGame) saveFile(name, source string) {
	if err := os.WriteFile(filepath.Join(g.policyDirectory, name), []byte(source), 0o644); err != nil {
		g.Fatal(err)
	}
	g.runFrames(4)
}

func (g *testGame) getGoal() string { return g.sheet[panels.Action].Rows[0].Label }

func TestAStepRunsTheGameUntilTheAgentTicks(t *testing.T) {
	g := newTestGame(t, newGuardPolicy())
	g.runFrames(4)
	g.TogglePause()
	g.runFrames(3)
	pausedCount := g.updateCount
	g.Step()
	g.runFrames(5)
	if pausedCount != 4 || g.updateCount != 6 || g.sheetTick != 2 {
		t.Errorf("%d updates until the pause, and %d after the step, which shows tick %d", pausedCount, g.updateCount, g.sheetTick)
	}
}

func TestTheGameGetsNoFrameWhoseInputTheOverlayUses(t *testing.T) {
	g := newTestGame(t, newGuardPolicy())
	g.runFrames(2)
	g.StartTyping()
	g.runFrames(2)
	g.PressKey(widgets.Escape, false)
	g.runFrames(1)
	g.MovePointer(canvas.Pt(200, 300))
	g.MouseDown()
	g.runFrames(1)
	g.MouseUp()
	withheldCount := g.updateCount
	g.MovePointer(canvas.Pt(-50, 300))
	g.MouseDown()
	g.runFrames(1)
	if withheldCount != 2 || g.updateCount != 3 {
		t.Errorf("%d updates during the overlay's input, and %d after a click on the game", withheldCount, g.updateCount)
	}
}

func TestAnOrderGoesToTheSelectedAgent(t *testing.T) {
	g := newTestGame(t, newGuardPolicy())
	g.SelectNext(1)
	g.submitOrder("halt")
	g.runFrames(3)
	if len(g.agents[0].Standing()) != 0 || g.getGoal() != "Fallback" || g.agents[0].IsDrawing() || !g.agents[1].IsDrawing() {
		t.Errorf("the first agent has the orders %v, and the second the goal %s", g.agents[0].Standing(), g.getGoal())
	}
	g.Remove(g.agents[1])
	g.runFrames(1)
	if g.selected.name != "north" || g.getGoal() != "PATROL" {
		t.Errorf("after the removal it shows %s with %s", g.selected.name, g.getGoal())
	}
	g.Remove(g.agents[0])
	g.submitOrder("halt")
	g.runFrames(1)
}

func TestASavedPolicyReachesAllItsAgentsOrNone(t *testing.T) {
	g := newTestGame(t, newGuardPolicy())
	g.agents[1].Order("halt")
	g.ToggleHidden()
	for expected, source := range map[string]string{"wakl": strings.Replace(policySource, "{ walk }", "{ wakl }", 1), "halt": strings.Replace(policySource, "halt", "stop", 1)} {
		g.saveFile("guard.bridle", source)
		if err := g.findReloadError(); err == nil || !strings.Contains(err.Error(), expected) || g.IsHidden() || g.agents[0].Policy().Source() != policySource {
			t.Errorf("the error is %v, expected one about %q that is shown and changes no agent", err, expected)
		}
	}
	g.saveFile("guard.bridle", strings.Replace(policySource, "PATROL", "STROLL", 1))
	g.agents = append(g.agents, newGuardPolicy().NewAgent())
	g.Add("late", g.agents[2])
	for i, agent := range g.agents {
		if agent.Policy().Program().Goal("STROLL") == nil {
			t.Errorf("agent %d has the old policy: %v", i, g.findReloadError())
		}
	}
}

func TestSavingAFileThatThePolicyExtendsReloadsIt(t *testing.T) {
	g := &testGame{Inspector: New(t.TempDir(), false), T: t}
	g.saveFile("guard.bridle", policySource)
	g.saveFile("sniper.bridle", "agent sniper extends \"guard.bridle\"\n")
	g.agents = []*runtime.Agent{runtime.Must(runtime.LoadFS(os.DirFS(g.policyDirectory), "sniper.bridle")).NewAgent()}
	g.Add("sniper", g.agents[0])
	g.saveFile("guard.bridle", strings.Replace(policySource, "PATROL", "SNEAK", 1))
	firstGoal := g.getGoal()
	g.saveFile("sniper.bridle", "agent sniper extends \"missing.bridle\"\n")
	missingErr := g.findReloadError()
	g.saveFile("missing.bridle", strings.Replace(policySource, "PATROL", "CREEP", 1))
	if firstGoal != "SNEAK" || missingErr == nil || g.getGoal() != "CREEP" {
		t.Errorf("the goal is %s, then the error %v, and then the goal %s", firstGoal, missingErr, g.getGoal())
	}
}

func TestSavingAParentNamesEverySwappedPolicy(t *testing.T) {
	g := &testGame{Inspector: New(t.TempDir(), false), T: t}
	g.saveFile("guard.bridle", policySource)
	g.saveFile("sniper.bridle", "agent sniper extends \"guard.bridle\"\n")
	for _, name := range []string{"guard", "sniper"} {
		g.Add(name, runtime.Must(runtime.LoadFS(os.DirFS(g.policyDirectory), name+".bridle")).NewAgent())
	}
	g.saveFile("guard.bridle", strings.Replace(policySource, "PATROL", "SNEAK", 1))
	if expected := "guard.bridle and sniper.bridle are swapped in."; g.orderBox.Message != expected {
		t.Errorf("got the message %q, expected %q", g.orderBox.Message, expected)
	}
}
