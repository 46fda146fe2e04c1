package doom

import (
	"cmp"
	"fmt"
	"math"

	"github.com/bridle/bridle/actuators/doom/referee"
	"github.com/bridle/bridle/actuators/doom/wad"
	"github.com/bridle/bridle/sim/fighter"
)

const (
	// DefaultTimeoutTics is 15 minutes.
	DefaultTimeoutTics = 15 * 60 * fighter.TicksPerSecond
	// UnlimitedTicks is the tick limit for the play loop, because a Body enforces Setup.TimeoutTics on each map itself.
	UnlimitedTicks = math.MaxInt
	// SkillCount is the number of skill levels, which are numbered from 1.
	SkillCount = 5
	// MaxStart is the largest value of Setup.Start.
	MaxStart = 60 * fighter.TicksPerSecond
)

// Setup selects the game to play.
type Setup struct {
	Game *wad.Game
	// The game runs from Map to the exit of Through, in one life.
	Map, Through wad.MapID
	Skill        int // 1 to 5
	Start        int // number of initial idle tics, which shifts the engine's random sequence
	TimeoutTics  int // per map
}

// Validate returns an error if a field is out of range. It does not start an engine.
func (s Setup) Validate() error {
	switch {
	case s.Skill < 1 || s.Skill > SkillCount:
		return fmt.Errorf("the skill must be from 1 to %d, not %d", SkillCount, s.Skill)
	case s.Start < 0 || s.Start > MaxStart:
		return fmt.Errorf("the start must be from 0 to %d, not %d", MaxStart, s.Start)
	case s.TimeoutTics < 1:
		return fmt.Errorf("the timeout must be at least 1 tick, not %d", s.TimeoutTics)
	case s.Through.Episode != s.Map.Episode || s.Through != s.Map && (isSecretMap(s.Through) || s.Through.Number < getNextMapNumber(s.Map)):
		return fmt.Errorf("the normal exits do not lead from %s to %s", s.Map, s.Through)
	}
	return cmp.Or(s.Game.CheckMapExists(s.Map), s.Game.CheckMapExists(s.Through))
}

// isSecretMap reports whether the map id is reachable only by a secret exit.
func isSecretMap(id wad.MapID) bool { return id.Episode > 0 && id.Number == 9 || id.Number > 30 }

// getNextMapNumber returns the number of the map to which the normal exit of id leads.
func getNextMapNumber(id wad.MapID) int {
	if !isSecretMap(id) {
		return id.Number + 1
	}
	return map[int]int{0: 16, 1: 4, 2: 6, 3: 7, 4: 3}[id.Episode]
}

// isFinalExit reports whether exit completes the game.
func (s Setup) isFinalExit(exit referee.Exit) bool {
	return exit.Map == s.Through || !isSecretMap(exit.Map) && exit.Map.Number > s.Through.Number
}
