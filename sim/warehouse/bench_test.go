package warehouse_test

import (
	"fmt"
	goruntime "runtime"
	"testing"

	"github.com/bridle/bridle/sim/grid"
	"github.com/bridle/bridle/sim/warehouse"
)

// buildShelfMap returns a map with rows of shelves between two open ends.
func buildShelfMap(width, height int) *grid.Grid {
	return buildGrid(width, height, func(p grid.Point) bool { return p.X <= 12 || p.X >= width-12 || p.Y%4 < 2 || p.X%12 < 2 })
}

// BenchmarkShift creates a warehouse and runs 600 ticks, with fleet and map sizes that differ by factors of ten.
func BenchmarkShift(b *testing.B) {
	for _, c := range []struct{ width, height, robots int }{{140, 72, 100}, {140, 72, 1000}, {440, 228, 100}, {440, 228, 1000}, {1400, 720, 100}} {
		b.Run(fmt.Sprintf("%dx%d/%d", c.width, c.height, c.robots), func(b *testing.B) {
			var fleet *warehouse.Fleet
			for b.Loop() {
				fleet = newFleet(b, warehouse.Config{Map: buildShelfMap(c.width, c.height), Robots: c.robots}, policy)
				for range 600 {
					if err := fleet.Step(nil); err != nil {
						b.Fatal(err)
					}
				}
			}
			var stats goruntime.MemStats
			goruntime.GC()
			goruntime.ReadMemStats(&stats)
			b.ReportMetric(float64(stats.HeapAlloc)/1e6, "held-MB")
			goruntime.KeepAlive(fleet)
		})
	}
}
