package viewer

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/draw"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bridle/bridle/internal/policyfile"
	"github.com/bridle/bridle/orders"
	"github.com/bridle/bridle/play"
	"github.com/bridle/bridle/replays"
	"github.com/bridle/bridle/runtime"
	"github.com/bridle/bridle/sim/arena"
	"github.com/bridle/bridle/sim/fighter"
	"github.com/bridle/bridle/sim/warehouse"
	"github.com/bridle/bridle/viewer/canvas"
	"github.com/bridle/bridle/viewer/internal/panels"
	"github.com/bridle/bridle/viewer/internal/reload"
	"github.com/bridle/bridle/viewer/internal/widgets"
)

// The heights of a row's label and of its detail, in points.
const rowHeight, lineHeight = 21, 15

func requireNoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newArenaGame(ticks int) *play.Game {
	return runtime.Must(play.NewGameWithPolicy(play.NewArenaWorld(arena.New(1)), fighter.Policy(), ticks))
}

func newWarehouseGame(config warehouse.Config) *play.Game {
	world := play.NewWarehouseWorld(runtime.Must(warehouse.New(config)))
	return runtime.Must(play.NewGameWithPolicy(world, warehouse.Policy(), play.NoTickLimit))
}

// startLiveViewer runs game in a viewer, paused at its first tick.
func startLiveViewer(t testing.TB, game *play.Game, options Options) *Viewer {
	v := runtime.Must(Run(game, filepath.Join(t.TempDir(), "run.replay"), options))
	t.Cleanup(func() { _ = v.Close() }) // a test that checks the error closes it itself
	v.PauseAt(0)
	return v
}

func openViewer(t testing.TB, path string) *Viewer {
	recording := runtime.Must(replays.Open(path))
	t.Cleanup(func() { requireNoError(t, recording.Close()) })
	return Open(recording, path, 0, Options{})
}

// playTo steps a live game until tick.
func playTo(t testing.TB, v *Viewer, tick int64) {
	t.Helper()
	for v.tick < tick && v.isRunning() {
		v.stepTicks(tick - v.tick)
	}
	if v.tick != tick {
		t.Fatalf("the run stopped at tick %d, before %d: %s %v", v.tick, tick, v.orderBox.Message, v.seekErr)
	}
}

func typeText(v *Viewer, text string) {
	for _, r := range text {
		v.TypeRune(r)
	}
}

func submitOrder(v *Viewer, text string) {
	typeText(v, text)
	v.PressKey(widgets.Enter, false)
}

func getMainGoal(v *Viewer) string { return v.sheet[panels.Action].Rows[0].Label }

func drawFrame(v *Viewer) canvas.Canvas {
	c := NewCanvas(1280, 720, 1)
	v.Draw(c)
	return c
}

func clickAt(v *Viewer, position canvas.Point) {
	drawFrame(v)
	v.MovePointer(position)
	v.MouseDown()
	v.MouseUp()
}

func capturePanelPixels(v *Viewer) []byte {
	c := drawFrame(v)
	panelsOnly := image.NewRGBA(c.Image().Rect)
	for _, box := range v.computeLayout(c).Panels {
		draw.Draw(panelsOnly, c.PixelBounds(box), c.Image(), c.PixelBounds(box).Min, draw.Src)
	}
	return panelsOnly.Pix
}

func TestAnOrderIsAnsweredAtOnceAndActsOnTheNextTick(t *testing.T) {
	v := startLiveViewer(t, newArenaGame(1000), Options{})
	playTo(t, v, 5)
	submitOrder(v, "dont mvoe")
	if v.orderBox.Mark != panels.Refused || !strings.Contains(v.orderBox.Message, `"don't move"`) {
		t.Errorf("a misspelt order is answered with %q", v.orderBox.Message)
	}
	submitOrder(v, "Halt!")
	if v.orderBox.Mark != panels.Chosen || getMainGoal(v) == "Fallback" {
		t.Fatalf("before the next tick the answer is %q, and the goal %s", v.orderBox.Message, getMainGoal(v))
	}
	v.PressKey(widgets.Right, false)
	rows := v.sheet[panels.Orders].Rows
	if getMainGoal(v) != "Fallback" || len(rows) != 2 || rows[0].Mark != panels.Standing || rows[1].Mark != panels.Refused {
		t.Errorf("after it the goal is %s, and the orders %v", getMainGoal(v), rows)
	}
}

func TestCompletion(t *testing.T) {
	v := startLiveViewer(t, newWarehouseGame(warehouse.Config{}), Options{})
	submitOrder(v, "no new parcels")
	v.PressKey(widgets.Right, false)
	for typed, expected := range map[string]string{
		"DONT":              "don't move",
		"keep":              "keep under ",
		"the cen":           "stay out of the centre",
		"can":               "cancel no new parcels",
		"robot 3: stay out": "robot 3: stay out of west",
		"rob":               "robot 1: ",
		"dance":             "dance",
	} {
		v.PressKey(widgets.Escape, false)
		typeText(v, typed)
		v.PressKey(widgets.Tab, false)
		if v.orderBox.Text != expected {
			t.Errorf("%q completes to %q, expected %q", typed, v.orderBox.Text, expected)
		}
	}
}

func TestEditingAnOrder(t *testing.T) {
	v := startLiveViewer(t, newArenaGame(100), Options{})
	playTo(t, v, 5)
	press := func(keys ...widgets.Key) {
		for _, key := range keys {
			v.PressKey(key, false)
		}
	}
	field := v.computeLayout(drawFrame(v)).OrderBox
	for i, edit := range []struct {
		action   func()
		expected string // with | at the caret
	}{
		{func() { typeText(v, "fïre"); press(widgets.Left, widgets.Left, widgets.Left) }, "f|ïre"},
		{func() { press(widgets.Delete); typeText(v, "i") }, "fi|re"},
		{func() { press(widgets.Home, widgets.Left, widgets.Backspace); v.Paste("don’t\t\x00\r\n", nil) }, "don’t |fire"},
		{func() { press(widgets.Left, widgets.Left, widgets.Backspace); typeText(v, "'") }, "don'|t fire"},
		{func() { v.Paste(strings.Repeat("x", orders.MaxText), nil) }, "don'|t fire"},
		{func() { clickAt(v, canvas.Pt(field.X+20, field.Y+27)) }, "|don't fire"},
		{func() { press(widgets.End, widgets.Right, widgets.Delete) }, "don't fire|"},
		{func() { press(widgets.Enter) }, "|"},
	} {
		edit.action()
		if v.orderBox.Text[:v.orderBox.Caret]+"|"+v.orderBox.Text[v.orderBox.Caret:] != edit.expected || v.tick != 5 {
			t.Fatalf("edit %d gives %q with the caret at %d, on tick %d; expected %q", i, v.orderBox.Text, v.orderBox.Caret, v.tick, edit.expected)
		}
	}
	press(widgets.Left)
	if v.tick != 4 || len(v.live.Agents[0].Standing()) != 1 {
		t.Errorf("with an empty box it goes to tick %d, under the orders %v", v.tick, v.live.Agents[0].Standing())
	}
}

func TestTheTimelineTooltipHidesNoButton(t *testing.T) {
	v := startLiveViewer(t, newArenaGame(100), Options{})
	playTo(t, v, 90)
	withoutTooltip := drawFrame(v)
	bar := v.computeLayout(withoutTooltip).Timeline
	v.MovePointer(canvas.Pt(bar.X+60, bar.Bottom()-18))
	withTooltip := drawFrame(v)
	above := withoutTooltip.Image().PixOffset(0, int(bar.Bottom()-30))
	if !bytes.Equal(withoutTooltip.Image().Pix[:above], withTooltip.Image().Pix[:above]) || bytes.Equal(withoutTooltip.Image().Pix, withTooltip.Image().Pix) {
		t.Error("the tip is missing, or reaches above the bar")
	}
}

func TestAnOrderToOneRobotSelectsItsTrack(t *testing.T) {
	v := startLiveViewer(t, newWarehouseGame(warehouse.Config{}), Options{})
	submitOrder(v, "robot 5: dance")
	refused := v.track
	submitOrder(v, "Robot 3: halt")
	v.PressKey(widgets.Right, false)
	if refused != 0 || v.track != 2 || len(v.sheet[panels.Orders].Rows) != 1 {
		t.Errorf("it shows track %d after a refusal, and then track %d with %v", refused, v.track, v.sheet[panels.Orders].Rows)
	}
}

func TestTheChosenGoalStaysInViewUntilTheUserScrolls(t *testing.T) {
	g := newSyntheticRun(t, 64, 64)
	g.runTicks(70 * 64)
	requireNoError(t, g.writer.Close())
	v := openViewer(t, g.path)
	offsetAt := func(tick int64) float64 {
		v.PauseAt(tick)
		drawFrame(v)
		return v.panelLists[panels.Goals].ScrollOffset
	}
	if late, early := offsetAt(70*60), offsetAt(0); late < 45*(rowHeight+lineHeight) || early != 0 {
		t.Errorf("the goals scroll to %v for the 61st, and to %v for the first", late, early)
	}
	v.MovePointer(v.computeLayout(drawFrame(v)).Panels[panels.Goals].Centre())
	v.ScrollWheel(1)
	if offsetAt(70*60) != 48 {
		t.Errorf("after a notch of the wheel they scroll to %v", offsetAt(70*60))
	}
}

func TestLivePanelsEqualThoseOfTheReplay(t *testing.T) {
	for name, game := range map[string]*play.Game{"arena": newArenaGame(1000), "warehouse": newWarehouseGame(warehouse.Config{Hazard: warehouse.Centre})} {
		v, livePixels := startLiveViewer(t, game, Options{}), map[int64][]byte{}
		for _, tick := range []int64{0, 1, 150, 152, 257, 430} {
			playTo(t, v, tick)
			livePixels[tick] = capturePanelPixels(v)
			submitOrder(v, map[bool]string{true: "halt", false: "cancel all"}[tick == 150])
		}
		requireNoError(t, v.Close())
		replay := openViewer(t, v.path)
		for tick, pixels := range livePixels {
			replay.PauseAt(tick)
			if !bytes.Equal(capturePanelPixels(replay), pixels) {
				t.Errorf("%s: the panels of tick %d differ", name, tick)
			}
		}
		if bytes.Equal(livePixels[150], livePixels[152]) {
			t.Errorf("%s: two ticks look alike", name)
		}
	}
}

func TestABranchWithNoOrderRepeatsTheRun(t *testing.T) {
	for name, game := range map[string]*play.Game{"arena": newArenaGame(1000), "warehouse": newWarehouseGame(warehouse.Config{Robots: 30, Hazard: warehouse.Centre})} {
		v := startLiveViewer(t, game, Options{})
		playTo(t, v, 600)
		expected := v.sheet
		for tick := int64(3); tick < 400; tick += 37 {
			v.PauseAt(tick)
			v.PressKey(widgets.F3, false)
			if len(v.parents) != 1 || v.firstTick() != tick {
				t.Fatalf("%s: no branch at tick %d: %s", name, tick, v.orderBox.Message)
			}
			playTo(t, v, 600)
			if !reflect.DeepEqual(v.sheet, expected) {
				t.Errorf("%s: the branch from tick %d went another way", name, tick)
			}
			v.PressKey(widgets.Escape, false)
		}
	}
}

func TestAnOrderInThePastBranchesIntoANewRecording(t *testing.T) {
	live := startLiveViewer(t, newArenaGame(200), Options{})
	playTo(t, live, 199)
	requireNoError(t, live.Close())
	directory, before := filepath.Dir(live.path), runtime.Must(os.ReadFile(live.path))

	v := openViewer(t, live.path)
	v.PauseAt(20)
	submitOrder(v, "dance")
	if len(runtime.Must(os.ReadDir(directory))) != 1 {
		t.Error("a refused order made a file")
	}
	for _, name := range []string{"run-branch-20.replay", "run-branch-20-2.replay"} {
		submitOrder(v, "halt")
		if v.tick != 20 || getMainGoal(v) != "Fallback" || v.fileName() != name {
			t.Fatalf("the branch is %s, at tick %d with %s: %s", v.fileName(), v.tick, getMainGoal(v), v.orderBox.Message)
		}
		playTo(t, v, 60)
		v.PressKey(widgets.Escape, false)
		if v.tick != 20 || getMainGoal(v) == "Fallback" {
			t.Errorf("leaving it shows tick %d, with %s", v.tick, getMainGoal(v))
		}
		branch := openViewer(t, filepath.Join(directory, name))
		if ticks, err := branch.recording.Verify(); ticks != 41 || err != nil || branch.world == nil {
			t.Errorf("%s verifies %d ticks, with the world %v: %v", name, ticks, branch.world, err)
		}
	}
	if !bytes.Equal(before, runtime.Must(os.ReadFile(live.path))) {
		t.Error("the first recording changed")
	}
}

func TestARemoteOrderReachesTheDisplayedRun(t *testing.T) {
	game := newArenaGame(30)
	v := startLiveViewer(t, game, Options{})
	playTo(t, v, 20)
	v.PauseAt(10)
	orderErrors := make(chan error)
	v.options.OnBranch = func(string) {
		go func() { orderErrors <- runtime.Must(v.GiveRemoteOrder(orders.Request{Text: "halt"})).Err() }()
	}
	v.PressKey(widgets.F3, false)
	requireNoError(t, <-orderErrors)
	v.Update(0)
	if !strings.Contains(v.orderBox.Message, "“halt”") {
		t.Errorf("the window says %q", v.orderBox.Message)
	}
	playTo(t, v, 11)
	if getMainGoal(v) != "Fallback" || len(game.Agents[0].Standing()) != 0 {
		t.Errorf("the branch has %s, and the first run the orders %v", getMainGoal(v), game.Agents[0].Standing())
	}
	v.PressKey(widgets.Escape, false)
	runtime.Must(v.GiveRemoteOrder(orders.Request{Text: "don't fire"}))
	if len(game.Agents[0].Standing()) != 1 {
		t.Error("after the branch, an order does not reach the first run")
	}
	for v.isRunning() {
		v.stepTicks(100)
	}
	v.Update(0)
	if _, err := v.GiveRemoteOrder(orders.Request{Text: "halt"}); err == nil {
		t.Error("a run that is over takes an order")
	}
}

func TestSavingThePolicySwapsItIn(t *testing.T) {
	file, source := filepath.Join(t.TempDir(), "picker.bridle"), warehouse.Policy().Source()
	requireNoError(t, os.WriteFile(file, []byte(source), 0o644))
	game := newWarehouseGame(warehouse.Config{})
	v := startLiveViewer(t, game, Options{PolicyFile: file, LoadPolicy: func(path string) (*runtime.Policy, error) {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		return runtime.Load(path, text)
	}})
	submitOrder(v, "robot 8: no new parcels")
	save := func(text string) {
		requireNoError(t, errors.Join(os.WriteFile(file+"~", []byte(text), 0o644), os.Rename(file+"~", file)))
		v.Update(policyfile.PollInterval)
		v.Update(policyfile.PollInterval)
		v.PressKey(widgets.Right, false)
		drawFrame(v)
	}
	for expected, text := range map[string]string{
		"did you mean battery": strings.Replace(source, "battery < 30", "batery < 30", 1),
		"no new parcels":       strings.Replace(source, `"no new parcels"`, `"rest"`, 1),
		"no action fly":        source + "\naction fly uses motion\n",
	} {
		save(text)
		if v.reloader.Err == nil || !strings.Contains(fmt.Sprint(widgets.FormatErrorLines(v.reloader.Err)), expected) {
			t.Errorf("the error is %v, expected %q", v.reloader.Err, expected)
		}
		if slices.ContainsFunc(game.Agents, func(a *runtime.Agent) bool { return a.Policy().Source() != source }) {
			t.Fatalf("a robot lost its old rules, for %q", expected)
		}
	}
	submitOrder(v, "robot 8: cancel all")
	save(strings.ReplaceAll(source, "FETCH", "COLLECT"))
	if v.reloader.Err != nil || getMainGoal(v) != "COLLECT" {
		t.Errorf("after a good save the goal is %s: %v", getMainGoal(v), v.reloader.Err)
	}
	save(strings.ReplaceAll(source, "battery >= 95", "battery >= 90"))
	if v.reloader.Err == nil || !strings.Contains(v.reloader.Err.Error(), reload.DiscardCommand) {
		t.Errorf("a swap that drops a vital goal's history gave %v", v.reloader.Err)
	}
	submitOrder(v, reload.DiscardCommand)
	if v.reloader.Err != nil || !strings.Contains(v.orderBox.Message, "since(battery >= 95)") || !strings.Contains(game.Agents[7].Policy().Source(), ">= 90") {
		t.Errorf("after %s the message is %q, and the error %v", reload.DiscardCommand, v.orderBox.Message, v.reloader.Err)
	}
	v.PressKey(widgets.Right, false)
	requireNoError(t, v.Close())
	runtime.Must(openViewer(t, v.path).recording.Verify())
}

func TestAnotherIssuersOrderIsCancelledOnlyByAnOverride(t *testing.T) {
	game := newWarehouseGame(warehouse.Config{})
	v := startLiveViewer(t, game, Options{})
	playTo(t, v, 2)
	runtime.Must(v.GiveRemoteOrder(orders.Request{Text: "halt", Issuer: "night: shift"}))
	playTo(t, v, 3)
	submitOrder(v, "cancel halt")
	const override = "cancel halt (issued by night: shift)"
	if len(game.Agents[0].Standing()) != 1 || !slices.Contains(v.listCompletions(), override) {
		t.Fatalf("the standing orders are %v, and the completions %q", game.Agents[0].Standing(), v.listCompletions())
	}
	submitOrder(v, "robot 2: "+override)
	if len(game.Agents[0].Standing()) != 1 || len(game.Agents[1].Standing()) != 0 {
		t.Errorf("the override for robot 2 left %v and %v: %s", game.Agents[0].Standing(), game.Agents[1].Standing(), v.orderBox.Message)
	}
}

func TestStrikingALearnedRule(t *testing.T) {
	v := startLiveViewer(t, newWarehouseGame(warehouse.Config{Robots: 1, Hazard: warehouse.Centre}), Options{})
	for len(v.sheet[panels.Memory].Rows) == 0 || v.sheet[panels.Memory].Rows[0].RuleID == "" {
		playTo(t, v, v.tick+2000)
		if v.tick > 400_000 {
			t.Fatal("the robot learned no rule")
		}
	}
	rule := v.sheet[panels.Memory].Rows[0].RuleID
	memory := v.computeLayout(drawFrame(v)).Panels[panels.Memory]
	clickAt(v, canvas.Pt(memory.Right()-30, memory.Y+42))
	v.PressKey(widgets.Right, false)
	if slices.ContainsFunc(v.sheet[panels.Memory].Rows, func(row panels.Row) bool { return row.RuleID == rule }) {
		t.Errorf("rule %s still stands: %s", rule, v.orderBox.Message)
	}
	requireNoError(t, v.Close())
	runtime.Must(openViewer(t, v.path).recording.Verify())
}

// syntheticRun records an agent with many facts and goals. The guard of goal n is that fact n is above zero.
type syntheticRun struct {
	agent     *runtime.Agent
	writer    *replays.Writer
	levels    []runtime.Int
	goalCount int64
	path      string
}

func newSyntheticRun(t testing.TB, factCount, goalCount int) *syntheticRun {
	source := "agent gauges\naction idle\naction work uses arm\nfallback idle\norder \"halt\" forbids arm\n"
	for i := range factCount {
		source += fmt.Sprintf("fact level_%d: int 0..1000\n", i)
	}
	for i := range goalCount {
		source += fmt.Sprintf("goal GOAL_%d when level_%d > 0 { work }\n", i, i)
	}
	policy := runtime.Must(runtime.Load("gauges.bridle", source))
	g := &syntheticRun{agent: policy.NewAgent(), goalCount: int64(goalCount), path: filepath.Join(t.TempDir(), "gauges.replay")}
	for i := range factCount {
		g.levels = append(g.levels, runtime.Must(policy.Int(fmt.Sprint("level_", i))))
	}
	g.writer = runtime.Must(replays.Create(g.path, false))
	requireNoError(t, g.writer.Record("gauges", g.agent))
	t.Cleanup(func() { requireNoError(t, g.writer.Close()) })
	return g
}

// runTicks changes the main goal every 70 ticks.
func (g *syntheticRun) runTicks(tickCount int) {
	for range tickCount {
		now := g.agent.Ticks()
		for i, level := range g.levels {
			value := int(now) * (i + 1) / 7 % 1000
			if int64(i) == now/70%g.goalCount {
				value = max(value, 1)
			} else if int64(i) < g.goalCount {
				value = 0
			}
			level.Set(g.agent, value)
		}
		runtime.Must(g.agent.Tick())
	}
}

func TestFollowingARecordingAsItIsWritten(t *testing.T) {
	g := newSyntheticRun(t, 4, 2)
	requireNoError(t, g.writer.Flush())
	v := openViewer(t, g.path)
	drawFrame(v)
	recordAndUpdate := func(ticks int) string {
		g.runTicks(ticks)
		requireNoError(t, g.writer.Flush())
		v.Update(time.Millisecond)
		status, _ := v.status()
		return fmt.Sprint(status, " ", v.tick, " of ", v.lastTick())
	}
	expect := func(got, expected string) {
		t.Helper()
		if got != expected {
			t.Errorf("got %q, expected %q", got, expected)
		}
	}
	expect(recordAndUpdate(10), "FOLLOWING 9 of 9")
	expect(recordAndUpdate(5000), "FOLLOWING 5009 of 5009")
	v.PressKey(widgets.Left, false)
	expect(recordAndUpdate(10), "REPLAY 5008 of 5019")
	v.PressKey(widgets.End, false)
	expect(recordAndUpdate(10), "FOLLOWING 5029 of 5029")
	v.Update(time.Minute)
	expect(recordAndUpdate(0), "CUT OFF, OR STILL BEING WRITTEN 5029 of 5029")
	g.runTicks(1)
	requireNoError(t, g.writer.Close())
	expect(recordAndUpdate(0), "REPLAY 5030 of 5030")
}

func TestFollowingMovesOnToARotatedFile(t *testing.T) {
	g, directory := newSyntheticRun(t, 4, 2), t.TempDir()
	rotate := func(name string) {
		requireNoError(t, g.writer.Close())
		g.writer = runtime.Must(replays.Create(filepath.Join(directory, name), false))
		requireNoError(t, g.writer.Record("gauges", g.agent))
	}
	recordAndUpdate := func(v *Viewer, expected string) {
		t.Helper()
		g.runTicks(10)
		requireNoError(t, g.writer.Flush())
		for range 5 {
			v.Update(time.Millisecond)
			drawFrame(v)
		}
		if status, _ := v.status(); fmt.Sprint(status, " ", v.fileName(), " ", v.tick) != expected {
			t.Fatalf("it shows %s %s %d, expected %s", status, v.fileName(), v.tick, expected)
		}
	}
	rotate("000009.replay")
	requireNoError(t, g.writer.Flush())
	v := openViewer(t, filepath.Join(directory, "000009.replay"))
	recordAndUpdate(v, "FOLLOWING 000009.replay 9")
	rotate("000010.replay")
	g.runTicks(10)
	rotate("000011.replay")
	recordAndUpdate(v, "FOLLOWING 000011.replay 29")
	v.PressKey(widgets.Left, false)
	rotate("000012.replay")
	recordAndUpdate(v, "REPLAY 000011.replay 28")
	v.PressKey(widgets.End, false)
	recordAndUpdate(v, "FOLLOWING 000012.replay 49")
	requireNoError(t, v.Close())
}

func TestSeeking(t *testing.T) {
	g := newSyntheticRun(t, 4, 2)
	g.runTicks(10_000)
	requireNoError(t, g.writer.Close())
	v := openViewer(t, g.path)
	track := v.computeLayout(drawFrame(v)).Timeline
	for i, move := range []struct {
		action func()
		tick   int64
	}{
		{func() { v.Update(time.Second / 10) }, 1},
		{func() { typeText(v, "++"); v.Update(time.Second / 10) }, 5},
		{func() { v.TypeRune(' '); v.Update(time.Second) }, 5},
		{func() { v.PressKey(widgets.Right, true) }, 70},
		{func() { v.PressKey(widgets.Left, false) }, 69},
		{func() { submitOrder(v, "@4,096") }, 4096},
		{func() { v.PressKey(widgets.Left, true) }, 4060},
		{func() { submitOrder(v, "@10000") }, 4060},
		{func() { v.PressKey(widgets.PageDown, false) }, 4160},
		{func() { clickAt(v, canvas.Pt(track.Centre().X, track.Bottom()-15)) }, 5000},
		{func() { v.MouseDown(); v.MovePointer(canvas.Pt(-50, 0)); v.MouseUp(); v.MovePointer(track.Centre()) }, 0},
		{func() { v.PressKey(widgets.End, false); v.PressKey(widgets.Right, false) }, 9999},
	} {
		move.action()
		if v.tick != move.tick || getMainGoal(v) != fmt.Sprint("GOAL_", move.tick/70%2) {
			t.Fatalf("move %d leads to %s at tick %d, expected tick %d", i, getMainGoal(v), v.tick, move.tick)
		}
	}
}

func TestManyGoalsAndFactsScroll(t *testing.T) {
	g := newSyntheticRun(t, 256, 64)
	g.runTicks(300)
	requireNoError(t, g.writer.Close())
	v := openViewer(t, g.path)
	v.PauseAt(299)
	layout := v.computeLayout(drawFrame(v))
	facts := layout.Panels[panels.Facts]
	v.MovePointer(facts.Centre())
	v.ScrollWheel(1e6)
	drawFrame(v)
	if math.Abs(v.panelLists[panels.Facts].ScrollOffset+facts.H-36-256*rowHeight) > 1 {
		t.Errorf("the wheel scrolls the facts to %v, which is not their end", v.panelLists[panels.Facts].ScrollOffset)
	}
	v.PressKey(widgets.Tab, false)
	v.PressKey(widgets.Tab, false)
	for range 70 {
		v.PressKey(widgets.Down, false)
	}
	v.PressKey(widgets.Enter, false)
	goals := &v.panelLists[panels.Goals]
	drawFrame(v)
	if goals.ScrollOffset < 50*(rowHeight+lineHeight) || !goals.IsExpanded(v.sheet[panels.Goals].Rows[63]) {
		t.Errorf("the keys scroll the goals to %v, and open %v", goals.ScrollOffset, *goals)
	}
}

func TestADamagedTickIsReportedAndOthersShow(t *testing.T) {
	g := newSyntheticRun(t, 4, 2)
	g.runTicks(40_000)
	requireNoError(t, g.writer.Close())
	data := runtime.Must(os.ReadFile(g.path))
	data[len(data)/2] ^= 1
	requireNoError(t, os.WriteFile(g.path, data, 0o644))
	v, damagedCount := openViewer(t, g.path), 0
	for tick := int64(0); tick < 40_000; tick += 1000 {
		v.PauseAt(tick)
		if errors.Is(v.Err(), replays.ErrDamaged) {
			damagedCount++
			drawFrame(v)
		}
	}
	v.ReadTimeline(time.Hour)
	if damagedCount == 0 || damagedCount > 10 || v.Err() != nil || !errors.Is(v.recordingErr(), replays.ErrDamaged) {
		t.Errorf("%d of 40 ticks are damaged; the last has %v, and the recording %v", damagedCount, v.Err(), v.recordingErr())
	}
}

func TestRandomInputLeavesValidRecordings(t *testing.T) {
	for seed, game := range []*play.Game{newArenaGame(150), newWarehouseGame(warehouse.Config{Robots: 3})} {
		v, rng := startLiveViewer(t, game, Options{}), rand.New(rand.NewPCG(uint64(seed), 0))
		directory := filepath.Dir(v.path)
		for range 300 {
			c := NewCanvas(1+rng.IntN(700), 1+rng.IntN(500), 1)
			v.Draw(c)
			v.MovePointer(canvas.Pt(rng.Float64()*c.Bounds().W, rng.Float64()*c.Bounds().H))
			[]func(){
				v.MouseDown, v.MouseUp,
				func() { v.ScrollWheel(rng.NormFloat64()) },
				func() { v.PressKey(widgets.Key(rng.IntN(int(widgets.F3)+1)), rng.IntN(2) == 0) },
				func() { v.TypeRune([]rune(" ?-+[]@/.,:é漢\x00")[rng.IntN(14)]) },
				func() {
					v.orderBox.SetText("")
					submitOrder(v, []string{"halt", "cancel all", "/true", strings.Repeat("<b>", 400)}[rng.IntN(4)])
				},
			}[rng.IntN(6)]()
			v.Update(time.Second / 10)
			if v.seekErr != nil || v.sceneErr != nil {
				t.Fatal(v.seekErr, v.sceneErr)
			}
		}
		requireNoError(t, v.Close())
		for _, file := range runtime.Must(os.ReadDir(directory)) {
			runtime.Must(openViewer(t, filepath.Join(directory, file.Name())).recording.Verify())
		}
	}
}

func TestAnUnrecordedRunLeavesNoFile(t *testing.T) {
	directory := t.TempDir()
	t.Setenv("TMPDIR", directory)
	v := runtime.Must(Run(newArenaGame(3), "", Options{}))
	for range 5 {
		v.Update(time.Second / 10)
	}
	if err := v.Close(); err != nil || !v.HasEnded() || v.tick != 2 || len(runtime.Must(os.ReadDir(directory))) > 0 {
		t.Errorf("it stopped at tick %d, and left %v: %v", v.tick, runtime.Must(os.ReadDir(directory)), err)
	}
}
