package worlds

import (
	"fmt"
	"math"
	"strings"

	"github.com/bridle/bridle/play"

	"github.com/bridle/bridle/actuators"
	"github.com/bridle/bridle/sim/arena"
	"github.com/bridle/bridle/sim/fighter"
	"github.com/bridle/bridle/sim/grid"
	"github.com/bridle/bridle/viewer/canvas"
	"github.com/bridle/bridle/viewer/internal/theme"
)

// The cameras of a fighter's world.
const (
	followCamera = iota
	wholeMapCamera
	firstPersonCamera
)

var fighterCameras = []string{followCamera: "Follow", wholeMapCamera: "Whole map", firstPersonCamera: "First person"}

var lockColours = map[arena.Colour]canvas.Colour{"": 0x9aa8bd, arena.Red: 0xf0603c, arena.Blue: 0x5b9cff, arena.Yellow: 0xf0e442}

type arenaWorld struct{ play.ArenaScene }

func (w arenaWorld) Title() string { return fmt.Sprint("Arena, seed ", w.Seed) }

func (w arenaWorld) Timing() Timing { return Timing{TicksPerSecond: w.TicksPerSecond(), Speed: 1} }

func (arenaWorld) Cameras(View) []string { return fighterCameras }

func (w arenaWorld) Draw(c canvas.Canvas, box canvas.Box, view View) {
	score := w.Summary()
	drawFooter(c, &box, fmt.Sprintf("Health %d  ·  %d of %d killed", max(score.Health, 0), score.Kills, score.Enemies), agentLegend, enemyLegend, supplyLegend, routeLegend)
	c = c.WithClip(box)
	c.Fill(box, voidColour)
	switch view.Camera {
	case followCamera:
		view.insetBox = insetBounds(box, 1.6)
		w.drawTopDown(c, transform{toTileUnits(w.Fighter.Position), followCentre(box), max(box.H/16, 16)}, view)
		drawInset(c, view.insetBox, w.drawFirstPerson)
	case wholeMapCamera:
		w.drawTopDown(c, fitTransform(w.extent(), box.Inset(16, 24)), view)
	case firstPersonCamera:
		w.drawFirstPerson(c, box)
		drawInset(c, insetBounds(box, 1.6), func(c canvas.Canvas, insetBox canvas.Box) {
			w.drawTopDown(c, transform{toTileUnits(w.Fighter.Position), insetBox.Centre(), insetBox.H / 16}, view)
		})
	}
	if w.Outcome != "" {
		drawTag(c, canvas.Pt(box.Centre().X, box.Bottom()-22), strings.ToUpper(string(w.Outcome)), theme.Background, theme.Foreground)
	}
}

// extent returns the bounding box of the rooms, in tiles.
func (w arenaWorld) extent() canvas.Box {
	bounds := grid.Rect{Min: w.Exit, Max: w.Exit}
	for _, available := range w.Rooms {
		bounds = bounds.Extend(available.Area.Min).Extend(available.Area.Max)
	}
	return rectToBox(bounds)
}

func toRadians(a grid.Angle) float64 { return float64(a) * math.Pi / grid.HalfTurn }

func (l transform) scaleLength(units int) float64 { return l.zoom * float64(units) / grid.TileSize }

func (w arenaWorld) drawTopDown(c canvas.Canvas, l transform, view View) {
	f, colour := &w.Fighter, goalColour(view.Decision, view.Decision.Goal())
	drawFloor(c, l, w.Floor, wallColour)
	labels := drawDoors(c, l, w.Doors, drawExit(c, l, w.Exit))
	drawDottedRoute(c, colour, l.mapRoute(toTileUnits(f.Position), w.Route()))
	for _, p := range w.Pickups {
		drawPickup(c, l.mapPoint(toTileUnits(p.Position)), max(0.45*l.zoom, 5), p.Kind)
	}
	for i := range w.Enemies {
		drawEnemy(c, l, &w.Enemies[i], int64(w.Enemies[i].ID) == view.Decision.Command().Object)
	}
	for _, p := range w.Projectiles {
		position, colour := l.mapPoint(toTileUnits(p.Position)), shotColour(p.IsHostile())
		c.DrawLine(l.mapPoint(toTileUnits(p.Position.Sub(p.Velocity.Scale(2, 1)))), position, 0.2*l.zoom, colour.WithOpacity(0.35))
		c.FillCircle(position, max(0.13*l.zoom, 2), colour)
	}
	for _, flash := range w.Flashes {
		colour := shotColour(flash.Hostile).WithOpacity(1 - float64(flash.Age)/arena.FlashTicks)
		c.DrawLine(l.mapPoint(toTileUnits(flash.From)), l.mapPoint(toTileUnits(flash.To)), 1.2, colour.WithOpacity(0.7))
		c.FillCircle(l.mapPoint(toTileUnits(flash.To)), max(l.scaleLength(flash.Radius), 3), colour.WithOpacity(0.4))
	}
	drawAgentMarker(c, l.mapPoint(toTileUnits(f.Position)), toRadians(f.Facing), l.scaleLength(f.Radius), colour)
	drawTargetLabels(c, view, l.mapPoint(toTileUnits(f.Position)), labels, func(command actuators.Command) (canvas.Point, float64, bool) {
		position, ok := w.locateObject(command)
		return l.mapPoint(toTileUnits(position)), 0.4 * l.zoom, ok
	})
}

func shotColour(isHostile bool) canvas.Colour {
	if isHostile {
		return flameColour
	}
	return 0xcfe8ff
}

// locateObject returns the position of command's object. IDs are unique across all kinds of entity in an arena.
func (w arenaWorld) locateObject(command actuators.Command) (grid.Vec, bool) {
	id := int(command.Object)
	if !isKeyedByID(command) {
		return grid.Vec{}, false
	}
	for i := range w.Enemies {
		if e := &w.Enemies[i]; e.ID == id && command.Action == string(fighter.Track) {
			return e.LastSeen, true
		} else if e.ID == id {
			return e.Position, true
		}
	}
	for _, p := range w.Pickups {
		if p.ID == id {
			return p.Position, true
		}
	}
	for _, p := range w.Projectiles {
		if p.ID == id {
			return p.Position, true
		}
	}
	return grid.Vec{}, false
}

func drawExit(c canvas.Canvas, l transform, tile grid.Point) mapLabel {
	c.Fill(l.mapTile(tile), supplyColour.WithOpacity(0.3))
	c.StrokeRounded(l.mapTile(tile), 0, supplyColour)
	return mapLabel{l.mapTile(tile), "EXIT", theme.Background, supplyColour}
}

// drawDoors draws doors, and appends a label to labels for each locked one.
func drawDoors(c canvas.Canvas, l transform, doors []arena.Door, labels ...mapLabel) []mapLabel {
	for _, door := range doors {
		axis, centre := canvas.Pt(0.5, 0), tileCentre(door.Tile)
		if door.EastWest {
			axis = axis.Perpendicular()
		}
		gap := 0.85 * float64(door.OpenTicks) / arena.DoorOpenTicks
		for _, side := range [...]canvas.Point{axis, axis.Scale(-1)} {
			c.DrawLine(l.mapPoint(centre.Add(side.Scale(gap))), l.mapPoint(centre.Add(side)), max(0.18*l.zoom, 2), lockColours[door.Lock])
		}
		if door.Lock != "" && !door.Unlocked && l.zoom > 10 {
			labels = append(labels, mapLabel{l.mapTile(door.Tile), string(door.Lock) + " lock", lockColours[door.Lock], voidColour})
		}
	}
	return labels
}

func drawPickup(c canvas.Canvas, position canvas.Point, size float64, item arena.Item) {
	point := func(x, y float64) canvas.Point { return position.Add(canvas.Pt(x, y).Scale(size)) }
	if colour := item.Key(); colour != "" {
		c.StrokeCircle(point(-0.35, 0), 0.25*size, 0.18*size, lockColours[colour])
		c.DrawPolyline(0.18*size, lockColours[colour], point(-0.1, 0), point(0.6, 0), point(0.6, 0.28))
		return
	}
	c.FillRounded(canvas.CentredAt(position, size, size), size/5, supplyColour)
	switch width := size / 6; item.SupplyKind() {
	case fighter.Medicine:
		c.DrawLine(point(-0.25, 0), point(0.25, 0), width, voidColour)
		c.DrawLine(point(0, -0.25), point(0, 0.25), width, voidColour)
	case fighter.Plating:
		c.FillPolygon(voidColour, point(-0.27, -0.28), point(0.27, -0.28), point(0.27, 0.08), point(0, 0.34), point(-0.27, 0.08))
	case fighter.Ammo:
		c.DrawLine(point(-0.15, -0.2), point(-0.15, 0.2), width, voidColour)
		c.DrawLine(point(0.15, -0.2), point(0.15, 0.2), width, voidColour)
	case fighter.Firearm:
		c.DrawPolyline(width, voidColour, point(-0.24, 0.22), point(-0.18, -0.12), point(0.28, -0.12))
	}
}

func drawEnemy(c canvas.Canvas, l transform, e *arena.Enemy, showName bool) {
	position, radius := l.mapPoint(toTileUnits(e.Position)), l.scaleLength(e.Radius)
	if !e.IsAlive() {
		for _, diagonal := range [...]canvas.Point{{X: radius / 2, Y: radius / 2}, {X: radius / 2, Y: -radius / 2}} {
			c.DrawLine(position.Sub(diagonal), position.Add(diagonal), 1.5, floorColour.Mix(hostileColour, 0.35))
		}
		return
	}
	drawEnemyMarker(c, position, toRadians(e.Facing), radius, enemyColour(e))
	if showName && l.zoom >= 16 {
		c.DrawTextCentred(canvas.CentredAt(position.Add(canvas.Pt(0, 0.4*l.zoom+16)), 120, 14), theme.Small, theme.Secondary, fmt.Sprint(e.Kind, " ", e.ID))
	}
}

func enemyColour(e *arena.Enemy) canvas.Colour {
	switch {
	case e.PainTicks > 0:
		return hostileColour.Mix(theme.Foreground, 0.6)
	case !e.Awake:
		return hostileColour.Mix(floorColour, 0.4)
	}
	return hostileColour
}
