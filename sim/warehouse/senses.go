package warehouse

import "github.com/bridle/bridle/sim/grid"

// Senses is one robot's report. Each field is the fact of the same name, which warehouse.bridle documents.
type Senses struct {
	Battery     int
	Carrying    bool
	Zone        Zone
	Trespassing bool
	Person      int
	Traffic     int
	Detour      int
	Parcels     []Offer
	Chargers    []Offer
	Docks       []Offer
}

// Offer is a candidate destination of a robot.
type Offer struct {
	ID       int
	Distance int
	Zone     Zone
}

// A robot is offered the nearest places. Places in forbidden zones are included, because the order excludes them, but they
// have a separate limit so that they cannot displace the others.
const (
	maxAllowedOffers   = 4
	maxForbiddenOffers = 2
	personRange        = 9
	noDetour           = 99
)

// Sense overwrites s with a robot's facts, using routes that do not enter avoid. It may reuse the slices of s, and does not
// change the state.
func (w *World) Sense(robot int, avoid Zones, s *Senses) {
	r := &w.Robots[robot]
	*s = Senses{
		Battery:     w.BatteryPercent(robot),
		Carrying:    r.Cargo != None,
		Zone:        w.ZoneOf(r.Tile),
		Trespassing: w.isInZones(avoid, r.Tile),
		Person:      min(w.personDistance(r.Tile), personRange),
		Traffic:     w.trafficPercent(),
		Detour:      noDetour,
		Parcels:     s.Parcels[:0],
		Chargers:    w.appendOffers(s.Chargers[:0], robot, avoid, Charger),
		Docks:       s.Docks[:0],
	}
	if !s.Carrying {
		s.Parcels = w.appendOffers(s.Parcels, robot, avoid, Parcel)
		return
	}
	dock := w.Places[r.Cargo].Dock
	if distance := w.distance(r, avoid, dock); distance != grid.Unreachable {
		tile := w.Places[dock].Tile
		s.Docks = append(s.Docks, Offer{dock, distance, w.ZoneOf(tile)})
		s.Detour = min(w.routeCacheFor(avoid.With(Centre)).distance(r, tile)-distance, noDetour)
	}
}

// distance returns the steps from r to place. For a place inside avoid, the route may cross every zone.
func (w *World) distance(r *Robot, avoid Zones, place int) int {
	tile := w.Places[place].Tile
	if w.isInZones(avoid, tile) {
		avoid = 0
	}
	return w.routeCacheFor(avoid).distance(r, tile)
}

func (w *World) appendOffers(list []Offer, robot int, avoid Zones, kind PlaceKind) []Offer {
	r := &w.Robots[robot]
	findNearest := func(zones Zones, limit int) []Offer {
		if zones == 0 {
			return nil
		}
		s := nearestSearch{w, r, avoid, zones, limit, w.offerBuffer[:0]}
		if r.Claim != None && w.Places[r.Claim].Kind == kind {
			s.addCandidate(r.Claim)
		}
		s.visitNode(w.placeIndexFor(kind).nodes, 0)
		return s.offers
	}
	allowed, isIndexed := []Offer(nil), false
	if kind == Charger {
		allowed, isIndexed = w.findIndexedChargers(r, avoid)
	}
	if !isIndexed {
		allowed = findNearest(^avoid, maxAllowedOffers)
	}
	list = append(list, allowed...)
	return append(list, findNearest(avoid, maxForbiddenOffers)...)
}

// findIndexedChargers returns r's allowed charger offers from the nearest-goal index, which needs no search and no distance
// fields. ok is false if r's tile has no entry, or other robots have claimed too many of its chargers.
func (w *World) findIndexedChargers(r *Robot, avoid Zones) (offers []Offer, ok bool) {
	a := w.routeCacheFor(avoid)
	nearest, offers := a.nearestChargers(r.Tile), w.offerBuffer[:0]
	for _, near := range nearest {
		if id := a.chargerIDs[near.Goal]; w.Places[id].Holder == None || id == r.Claim {
			offers = append(offers, Offer{id, int(near.Steps), w.ZoneOf(w.Places[id].Tile)})
			if len(offers) == maxAllowedOffers {
				return offers, true
			}
		}
	}
	return offers, len(nearest) > 0 && len(nearest) < grid.MaxNearestGoals
}

func (w *World) trafficPercent() int { return 100 * w.centreRobotCount / max(w.centreTileCount, 1) }
