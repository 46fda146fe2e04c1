package console

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/bridle/bridle/actuators/mqtt"
	"github.com/bridle/bridle/internal/fleetapi"
	"github.com/bridle/bridle/orders"
)

const (
	// maxRecentOrders is the number of an issuer's orders whose answers are kept.
	maxRecentOrders = 20
	// cancellationLifetime keeps a cancellation that waits at the broker from releasing robots much later.
	// Other orders do not expire, so a halt is in force when a stopped server returns.
	cancellationLifetime = 30 * time.Second
)

var orderIDPattern = regexp.MustCompile(`^[\w-]{1,64}$`)

// orderRequest is an order as a browser sends it. Its issuer comes only from the token.
type orderRequest struct {
	ID        string  `json:"id"`
	Target    string  `json:"target"`
	Text      string  `json:"text"`
	Overrides *string `json:"overrides,omitempty"`
}

// orderHistory holds one issuer's recent orders, oldest first.
type orderHistory struct {
	orders  []*sentOrder
	version int64
}

type sentOrder struct {
	orderRequest
	time time.Time
	// awaitedShares lists the shares that have yet to answer an order to a group, once one has.
	awaitedShares  []string
	answersByShare map[string]fleetapi.Answer
	publishErr     error
}

// orderView is an order with the summary of its answers.
type orderView struct {
	orderRequest
	Time int64 `json:"time"`
	// Status is pending, accepted, partial, refused or failed.
	Status        string        `json:"status"`
	Detail        string        `json:"detail"`
	AcceptedCount int           `json:"accepted_count"`
	Refusals      []refusalView `json:"refusals,omitempty"`
}

type refusalView struct {
	Detail string   `json:"detail"`
	Robots []string `json:"robots,omitempty"`
}

// sendOrder validates request and publishes it in the name of user. It returns before the order is answered.
func (f *Fleet) sendOrder(user User, request orderRequest) (orderView, error) {
	request.ID = cmp.Or(request.ID, rand.Text())
	order, err := f.registerOrder(user, request)
	if err != nil {
		return orderView{}, err
	}
	message := fleetapi.Order{ID: encodeOrderID(request.ID), Text: request.Text, Overrides: request.Overrides}
	if orders.IsCancellation(request.Text) {
		message.Expires = fmt.Append(nil, time.Now().Add(cancellationLifetime).Unix())
	}
	err = f.publishJSON(fleetapi.FormatOrderTopic(f.prefix, request.Target, user.Issuer), message)
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if err != nil {
		order.publishErr = err
		f.ordersByIssuer[user.Issuer].version = f.incrementVersion()
		return orderView{}, newStatusError(http.StatusServiceUnavailable, "%v", err)
	}
	return order.buildView(), nil
}

// encodeOrderID returns id, which matches orderIDPattern, as JSON.
func encodeOrderID(id string) json.RawMessage { return json.RawMessage(`"` + id + `"`) }

// registerOrder adds request to the user's history, unless it is invalid or the user's role forbids it.
func (f *Fleet) registerOrder(user User, request orderRequest) (*sentOrder, error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	switch {
	case user.Role != Operator && user.Role != Supervisor:
		return nil, newStatusError(http.StatusForbidden, "the role %s cannot give orders", user.Role)
	case request.Overrides != nil && user.Role != Supervisor:
		return nil, newStatusError(http.StatusForbidden, "only the role supervisor can override another issuer's order")
	case !orderIDPattern.MatchString(request.ID):
		return nil, newStatusError(http.StatusBadRequest, "id must have 1 to 64 letters, digits, - and _")
	case strings.TrimSpace(request.Text) == "" || len(request.Text) > orders.MaxText:
		return nil, newStatusError(http.StatusBadRequest, "text must have 1 to %d bytes", orders.MaxText)
	case f.robots[request.Target] == nil && !f.settings.isGroup(request.Target):
		// A server would create a robot with that name.
		return nil, newStatusError(http.StatusBadRequest, "target %.80q is not a robot, a group or %s", request.Target, fleetapi.All)
	}
	order := &sentOrder{orderRequest: request, time: time.Now(), answersByShare: map[string]fleetapi.Answer{}}
	history := cmp.Or(f.ordersByIssuer[user.Issuer], &orderHistory{})
	history.orders = slices.DeleteFunc(history.orders, func(previous *sentOrder) bool { return previous.ID == request.ID })
	history.orders = append(history.orders[max(len(history.orders)-maxRecentOrders+1, 0):], order)
	history.version = f.incrementVersion()
	f.ordersByIssuer[user.Issuer] = history
	return order, nil
}

func (f *Fleet) addAnswer(target string, answer fleetapi.Answer) {
	history := f.ordersByIssuer[answer.Issuer]
	if history == nil {
		return
	}
	for _, order := range history.orders {
		if order.Target == target && slices.Equal(encodeOrderID(order.ID), answer.ID) {
			order.addAnswer(answer)
			history.version = f.incrementVersion()
		}
	}
}

// addAnswer keeps each share's first answer. The name of a share gives the number of shares that must answer.
func (o *sentOrder) addAnswer(answer fleetapi.Answer) {
	shareName := ""
	if answer.GroupResult != nil {
		shareName = answer.Share
	}
	if _, isKnown := o.answersByShare[shareName]; isKnown {
		return
	}
	o.answersByShare[shareName] = answer
	o.awaitedShares = nil
	var answering mqtt.Share
	if answering.UnmarshalText([]byte(shareName)) != nil {
		return
	}
	for index := range answering.Count {
		name := mqtt.Share{Index: index + 1, Count: answering.Count}.String()
		if _, hasAnswered := o.answersByShare[name]; !hasAnswered {
			o.awaitedShares = append(o.awaitedShares, name)
		}
	}
}

func (o *sentOrder) buildView() orderView {
	view := orderView{orderRequest: o.orderRequest, Time: o.time.UnixMilli(), Status: "pending"}
	isAccepted := false
	for _, shareName := range slices.Sorted(maps.Keys(o.answersByShare)) {
		answer := o.answersByShare[shareName]
		isAccepted = isAccepted || answer.Status == orders.Accepted
		view.addAnswer(answer)
	}
	switch {
	case len(o.answersByShare) == 0 && errors.Is(o.publishErr, mqtt.ErrNotPublished):
		view.Status, view.Detail = "failed", o.publishErr.Error()
	case len(o.answersByShare) == 0 && o.publishErr != nil:
		view.Detail = "The broker did not acknowledge it, so it may or may not arrive: " + o.publishErr.Error()
	case len(o.answersByShare) == 0:
	case len(o.awaitedShares) > 0:
		view.Detail = "Server " + strings.Join(o.awaitedShares, ", ") + " has not answered."
	case !isAccepted:
		view.Status = "refused"
		if len(view.Refusals) == 1 {
			view.Refusals[0].Robots = nil
		}
	case len(view.Refusals) == 0:
		view.Status = "accepted"
	case orders.IsCancellation(o.Text):
		// A robot that lacks the order refuses its cancellation, which is no failure.
		view.Status, view.Refusals = "accepted", nil
	default:
		view.Status = "partial"
	}
	return view
}

func (v *orderView) addAnswer(answer fleetapi.Answer) {
	var refusedRobots []string
	robotCount := 1
	if answer.GroupResult != nil {
		refusedRobots, robotCount = answer.RefusedRobots, answer.RobotCount
	}
	if answer.Status == orders.Accepted {
		v.AcceptedCount += robotCount - len(refusedRobots)
	}
	if answer.IsSilent {
		v.Detail = "The robot is silent."
	}
	if answer.Hint != "" && orders.IsCancellation(answer.Text) && !answer.IsSilent {
		v.Detail = "To cancel another issuer's order, choose Override beside it."
	}
	if answer.Refusal == nil {
		return
	}
	detail := answer.Refusal.Cited()
	index := slices.IndexFunc(v.Refusals, func(refusal refusalView) bool { return refusal.Detail == detail })
	if index < 0 {
		index = len(v.Refusals)
		v.Refusals = append(v.Refusals, refusalView{Detail: detail})
	}
	v.Refusals[index].Robots = append(v.Refusals[index].Robots, refusedRobots...)
}
