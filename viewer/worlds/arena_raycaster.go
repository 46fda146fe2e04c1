package worlds

import (
	"cmp"
	"image"
	"math"
	"slices"

	"github.com/bridle/bridle/sim/arena"
	"github.com/bridle/bridle/sim/grid"
	"github.com/bridle/bridle/viewer/canvas"
	"github.com/bridle/bridle/viewer/internal/theme"
)

const (
	// maxColumns bounds the number of rays. A wider picture is scaled up.
	maxColumns  = 800
	tanHalfFOV  = 0.8
	maxRayDepth = 64 // in tiles
)

// raycaster renders the arena in first person, with one ray per column for the walls, and sprites for the entities.
type raycaster struct {
	arenaWorld
	origin, forward canvas.Point
	doors           map[grid.Point]arena.Door
	depths          []float64 // of the wall in each column
}

func (w arenaWorld) drawFirstPerson(c canvas.Canvas, box canvas.Box) {
	columnCount := min(c.PixelBounds(box).Dx(), maxColumns)
	if columnCount <= 0 || box.H <= 0 {
		return
	}
	e := raycaster{w, toTileUnits(w.Fighter.Position), canvas.UnitVector(toRadians(w.Fighter.Facing)), map[grid.Point]arena.Door{}, make([]float64, columnCount)}
	for _, door := range w.Doors {
		e.doors[door.Tile] = door
	}
	picture := image.NewRGBA(image.Rect(0, 0, columnCount, int(float64(columnCount)*box.H/box.W)))
	for x := range columnCount {
		e.paintColumn(picture, x)
	}
	c.DrawImage(box, picture)
	e.drawSprites(c, box)
	e.drawWeapon(c, box)
}

// castRay traces ray to a wall or a door. depth is in multiples of ray's length.
func (e *raycaster) castRay(ray canvas.Point) (depth, wallOffset float64, colour canvas.Colour) {
	tile := e.Fighter.Position.Tile()
	// exitDepth returns the depth at which the ray leaves the tile along one axis.
	exitDepth := func(from float64, tile int, step float64) float64 {
		if step > 0 {
			tile++
		}
		return math.Abs((float64(tile) - from) / math.Copysign(max(math.Abs(step), 1e-9), step))
	}
	for depth < maxRayDepth {
		x, y := exitDepth(e.origin.X, tile.X, ray.X), exitDepth(e.origin.Y, tile.Y, ray.Y)
		brightness := 1.0
		depth = min(x, y)
		if x < y {
			tile.X, wallOffset = tile.X+int(math.Copysign(1, ray.X)), e.origin.Y+depth*ray.Y
		} else {
			tile.Y, wallOffset, brightness = tile.Y+int(math.Copysign(1, ray.Y)), e.origin.X+depth*ray.X, 0.72
		}
		wallOffset -= math.Floor(wallOffset)
		if door, ok := e.doors[tile]; ok && 2*math.Abs(wallOffset-0.5) >= float64(door.OpenTicks)/arena.DoorOpenTicks {
			return depth, wallOffset, voidColour.Mix(lockColours[door.Lock], 0.9*brightness)
		}
		if !e.Floor.IsOpen(tile) {
			return depth, wallOffset, voidColour.Mix(wallColour, 0.85*brightness)
		}
	}
	return depth, 0, voidColour
}

func applyFog(colour canvas.Colour, depth float64) canvas.Colour {
	return voidColour.Mix(colour, 1.1/(1+depth*depth/70))
}

func (e *raycaster) paintColumn(picture *image.RGBA, x int) {
	width, height := float64(picture.Rect.Dx()), picture.Rect.Dy()
	ray := e.forward.Add(e.forward.Perpendicular().Scale(tanHalfFOV * (2*(float64(x)+0.5)/width - 1)))
	depth, wallOffset, hitColour := e.castRay(ray)
	e.depths[x] = depth
	if wallOffset < 0.02 || wallOffset > 0.98 {
		hitColour = hitColour.Mix(voidColour, 0.3)
	}
	focalLength := width / 2 / tanHalfFOV
	halfHeight, faceColour, trimColour := focalLength/2/max(depth, 1e-3), applyFog(hitColour, depth), applyFog(hitColour.Mix(voidColour, 0.4), depth)
	for y := range height {
		belowHorizon := float64(y) + 0.5 - float64(height)/2
		colour := faceColour
		if relativeY := belowHorizon / halfHeight; relativeY > 0.8 || relativeY > -0.62 && relativeY < -0.56 {
			colour = trimColour
		}
		if edgeDistance := math.Abs(belowHorizon) - halfHeight + 0.5; edgeDistance > 0 {
			colour = colour.Mix(e.flatColour(ray, focalLength/2/max(math.Abs(belowHorizon), 0.5), belowHorizon > 0), edgeDistance)
		}
		pixel := picture.Pix[picture.PixOffset(x, y):][:4]
		pixel[0], pixel[1], pixel[2], pixel[3] = byte(colour>>16), byte(colour>>8), byte(colour), 255
	}
}

// flatColour returns the colour of the floor or of the ceiling, at depth along ray.
func (e *raycaster) flatColour(ray canvas.Point, depth float64, isFloor bool) canvas.Colour {
	position := e.origin.Add(ray.Scale(depth))
	switch tile := (grid.Point{X: int(position.X), Y: int(position.Y)}); {
	case !isFloor:
		return applyFog(0x131924, depth)
	case tile == e.Exit:
		return applyFog(supplyColour, depth)
	case (tile.X+tile.Y)%2 == 0:
		return applyFog(0x263042, depth)
	}
	return applyFog(0x1f2838, depth)
}

// sprite is an entity in the first-person view. draw gets its screen position at eye level, and the screen size of a tile at
// its depth.
type sprite struct {
	position canvas.Point
	draw     func(c canvas.Canvas, position canvas.Point, size float64)
}

func (e *raycaster) listSprites() (sprites []sprite) {
	for i := range e.Enemies {
		sprites = append(sprites, sprite{toTileUnits(e.Enemies[i].Position), func(c canvas.Canvas, position canvas.Point, size float64) {
			drawEnemySprite(c, position, size, &e.Enemies[i])
		}})
	}
	for _, p := range e.Pickups {
		sprites = append(sprites, sprite{toTileUnits(p.Position), func(c canvas.Canvas, position canvas.Point, size float64) {
			drawPickup(c, position.Add(canvas.Pt(0, 0.38*size)), 0.22*size, p.Kind)
		}})
	}
	for _, p := range e.Projectiles {
		sprites = append(sprites, sprite{toTileUnits(p.Position), func(c canvas.Canvas, position canvas.Point, size float64) {
			c.FillCircle(position, 0.13*size, shotColour(p.IsHostile()).WithOpacity(0.3))
			c.FillCircle(position, 0.08*size, shotColour(p.IsHostile()))
		}})
	}
	return sprites
}

func (e *raycaster) drawSprites(c canvas.Canvas, box canvas.Box) {
	depthOf := func(f sprite) float64 { return f.position.Sub(e.origin).Dot(e.forward) }
	sprites := slices.DeleteFunc(e.listSprites(), func(f sprite) bool { return depthOf(f) < 0.35 })
	slices.SortStableFunc(sprites, func(a, b sprite) int { return cmp.Compare(depthOf(b), depthOf(a)) })
	columnWidth := box.W / float64(len(e.depths))
	for _, f := range sprites {
		depth := depthOf(f)
		size := box.W / 2 / tanHalfFOV / depth
		position := box.Centre().Add(canvas.Pt(size*f.position.Sub(e.origin).Dot(e.forward.Perpendicular()), 0))
		// Walls occlude a sprite only from its sides, so its visible columns are contiguous.
		left, right := max(int((position.X-size/2-box.X)/columnWidth), 0), min(int((position.X+size/2-box.X)/columnWidth)+1, len(e.depths))
		for left < right && e.depths[left] < depth {
			left++
		}
		for left < right && e.depths[right-1] < depth {
			right--
		}
		if left < right {
			f.draw(c.WithClip(canvas.Rect(box.X+float64(left)*columnWidth, box.Y, float64(right-left)*columnWidth, box.H)), position, size)
		}
	}
}

var spriteHeights = map[arena.Species]float64{arena.Hound: 0.45, arena.Gunner: 0.72, arena.Spitter: 0.62, arena.Brute: 0.92}

func drawEnemySprite(c canvas.Canvas, position canvas.Point, size float64, e *arena.Enemy) {
	halfWidth, height, colour := size*float64(e.Radius)/grid.TileSize, size*spriteHeights[e.Kind], enemyColour(e)
	// x is from -1 to 1 across the sprite, and y from 0 at its bottom to 1 at its top.
	point := func(x, y float64) canvas.Point { return position.Add(canvas.Pt(x*halfWidth, size/2-y*height)) }
	if !e.IsAlive() {
		c.DrawLine(point(-0.7, 0.04), point(0.7, 0.04), 0.07*size, floorColour.Mix(hostileColour, 0.35))
		return
	}
	eyeColour := theme.Foreground
	if e.WindupTicks > 0 {
		eyeColour = flameColour
	}
	for _, side := range [...]float64{-1, 1} {
		c.DrawLine(point(0.3*side, 0.3), point(0.45*side, 0.04), 0.35*halfWidth, colour.Mix(voidColour, 0.45))
		c.DrawLine(point(0.75*side, 0.62), point(0.95*side, 0.32), 0.28*halfWidth, colour.Mix(voidColour, 0.35))
		c.DrawLine(point(0.35*side, 0.88), point(0.55*side, 1.03), 0.13*halfWidth, colour.Mix(theme.Foreground, 0.5))
	}
	c.FillPolygon(colour.Mix(voidColour, 0.2), point(-0.85, 0.68), point(0.85, 0.68), point(0.4, 0.24), point(-0.4, 0.24))
	c.FillPolygon(colour, point(-0.45, 0.92), point(0.45, 0.92), point(0.4, 0.68), point(0, 0.56), point(-0.4, 0.68))
	for _, side := range [...]float64{-1, 1} {
		c.DrawLine(point(0.27*side, 0.81), point(0.12*side, 0.77), 0.11*halfWidth, eyeColour)
	}
}

func (e *raycaster) drawWeapon(c canvas.Canvas, box canvas.Box) {
	size := box.H / 4
	point := func(x, y float64) canvas.Point { return canvas.Pt(box.Centre().X+x*size, box.Bottom()-y*size) }
	if slices.ContainsFunc(e.Flashes, func(f arena.Flash) bool { return !f.Hostile && f.Radius == 0 && f.Age < 3 }) {
		c.FillCircle(point(0, 0.95), 0.36*size, flameColour.WithOpacity(0.35))
		c.FillCircle(point(0, 0.92), 0.2*size, flameColour.Mix(theme.Foreground, 0.5))
	}
	c.FillPolygon(0x394457, point(-0.13, 0.8), point(0.13, 0.8), point(0.36, -0.1), point(-0.36, -0.1))
	c.FillPolygon(0x66748c, point(-0.04, 0.84), point(0.04, 0.84), point(0.11, -0.1), point(-0.11, -0.1))
	c.StrokeCircle(box.Centre(), 3.5, 1.2, theme.Foreground.WithOpacity(0.8))
	if e.Fighter.PainTicks > 0 {
		c.Fill(box, hostileColour.WithOpacity(0.14))
	}
}
