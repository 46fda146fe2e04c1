package orders

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bridle/bridle/internal/lang/core"
	"github.com/bridle/bridle/refusals"
)

// Request is an unparsed order or cancellation.
type Request struct {
	Text string
	// Issuer is the sender's name, or empty. A request cancels and replaces only its issuer's own orders.
	Issuer string
	// Override marks a supervisor's request: Text must be a cancellation, and applies to the orders of Owner.
	Override bool
	Owner    string
}

// Status is the result of a request.
type Status string

// An accepted request adds a standing order or cancels the matching ones. A refused request changes nothing.
const (
	Accepted Status = "accepted"
	Refused  Status = "refused"
	// Lapsed answers no request: a tick reports it for an order whose time has passed, or whose until is true.
	Lapsed Status = "lapsed"
)

// Answer is an agent's response to a request.
type Answer struct {
	Text   string `json:"text"`
	Issuer string `json:"issuer,omitempty"`
	// Overrides is the issuer whose orders a supervisor's request acts on, and nil for any other request.
	Overrides *string `json:"overrides,omitempty"`
	Status    Status  `json:"status"`
	// LapsesAfter is the number of ticks for which an accepted order stands, or zero if it is not timed.
	LapsesAfter int64             `json:"lapses_after,omitempty" msgpack:",omitempty"`
	Refusal     *refusals.Refusal `json:"-"`
}

// Err is the refusal as an error, or nil.
func (a Answer) Err() error {
	if a.Refusal == nil {
		return nil
	}
	return a.Refusal
}

func newAnswer(request Request, refusal *refusals.Refusal) Answer {
	answer := Answer{Text: request.Text, Issuer: request.Issuer, Status: Accepted, Refusal: refusal}
	if request.Override {
		answer.Overrides = new(request.Owner)
	}
	if refusal != nil {
		answer.Status = Refused
	}
	return answer
}

// Clip returns text as valid UTF-8 for storage, truncated to a few bytes more than MaxText.
func Clip(text string) string {
	const maxLength = MaxText + 8
	return strings.ToValidUTF8(text[:min(len(text), maxLength)], "?")
}

// Apply returns the objective that results from request, and the answer to request.
func (o *Objective) Apply(request Request) (*Objective, Answer) {
	b := o.book
	b.mutex.Lock()
	next := b.transitions[transition{o, request}]
	b.mutex.Unlock()
	if next != nil {
		return next, newAnswer(request, nil)
	}
	// Clone the strings: they are retained, and a C host's buffers are valid only during the call.
	request.Text, request.Issuer, request.Owner = strings.Clone(request.Text), strings.Clone(request.Issuer), strings.Clone(request.Owner)
	words, duration, refusal := b.resolveTimedWords(Clip(request.Text))
	standing, refusal := o.applyToStanding(request, words, duration, refusal)
	if refusal != nil {
		return o, newAnswer(request, refusal)
	}
	next = b.findObjective(standing)
	answer := newAnswer(request, nil)
	if words[0] != core.Cancel {
		answer.LapsesAfter = duration
	}
	if max(o.Len(), next.Len()) <= maxCachedOrders && duration == 0 {
		b.mutex.Lock()
		defer b.mutex.Unlock()
		if len(b.transitions) == maxCachedTransitions {
			clear(b.transitions)
		}
		b.transitions[transition{o, request}] = next
	}
	return next, answer
}

// applyToStanding applies request, for which resolveTimedWords gave words, duration and textRefusal.
func (o *Objective) applyToStanding(request Request, words []string, duration int64, textRefusal *refusals.Refusal) (standingOrders, *refusals.Refusal) {
	isCancellation := len(words) > 0 && words[0] == core.Cancel
	switch {
	case len(request.Text) > MaxText:
		return o.standing, refuseText("", "an order has at most %d bytes", MaxText)
	case len(request.Issuer) > MaxIssuer:
		return o.standing, refuseText(request.Text, "the name of an issuer has at most %d bytes", MaxIssuer)
	case textRefusal != nil:
		return o.standing, textRefusal
	case request.Override && !isCancellation:
		return o.standing, refuseText(request.Text, "only a cancellation can override another issuer's orders")
	case request.Override:
		return o.cancelOrders(request.Text, request.Owner, words[1:], duration)
	case isCancellation:
		return o.cancelOrders(request.Text, request.Issuer, words[1:], duration)
	}
	return o.addOrder(request, words, duration)
}

func (o *Objective) addOrder(request Request, words []string, duration int64) (standingOrders, *refusals.Refusal) {
	added, refusal := o.book.parseOrder(request.Text, words)
	if refusal != nil {
		return o.standing, refusal
	}
	added.Issuer, added.duration = request.Issuer, duration
	standing := o.standing
	for key, existing := range o.standing.all() {
		losesDemand := existing.findDemand() != nil && added.findDemand() != nil
		switch {
		case existing.Issuer != added.Issuer:
		case existing.isReplacedBy(added), losesDemand && !existing.isRestriction():
			standing.SortedMap = standing.Delete(key)
		case losesDemand:
			existing.isDemandReplaced = true
			standing.SortedMap = standing.Set(key, existing)
		}
	}
	if standing.Len() >= MaxStanding {
		return o.standing, refuseText(request.Text, "%d orders already stand: cancel some first", MaxStanding)
	}
	return standing.appendOrder(added), nil
}

// cancelOrders removes the standing orders of owner that match words and, unless it is zero, duration.
func (o *Objective) cancelOrders(text, owner string, words []string, duration int64) (standingOrders, *refusals.Refusal) {
	cancelsAll := slices.Equal(words, []string{"all"})
	target, _ := o.book.parseOrder(text, words)
	standing := o.standing
	var suggestions, otherIssuers []string
	for key, existing := range o.standing.all() {
		isMatch := cancelsAll || existing.countMatches(target, instance.equals) > 0 && (duration == 0 || duration == existing.duration)
		switch {
		case existing.Issuer == owner && isMatch:
			standing.SortedMap = standing.Delete(key)
		case existing.Issuer == owner:
			suggestions = append(suggestions, core.Cancel+" "+existing.Text)
		case isMatch:
			otherIssuers = append(otherIssuers, describeIssuer(existing.Issuer))
		}
	}
	switch {
	case cancelsAll || standing.Len() < o.standing.Len():
		return standing, nil
	case otherIssuers != nil:
		return standing, refuseText(text, "%q names no standing order of %s: that order is from %s, and only its issuer or a supervisor can cancel it",
			text, describeIssuer(owner), otherIssuers[0])
	}
	return standing, o.book.addSuggestions(refuseText(text, "%q names no standing order", text), core.Words(text), suggestions)
}

func describeIssuer(issuer string) string {
	if issuer == "" {
		return "the unnamed issuer"
	}
	return fmt.Sprintf("%q", issuer)
}

// describe returns the order's text in quotes, with its issuer if it has one.
func (s Standing) describe() string {
	if s.Issuer == "" {
		return fmt.Sprintf("%q", s.Text)
	}
	return fmt.Sprintf("%q from %q", s.Text, s.Issuer)
}
