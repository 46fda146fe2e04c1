package level

// Special describes a line special: its effect and how it is activated.
type Special struct {
	Activation Activation
	Effect     Effect
	Once       bool
	Key        Keys // required key colour, or 0
}

// Activation is the player action that activates a line.
type Activation uint8

// The activation types.
const (
	ByCrossing Activation = iota + 1
	BySwitch
	ByDoorUse // the use button on the door itself; targets the line's back sector
	ByShooting
)

// Effect is what a special does to its sectors.
type Effect uint8

// The effects of line specials.
const (
	NoEffect Effect = iota // lights, scrolling, and teleporters for monsters
	Exit
	SecretExit
	Teleport

	DoorOpenClose
	DoorOpen
	DoorClose
	DoorCloseOpen

	Lift
	PerpetualLift
	StopLift

	FloorToLowest
	FloorToLowestChange
	FloorToHighest
	FloorToAboveHighest
	FloorToCeiling
	FloorToCrush
	FloorToNext
	FloorToNextChange
	FloorUp24
	FloorUp24Change
	FloorUp32
	FloorUp512
	FloorUpTexture
	Stairs8
	Stairs16
	Donut

	CeilingToFloor
	CeilingToCrush
	CeilingToHighest
	Crusher
	StopCrusher
)

// specials is indexed by special number, and covers every DOOM and DOOM II special that affects the player. The
// columns use map editors' notation: W is walk-over, S switch, D door and G gunfire; 1 is single-use and R repeatable.
var specials = func() (table [142]Special) {
	type numbers []int
	for effect, row := range map[Effect]struct{ W1, WR, S1, SR, D1, DR, G1, GR numbers }{
		Exit:       {W1: numbers{52}, S1: numbers{11}},
		SecretExit: {W1: numbers{124}, S1: numbers{51}},
		Teleport:   {W1: numbers{39}, WR: numbers{97}},

		DoorOpenClose: {W1: numbers{4, 108}, WR: numbers{90, 105}, S1: numbers{29, 111}, SR: numbers{63, 114}, DR: numbers{1, 26, 27, 28, 117}},
		DoorOpen: {
			W1: numbers{2, 109}, WR: numbers{86, 106}, S1: numbers{103, 112, 133, 135, 137},
			SR: numbers{61, 115, 99, 134, 136}, D1: numbers{31, 32, 33, 34, 118}, GR: numbers{46},
		},
		DoorClose:     {W1: numbers{3, 110}, WR: numbers{75, 107}, S1: numbers{50, 113}, SR: numbers{42, 116}},
		DoorCloseOpen: {W1: numbers{16}, WR: numbers{76}},

		Lift:          {W1: numbers{10, 121}, WR: numbers{88, 120}, S1: numbers{21, 122}, SR: numbers{62, 123}},
		PerpetualLift: {W1: numbers{53}, WR: numbers{87}},
		StopLift:      {W1: numbers{54}, WR: numbers{89}},

		FloorToLowest:       {W1: numbers{38}, WR: numbers{82}, S1: numbers{23}, SR: numbers{60}},
		FloorToLowestChange: {W1: numbers{37}, WR: numbers{84}},
		FloorToHighest:      {W1: numbers{19}, WR: numbers{83}, S1: numbers{102}, SR: numbers{45}},
		FloorToAboveHighest: {W1: numbers{36}, WR: numbers{98}, S1: numbers{71}, SR: numbers{70}},
		FloorToCeiling:      {W1: numbers{5}, WR: numbers{91}, S1: numbers{101}, SR: numbers{64}, G1: numbers{24}},
		FloorToCrush:        {W1: numbers{56}, WR: numbers{94}, S1: numbers{55}, SR: numbers{65}},
		FloorToNext:         {W1: numbers{119, 130}, WR: numbers{128, 129}, S1: numbers{18, 131}, SR: numbers{69, 132}},
		FloorToNextChange:   {W1: numbers{22}, WR: numbers{95}, S1: numbers{20}, SR: numbers{68}, G1: numbers{47}},
		FloorUp24:           {W1: numbers{58}, WR: numbers{92}, S1: numbers{15}, SR: numbers{66}},
		FloorUp24Change:     {W1: numbers{59}, WR: numbers{93}},
		FloorUp32:           {S1: numbers{14}, SR: numbers{67}},
		FloorUp512:          {S1: numbers{140}},
		FloorUpTexture:      {W1: numbers{30}, WR: numbers{96}},
		Stairs8:             {W1: numbers{8}, S1: numbers{7}},
		Stairs16:            {W1: numbers{100}, S1: numbers{127}},
		Donut:               {S1: numbers{9}},

		CeilingToFloor:   {S1: numbers{41}, SR: numbers{43}},
		CeilingToCrush:   {W1: numbers{44}, WR: numbers{72}},
		CeilingToHighest: {W1: numbers{40}},
		Crusher:          {W1: numbers{6, 25, 141}, WR: numbers{73, 77}, S1: numbers{49}},
		StopCrusher:      {W1: numbers{57}, WR: numbers{74}},
	} {
		for column, cell := range []numbers{row.W1, row.WR, row.S1, row.SR, row.D1, row.DR, row.G1, row.GR} {
			for _, number := range cell {
				table[number] = Special{Activation: ByCrossing + Activation(column/2), Effect: effect, Once: column%2 == 0}
			}
		}
	}
	for key, lockedNumbers := range map[Keys]numbers{Blue: {26, 32, 99, 133}, Yellow: {27, 34, 136, 137}, Red: {28, 33, 134, 135}} {
		for _, number := range lockedNumbers {
			table[number].Key = key
		}
	}
	return table
}()

// LookupSpecial returns the special with number. A number that the original engine ignores has NoEffect.
func LookupSpecial(number int) Special {
	if number < len(specials) {
		return specials[number]
	}
	return Special{}
}

// IsTemporary reports whether the effect reverts after a few seconds.
func (e Effect) IsTemporary() bool { return e == DoorOpenClose || e == Lift }

// IsExit reports whether the effect ends the map.
func (e Effect) IsExit() bool { return e == Exit || e == SecretExit }
