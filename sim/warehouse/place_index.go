package warehouse

import (
	"cmp"
	"slices"

	"github.com/bridle/bridle/sim/grid"
)

// A placeIndex is a bounding-box tree of the unclaimed places of one kind, for nearest-neighbour searches.
type placeIndex struct {
	places    []indexedPlace // sorted by mortonCode, which keeps nearby places adjacent
	nodes     []indexNode    // node n covers a range of places, and nodes 2n+1 and 2n+2 cover its halves
	isCurrent bool
}

type indexedPlace struct {
	id         int
	mortonCode uint64
}

type indexNode struct {
	area   grid.Rect
	zones  Zones
	places []indexedPlace
}

// leafSize is the most places in a leaf node.
const leafSize = 4

func (w *World) placeIndexFor(kind PlaceKind) *placeIndex {
	s := &w.placeIndexes[kind]
	if s.isCurrent {
		return s
	}
	s.isCurrent, s.places = true, s.places[:0]
	for id := range w.Places {
		if p := &w.Places[id]; p.Kind == kind && p.Holder == None {
			s.places = append(s.places, indexedPlace{id, interleaveZeros(p.Tile.X) | interleaveZeros(p.Tile.Y)<<1})
		}
	}
	slices.SortFunc(s.places, func(a, b indexedPlace) int { return cmp.Compare(a.mortonCode, b.mortonCode) })
	s.nodes = slices.Grow(s.nodes[:0], len(s.places)+1)[:len(s.places)+1]
	s.nodes[0] = indexNode{}
	if len(s.places) > 0 {
		w.buildNode(s, 0, s.places)
	}
	return s
}

// interleaveZeros inserts a zero bit before each bit of coordinate.
func interleaveZeros(coordinate int) uint64 {
	n := uint64(coordinate)
	n = (n | n<<16) & 0x0000ffff0000ffff
	n = (n | n<<8) & 0x00ff00ff00ff00ff
	n = (n | n<<4) & 0x0f0f0f0f0f0f0f0f
	n = (n | n<<2) & 0x3333333333333333
	return (n | n<<1) & 0x5555555555555555
}

func (w *World) buildNode(s *placeIndex, nodeIndex int, places []indexedPlace) *indexNode {
	n := &s.nodes[nodeIndex]
	if half := len(places) / 2; len(places) > leafSize {
		left, right := w.buildNode(s, 2*nodeIndex+1, places[:half]), w.buildNode(s, 2*nodeIndex+2, places[half:])
		*n = indexNode{left.area.Extend(right.area.Min).Extend(right.area.Max), left.zones | right.zones, places}
		return n
	}
	first := w.Places[places[0].id].Tile
	*n = indexNode{area: grid.Rect{Min: first, Max: first}, places: places}
	for _, p := range places {
		tile := w.Places[p.id].Tile
		n.area, n.zones = n.area.Extend(tile), n.zones|w.zonesAt(tile)
	}
	return n
}

// A nearestSearch collects the limit places in zones that are nearest to robot.
type nearestSearch struct {
	*World
	robot        *Robot
	avoid, zones Zones
	limit        int
	offers       []Offer
}

// isTooFar reports whether offers is full, and all of them are nearer than steps.
func (s *nearestSearch) isTooFar(steps int) bool {
	return len(s.offers) == s.limit && steps > s.offers[s.limit-1].Distance
}

func (s *nearestSearch) visitNode(nodes []indexNode, nodeIndex int) {
	n := &nodes[nodeIndex]
	if n.zones&s.zones == 0 || s.isTooFar(n.area.Manhattan(s.robot.Tile)) {
		return
	}
	if len(n.places) <= leafSize {
		for _, p := range n.places {
			s.addCandidate(p.id)
		}
		return
	}
	near, far := 2*nodeIndex+1, 2*nodeIndex+2
	if nodes[far].area.Manhattan(s.robot.Tile) < nodes[near].area.Manhattan(s.robot.Tile) {
		near, far = far, near
	}
	s.visitNode(nodes, near)
	s.visitNode(nodes, far)
}

func (s *nearestSearch) addCandidate(id int) {
	place := &s.Places[id]
	if s.isTooFar(place.Tile.Manhattan(s.robot.Tile)) || !s.isInZones(s.zones, place.Tile) {
		return
	}
	steps := s.distance(s.robot, s.avoid, id)
	if steps == grid.Unreachable || s.isTooFar(steps) {
		return
	}
	if place.Kind == Parcel && !s.isInZones(s.avoid, place.Tile) && !s.routeCacheFor(s.avoid).canReach(s.robot, s.Places[place.Dock].Tile) {
		return
	}
	insertIndex := len(s.offers)
	for insertIndex > 0 && cmp.Or(s.offers[insertIndex-1].Distance-steps, s.offers[insertIndex-1].ID-id) > 0 {
		insertIndex--
	}
	s.offers = slices.Insert(s.offers, insertIndex, Offer{id, steps, s.ZoneOf(place.Tile)})[:min(len(s.offers)+1, s.limit)]
}
