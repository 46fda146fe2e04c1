package sweep

import (
	"context"
	"fmt"

	"github.com/bridle/bridle/actuators/doom"
	"github.com/bridle/bridle/actuators/wolf3d"
	"github.com/bridle/bridle/actuators/wolf3d/floor"
	"github.com/bridle/bridle/sim/fighter"
)

// body is the interface that the bodies of both games provide to a sweep.
type body interface {
	fighter.Body
	Summary() doom.Summary
	// VerifyWithReferee returns an error unless a second engine confirms the game so far.
	VerifyWithReferee(context.Context) error
	Close()
	// currentLevel returns a value that changes when a map is loaded.
	currentLevel() any
}

// NewDoomGame returns a game of DOOM. It has no agent until AssignAgents.
func NewDoomGame(setup doom.Setup) Game {
	label := setup.Map.String()
	if setup.Through != setup.Map {
		label += " through " + setup.Through.String()
	}
	return Game{Label: label, Skill: setup.Skill, Start: setup.Start, tickLimit: doom.UnlimitedTicks, startBody: func() (body, error) {
		started, err := doom.Start(setup)
		return doomBody{started}, err
	}}
}

type doomBody struct{ *doom.Body }

func (b doomBody) currentLevel() any { return b.Map() }

// VerifyWithReferee skips the second engine if the game has no exit to confirm.
func (b doomBody) VerifyWithReferee(ctx context.Context) error {
	if len(b.Summary().Exits) == 0 {
		return nil
	}
	return b.Body.VerifyWithReferee(ctx)
}

// newWolfensteinGame returns a game of Wolfenstein 3D that times out after tickLimit.
func newWolfensteinGame(data *floor.Data, setup wolf3d.Setup, tickLimit int) Game {
	return Game{Label: fmt.Sprint("Floor ", setup.Floor), Skill: setup.Skill, Start: setup.Start, tickLimit: tickLimit, startBody: func() (body, error) {
		started, err := wolf3d.Start(data, setup)
		return wolfBody{started}, err
	}}
}

type wolfBody struct{ *wolf3d.Body }

func (wolfBody) currentLevel() any { return nil }

func (b wolfBody) Summary() doom.Summary {
	summary := b.Body.Summary()
	return doom.Summary{Health: summary.Health, Kills: summary.Kills, Refusal: summary.Refusal}
}
