package handwritten

// CourierZone is the courier's enum.
type CourierZone int

var courierZoneNames = []string{"floor", "dock", "freezer"}

func (z CourierZone) String() string { return formatName(courierZoneNames, int(z)) }

// UnmarshalText reads a member's name.
func (z *CourierZone) UnmarshalText(text []byte) error { return parseName(courierZoneNames, text, z) }

// Destination is a parcel, a charger or a dock.
type Destination[Zone any] struct {
	ID, Distance int
	Zone         Zone
}

func addDestinations[Zone any](c *choices, goal int, destinations []Destination[Zone]) {
	for i := range destinations {
		c.addChoice(goal, destinations[i].Distance, destinations[i].ID)
	}
}

// CourierFacts is one tick of the courier's facts.
type CourierFacts struct {
	Battery  int
	Carrying bool
	Zone     CourierZone
	Person   float64
	Parcels  []Destination[CourierZone]
}

// Courier is the rules of testdata/courier.bridle.
type Courier struct {
	choices
	sinceNear int
}

// NewCourier starts with no history.
func NewCourier() *Courier { return &Courier{choices{goal: -1}, never} }

// Tick returns the admissible set, with a bit for each goal.
func (r *Courier) Tick(f *CourierFacts) uint64 {
	const yield, warn, charge, deliver, fetch = 0, 1, 2, 3, 4
	r.admissible, r.sinceNear = 0, countTicks(r.sinceNear, f.Person < 3)
	r.addGoalIf(yield, f.Person < 1.5)
	r.addGoalIf(charge, f.Battery < 20 || r.goal == charge && f.Battery < 90)
	r.addGoalIf(deliver, f.Carrying)
	addDestinations(&r.choices, fetch, f.Parcels)
	r.choose(fetch + 1)
	r.addGoalIf(warn, r.sinceNear < 10)
	return r.admissible
}
