package viewer

import (
	"strings"

	"github.com/bridle/bridle/viewer/canvas"
	"github.com/bridle/bridle/viewer/internal/panels"
	"github.com/bridle/bridle/viewer/internal/widgets"
)

func (p painter) drawOrderBox(box canvas.Box) {
	target := p.findCommandTarget()
	prompts := map[commandTarget]string{
		noTarget:     "Type @ and a tick to go there, or / and a condition to find",
		liveTarget:   "Type an order, and press Enter",
		branchTarget: "What if? Type an order for tick " + widgets.FormatThousands(p.tick),
	}
	p.DrawOrderBox(box, &p.orderBox, widgets.OrderBoxView{
		Prompt: prompts[target], Hint: p.hint(), Completions: p.listCompletions(),
		IsFocused: p.focus == panels.StageCount && (target != noTarget || p.orderBox.Text != ""),
		OnFocus:   func() { p.focus = panels.StageCount }, OnSubmit: p.submitText,
	})
}

func (v *Viewer) hint() string {
	switch {
	case strings.HasPrefix(v.orderBox.Text, widgets.SearchPrefix):
		return "Enter finds the ticks on which this condition is true. The keys , and . step through them."
	case v.findCommandTarget() == noTarget:
		return "To try another order or policy on this recording, run bridle whatif."
	case v.findCommandTarget() == liveTarget && len(v.tracks) > 1:
		return "An order goes to all, unless it starts with a name. Click a robot to watch it."
	case v.findCommandTarget() == liveTarget:
		return "An order can only narrow what the rules allow. Space pauses."
	case v.tick == v.lastTick():
		return "The run is over. Drag the timeline back, and give an order to play it another way."
	}
	return "An order here branches the run, into a new recording."
}
