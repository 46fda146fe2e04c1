// Package fleetapi defines the topics and the JSON messages between "bridle serve" and its operators' clients. See docs/mqtt.md.
package fleetapi

// All is the target that addresses every robot. No robot or group may have this name.
const All = "all"

// DefaultPrefix is the first level of a fleet's topics, unless its mapping file sets another.
const DefaultPrefix = "bridle"

// Kind is the level of a topic that follows the fleet's prefix.
type Kind string

// The kinds of topic. Each comment gives the remaining levels, and the message.
const (
	OrdersTopic    Kind = "orders"    // TARGET or TARGET/ISSUER: an Order, or a bare phrase
	AnswersTopic   Kind = "answers"   // TARGET: an Answer
	RobotsTopic    Kind = "robots"    // ROBOT: a retained RobotState
	StatusTopic    Kind = "status"    // SHARE: a retained Status
	FleetTopic     Kind = "fleet"     // SHARE: a retained FleetState
	PositionsTopic Kind = "positions" // SHARE: a retained Positions
	AuditTopic     Kind = "audit"     // SHARE: an array of new AuditEntry values
	QueriesTopic   Kind = "queries"   // CLIENT: a Query
	RepliesTopic   Kind = "replies"   // CLIENT: a Reply
	StandingTopic  Kind = "standing"  // ROBOT: the saved orders, for a change of the share count
	SyncTopic      Kind = "sync"      // SHARE: the token that marks the end of the queued orders
)

// Kinds lists every Kind.
var Kinds = []Kind{OrdersTopic, AnswersTopic, RobotsTopic, StatusTopic, FleetTopic, PositionsTopic, AuditTopic, QueriesTopic, RepliesTopic, StandingTopic, SyncTopic}

// FormatTopic returns prefix/kind/name. With "+" as name, the result is a topic filter.
func FormatTopic(prefix string, kind Kind, name string) string {
	return prefix + "/" + string(kind) + "/" + name
}

// FormatOrderTopic returns the topic on which issuer, which may be empty, sends orders to target.
func FormatOrderTopic(prefix, target, issuer string) string {
	topic := FormatTopic(prefix, OrdersTopic, target)
	if issuer == "" {
		return topic
	}
	return topic + "/" + issuer
}
