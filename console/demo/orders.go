package demo

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/bridle/bridle/internal/fleetapi"
	"github.com/bridle/bridle/orders"
)

// Publish implements console.Transport, for the topics of orders and queries.
func (w *Warehouse) Publish(topic string, payload []byte) error {
	if clientID, isQuery := strings.CutPrefix(topic, fleetapi.FormatTopic(fleetapi.DefaultPrefix, fleetapi.QueriesTopic, "")); isQuery {
		var query fleetapi.Query
		if err := json.Unmarshal(payload, &query); err != nil {
			return err
		}
		return w.runTask(func() error {
			w.answerQuery(clientID, query)
			return nil
		})
	}
	var order fleetapi.Order
	if err := json.Unmarshal(payload, &order); err != nil {
		return err
	}
	target, issuer, _ := strings.Cut(strings.TrimPrefix(topic, fleetapi.FormatOrderTopic(fleetapi.DefaultPrefix, "", "")), "/")
	request := orders.Request{Text: order.Text, Issuer: issuer}
	if order.Overrides != nil {
		request.Override, request.Owner = true, *order.Overrides
	}
	return w.runTask(func() error { return w.applyOrder(target, order.ID, request) })
}

// Submit is a play.OrderHandler that also audits request. Its target is all, or the robot that its text starts with.
func (w *Warehouse) Submit(request orders.Request) (orders.Answer, error) {
	now := time.Now()
	answer, err := w.game.Submit(request)
	if err != nil {
		return answer, err
	}
	target := fleetapi.All
	if name, text, found := strings.Cut(request.Text, ":"); found && slices.Contains(w.game.TrackNames, name) {
		target, request.Text = name, strings.TrimSpace(text)
	}
	entry := newAuditEntry(now, target, fleetapi.Answer{Text: request.Text, Issuer: request.Issuer, Overrides: answer.Overrides, Status: answer.Status, Refusal: answer.Refusal})
	return answer, w.runTask(func() error { return w.appendAudit(entry) })
}

// applyOrder gives request to each robot of target, audits it, and answers it. It is accepted if any robot accepts it.
func (w *Warehouse) applyOrder(target string, id json.RawMessage, request orders.Request) error {
	now, indices := time.Now(), w.indicesByTarget[target]
	answer := fleetapi.Answer{ID: id, Text: request.Text, Issuer: request.Issuer, Status: orders.Refused}
	groupResult := &fleetapi.GroupResult{Share: shareName, RobotCount: len(indices)}
	for _, index := range indices {
		result := w.game.Agents[index].Submit(request)
		answer.Overrides = result.Overrides
		if result.Refusal == nil {
			answer.Status = orders.Accepted
			continue
		}
		groupResult.RefusedRobots = append(groupResult.RefusedRobots, w.game.TrackNames[index])
		if answer.Refusal == nil {
			answer.Refusal = result.Refusal
		}
	}
	if !slices.Contains(w.game.TrackNames, target) {
		answer.GroupResult = groupResult
		w.addGroupOrder(target, request, now)
	}
	if err := w.appendAudit(newAuditEntry(now, target, answer)); err != nil {
		return err
	}
	w.publishMessage(fleetapi.AnswersTopic, target, answer)
	return nil
}

func newAuditEntry(now time.Time, target string, answer fleetapi.Answer) fleetapi.AuditEntry {
	return answer.NewAuditEntry(now, target, shareName)
}

func (w *Warehouse) appendAudit(entries ...fleetapi.AuditEntry) error {
	if len(entries) == 0 {
		return nil
	}
	if err := w.auditLog.Append(entries...); err != nil {
		return err
	}
	w.publishMessage(fleetapi.AuditTopic, shareName, entries)
	return nil
}

// auditLapses appends an entry for each order that lapsed on the last tick: one for all robots of a group order.
// It must precede pruneGroupOrders.
func (w *Warehouse) auditLapses(now time.Time) error {
	var entries []fleetapi.AuditEntry
	for index, agent := range w.game.Agents {
		decision, _ := agent.LastDecision()
		for _, answer := range decision.Orders() {
			if answer.Status != orders.Lapsed {
				continue
			}
			target := w.game.TrackNames[index]
			for _, order := range w.groupOrders {
				if order.Text == answer.Text && order.Issuer == answer.Issuer && slices.Contains(w.indicesByTarget[order.Target], index) {
					target = order.Target
				}
			}
			isListed := func(entry fleetapi.AuditEntry) bool {
				return entry.Target == target && entry.Text == answer.Text && entry.Issuer == answer.Issuer
			}
			if !slices.ContainsFunc(entries, isListed) {
				entries = append(entries, newAuditEntry(now, target, fleetapi.Answer{Text: answer.Text, Issuer: answer.Issuer, Status: answer.Status}))
			}
		}
	}
	return w.appendAudit(entries...)
}

// addGroupOrder records the standing order that request makes, if any.
func (w *Warehouse) addGroupOrder(target string, request orders.Request, now time.Time) {
	agent := w.getPolicy().NewAgent()
	agent.Submit(request)
	for _, order := range fleetapi.ConvertStanding(agent.Standing(), tickPeriod, now) {
		w.groupOrders = slices.DeleteFunc(w.groupOrders, func(other fleetapi.GroupOrder) bool {
			return other.Target == target && other.StandingOrder == order
		})
		w.groupOrders = append(w.groupOrders, fleetapi.GroupOrder{StandingOrder: order, Target: target})
		w.publishFleetState()
	}
}

// pruneGroupOrders removes each group order that none of its robots has any longer.
func (w *Warehouse) pruneGroupOrders() {
	previousCount := len(w.groupOrders)
	w.groupOrders = slices.DeleteFunc(w.groupOrders, func(order fleetapi.GroupOrder) bool {
		isEqual := func(standing orders.Standing) bool {
			return standing.Text == order.Text && standing.Issuer == order.Issuer
		}
		hasOrder := func(index int) bool { return slices.ContainsFunc(w.game.Agents[index].Standing(), isEqual) }
		return !slices.ContainsFunc(w.indicesByTarget[order.Target], hasOrder)
	})
	if len(w.groupOrders) < previousCount {
		w.publishFleetState()
	}
}
