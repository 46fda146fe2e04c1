package play

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/bridle/bridle/replays"
	"github.com/bridle/bridle/runtime"
)

var errCannotBranch = errors.New("only the arena and the warehouse can be branched")

// NewBranch returns a game that continues recording from just before tick, with copies of its world and of every agent.
func NewBranch(recording *replays.Recording, tick int64) (*Game, error) {
	var stage Stage
	if err := replays.NewWorldPlayer(&stage).Seek(recording, tick); err != nil {
		return nil, err
	}
	scene, ok := stage.scene.(resumableScene)
	if !ok {
		return nil, errCannotBranch
	}
	var agents []*runtime.Agent
	var trackNames []string
	for i, track := range recording.Tracks() {
		agent, err := restoreAgent(recording, i, tick, scene)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", track.Name, err)
		}
		agents, trackNames = append(agents, agent), append(trackNames, track.Name)
	}
	game, err := stage.Resume(agents)
	if err != nil {
		return nil, err
	}
	game.TrackNames = trackNames
	return game, nil
}

// Resume returns a game of agents in a copy of the stage's world, with no tick limit.
func (s *Stage) Resume(agents []*runtime.Agent) (*Game, error) {
	scene, ok := s.scene.(resumableScene)
	if !ok {
		return nil, errCannotBranch
	}
	world, err := scene.resume()
	if err != nil {
		return nil, err
	}
	return NewGame(world, agents, NoTickLimit)
}

// restoreAgent returns a copy of the agent of track before tick, with the events that had arrived for that tick.
func restoreAgent(recording *replays.Recording, track int, tick int64, scene resumableScene) (*runtime.Agent, error) {
	player, err := recording.Seek(track, tick)
	if err != nil {
		return nil, err
	}
	agent, err := cloneAgent(player.Agent())
	if err != nil {
		return nil, err
	}
	decision, err := player.Next()
	if err != nil {
		return nil, err
	}
	for _, event := range decision.Events() {
		if !scene.reportsOnResume(event) {
			err = errors.Join(err, agent.Apply(event))
		}
	}
	return agent, err
}

// StartBranch is StartLive into the first unused path of STEM-branch-TICK.replay, STEM-branch-TICK-2.replay, and so on.
func StartBranch(game *Game, stem string, tick int64) (live *LiveGame, recording *replays.Recording, path string, err error) {
	for number := 1; ; number++ {
		path = AttemptPath(fmt.Sprintf("%s-branch-%d.replay", stem, tick), number)
		live = &LiveGame{Game: game}
		recording, err = live.openRecording(path)
		if err == nil {
			return live, recording, path, nil
		}
		if !errors.Is(err, fs.ErrExist) {
			return nil, nil, "", errors.Join(err, live.Close())
		}
	}
}
