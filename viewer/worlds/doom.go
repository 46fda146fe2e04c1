package worlds

import (
	"math"

	"github.com/bridle/bridle/play"

	"github.com/bridle/bridle/actuators"
	"github.com/bridle/bridle/sim/fighter"
	"github.com/bridle/bridle/viewer/canvas"
	"github.com/bridle/bridle/viewer/internal/theme"
)

var lineColours = [play.DoomLineKindCount]canvas.Colour{play.LedgeLine: 0x323e52, play.WallLine: 0x8799b5, play.UsableLine: theme.Warning, play.ExitLine: supplyColour}

var exitLegend = legendEntry{"exit", func(c canvas.Canvas, position canvas.Point) {
	c.Fill(canvas.CentredAt(position, 10, 2), lineColours[play.ExitLine])
}}

var doorLegend = legendEntry{"door or switch", func(c canvas.Canvas, position canvas.Point) {
	c.Fill(canvas.CentredAt(position, 10, 2), lineColours[play.UsableLine])
}}

type doomWorld struct{ *play.DoomScene }

func doomToCanvas(p play.DoomPoint) canvas.Point { return canvas.Pt(float64(p.X), -float64(p.Y)) }

func actorAngle(actor play.DoomActor) float64 { return -float64(actor.Facing) * math.Pi / 180 }

// actorRadius returns the radius of actor, limited to the largest in DOOM.
func actorRadius(actor play.DoomActor) float64 { return float64(min(max(actor.Radius, 0), 128)) }

func (w doomWorld) Title() string { return "DOOM, " + w.Name }

func (w doomWorld) Timing() Timing { return Timing{TicksPerSecond: w.TicksPerSecond(), Speed: 1} }

func (doomWorld) Cameras(view View) []string { return engineCameras(view) }

func (w doomWorld) Draw(c canvas.Canvas, box canvas.Box, view View) {
	drawFooter(c, &box, w.Name, agentLegend, enemyLegend, routeLegend, doorLegend, exitLegend)
	drawEngine(c, box, view, doomToCanvas(w.Player.Position), 1400, w.extent(), w.drawTopDown)
}

func (w doomWorld) extent() canvas.Box {
	points := []canvas.Point{doomToCanvas(w.Player.Position)}
	for _, line := range w.Lines {
		points = append(points, doomToCanvas(line.From), doomToCanvas(line.To))
	}
	return canvas.BoundingBox(points...)
}

func (w doomWorld) drawTopDown(c canvas.Canvas, l transform, view View) {
	for kind := range play.DoomLineKindCount {
		for _, line := range w.Lines {
			if line.Kind == kind {
				c.DrawLine(l.mapPoint(doomToCanvas(line.From)), l.mapPoint(doomToCanvas(line.To)), min(1+2*l.zoom, 1.6), lineColours[kind])
			}
		}
	}
	colour, route := goalColour(view.Decision, view.Decision.Goal()), []canvas.Point{l.mapPoint(doomToCanvas(w.Player.Position))}
	for _, s := range w.Route {
		route = append(route, l.mapPoint(doomToCanvas(s)))
	}
	drawDottedRoute(c, colour, route)
	for _, m := range w.Monsters {
		foreground := hostileColour
		if !m.InSight {
			foreground = hostileColour.Mix(voidColour, 0.5)
		}
		drawEnemyMarker(c, l.mapPoint(doomToCanvas(m.Position)), actorAngle(m), actorRadius(m)*l.zoom, foreground)
	}
	drawAgentMarker(c, route[0], actorAngle(w.Player), actorRadius(w.Player)*l.zoom, colour)
	drawTargetLabels(c, view, route[0], nil, func(command actuators.Command) (canvas.Point, float64, bool) {
		if command.Action == string(fighter.Fetch) {
			return route[len(route)-1], 3, len(route) > 1
		}
		for _, m := range w.Monsters {
			if int64(m.ID) == command.Object && isKeyedByID(command) {
				return l.mapPoint(doomToCanvas(m.Position)), 1.3 * actorRadius(m) * l.zoom, true
			}
		}
		return canvas.Point{}, 0, false
	})
}
