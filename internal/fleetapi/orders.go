package fleetapi

import (
	"encoding/json"
	"time"

	"github.com/bridle/bridle/orders"
	"github.com/bridle/bridle/refusals"
)

// Order is an order, a cancellation or an override. Its topic gives the target and the issuer.
type Order struct {
	// ID is any JSON value of at most 128 bytes. An order is applied once for each target, issuer and ID.
	ID   json.RawMessage `json:"id,omitempty"`
	Text string          `json:"text"`
	// Issuer must be empty, or equal to the issuer in the topic.
	Issuer string `json:"issuer,omitempty"`
	// Overrides is the issuer whose orders a supervisor cancels, or nil. It is empty for the unnamed issuer.
	Overrides *string `json:"overrides,omitempty"`
	// Expires is the time after which the order is refused, in Unix seconds or RFC 3339.
	Expires json.RawMessage `json:"expires,omitempty"`
}

// Answer is the response to an Order, or the notification of a lapse. Every share answers an order to a group or to All.
type Answer struct {
	ID        json.RawMessage `json:"id,omitempty"`
	Text      string          `json:"text"`
	Issuer    string          `json:"issuer,omitempty"`
	Overrides *string         `json:"overrides,omitempty"`
	// Status, for a group, is refused only if the order changed nothing in the share.
	Status orders.Status `json:"status"`
	// LapsesAfter is the number of ticks for which a timed order stands.
	LapsesAfter int64 `json:"lapses_after,omitempty"`
	// Refusal is the cause of the refusal, or that of the first robot in RefusedRobots.
	Refusal *refusals.Refusal `json:"refusal,omitempty"`
	// IsRepeated is set if the ID and the text were answered before. The order was not applied again.
	IsRepeated bool `json:"repeated,omitempty"`
	// Standing lists the target's standing orders after this one.
	Standing []string `json:"standing"`
	// Issuers has the issuer of each element of Standing. It is nil if none has a name.
	Issuers []string `json:"issuers,omitempty"`
	// IsSilent is set if the target is a robot that is not reporting, for example because its name is misspelled.
	IsSilent bool `json:"silent,omitempty"`
	// Hint describes the order that the issuer probably meant, if this one had less effect.
	Hint string `json:"hint,omitempty"`
	*GroupResult
}

// GroupResult holds the members that an Answer has only if its target is a group or All.
type GroupResult struct {
	Share string `json:"share"`
	// RobotCount is the number of the share's robots that were given the order, including those that refused it.
	RobotCount    int      `json:"robots"`
	RefusedRobots []string `json:"refused"`
}

// AuditKind classifies an AuditEntry.
type AuditKind string

// The kinds of AuditEntry.
const (
	OrderEntry        AuditKind = "order"
	CancellationEntry AuditKind = "cancellation"
	OverrideEntry     AuditKind = "override"
	LapseEntry        AuditKind = "lapse"
)

// AuditEntry is one record of a share's audit log.
type AuditEntry struct {
	Time   time.Time     `json:"time"`
	Issuer string        `json:"issuer"`
	Target string        `json:"target"`
	Text   string        `json:"text"`
	Status orders.Status `json:"status"`
	Kind   AuditKind     `json:"kind"`
	Share  string        `json:"share"`

	ID        json.RawMessage `json:"id,omitempty"`
	Overrides *string         `json:"overrides,omitempty"`
	// Cause is the detail of the refusal, or the origin of an order that did not arrive on an order topic.
	Cause         string   `json:"cause,omitempty"`
	RefusedRobots []string `json:"refused,omitempty"`
}

// NewAuditEntry returns the record of a, which share gave at answerTime to an order for target.
func (a Answer) NewAuditEntry(answerTime time.Time, target, share string) AuditEntry {
	entry := AuditEntry{
		Time: answerTime.UTC(), Issuer: a.Issuer, Target: orders.Clip(target), Text: a.Text, Status: a.Status, Kind: OrderEntry,
		Share: share, ID: a.ID, Overrides: a.Overrides,
	}
	switch {
	case a.Status == orders.Lapsed:
		entry.Kind = LapseEntry
	case a.Overrides != nil:
		entry.Kind = OverrideEntry
	case orders.IsCancellation(a.Text):
		entry.Kind = CancellationEntry
	}
	if a.Refusal != nil {
		entry.Cause = a.Refusal.Detail
	}
	if a.GroupResult != nil {
		entry.RefusedRobots = a.RefusedRobots
	}
	return entry
}
