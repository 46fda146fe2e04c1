package wolf3d

import (
	"fmt"

	"github.com/bridle/bridle/actuators/wolf3d/engine"
	"github.com/bridle/bridle/sim/fighter"
)

// Setup selects the game to play.
type Setup struct {
	Floor int `json:"floor"`
	Skill int `json:"skill"` // from 1 to 4
	Start int `json:"start"` // number of initial idle frames, which shifts the engine's random sequence
}

const (
	// DefaultTimeoutTicks is 15 minutes.
	DefaultTimeoutTicks = 15 * 60 * fighter.TicksPerSecond
	// MaxStart is the largest value of Setup.Start.
	MaxStart = 60 * fighter.TicksPerSecond
)

// Validate returns an error if Skill or Start is out of range. Floor is checked when the data files are read.
func (s Setup) Validate() error {
	switch {
	case s.Skill < 1 || s.Skill > engine.SkillCount:
		return fmt.Errorf("the skill must be from 1 to %d, not %d", engine.SkillCount, s.Skill)
	case s.Start < 0 || s.Start > MaxStart:
		return fmt.Errorf("the start must be from 0 to %d, not %d", MaxStart, s.Start)
	}
	return nil
}
