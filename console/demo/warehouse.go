// Package demo runs the warehouse in real time behind the console. It stands in for both the broker and "bridle serve", so the
// console runs the same code as for a real fleet.
package demo

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"time"

	"github.com/bridle/bridle/actuators/mqtt"
	"github.com/bridle/bridle/internal/auditlog"
	"github.com/bridle/bridle/internal/fleetapi"
	"github.com/bridle/bridle/play"
	"github.com/bridle/bridle/runtime"
	"github.com/bridle/bridle/sim/warehouse"
)

const (
	// SupervisorName is the only issuer that may override.
	SupervisorName = "supervisor"
	shareName      = "1of1"
	tickPeriod     = time.Second / warehouse.TicksPerSecond
)

var groupNames = []string{"team-a", "team-b"}

// Warehouse is a console.Transport whose robots are those of a game. Only the goroutine of Run accesses the game.
type Warehouse struct {
	game           *play.Game
	world          *warehouse.World
	stateDirectory string
	auditLog       *auditlog.Log
	subscriber     mqtt.Subscriber
	// tasks carries work to the goroutine of Run, until isStopped is closed.
	tasks     chan func() error
	isStopped chan struct{}

	groups          map[string][]string
	indicesByTarget map[string][]int
	groupOrders     []fleetapi.GroupOrder
	publishedStates []fleetapi.RobotState
}

// NewWarehouse returns the transport of game, which plays world. It writes its audit log in stateDirectory.
func NewWarehouse(game *play.Game, world *warehouse.World, stateDirectory string) (*Warehouse, error) {
	auditLog, err := auditlog.Open(stateDirectory, shareName)
	w := &Warehouse{
		game: game, world: world, stateDirectory: stateDirectory, auditLog: auditLog,
		tasks: make(chan func() error), isStopped: make(chan struct{}),
		groups: map[string][]string{}, indicesByTarget: map[string][]int{}, publishedStates: make([]fleetapi.RobotState, len(game.Agents)),
	}
	for index, name := range game.TrackNames {
		group := groupNames[index*len(groupNames)/len(game.Agents)]
		w.groups[group] = append(w.groups[group], name)
		for _, target := range []string{name, group, fleetapi.All} {
			w.indicesByTarget[target] = append(w.indicesByTarget[target], index)
		}
	}
	return w, err
}

// Run steps the game in real time, until it is over or ctx is done.
func (w *Warehouse) Run(ctx context.Context, subscriber mqtt.Subscriber) (err error) {
	defer close(w.isStopped)
	w.subscriber = subscriber
	subscriber.HandleConnect()
	w.publishFleetState()
	ticker, heartbeat := time.NewTicker(tickPeriod), time.NewTicker(fleetapi.HeartbeatInterval)
	defer ticker.Stop()
	defer heartbeat.Stop()
	for err == nil && !w.game.IsOver() {
		w.publishMessage(fleetapi.StatusTopic, shareName, fleetapi.Status{State: fleetapi.Online, Share: shareName})
		select {
		case <-ctx.Done():
			return nil
		case <-heartbeat.C:
		case <-ticker.C:
			err = w.runTick()
		case task := <-w.tasks:
			err = task()
		}
	}
	return err
}

func (w *Warehouse) runTask(task func() error) error {
	select {
	case w.tasks <- task:
		return nil
	case <-w.isStopped:
		return fmt.Errorf("%w: the demo has ended", mqtt.ErrNotPublished)
	}
}

func (w *Warehouse) publishMessage(kind fleetapi.Kind, name string, message any) {
	w.subscriber.HandleMessage(fleetapi.FormatTopic(fleetapi.DefaultPrefix, kind, name), runtime.Must(json.Marshal(message)), false)
}

func (w *Warehouse) getPolicy() *runtime.Policy { return w.game.Agents[0].Policy() }

func (w *Warehouse) publishFleetState() {
	w.publishMessage(fleetapi.FleetTopic, shareName, fleetapi.FleetState{
		Share: shareName, Policy: w.getPolicy().Name(), TickSeconds: tickPeriod.Seconds(), Phrases: w.getPolicy().Phrases(),
		Groups: w.groups, Supervisors: []string{SupervisorName}, Standing: w.groupOrders,
	})
}

func (w *Warehouse) runTick() error {
	now := time.Now()
	for _, agent := range w.game.Agents {
		agent.SetTime(now)
	}
	if err := w.game.Step(); err != nil {
		return err
	}
	if err := w.auditLapses(now); err != nil {
		return err
	}
	w.pruneGroupOrders()
	positions := fleetapi.Positions{}
	for index, name := range w.game.TrackNames {
		w.publishRobotState(index, now)
		tile := w.world.Robots[index].Tile
		positions[name] = fleetapi.Position{X: float64(tile.X) + 0.5, Y: float64(tile.Y) + 0.5}
	}
	w.publishMessage(fleetapi.PositionsTopic, shareName, positions)
	return nil
}

// publishRobotState publishes the state of the robot at index, if it has changed.
func (w *Warehouse) publishRobotState(index int, now time.Time) {
	agent := w.game.Agents[index]
	decision, _ := agent.LastDecision()
	state := fleetapi.NewRobotState(decision, agent.Standing(), tickPeriod, now)
	state.Share, state.Time = shareName, time.Time{}
	if !reflect.DeepEqual(state, w.publishedStates[index]) {
		w.publishedStates[index] = state
		w.publishMessage(fleetapi.RobotsTopic, w.game.TrackNames[index], state)
	}
}

func (w *Warehouse) answerQuery(clientID string, query fleetapi.Query) {
	reply := fleetapi.Reply{ID: query.ID, Share: shareName}
	if query.Audit != nil {
		var err error
		reply.Audit, err = auditlog.ReadNewest(w.stateDirectory, []string{shareName}, query.Audit.Before, query.Audit.Limit)
		if err != nil {
			reply.Error = err.Error()
		}
	}
	for _, index := range w.indicesByTarget[query.Robot] {
		if decision, hasTicked := w.game.Agents[index].LastDecision(); hasTicked {
			explanation := decision.Explain()
			reply.Call, reply.Facts = explanation.Actions[0].Call(), explanation.Facts
		}
	}
	w.publishMessage(fleetapi.RepliesTopic, clientID, reply)
}
