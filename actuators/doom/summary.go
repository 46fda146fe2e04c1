package doom

import (
	"context"
	"fmt"
	"slices"

	"github.com/bridle/bridle/actuators/doom/referee"
	"github.com/bridle/bridle/actuators/doom/wad"
)

// Summary is the status of a game.
type Summary struct {
	Map     wad.MapID      `json:"map,omitzero"` // the current or last map
	Exits   []referee.Exit `json:"exits,omitzero"`
	Health  int            `json:"health"`
	Kills   int            `json:"kills"`
	Refusal string         `json:"refusal,omitempty"` // why the exit is unreachable, if the game stopped for that reason
}

// Summary returns the current status of the game.
func (b *Body) Summary() Summary {
	player := b.player()
	summary := Summary{Map: b.level.ID, Exits: append([]referee.Exit{}, b.exits...),
		Health: max(player.Health, 0), Kills: b.previousKills + player.Kills}
	if err := b.navigator.RouteError(); err != nil {
		summary.Refusal = err.Error()
	}
	return summary
}

// VerifyWithReferee plays the demo in a second engine, and returns an error unless that reaches the same exits on the
// same tics.
func (b *Body) VerifyWithReferee(ctx context.Context) error {
	exits, err := referee.FindExits(ctx, b.setup.Game, b.EncodeDemo())
	if err == nil && !slices.Equal(exits, b.exits) {
		return fmt.Errorf("%s reached the exits %v when it played the demo, expected %v", referee.Program, exits, b.exits)
	}
	return err
}
