package fighter

// Senses is one tick's report. Each field is the fact of the same name, which fighter.bridle documents.
type Senses struct {
	Health   int
	Armour   int
	Weapon   Weapon
	Route    bool
	ByBarrel bool
	Weapons  []OwnedWeapon
	Enemies  []Enemy
	Missiles []Missile
	Traces   []Trace
	Supplies []Supply
	Marks    []Mark

	// A body with no eye does not set these.
	Sighted bool
	Cards   *[]Card
}

// Weapon is a member of the policy's enum Weapon.
type Weapon string

// The weapons.
const (
	Fist         Weapon = "fist"
	Chainsaw     Weapon = "chainsaw"
	Pistol       Weapon = "pistol"
	Shotgun      Weapon = "shotgun"
	SuperShotgun Weapon = "super_shotgun"
	Chaingun     Weapon = "chaingun"
	Rockets      Weapon = "rockets"
	Plasma       Weapon = "plasma"
	BFG          Weapon = "bfg"
	Knife        Weapon = "knife"
	MachineGun   Weapon = "machine_gun"
)

// OwnedWeapon is a weapon that the fighter owns.
type OwnedWeapon struct {
	Kind  Weapon
	Shots int
	Power int
	Reach int
	Blast int
}

// Enemy is a living enemy in sight.
type Enemy struct {
	ID        int
	Distance  int
	Danger    int
	Ranged    bool
	Exposed   bool
	Hitscan   bool
	Aiming    bool
	Toughness int
	Cramped   bool
	Aloof     bool
	Quarry    bool
}

// Missile is a projectile in sight that hits if the fighter keeps its course.
type Missile struct {
	ID     int
	Impact int
}

// Trace is the reachable position where an enemy, now out of sight, was last seen.
type Trace struct {
	ID       int
	Distance int
	Age      int
	Quarry   bool
	Hunch    bool
}

// Supply is a reachable pickup that the fighter can use.
type Supply struct {
	ID       int
	Kind     SupplyKind
	Distance int
	Gain     int
	Stock    int
}

// Mark is a switch or a barrel that is useful to shoot.
type Mark struct {
	ID       int
	Distance int
	Blast    int
	InTheWay bool
	Victims  int
}

// SupplyKind is a member of the policy's enum Good.
type SupplyKind string

// The kinds of supply.
const (
	Medicine SupplyKind = "medicine"
	Plating  SupplyKind = "plating"
	Ammo     SupplyKind = "ammo"
	Firearm  SupplyKind = "firearm"
)
