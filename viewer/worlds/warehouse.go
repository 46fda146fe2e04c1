package worlds

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/bridle/bridle/play"

	"github.com/bridle/bridle/actuators"
	"github.com/bridle/bridle/sim/grid"
	"github.com/bridle/bridle/sim/warehouse"
	"github.com/bridle/bridle/viewer/canvas"
	"github.com/bridle/bridle/viewer/internal/theme"
)

const (
	shelfColour  canvas.Colour = 0x344055
	robotColour  canvas.Colour = 0x8fa3c2
	parcelColour canvas.Colour = 0xc99a5e
)

var warehouseLegend = []legendEntry{
	{"robot", func(c canvas.Canvas, position canvas.Point) {
		c.FillRounded(canvas.CentredAt(position, 10, 10), 3, robotColour)
	}},
	{"person", func(c canvas.Canvas, position canvas.Point) { drawPerson(c, position, 10) }},
	{"parcel", func(c canvas.Canvas, position canvas.Point) { drawParcel(c, position, 14) }},
	{"dock", func(c canvas.Canvas, position canvas.Point) { drawDock(c, position, 11) }},
	{"charger", func(c canvas.Canvas, position canvas.Point) { drawCharger(c, position, 13) }},
}

type warehouseWorld struct{ play.WarehouseScene }

func (w warehouseWorld) Title() string { return fmt.Sprint("Warehouse, seed ", w.Seed) }

func (w warehouseWorld) Timing() Timing {
	return Timing{TicksPerSecond: w.TicksPerSecond(), Speed: 2, IsInterpolated: true}
}

func (warehouseWorld) Cameras(View) []string { return []string{"Whole map", "Follow"} }

func (w warehouseWorld) Draw(c canvas.Canvas, box canvas.Box, view View) {
	score := w.Summary()
	drawFooter(c, &box, fmt.Sprintf("%d delivered  ·  %d dropped", score.Deliveries, score.Drops), warehouseLegend...)
	c = c.WithClip(box)
	c.Fill(box, voidColour)
	view.Agent = min(view.Agent, len(w.Robots)-1)
	robot, colour := &w.Robots[view.Agent], goalColour(view.Decision, view.Decision.Goal())
	position := interpolatePosition(robot.Mover, view.RemainingFraction)
	available := box.Inset(8, 8)
	available.CutTop(30) // for the camera tabs
	floorBounds := w.interiorBounds()
	l := fitTransform(floorBounds, available)
	if view.Camera == 1 {
		l = followTransform(position, floorBounds, available, max(box.H/15, 1.5*l.zoom))
	}
	c.Fill(l.mapBox(floorBounds), shelfColour)
	drawFloor(c, l, w.Floor, shelfColour)
	w.drawZones(c, l, floorBounds, robot.Intent.Avoid)
	if warehouse.CheckPolicy(view.Decision.Policy()) == nil {
		drawDottedRoute(c, colour, l.mapRoute(position, w.RouteFor(view.Agent, view.Decision.Command())))
	}
	w.drawPlaces(c, l)
	for _, person := range w.People {
		drawPerson(c, l.mapPoint(interpolatePosition(person.Mover, view.RemainingFraction)), l.zoom)
	}
	for i := range w.Robots {
		bounds := w.drawRobot(c, l, i, view.RemainingFraction, robotColour)
		view.OnAgentDrawn(bounds.Inset(-2, -2), i)
	}
	c.FillCircle(l.mapPoint(position), 0.5*l.zoom+7, colour.WithOpacity(0.3))
	w.drawRobot(c, l, view.Agent, view.RemainingFraction, colour)
	c.StrokeCircle(l.mapPoint(position), 0.5*l.zoom+7, 1.5, theme.Foreground)
	drawTargetLabels(c, view, l.mapPoint(position), nil, func(command actuators.Command) (canvas.Point, float64, bool) {
		if !isKeyedByID(command) || command.Object < 0 || command.Object >= int64(len(w.Places)) {
			return canvas.Point{}, 0, false
		}
		return l.mapPoint(tileCentre(w.Places[command.Object].Tile)), l.zoom / 2, true
	})
}

// followTransform centres position in box, clamped so that the view stays inside area.
func followTransform(position canvas.Point, area, box canvas.Box, zoom float64) transform {
	focusRange := area.Inset(min(box.W/zoom, area.W)/2, min(box.H/zoom, area.H)/2)
	return transform{canvas.Pt(min(max(position.X, focusRange.X), focusRange.Right()), min(max(position.Y, focusRange.Y), focusRange.Bottom())), box.Centre(), zoom}
}

// interiorBounds returns the map's bounds, without the outer wall if it is unbroken.
func (w warehouseWorld) interiorBounds() canvas.Box {
	bounds := w.Floor.Bounds()
	for i := range max(w.Floor.Width, w.Floor.Height) {
		if slices.ContainsFunc([]grid.Point{{X: i}, {Y: i}, {X: i, Y: bounds.Max.Y}, {X: bounds.Max.X, Y: i}}, w.Floor.IsOpen) {
			return rectToBox(bounds)
		}
	}
	return rectToBox(bounds).Inset(1, 1)
}

func interpolatePosition(m warehouse.Mover, remainingFraction float64) canvas.Point {
	return tileCentre(m.Tile).Lerp(tileCentre(m.From), remainingFraction)
}

func (w warehouseWorld) drawZones(c canvas.Canvas, l transform, floorBounds canvas.Box, forbidden warehouse.Zones) {
	for _, zone := range warehouse.AllZones {
		box, name, foreground := l.mapBox(rectToBox(w.Area(zone)).Intersect(floorBounds)), string(zone), theme.Muted
		if zone == w.Hazard {
			name += ", slippery"
			c.Fill(box, theme.Accent.WithOpacity(0.08))
		}
		if forbidden.Has(zone) {
			name, foreground = name+": stay out", theme.Danger
			drawHatching(c, box)
		}
		c.StrokeRounded(box, 0, theme.Muted.WithOpacity(0.14))
		drawTag(c, canvas.Pt(box.X+c.MeasureText(theme.Tag, name)/2+min(l.zoom, 14)+6, box.Y+min(l.zoom, 14)+11), name, foreground, floorColour.WithOpacity(0.85))
	}
}

// drawHatching draws diagonal stripes on the visible part of box. The stripes are fixed relative to box.
func drawHatching(c canvas.Canvas, box canvas.Box) {
	const stripeSpacing = 14
	c = c.WithClip(box)
	visible := c.Bounds()
	for x := visible.X - visible.H - math.Mod(visible.X-box.X+visible.Y-box.Y, stripeSpacing); x < visible.Right(); x += stripeSpacing {
		c.DrawLine(canvas.Pt(x, visible.Bottom()), canvas.Pt(x+visible.H, visible.Y), 1.5, theme.Danger.WithOpacity(0.25))
	}
}

func (w warehouseWorld) drawPlaces(c canvas.Canvas, l transform) {
	for _, p := range w.Places {
		switch position := l.mapPoint(tileCentre(p.Tile)); {
		case p.Kind == warehouse.Dock:
			drawDock(c, position, l.zoom)
		case p.Kind == warehouse.Charger:
			drawCharger(c, position, l.zoom)
		case !p.Lifted:
			drawParcel(c, position, l.zoom)
		}
	}
}

func drawDock(c canvas.Canvas, position canvas.Point, size float64) {
	box := canvas.CentredAt(position, max(size, 4), max(size, 4))
	c.FillRounded(box, size/6, supplyColour.WithOpacity(0.2))
	c.StrokeRounded(box, size/6, supplyColour)
}

func drawCharger(c canvas.Canvas, position canvas.Point, size float64) {
	point := func(x, y float64) canvas.Point { return position.Add(canvas.Pt(x, y).Scale(max(size, 6))) }
	c.FillPolygon(theme.Warning, point(0.14, -0.48), point(0.06, 0.1), point(-0.3, 0.1))
	c.FillPolygon(theme.Warning, point(-0.14, 0.48), point(-0.06, -0.1), point(0.3, -0.1))
}

func drawParcel(c canvas.Canvas, position canvas.Point, size float64) {
	side := max(size/2, 2)
	c.Fill(canvas.CentredAt(position, side, side), parcelColour)
	c.Fill(canvas.CentredAt(position, side/5, side), parcelColour.Mix(voidColour, 0.4))
}

func drawPerson(c canvas.Canvas, position canvas.Point, size float64) {
	c.FillCircle(position, 0.65*size, theme.Foreground.WithOpacity(0.14))
	c.FillCircle(position, max(0.3*size, 1.4), theme.Foreground)
}

// drawRobot returns the robot's bounds on the canvas.
func (w warehouseWorld) drawRobot(c canvas.Canvas, l transform, robot int, remainingFraction float64, colour canvas.Colour) canvas.Box {
	r, size := &w.Robots[robot], max(0.95*l.zoom, 4)
	position := l.mapPoint(interpolatePosition(r.Mover, remainingFraction))
	body := canvas.CentredAt(position, size, size)
	c.FillRounded(body, size/4, colour)
	if size >= 11 {
		c.DrawTextCentred(body.Inset(-9, 0), canvas.Font{Size: float64(int(min(0.78*size, 13))), Bold: true}, theme.Background, strconv.Itoa(robot+1))
		batteryBar, barColour := canvas.Rect(body.X, body.Bottom()+1, body.W, 2), supplyColour
		c.Fill(batteryBar, voidColour)
		if w.BatteryPercent(robot) < 30 {
			barColour = theme.Danger
		}
		c.Fill(batteryBar.CutLeft(body.W*float64(w.BatteryPercent(robot))/100), barColour)
	}
	if r.Cargo != warehouse.None {
		drawParcel(c, position.Add(canvas.Pt(float64(r.Heading.X), float64(r.Heading.Y)).Scale(0.6*size)), size)
	}
	return body
}
