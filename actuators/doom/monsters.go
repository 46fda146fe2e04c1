package doom

// monsterSpec holds the static properties of a monster type.
type monsterSpec struct {
	spawnHealth     int
	damagePerSecond int // estimated, if the monster is not interrupted
	attack          attackType
	// The range of sprite frames in its attack animation.
	firstAttackFrame, lastAttackFrame int
}

type attackType int

const (
	melee attackType = iota
	projectile
	hitscan
)

// monsterSpecs is keyed by editor number.
var monsterSpecs = map[int]monsterSpec{
	3004: {20, 6, hitscan, 4, 5},        // zombieman
	9:    {30, 18, hitscan, 4, 5},       // shotgun guy
	65:   {70, 40, hitscan, 4, 5},       // heavy weapon dude
	84:   {50, 20, hitscan, 4, 6},       // Wolfenstein SS
	3001: {60, 8, projectile, 4, 6},     // imp
	3002: {150, 15, melee, 4, 6},        // demon
	58:   {150, 15, melee, 4, 6},        // spectre
	3006: {100, 10, melee, 2, 3},        // lost soul
	3005: {400, 15, projectile, 1, 3},   // cacodemon
	71:   {400, 25, projectile, 3, 5},   // pain elemental
	69:   {500, 20, projectile, 4, 6},   // hell knight
	3003: {1000, 20, projectile, 4, 6},  // baron of hell
	66:   {300, 30, projectile, 6, 10},  // revenant
	67:   {600, 35, projectile, 6, 8},   // mancubus
	68:   {500, 35, projectile, 6, 7},   // arachnotron
	64:   {700, 60, hitscan, 6, 15},     // arch-vile
	7:    {3000, 100, hitscan, 6, 7},    // spider mastermind
	16:   {4000, 100, projectile, 4, 5}, // cyberdemon
	72:   {100, 0, melee, -1, -1},       // Commander Keen
	88:   {250, 0, melee, -1, -1},       // boss brain
}
