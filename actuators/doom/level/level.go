package level

import (
	"math"
	"slices"

	"github.com/bridle/bridle/actuators/doom/geometry"
	"github.com/bridle/bridle/actuators/doom/wad"
)

// Level is a map with a spatial index for collision and ray queries. It is not safe for concurrent use.
type Level struct {
	*wad.Map
	// Live is the current game state. The caller updates it on each tic.
	Live *State

	sectorsByTag   map[int][]int
	departureLines []int // indices of the lines that teleport or exit
	columnCount    int
	buckets        []bucket
	intersections  []Intersection
}

// bucket is one square of the spatial index. It lists all that a body centred in the square can overlap.
type bucket struct {
	lines     []int32
	obstacles []Obstacle
	sector    int32 // cached sector index plus one, if lines is empty; 0 until computed
}

// Obstacle is a solid thing. It blocks movement at every height.
type Obstacle struct {
	Position geometry.Vec
	Radius   float64
}

const (
	bucketSize = 32
	// MaxRadius is the largest body radius that queries support.
	MaxRadius = 24
)

// New builds the spatial index of a map and its static obstacles.
func New(levelMap *wad.Map, obstacles []Obstacle) *Level {
	level := &Level{Map: levelMap, sectorsByTag: map[int][]int{}, Live: &State{ConsumedLines: make([]bool, len(levelMap.Lines))}}
	for i, sector := range levelMap.Sectors {
		level.Live.Sectors = append(level.Live.Sectors,
			Sector{Floor: newStaticSurface(int32(sector.Floor)), Ceiling: newStaticSurface(int32(sector.Ceiling)), Special: int16(sector.Special)})
		if sector.Tag != 0 {
			level.sectorsByTag[sector.Tag] = append(level.sectorsByTag[sector.Tag], i)
		}
	}
	level.columnCount = int(level.Max.X-level.Min.X)/bucketSize + 1
	level.buckets = make([]bucket, level.columnCount*(int(level.Max.Y-level.Min.Y)/bucketSize+1))
	for i, line := range levelMap.Lines {
		if level.IsDepartureLine(i) {
			level.departureLines = append(level.departureLines, i)
		}
		level.visitBucketsNear(line.Segment, 0, func(bucket *bucket) { bucket.lines = append(bucket.lines, int32(i)) })
	}
	for _, obstacle := range obstacles {
		level.visitBucketsNear(geometry.Segment{A: obstacle.Position, B: obstacle.Position}, obstacle.Radius, func(bucket *bucket) {
			bucket.obstacles = append(bucket.obstacles, obstacle)
		})
	}
	return level
}

func (l *Level) visitBucketsNear(segment geometry.Segment, radius float64, visit func(*bucket)) {
	maxDistance := radius + MaxRadius + bucketSize/2
	firstCentre := func(a, b, origin float64) float64 {
		return origin + bucketSize*(math.Floor((min(a, b)-maxDistance-origin)/bucketSize)+0.5)
	}
	for y := firstCentre(segment.A.Y, segment.B.Y, l.Min.Y); y < max(segment.A.Y, segment.B.Y)+maxDistance; y += bucketSize {
		for x := firstCentre(segment.A.X, segment.B.X, l.Min.X); x < max(segment.A.X, segment.B.X)+maxDistance; x += bucketSize {
			centre := geometry.Vec{X: x, Y: y}
			if bucket := l.getBucket(centre); bucket != nil && segment.IntersectsSquare(centre, maxDistance) {
				visit(bucket)
			}
		}
	}
}

func (l *Level) getBucket(position geometry.Vec) *bucket {
	x, y := int(position.X-l.Min.X)/bucketSize, int(position.Y-l.Min.Y)/bucketSize
	if i := y*l.columnCount + x; position.X >= l.Min.X && position.Y >= l.Min.Y && x < l.columnCount && i < len(l.buckets) {
		return &l.buckets[i]
	}
	return nil
}

// AppendOverlappedSectors appends to sectors the indices of those that a square body at position overlaps, starting
// with the sector at its centre. It returns false if the body overlaps a blocking line or an obstacle.
func (l *Level) AppendOverlappedSectors(sectors []int32, position geometry.Vec, radius float64) ([]int32, bool) {
	bucket := l.getBucket(position)
	if bucket == nil || bucket.overlapsObstacle(position, radius) {
		return sectors, false
	}
	if len(bucket.lines) == 0 {
		if bucket.sector == 0 {
			bucket.sector = int32(l.SectorAt(position)) + 1
		}
		return append(sectors, bucket.sector-1), true
	}
	sectors = append(sectors, int32(l.SectorAt(position)))
	for _, i := range bucket.lines {
		line := &l.Lines[i]
		if !line.IntersectsSquare(position, radius) {
			continue
		} else if line.Blocking {
			return sectors, false
		}
		for _, sector := range [2]int32{int32(line.Front), int32(line.Back)} {
			if !slices.Contains(sectors, sector) {
				sectors = append(sectors, sector)
			}
		}
	}
	return sectors, true
}

func (b *bucket) overlapsObstacle(position geometry.Vec, radius float64) bool {
	return slices.ContainsFunc(b.obstacles, func(obstacle Obstacle) bool {
		return obstacle.Position.ChebyshevDist(position) < obstacle.Radius+radius
	})
}

// OverlapsObstacle reports whether a body of radius at position overlaps an obstacle.
func (l *Level) OverlapsObstacle(position geometry.Vec, radius float64) bool {
	bucket := l.getBucket(position)
	return bucket != nil && bucket.overlapsObstacle(position, radius)
}

// IsOpenSpace reports whether the bucket of position has no line and no obstacle, so that none is within MaxRadius.
func (l *Level) IsOpenSpace(position geometry.Vec) bool {
	bucket := l.getBucket(position)
	return bucket != nil && len(bucket.lines) == 0 && len(bucket.obstacles) == 0
}

// Placement is the vertical space and the hazards for a body at one position.
type Placement struct {
	Floor, Ceiling    int32
	CentreFloor       int32 // floor height at the body's centre
	FloorDamage       int   // 0 unless the body rests on the sector at its centre
	UnderCrusher      bool  // an overlapped sector has an active crusher
	CrusherDescending bool  // that crusher is moving down
}

// GetPlacement returns the current placement of a body that overlaps the sectors in footprint.
func (s *State) GetPlacement(footprint []int32) Placement {
	placement := Placement{Floor: math.MinInt32, Ceiling: math.MaxInt32}
	for _, i := range footprint {
		sector := &s.Sectors[i]
		placement.Floor = max(placement.Floor, sector.Floor.Current)
		placement.Ceiling = min(placement.Ceiling, sector.Ceiling.Current)
		placement.UnderCrusher = placement.UnderCrusher || sector.Ceiling.Perpetual
		placement.CrusherDescending = placement.CrusherDescending || sector.Ceiling.Perpetual && sector.Ceiling.Turnaround < sector.Ceiling.Current
	}
	centreSector := &s.Sectors[footprint[0]]
	placement.CentreFloor = centreSector.Floor.Current
	if placement.CentreFloor == placement.Floor {
		placement.FloorDamage = centreSector.FloorDamage()
	}
	return placement
}

// GetPlacementAt returns the live placement at position, or false if the body overlaps a blocking line or an obstacle.
func (l *Level) GetPlacementAt(position geometry.Vec, radius float64) (Placement, bool) {
	var buffer [12]int32
	footprint, ok := l.AppendOverlappedSectors(buffer[:0], position, radius)
	if !ok {
		return Placement{}, false
	}
	return l.Live.GetPlacement(footprint), true
}

// CanEnterFrom reports whether a player whose feet are at height z can move into the placement.
func (p Placement) CanEnterFrom(z int32) bool {
	return p.Floor-z <= MaxStepHeight && p.Ceiling-max(z, p.Floor) >= Height
}
