package main

import (
	"image/color"
	"math/rand/v2"

	"github.com/hajimehoshi/ebiten/v2"
	"github.com/hajimehoshi/ebiten/v2/text/v2"

	"github.com/bridle/bridle/examples/stealth/world"
)

var (
	groundColours = [2]color.NRGBA{newColour(0x1a2530), newColour(0x1c2733)}
	floorColours  = [2]color.NRGBA{newColour(0x2d2f42), newColour(0x313448)}
	leafColours   = [3]color.NRGBA{newColour(0x17402f), newColour(0x1e523a), newColour(0x286647)}
	shadowColour  = withOpacity(newColour(0x04070c), 0.45)
)

// renderLevel returns an image of everything that never changes.
func renderLevel() *ebiten.Image {
	c := canvas{ebiten.NewImage(screenWidth, levelHeight)}
	rng := rand.New(rand.NewPCG(1, 1))
	for cell := range world.ListCells() {
		drawGround(c, cell, rng)
	}
	for cell := range world.ListCells() {
		if world.IsSolid(cell) {
			c.fillRectangle(getCorner(cell).Add(newVector(0.15, 0.2)), 1, 1, shadowColour)
		}
	}
	for cell := range world.ListCells() {
		if world.GetTile(cell) == world.Bush {
			drawBush(c, cell, rng)
		}
	}
	for cell := range world.ListCells() {
		switch world.GetTile(cell) {
		case world.Wall:
			drawWall(c, cell)
		case world.Crate:
			drawCrate(c, cell)
		}
	}
	c.fillRectangle(getCorner(world.ExitCell), 1, 1, withOpacity(exitColour, 0.2))
	c.drawText("EXIT", world.ExitCell.Centre(), text.AlignCenter, 12, exitColour)
	c.fillCircle(world.SirenCell.Centre(), 0.28, newColour(0x11141c))
	c.fillCircle(world.SirenCell.Centre(), 0.17, alarmColour)
	return c.image
}

func getCorner(cell world.Cell) world.Vector { return newVector(float64(cell.X), float64(cell.Y)) }

func drawGround(c canvas, cell world.Cell, rng *rand.Rand) {
	corner, parity := getCorner(cell), (cell.X+cell.Y)%2
	if world.GetTile(cell) == world.Floor {
		c.fillRectangle(corner, 1, 1, floorColours[parity])
		return
	}
	c.fillRectangle(corner, 1, 1, groundColours[parity])
	for range 3 {
		c.fillRectangle(corner.Add(newVector(rng.Float64(), rng.Float64()).Scale(0.9)), 0.05, 0.05, newColour(0x293947))
	}
}

func drawBush(c canvas, cell world.Cell, rng *rand.Rand) {
	for layer, colour := range leafColours {
		for range 5 {
			offset := newVector(rng.Float64()-0.5, rng.Float64()-0.5).Scale(0.65)
			c.fillCircle(cell.Centre().Add(offset), 0.36-0.11*float64(layer), colour)
		}
	}
}

func drawWall(c canvas, cell world.Cell) {
	corner := getCorner(cell)
	c.fillRectangle(corner, 1, 1, newColour(0x3d4a5f))
	if world.GetTile(world.Cell{X: cell.X, Y: cell.Y - 1}) != world.Wall {
		c.fillRectangle(corner, 1, 0.075, newColour(0x586a85))
	}
	if world.GetTile(world.Cell{X: cell.X, Y: cell.Y + 1}) != world.Wall {
		c.fillRectangle(corner.Add(newVector(0, 0.75)), 1, 0.25, newColour(0x2a3445))
	}
}

func drawCrate(c canvas, cell world.Cell) {
	corner, frameColour := getCorner(cell), newColour(0x8a6a43)
	c.fillRectangle(corner, 1, 1, newColour(0x3a2c1c))
	c.fillRectangle(corner.Add(newVector(0.05, 0.05)), 0.9, 0.9, frameColour)
	c.fillRectangle(corner.Add(newVector(0.15, 0.15)), 0.7, 0.7, newColour(0x654c30))
	c.strokeLine(corner.Add(newVector(0.12, 0.12)), corner.Add(newVector(0.88, 0.88)), 0.1, frameColour)
	c.strokeLine(corner.Add(newVector(0.88, 0.12)), corner.Add(newVector(0.12, 0.88)), 0.1, frameColour)
}
