package mqtt

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/eclipse/paho.golang/paho"

	"github.com/bridle/bridle/internal/fleetapi"
)

// The broker retains each robot's saved orders on PREFIX/standing/NAME. After a change
// of the share count, they show whether the robot's new process has the journal of its old one.

var errMissingOrder = errors.New("a standing order would be lost")

// retainedOrder is a standing order on that topic: a JSON string, or an object if it has a named issuer.
type retainedOrder struct{ text, issuer string }

type retainedOrderObject struct {
	Text   string `json:"text"`
	Issuer string `json:"issuer"`
}

func (o retainedOrder) MarshalJSON() ([]byte, error) {
	if o.issuer == "" {
		return json.Marshal(o.text)
	}
	return json.Marshal(retainedOrderObject{o.text, o.issuer})
}

func (o *retainedOrder) UnmarshalJSON(data []byte) error {
	if data[0] != '{' {
		return json.Unmarshal(data, &o.text)
	}
	var object retainedOrderObject
	err := json.Unmarshal(data, &object)
	o.text, o.issuer = object.Text, object.Issuer
	return err
}

// publishStanding publishes the saved orders of r. The caller must hold f.orderMutex.
func (f *Fleet) publishStanding(conn *connection, r *robot) {
	var standing []retainedOrder
	for _, order := range r.copyJournal().Standing {
		standing = append(standing, retainedOrder{order.Text, order.Issuer})
	}
	message := &paho.Publish{Topic: f.config.getTopic(fleetapi.StandingTopic).Expand(r.Name), QoS: 1, Retain: true}
	if len(standing) > 0 { // an empty payload deletes the retained message
		message.Payload = mustMarshal(standing)
	}
	_ = conn.publishAsync(message) // the next link calls publishAllStanding
}

// publishAllStanding calls publishStanding for each robot with orders, because a broker can lose its retained messages.
func (f *Fleet) publishAllStanding(conn *connection) {
	for _, r := range f.listRobots() {
		if j := r.copyJournal(); j.hasOrders() {
			f.publishStanding(conn, r)
		}
	}
}

// verifyStandingOrders returns errMissingOrder if the broker retains an order that does not stand for a robot of this share.
func (f *Fleet) verifyStandingOrders(ctx context.Context) error {
	topic := f.config.getTopic(fleetapi.StandingTopic)
	var missingErr error
	onMessage := func(message *paho.Publish) {
		var retained []retainedOrder
		name, matches := topic.matchRobot(message.Topic)
		if !matches || !f.config.Share.Contains(name) || !f.config.allowsRobot(name) || json.Unmarshal(message.Payload, &retained) != nil {
			return
		}
		local := f.listStandingOrders(name)
		if i := slices.IndexFunc(retained, func(order retainedOrder) bool { return !slices.Contains(local, order) }); i >= 0 {
			path := filepath.Join(f.getOrdersDirectory(), escapeFileName(name)+journalExtension)
			missingErr = errors.Join(missingErr, fmt.Errorf("%w: %s was under %s before the share count changed: copy %s from its "+
				"old process, or delete the retained message on %s", errMissingOrder, name, mustMarshal(retained[i]), path, message.Topic))
		}
	}
	if err := f.readRetainedMessages(ctx, topic.Expand("+"), onMessage, func() {}); err != nil {
		return err
	}
	return missingErr
}

// listStandingOrders returns the standing orders of the robot robotName, or those that it would get if it joined.
func (f *Fleet) listStandingOrders(robotName string) (all []retainedOrder) {
	agent := f.newModelAgent(f.config.listGroups(robotName)...)
	if r := f.findRobot(robotName); r != nil {
		agent = r.Agent
	}
	for _, saved := range agent.SaveOrders() {
		all = append(all, retainedOrder{saved.Text, saved.Issuer})
	}
	return all
}
