package handwritten

// WeaponKind is the enum Weapon.
type WeaponKind int

// SupplyKind is the enum Good.
type SupplyKind int

var weaponNames = []string{"fist", "chainsaw", "pistol", "shotgun", "super_shotgun", "chaingun", "rockets", "plasma", "bfg", "knife", "machine_gun"}
var supplyNames = []string{"medicine", "plating", "ammo", "firearm"}

const pistol WeaponKind = 2
const (
	medicine SupplyKind = iota
	plating
	ammo
	firearm
)

func (k WeaponKind) String() string { return formatName(weaponNames, int(k)) }
func (k SupplyKind) String() string { return formatName(supplyNames, int(k)) }

// UnmarshalText reads a member's name.
func (k *WeaponKind) UnmarshalText(text []byte) error { return parseName(weaponNames, text, k) }

// UnmarshalText reads a member's name.
func (k *SupplyKind) UnmarshalText(text []byte) error { return parseName(supplyNames, text, k) }

// FighterFacts is one tick of the fighter's facts.
type FighterFacts struct {
	Health, Armour int
	Weapon         WeaponKind
	Route, Sighted bool
	ByBarrel       bool `json:"by_barrel"`
	Weapons        []struct {
		Kind                       WeaponKind
		Shots, Power, Reach, Blast int
	}
	Enemies []struct {
		ID, Distance, Danger, Toughness                          int
		Ranged, Exposed, Hitscan, Aiming, Cramped, Aloof, Quarry bool
	}
	Missiles []struct{ ID, Impact int }
	Traces   []struct {
		ID, Distance, Age int
		Quarry, Hunch     bool
	}
	Supplies []struct {
		ID                    int
		Kind                  SupplyKind
		Distance, Gain, Stock int
	}
	Marks []struct {
		ID, Distance, Blast, Victims int
		InTheWay                     bool `json:"in_the_way"`
	}
	Cards *[]struct {
		Column, Belief int
		Shows          string
	} `json:"-"`
}

const (
	heal = iota
	dodge
	retreat
	attack
	search
	resupply
	explore
	hunt
	withdraw
	detonate
	shoot
	clearMark
	arm
)

// Fighter is the rules of testdata/fighter.bridle.
type Fighter struct {
	choices
	sinceBigGame int
}

// NewFighter starts with no history.
func NewFighter() *Fighter { return &Fighter{choices{goal: -1}, never} }

// Tick returns the admissible set, with a bit for each goal.
func (r *Fighter) Tick(f *FighterFacts) uint64 {
	r.admissible = 0
	reach, blast, armed, plenty, dry := 0, 0, false, false, true
	for i := range f.Weapons {
		w := &f.Weapons[i]
		if w.Kind == f.Weapon {
			reach, blast, armed, plenty = w.Reach, w.Blast, w.Shots > 0 && w.Reach > 100, w.Blast == 0 && w.Shots*w.Power > 2500
		}
		dry = dry && (w.Reach <= 100 || w.Blast != 0 || w.Shots <= 5)
	}
	var threatened, underFire, betterGun, bigGame, enemyNear bool
	for i := range f.Enemies {
		e := &f.Enemies[i]
		threatened = threatened || e.Exposed && e.Distance < 600
		bigGame = bigGame || (e.Toughness >= 400 || dry) && e.Exposed && !e.Cramped && e.Distance < 1000
		enemyNear = enemyNear || e.Distance < 200
	}
	r.sinceBigGame = countTicks(r.sinceBigGame, bigGame)
	for _, m := range f.Missiles {
		if m.Impact < 25 {
			underFire = true
			r.addChoice(dodge, m.Impact, m.ID)
		}
	}
	for i := range f.Supplies {
		s := &f.Supplies[i]
		doing := (r.goal == heal || r.goal == resupply) && r.object == s.ID
		switch s.Kind {
		case medicine:
			if !underFire && (f.Health < 35 && s.Gain >= 10 && s.Distance < 200 ||
				!threatened && (s.Distance < 100 || s.Gain >= 10 && s.Distance < 300+25*(100-f.Health) || s.Gain > 50 || doing)) {
				r.addChoice(heal, s.Distance, s.ID)
			}
		case firearm:
			betterGun = betterGun || f.Weapon == pistol && s.Distance < 1000
			r.addChoice(resupply, s.Distance, s.ID)
		case plating:
			if s.Distance < 100 || s.Gain >= 40 && f.Armour < 150 {
				r.addChoice(resupply, s.Distance, s.ID)
			}
		case ammo:
			if s.Distance < 150 || doing || s.Stock < 70 && s.Distance < 400 || s.Stock < 30 && s.Distance < 1000 || s.Stock < 10 {
				r.addChoice(resupply, s.Distance, s.ID)
			}
		}
	}
	for i := range f.Enemies {
		e := &f.Enemies[i]
		r.addChoice(withdraw, e.Distance, e.ID)
		if !e.Exposed {
			continue
		}
		if armed && !e.Hitscan && (e.Distance < 100 || !betterGun && !e.Aloof &&
			(e.Distance*10 < 1600+e.Toughness || r.goal == retreat && e.Distance*10 < 2400+e.Toughness)) {
			r.addChoice(retreat, e.Distance, e.ID)
		}
		if armed && (e.Quarry || e.Hitscan && e.Distance < 800 || !betterGun && (e.Ranged && e.Distance < 550 || !e.Aloof && e.Distance < 350)) {
			r.addChoice(attack, e.Distance, e.ID)
		}
		if e.Distance <= reach && e.Distance > blast && (blast == 0 || !e.Cramped) &&
			(e.Hitscan || e.Quarry || plenty || e.Distance < 350 || e.Ranged && e.Distance < 550) {
			r.addChoice(shoot, e.Distance*10/(e.Danger+1), e.ID)
		}
	}
	for i := 0; armed && i < len(f.Traces); i++ {
		t := &f.Traces[i]
		r.addChoice(hunt, t.Distance, t.ID)
		if !t.Hunch && (t.Quarry || f.Health >= 80 && t.Age < 35 && t.Distance < 200) {
			r.addChoice(search, t.Distance, t.ID)
		}
	}
	for i := range f.Marks {
		m := &f.Marks[i]
		if m.Victims > 0 && m.Distance > m.Blast && m.Distance < 600 && blast == 0 && armed {
			closer := false
			for j := range f.Enemies {
				e := &f.Enemies[j]
				closer = closer || e.Exposed && e.Hitscan && e.Distance < m.Distance
			}
			if !closer {
				r.addChoice(detonate, -m.Victims, m.ID)
			}
		}
		if m.InTheWay && m.Distance > m.Blast && m.Distance <= reach && blast == 0 {
			r.addChoice(clearMark, m.Distance, m.ID)
		}
	}
	for i := range f.Weapons {
		if w := &f.Weapons[i]; w.Shots > 0 && (w.Blast == 0 || r.sinceBigGame < 35 && !enemyNear) {
			r.addChoice(arm, -w.Power, int(w.Kind))
		}
	}
	if f.Route {
		r.addChoice(explore, 0, 0)
	}
	return r.choose(detonate)
}
