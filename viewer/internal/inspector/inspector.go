// Package inspector is the state, the input and the layout of the overlay. It needs no display.
package inspector

import (
	"slices"
	"time"

	"github.com/bridle/bridle/runtime"
	"github.com/bridle/bridle/shapes"
	"github.com/bridle/bridle/viewer/canvas"
	"github.com/bridle/bridle/viewer/internal/panels"
	"github.com/bridle/bridle/viewer/internal/widgets"
)

// refreshInterval is the least time between two updates of the panels while the game runs.
const refreshInterval = 100 * time.Millisecond

// mapTab is the tab that shows the debug shapes. The other tabs are stages.
const mapTab = panels.StageCount

type namedAgent struct {
	name   string
	agent  *runtime.Agent
	policy *policyGroup
}

// Inspector shows the panels of one of a game's agents. All its methods belong to the goroutine that ticks them.
type Inspector struct {
	policyDirectory string
	groups          []*policyGroup
	agents          []namedAgent
	selected        namedAgent // zero if there is no agent

	isHidden, isPaused, isStepPending bool
	isTyping, isPressed, hasUsedInput bool

	observedTicks    int64 // the selected agent's tick count when it was last observed
	recent           panels.Recent
	sheet            panels.Sheet
	sheetTick        int64
	isSheetOutdated  bool
	timeSinceRefresh time.Duration
	shapes           []shapes.Shape

	tab        panels.Stage
	panelLists [panels.StageCount]widgets.ListState
	shapeMap   widgets.Map
	orderBox   widgets.OrderBox
	pointer    widgets.Pointer
	bounds     canvas.Box // of the last frame

	arePanelsOutdated, areShapesOutdated bool
}

// New returns an inspector with no agent. Policies' file names are relative to policyDirectory.
func New(policyDirectory string, isHidden bool) *Inspector {
	return &Inspector{policyDirectory: policyDirectory, isHidden: isHidden, arePanelsOutdated: true, pointer: widgets.Pointer{Position: canvas.Pt(-1, -1)}}
}

func (in *Inspector) findIndex(agent *runtime.Agent) int {
	return slices.IndexFunc(in.agents, func(a namedAgent) bool { return a.agent == agent })
}

// Add lists agent under name. An agent that has that name, or is already listed, is replaced.
func (in *Inspector) Add(name string, agent *runtime.Agent) {
	added := namedAgent{name, agent, in.joinGroup(agent)}
	index := slices.IndexFunc(in.agents, func(a namedAgent) bool { return a.agent == agent || a.name == name })
	isSelected := in.selected.agent == nil
	if index < 0 {
		in.agents = append(in.agents, added)
	} else {
		isSelected = in.agents[index] == in.selected
		in.agents[index] = added
	}
	if isSelected {
		in.setSelected(added)
	}
	in.arePanelsOutdated = true
}

// Remove stops listing agent.
func (in *Inspector) Remove(agent *runtime.Agent) {
	index := in.findIndex(agent)
	if index < 0 {
		return
	}
	in.agents, in.arePanelsOutdated = slices.Delete(in.agents, index, index+1), true
	if len(in.agents) == 0 {
		in.setSelected(namedAgent{})
	} else if in.selected.agent == agent {
		in.setSelected(in.agents[index%len(in.agents)])
	}
}

// Select shows agent, if it is listed.
func (in *Inspector) Select(agent *runtime.Agent) {
	if index := in.findIndex(agent); index >= 0 && in.agents[index] != in.selected {
		in.setSelected(in.agents[index])
	}
}

// SelectNext shows the agent delta positions after the selected one.
func (in *Inspector) SelectNext(delta int) {
	if count := len(in.agents); count > 0 {
		in.Select(in.agents[(in.findIndex(in.selected.agent)+delta+count)%count].agent)
	}
}

func (in *Inspector) setSelected(selected namedAgent) {
	if in.selected.agent != nil {
		in.selected.agent.ShowShapes(false)
	}
	if selected.agent != nil {
		selected.agent.ShowShapes(!in.isHidden)
	}
	in.selected, in.observedTicks, in.sheet, in.shapes, in.isSheetOutdated = selected, 0, panels.Sheet{}, nil, false
	in.recent.Clear()
	in.recent.Arrivals = &panels.Arrivals{}
	in.shapeMap.SetShapes(nil, nil)
	in.timeSinceRefresh, in.arePanelsOutdated, in.areShapesOutdated = refreshInterval, true, true
}

// ToggleHidden hides or shows the overlay. Hiding it resumes the game.
func (in *Inspector) ToggleHidden() {
	in.isHidden, in.isPaused, in.isTyping, in.isStepPending = !in.isHidden, false, false, false
	in.pointer.Release()
	in.setSelected(in.selected)
}

// IsHidden reports whether nothing is drawn.
func (in *Inspector) IsHidden() bool { return in.isHidden }

// TogglePause pauses or resumes the game.
func (in *Inspector) TogglePause() {
	in.isPaused, in.isStepPending, in.arePanelsOutdated = !in.isPaused, false, true
}

// Step runs the game until the selected agent has ticked once more, and pauses it there.
func (in *Inspector) Step() { in.isPaused, in.isStepPending, in.arePanelsOutdated = true, true, true }

// Update calls updateGame unless the game is paused or the overlay has taken this frame's input, reads the selected agent's
// new tick, and reloads saved policies. elapsed is the time since the last call.
func (in *Inspector) Update(elapsed time.Duration, updateGame func() error) (err error) {
	in.timeSinceRefresh += elapsed
	in.observeTick()
	if (!in.isPaused || in.isStepPending) && !in.isTyping && !in.hasUsedInput {
		err = updateGame()
		in.isStepPending = in.isStepPending && in.selected.agent != nil && in.selected.agent.Ticks() == in.observedTicks
		in.observeTick()
	}
	in.hasUsedInput = false
	if in.isPaused || in.isTyping || in.timeSinceRefresh >= refreshInterval {
		in.refreshSheet()
	}
	in.reloadPolicies(elapsed)
	return err
}

// observeTick adds the selected agent's last tick to the recent ones, if it is new.
func (in *Inspector) observeTick() {
	if in.isHidden || in.selected.agent == nil || in.selected.agent.Ticks() == in.observedTicks {
		return
	}
	d, _ := in.selected.agent.LastDecision() // the agent has ticked
	if d.Tick() != in.observedTicks {
		in.recent.Arrivals = &panels.Arrivals{} // an order may have arrived on a tick that was not observed
	}
	in.recent.Add(d)
	in.recent.Arrivals.Add(d)
	in.observedTicks, in.shapes, in.isSheetOutdated, in.areShapesOutdated = d.Tick()+1, d.Shapes(), true, true
	in.shapeMap.SetShapes(d.Background(), in.shapes)
}

func (in *Inspector) refreshSheet() {
	if !in.isSheetOutdated {
		return
	}
	// After a swap by the host, the decision is not that of the observed tick.
	if d, _ := in.selected.agent.LastDecision(); d.Policy() == in.recent.Policy() {
		in.sheet, in.sheetTick = panels.BuildSheet(d, &in.recent, panels.SummariseMemory(in.selected.agent)), d.Tick()
	}
	in.isSheetOutdated, in.timeSinceRefresh, in.arePanelsOutdated = false, 0, true
}
