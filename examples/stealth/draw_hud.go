package main

import (
	"cmp"
	"fmt"
	"image/color"
	"strconv"
	"strings"

	"github.com/hajimehoshi/ebiten/v2/text/v2"

	"github.com/bridle/bridle/examples/stealth/world"
)

var instructions = []string{
	"Take the plans from the office at the top right, and return to the exit.",
	"WASD: sneak     Shift: run, which is audible     Bushes hide you",
	"Left click: shoot     Right click: throw a stone",
	"1 to 7: order the squad, at the cursor     F12: see why an agent acts     E: pick that agent",
	"Press any key to start",
}

func (g *game) drawHUD(c canvas) {
	mission := g.mission
	c.fillRectangle(newVector(0, 0), world.Width, 0.75, panelColour)
	drawHealthBar(c, mission.Player, newVector(0.4, 0.25), 3, 0.25)
	objective := "Take the plans"
	if mission.HasPlans {
		objective = "Return to the exit"
	}
	c.drawText(objective, newVector(3.8, 0.375), text.AlignStart, 15, exitColour)
	if g.orderError != nil {
		c.drawText(g.orderError.Error(), newVector(world.Width-0.4, 0.375), text.AlignEnd, 15, alarmColour)
	} else {
		c.drawText(formatSquadOrders(mission), newVector(world.Width-0.4, 0.375), text.AlignEnd, 15, roleColours[world.Ally])
	}
	drawOrderKeys(c)
	switch {
	case g.isPaused:
		drawDialog(c, "STEALTH", roleColours[world.Raider], instructions...)
	case mission.Result == world.Escaped:
		drawDialog(c, "You escaped with the plans", exitColour, "Press R to play again")
	case mission.Result == world.Killed:
		drawDialog(c, "You were shot", alarmColour, "Press R to try again")
	}
}

// formatSquadOrders lists the standing orders of the first living ally.
func formatSquadOrders(mission *world.World) string {
	for _, ally := range mission.Allies {
		if !ally.IsAlive() {
			continue
		}
		var texts []string
		for _, order := range ally.Agent.Standing() {
			line := order.Text
			if order.IsTimed() {
				line += fmt.Sprintf(" (%.0f s left)", float64(order.TicksLeft)*world.TickPeriod.Seconds())
			}
			texts = append(texts, line)
		}
		return "Squad: " + cmp.Or(strings.Join(texts, ", "), "no orders")
	}
	return "Squad: lost"
}

func drawOrderKeys(c canvas) {
	const row = world.Height + 0.5
	c.fillRectangle(newVector(0, world.Height), world.Width, 1, panelColour)
	x := 0.4
	for i, order := range squadOrders {
		c.fillRectangle(newVector(x, row-0.275), 0.55, 0.55, roleColours[world.Ally])
		c.drawText(strconv.Itoa(i+1), newVector(x+0.275, row), text.AlignCenter, 14, panelColour)
		x += 1.3 + c.drawText(order, newVector(x+0.75, row), text.AlignStart, 14, textColour)
	}
	c.drawText("R restart    F12 inspect", newVector(world.Width-0.4, row), text.AlignEnd, 14, mutedColour)
}

func drawDialog(c canvas, title string, titleColour color.Color, lines ...string) {
	const width, lineHeight = 19, 0.8
	height := 2.6 + lineHeight*float64(len(lines))
	top := (world.Height - height) / 2
	c.fillRectangle(newVector((world.Width-width)/2.0, top), width, height, withOpacity(panelColour, 0.92))
	c.drawText(title, newVector(world.Width/2, top+1.1), text.AlignCenter, 36, titleColour)
	for i, line := range lines {
		c.drawText(line, newVector(world.Width/2, top+2.4+lineHeight*float64(i)), text.AlignCenter, 16, textColour)
	}
}
