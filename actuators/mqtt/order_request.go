package mqtt

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/eclipse/paho.golang/paho"

	"github.com/bridle/bridle/internal/fleetapi"
	"github.com/bridle/bridle/internal/mapping"
	"github.com/bridle/bridle/orders"
	"github.com/bridle/bridle/refusals"
)

const maxOrderIDSize = 128

// orderRequest is a parsed order, with the target and the issuer of its topic. A plain-text order has only Text.
type orderRequest struct {
	fleetapi.Order
	target     string
	isRetained bool
	// err, if not nil, is why the order must be refused.
	err error
}

// parseOrderMessage returns the request in message, or false if message is not an order.
func (c *Config) parseOrderMessage(message *paho.Publish) (orderRequest, bool) {
	levels, isOrder := strings.CutPrefix(message.Topic, c.getTopic(fleetapi.OrdersTopic).Expand(""))
	if !isOrder || len(message.Payload) == 0 {
		return orderRequest{}, false
	}
	target, issuer, _ := strings.Cut(levels, "/")
	request := orderRequest{target: target, isRetained: message.Retain}
	request.Order, request.err = parseOrder(message.Payload)
	claimedIssuer := request.Issuer
	request.Issuer = orders.Clip(issuer)
	switch issuerErr := ValidateName(issuer); {
	case issuer != "" && issuerErr != nil:
		request.err = fmt.Errorf("its issuer is not valid: %w", issuerErr)
	case request.err != nil:
	case claimedIssuer != "" && claimedIssuer != issuer:
		request.err = fmt.Errorf("the topic names the issuer, and the JSON has another: publish it on %s", fleetapi.FormatOrderTopic(c.Prefix, target, claimedIssuer))
	case request.Overrides != nil && !slices.Contains(c.Supervisors, issuer):
		request.err = fmt.Errorf("only the mapping file's supervisors can cancel another issuer's orders, and %q is not one", issuer)
	}
	return request, true
}

func parseOrder(payload []byte) (order fleetapi.Order, err error) {
	if len(payload) > MaxPayloadSize {
		return order, errTooLarge
	}
	payload = mapping.TrimPayload(payload)
	if bytes.HasPrefix(payload, []byte("{")) {
		err = json.Unmarshal(payload, &order)
	} else if json.Unmarshal(payload, &order.Text) != nil {
		order.Text = string(payload)
	}
	order.Text, order.Issuer = orders.Clip(order.Text), orders.Clip(order.Issuer)
	if order.Overrides != nil {
		order.Overrides = new(orders.Clip(*order.Overrides))
	}
	if string(order.ID) == "null" || string(order.ID) == `""` {
		order.ID = nil
	}
	switch {
	case len(order.ID) > maxOrderIDSize:
		return fleetapi.Order{Text: order.Text}, fmt.Errorf("its id has more than %d bytes", maxOrderIDSize)
	case err != nil || order.Text == "":
		order.Text = cmp.Or(order.Text, orders.Clip(string(payload))) // the audit log shows what was sent
		return order, errors.New(`it must be a phrase, or JSON such as {"id":"7","text":"halt"}`)
	case order.Expires == nil || string(order.Expires) == "null":
		return order, nil
	}
	expiresPath := mapping.NewPath("expires")
	expiryTime, err := mapping.ParseTimeField(expiresPath, expiresPath.FindScalar(payload))
	if err == nil && time.Now().After(expiryTime) {
		err = errors.New("it has expired")
	}
	return order, err
}

func newAgentRequest(text, issuer string, overrides *string) orders.Request {
	request := orders.Request{Text: text, Issuer: issuer}
	if overrides != nil {
		request.Override, request.Owner = true, *overrides
	}
	return request
}

func (r orderRequest) toAgentRequest() orders.Request {
	return newAgentRequest(r.Text, r.Issuer, r.Overrides)
}

// orderAnswer is an answer, with the target on whose topic it is published.
type orderAnswer struct {
	fleetapi.Answer
	target string
	// time precedes the first tick on which the order acts.
	time time.Time
	// isAudited is set if the audit log has the order.
	isAudited bool
}

// newAnswer returns an answer to r that has the status refused.
func (r orderRequest) newAnswer() *orderAnswer {
	answer := fleetapi.Answer{ID: r.ID, Text: r.Text, Issuer: r.Issuer, Overrides: r.Overrides, Status: orders.Refused, Standing: []string{}}
	return &orderAnswer{Answer: answer, target: r.target, time: time.Now()}
}

// admit reports whether r must be applied. If it is invalid, or has an ID that is in history, admit completes answer instead.
func (r orderRequest) admit(history answerHistory, answer *orderAnswer) bool {
	previous, isKnownID := history.findAnswer(r.Issuer, string(r.ID))
	switch {
	case r.isRetained:
		answer.setRefusal(errRetained)
	case isKnownID && newAgentRequest(previous.Text, previous.Issuer, previous.Overrides) != r.toAgentRequest():
		answer.setRefusal(fmt.Errorf("its id was already used for another order, %q", previous.Text))
	case isKnownID:
		answer.Status, answer.IsRepeated, answer.isAudited = previous.Status, true, !previous.IsUnaudited
		if previous.Status == orders.Refused {
			answer.setRefusal(errors.New("it was refused when its id was first used"))
		}
	case r.err != nil:
		answer.setRefusal(r.err)
	default:
		return true
	}
	return false
}

func (a *orderAnswer) setResult(result orders.Answer) {
	a.Status, a.Refusal, a.LapsesAfter = result.Status, result.Refusal, result.LapsesAfter
}

func (a *orderAnswer) setStanding(standing []orders.Standing) {
	hasNamedIssuer := slices.ContainsFunc(standing, func(order orders.Standing) bool { return order.Issuer != "" })
	for _, order := range standing {
		a.Standing = append(a.Standing, order.Text)
		if hasNamedIssuer {
			a.Issuers = append(a.Issuers, order.Issuer)
		}
	}
}

func (a *orderAnswer) setRefusal(cause error) {
	a.Refusal = &refusals.Refusal{Stage: refusals.Objective, Reason: refusals.Unmappable, Detail: "the order is not applied: " + cause.Error()}
}

func (a *orderAnswer) toAuditEntry(share Share) fleetapi.AuditEntry {
	return a.NewAuditEntry(a.time, a.target, share.String())
}

// maxAnsweredOrders is the number of order IDs that are kept for each target, for duplicate detection.
const maxAnsweredOrders = 1000

// answerHistory holds the latest orders to one target that had an ID.
type answerHistory []answeredOrder

type answeredOrder struct {
	ID     string        `msgpack:"id"` // JSON text
	Text   string        `msgpack:"text"`
	Status orders.Status `msgpack:"status"`
	Issuer string        `msgpack:"issuer,omitempty"`
	// Overrides is the issuer whose orders a supervisor's cancellation acted on, or nil.
	Overrides *string `msgpack:"overrides,omitempty"`
	// IsUnaudited is set until the audit log has the order. A tick can save the journal, and the process can stop, before that.
	IsUnaudited bool `msgpack:"unaudited,omitempty"`
}

func (h answerHistory) appendAnswer(answer *orderAnswer) answerHistory {
	if answer.ID == nil {
		return h
	}
	return append(h[max(len(h)-maxAnsweredOrders+1, 0):], answeredOrder{string(answer.ID), answer.Text, answer.Status, answer.Issuer, answer.Overrides, !answer.isAudited})
}

// markAudited returns a copy of h in which the order of answer is audited.
func (h answerHistory) markAudited(answer *orderAnswer) answerHistory {
	h = slices.Clone(h)
	for i, order := range h {
		if order.ID == string(answer.ID) && order.Issuer == answer.Issuer {
			h[i].IsUnaudited = false
		}
	}
	return h
}

// findAnswer looks id up among the orders of issuer, because two issuers may choose the same ID.
func (h answerHistory) findAnswer(issuer, id string) (answeredOrder, bool) {
	index := slices.IndexFunc(h, func(answer answeredOrder) bool { return answer.ID == id && answer.Issuer == issuer })
	if index < 0 {
		return answeredOrder{}, false
	}
	return h[index], true
}
