package demo

import (
	"github.com/bridle/bridle/console"
	"github.com/bridle/bridle/sim/grid"
	"github.com/bridle/bridle/sim/warehouse"
)

// BuildFloor returns the zones of world, and one wall for each horizontal run of its blocked tiles.
func BuildFloor(world *warehouse.World) *console.Floor {
	floor := &console.Floor{Width: world.Floor.Width, Height: world.Floor.Height, Walls: [][4]int{}}
	for y := range floor.Height {
		for x := range floor.Width {
			switch {
			case world.Floor.IsOpen(grid.Point{X: x, Y: y}):
			case x > 0 && !world.Floor.IsOpen(grid.Point{X: x - 1, Y: y}):
				floor.Walls[len(floor.Walls)-1][2]++
			default:
				floor.Walls = append(floor.Walls, [4]int{x, y, 1, 1})
			}
		}
	}
	for _, zone := range warehouse.AllZones {
		area := world.Area(zone)
		floor.Zones = append(floor.Zones, console.Zone{Name: string(zone), Area: [4]int{area.Min.X, area.Min.Y, area.Max.X - area.Min.X + 1, area.Max.Y - area.Min.Y + 1}})
	}
	return floor
}
