package viewer

import (
	"image/color"
	"strings"
	"testing"
	"time"

	"github.com/bridle/bridle/shapes"
	"github.com/bridle/bridle/viewer/canvas"
	"github.com/bridle/bridle/viewer/internal/widgets"
)

func waitForSearch(v *Viewer) {
	for v.Update(0); v.search.pendingResult != nil; v.Update(0) {
		time.Sleep(time.Millisecond)
	}
	drawFrame(v)
}

func TestTheSearchStepsThroughItsMatches(t *testing.T) {
	g := newSyntheticRun(t, 4, 2)
	g.runTicks(400)
	requireNoError(t, g.writer.Flush())
	v := openViewer(t, g.path)
	v.PauseAt(0)
	for i, step := range []struct {
		action func()
		tick   int64
		status string
	}{
		{func() { submitOrder(v, "/level_1 > 0") }, 70, "1 of 3"},
		{func() { v.TypeRune('.') }, 210, "2 of 3"},
		{func() { v.PressKey(widgets.Right, false); v.TypeRune(',') }, 210, "2 of 3"},
		{func() { typeText(v, ",,") }, 350, "3 of 3"},
		{func() { g.runTicks(100); requireNoError(t, g.writer.Flush()); v.Update(0); v.TypeRune('.') }, 490, "4 of 4"},
		{func() { v.PauseAt(5) }, 5, "4 matches"},
		{func() { submitOrder(v, "/since(level_0 > 0) > 70") }, 5, "no match"},
	} {
		step.action()
		waitForSearch(v)
		if v.tick != step.tick || v.describeSearch() != step.status {
			t.Fatalf("step %d leads to tick %d with %q, expected %d with %q", i, v.tick, v.describeSearch(), step.tick, step.status)
		}
	}
	submitOrder(v, "/levl_1 > 0")
	waitForSearch(v)
	if !strings.Contains(v.orderBox.Message, "did you mean level_1") || v.orderBox.Text != "/levl_1 > 0" {
		t.Errorf("a misspelt condition leaves %q, with the message %q", v.orderBox.Text, v.orderBox.Message)
	}
}

func TestShapesPanZoomAndHideByLayer(t *testing.T) {
	red := color.RGBA{255, 0, 0, 255}
	g := newSyntheticRun(t, 4, 2)
	requireNoError(t, g.agent.SetBackground(shapes.Background{Shapes: []shapes.Shape{shapes.Polygon(0, 0, 10, 0, 10, 10, 0, 10).WithLayer("walls")}}))
	requireNoError(t, g.agent.Draw(shapes.Point(6, 7).WithColor(red).WithLayer("walls")))
	g.runTicks(1)
	requireNoError(t, g.writer.Close())
	v := openViewer(t, g.path)
	box := v.computeLayout(drawFrame(v)).World
	// findPoint returns the red point's offset from the centre of the view.
	findPoint := func() (offset canvas.Point, isVisible bool) {
		frame := drawFrame(v).Image()
		for i := range int(box.W) * int(box.H) {
			if x, y := int(box.X)+i%int(box.W), int(box.Y)+i/int(box.W); frame.RGBAAt(x, y) == red {
				return canvas.Pt(float64(x)+1, float64(y)+3).Sub(box.Centre()), true
			}
		}
		return offset, false
	}
	expectPoint := func(expected canvas.Point) {
		t.Helper()
		if offset, _ := findPoint(); offset.Sub(expected).Length() > 2.5 {
			t.Fatalf("the point is at %v, expected %v", offset, expected)
		}
	}
	fitted := canvas.Pt(1, -2).Scale((box.H - 80) / 10)
	expectPoint(fitted)
	v.MovePointer(box.Centre())
	v.ScrollWheel(-2)
	expectPoint(fitted.Scale(1.25 * 1.25))
	v.MouseDown()
	v.MovePointer(box.Centre().Add(canvas.Pt(30, 40)))
	v.MouseUp()
	expectPoint(fitted.Scale(1.25 * 1.25).Add(canvas.Pt(30, 40)))
	clickAt(v, canvas.Pt(box.Right()-20, box.Y+20))
	expectPoint(fitted)
	clickAt(v, canvas.Pt(box.X+20, box.Bottom()-20))
	if _, isVisible := findPoint(); isVisible {
		t.Error("the point of a hidden layer is drawn")
	}
}
