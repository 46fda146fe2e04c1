package warehouse

import (
	"fmt"
	"slices"

	"github.com/bridle/bridle/internal/stored"
)

var format = stored.Format{Name: "snapshot of the warehouse", Version: 1}

// Save returns the whole state as msgpack. Equal worlds give equal bytes.
func (w *World) Save() []byte { return format.Encode(&w.State) }

// Restore returns a world that continues exactly as the saved one would have.
func Restore(data []byte) (*World, error) {
	var s State
	if err := format.Decode(data, &s); err != nil {
		return nil, err
	}
	if part := s.findInvalidPart(); part != "" {
		return nil, fmt.Errorf("this %s is damaged: invalid %s", format.Name, part)
	}
	return newWorld(s), nil
}

func (s *State) findInvalidPart() string {
	switch {
	case !s.Floor.IsValid() || s.BatteryCapacity <= 0:
		return "floor"
	case len(s.Robots) == 0 || len(s.Robots) > maxRobotCount(s.Floor) || slices.ContainsFunc(s.Robots, s.isInvalidRobot):
		return "robot"
	case len(s.Places) == 0 || len(s.Places) > dockCountFor(len(s.Robots))+chargerCountFor(len(s.Robots))+parcelCountFor(len(s.Robots)):
		return "number of places"
	case s.Places[0].Kind != Dock || s.Places[len(s.Places)-1].Kind != Parcel || slices.ContainsFunc(s.Places, s.isInvalidPlace):
		return "place"
	case len(s.People) > maxPeople || slices.ContainsFunc(s.People, func(p Person) bool { return !s.Floor.IsOpen(p.Tile) }):
		return "person"
	case slices.ContainsFunc(s.Events, func(e Event) bool { return e.Robot == None || !isValidIndex(e.Robot, s.Robots) }):
		return "event"
	}
	return ""
}

func (s *State) isInvalidPlace(p Place) bool {
	return p.Kind > Parcel || !s.Floor.IsOpen(p.Tile) || !isValidIndex(p.Holder, s.Robots) || p.Dock == None || !isValidIndex(p.Dock, s.Places)
}

func (s *State) isInvalidRobot(r Robot) bool {
	return !s.Floor.IsOpen(r.Tile) || !s.Floor.IsOpen(r.From) ||
		!isValidIndex(r.Cargo, s.Places) || !isValidIndex(r.Claim, s.Places) || !isValidIndex(r.Towing, s.Robots) ||
		r.Intent.Action == Drive && (r.Intent.Place == None || !isValidIndex(r.Intent.Place, s.Places))
}

// isValidIndex reports whether index is None or an index of items.
func isValidIndex[T any](index int, items []T) bool { return index >= None && index < len(items) }
