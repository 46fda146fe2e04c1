package fleetapi

import (
	"time"

	"github.com/bridle/bridle/facts"
)

// MaxAuditEntries is the largest number of entries in one Reply.
const MaxAuditEntries = 1000

// Query requests data that is not published on change. It changes nothing. Set either Robot or Audit.
type Query struct {
	ID string `json:"id"`
	// Robot names the robot whose facts are requested. Only its share replies.
	Robot string `json:"robot,omitempty"`
	// Audit requests audit entries. Every share replies.
	Audit *AuditQuery `json:"audit,omitempty"`
}

// AuditQuery selects the newest Limit entries that are older than Before. Zero values select the newest MaxAuditEntries.
type AuditQuery struct {
	Before time.Time `json:"before,omitzero"`
	Limit  int       `json:"limit,omitempty"`
}

// Reply is one share's response to a Query. It has the same last topic level as the query.
type Reply struct {
	ID    string `json:"id"`
	Share string `json:"share"`
	Error string `json:"error,omitempty"`
	// Robot and Facts describe the robot's last tick. Call is its action with the arguments, such as "drive(speed: 2.0)".
	Robot *RobotState   `json:"robot,omitempty"`
	Call  string        `json:"call,omitempty"`
	Facts []facts.State `json:"facts,omitempty"`
	// Audit is sorted by time, oldest first.
	Audit []AuditEntry `json:"audit,omitempty"`
}
