package handwritten

// WarehouseZone is the warehouse's enum.
type WarehouseZone int

var warehouseZoneNames = []string{"west", "north", "centre", "south", "east"}

func (z WarehouseZone) String() string { return formatName(warehouseZoneNames, int(z)) }

// UnmarshalText reads a member's name.
func (z *WarehouseZone) UnmarshalText(text []byte) error {
	return parseName(warehouseZoneNames, text, z)
}

// PickerFacts is one tick of a warehouse robot's facts.
type PickerFacts struct {
	Battery, Person, Traffic, Detour int
	Carrying, Trespassing            bool
	Zone                             WarehouseZone
	Parcels, Chargers, Docks         []Destination[WarehouseZone]
}

// Picker is the rules of testdata/warehouse.bridle.
type Picker struct {
	choices
	sinceLow, sinceFull, sinceBusy int
}

// NewPicker starts with no history.
func NewPicker() *Picker { return &Picker{choices{goal: -1}, never, never, never} }

// Tick returns the admissible set, with a bit for each goal.
func (r *Picker) Tick(f *PickerFacts) uint64 {
	const yield, leave, charge, deliver, fetch, setDown, standBy = 0, 1, 2, 3, 4, 5, 6
	r.admissible, r.sinceBusy = 0, countTicks(r.sinceBusy, r.goal != standBy)
	r.sinceLow, r.sinceFull = countTicks(r.sinceLow, f.Battery < 30), countTicks(r.sinceFull, f.Battery >= 95)
	r.addGoalIf(yield, f.Person <= 1)
	r.addGoalIf(leave, f.Trespassing)
	switch {
	case f.Battery < 30 || r.sinceLow < r.sinceFull:
		addDestinations(&r.choices, charge, f.Chargers)
	case f.Carrying:
		addDestinations(&r.choices, deliver, f.Docks)
	default:
		addDestinations(&r.choices, fetch, f.Parcels)
	}
	r.addGoalIf(setDown, f.Carrying && r.sinceBusy > 20)
	r.addChoice(standBy, 0, 0)
	return r.choose(standBy + 1)
}
