package main

import (
	"cmp"
	"fmt"
	"image/color"
	"math"
	"slices"
	"strings"

	"github.com/hajimehoshi/ebiten/v2"
	"github.com/hajimehoshi/ebiten/v2/text/v2"

	"github.com/bridle/bridle/examples/stealth/world"
)

var (
	textColour      = newColour(0xe8eef5)
	mutedColour     = newColour(0x8d9db2)
	panelColour     = newColour(0x0d1219)
	calmColour      = newColour(0xcfe6f5)
	suspicionColour = newColour(0xffc247)
	alarmColour     = newColour(0xff5a52)
	exitColour      = newColour(0x5fe3a1)
	roleColours     = map[world.Role]color.NRGBA{
		world.Guard: newColour(0xd9734e), world.Sniper: newColour(0xb583e8), world.Captain: newColour(0xe8c85a),
		world.Ally: newColour(0x4a9fe0), world.Raider: newColour(0x6ff0e0),
	}
)

func (g *game) Draw(screen *ebiten.Image) {
	if g.level == nil {
		g.level = renderLevel()
	}
	screen.DrawImage(g.level, nil)
	c, mission := canvas{screen}, g.mission
	for _, guard := range mission.Guards {
		if guard.IsAlive() {
			c.fillPolygon(guard.TraceViewCone(48), withOpacity(getAlertColour(guard), 0.14))
		}
	}
	drawObjectives(c, mission)
	for _, u := range mission.Units {
		if !u.IsAlive() {
			c.fillCircle(u.Position, world.UnitRadius, withOpacity(roleColours[u.Role], 0.25))
			c.drawText("×", u.Position, text.AlignCenter, 20, panelColour)
		}
	}
	for _, u := range mission.Units {
		if u.IsAlive() {
			drawBody(c, u)
			drawStatus(c, u)
		}
	}
	drawEffects(c, mission)
	g.drawHUD(c)
}

func getAlertColour(guard *world.Unit) color.NRGBA {
	switch {
	case guard.IsAlarmed:
		return alarmColour
	case guard.Suspicion > 0 || guard.Goal == "SEARCH":
		return suspicionColour
	default:
		return calmColour
	}
}

func drawObjectives(c canvas, mission *world.World) {
	pulse := math.Sin(float64(mission.StepCount) / 12)
	c.strokeArc(mission.GetObjective().Centre(), 0.62+0.06*pulse, 1, 0.05, exitColour)
	if !mission.HasPlans {
		corner := world.PlansCell.Centre().Sub(newVector(0.22, 0.28))
		c.fillRectangle(corner, 0.44, 0.56, textColour)
		for row := range 3 {
			c.fillRectangle(corner.Add(newVector(0.08, 0.12+0.14*float64(row))), 0.28, 0.05, roleColours[world.Ally])
		}
	}
	if slices.ContainsFunc(mission.Allies, func(u *world.Unit) bool { return u.IsAlive() && (u.Goal == "ADVANCE" || u.Goal == "DISTRACT") }) {
		c.strokeArc(mission.Marker.Centre(), 0.3, 1, 0.05, roleColours[world.Ally])
		c.fillCircle(mission.Marker.Centre(), 0.08, roleColours[world.Ally])
	}
}

func drawBody(c canvas, u *world.Unit) {
	colour := roleColours[u.Role]
	if !u.Role.IsGuard() && world.GetTile(u.Position.Cell()) == world.Bush {
		colour = withOpacity(colour, 0.5)
	}
	forward, right := world.FromAngle(u.Heading), world.FromAngle(u.Heading+math.Pi/2)
	if u.Motion.Action == "aim" {
		length := world.CastRay(u.Position, forward, u.Position.DistanceTo(u.Motion.Target.Centre()))
		c.strokeLine(u.Position, u.Position.Add(forward.Scale(length)), 0.03, withOpacity(alarmColour, 0.7))
	}
	gunLength := 0.5
	if u.Role == world.Sniper {
		gunLength = 0.75
	}
	hand, swing := u.Position.Add(right.Scale(0.14)), forward.Scale(0.08*math.Sin(6*u.Odometer))
	c.fillCircle(u.Position.Add(newVector(0.06, 0.09)), world.UnitRadius+0.03, shadowColour)
	c.strokeLine(hand, hand.Add(forward.Scale(gunLength)), 0.08, calmColour)
	c.fillCircle(u.Position.Add(right.Scale(0.22)).Add(swing), 0.14, colour)
	c.fillCircle(u.Position.Sub(right.Scale(0.22)).Sub(swing), 0.14, colour)
	c.fillCircle(u.Position, 0.25, colour)
	c.fillCircle(u.Position.Add(forward.Scale(0.04)), 0.15, withOpacity(panelColour, 0.6))
}

// drawStatus draws the unit's health, its goal and its suspicion.
func drawStatus(c canvas, u *world.Unit) {
	if u.Health < world.MaxHealth {
		drawHealthBar(c, u, u.Position.Add(newVector(-0.35, 0.42)), 0.7, 0.08)
	}
	label := cmp.Or(u.Motion.Gesture, strings.ToLower(strings.ReplaceAll(u.Goal, "_", " ")))
	if u.Role.IsGuard() {
		label = fmt.Sprint(u.ID, " ", label)
	}
	c.drawText(label, u.Position.Add(newVector(0, 0.72)), text.AlignCenter, 11, mutedColour)
	if colour := getAlertColour(u); u.Role.IsGuard() && colour != calmColour {
		centre, symbol := u.Position.Sub(newVector(0, 0.72)), "?"
		if u.IsAlarmed {
			symbol = "!"
		}
		c.fillCircle(centre, 0.26, panelColour)
		c.strokeArc(centre, 0.26, float64(u.Suspicion)/100, 0.07, colour)
		c.drawText(symbol, centre, text.AlignCenter, 15, colour)
	}
}

func drawHealthBar(c canvas, u *world.Unit, corner world.Vector, width, height float64) {
	c.fillRectangle(corner, width, height, newColour(0x26303d))
	c.fillRectangle(corner, width*float64(u.Health)/world.MaxHealth, height, roleColours[u.Role])
}

func drawEffects(c canvas, mission *world.World) {
	for _, sound := range mission.Sounds {
		colour := calmColour
		if sound.IsAlarm {
			colour = alarmColour
		}
		c.strokeArc(sound.Origin, sound.Radius, 1, 0.05, withOpacity(colour, 0.6*(1-sound.Radius/sound.MaxRadius)))
	}
	for _, p := range mission.Projectiles {
		if p.IsStone {
			c.fillCircle(p.Position, 0.09, calmColour)
		} else {
			c.strokeLine(p.Position.Sub(p.Direction.Scale(0.4)), p.Position, 0.06, newColour(0xfff2b0))
		}
	}
}
