package mqtt

import (
	"crypto/rand"
	"fmt"
	"path/filepath"
	"time"

	"github.com/bridle/bridle/internal/replace"
	"github.com/bridle/bridle/internal/stored"
	"github.com/bridle/bridle/orders"
	"github.com/bridle/bridle/runtime"
)

var journalFormat = stored.Format{Name: "bridle journal", Version: 2}

const journalExtension = ".orders"

// journal is the persistent state of one robot. Format version 1 has no issuers, and no field after Answered.
type journal struct {
	RobotName string         `msgpack:"robot"`
	Standing  []orders.Saved `msgpack:"standing"`
	Answered  answerHistory  `msgpack:"answered"`
	// Snapshot is the agent's state, which includes the orders of Standing.
	Snapshot []byte `msgpack:"snapshot,omitempty"`
	// ReservedActivation is an upper bound on the activation numbers that have been published.
	ReservedActivation int64 `msgpack:"reserved_activation,omitempty"`
	// Timestamps lets a restarted process reject the readings that are older than Snapshot.
	Timestamps []sourceTimestamp `msgpack:"timestamps,omitempty"`
	// SaveID is random for each call of save. A revision applies only to the journal with the same SaveID.
	SaveID string `msgpack:"save_id,omitempty"`
	// Revision counts the calls of saveRevision since save.
	Revision int64 `msgpack:"revision,omitempty"`
	// Sequence is that of the last order that the robot was given. It has had every earlier order to Groups.
	Sequence int64    `msgpack:"sequence,omitempty"`
	Groups   []string `msgpack:"groups,omitempty"`
	// Share names the group journal that has the orders after Sequence.
	Share string `msgpack:"share,omitempty"`
	// SaveUnixMicro is the time of Snapshot, and TickPeriod the period at which the robot ticked.
	SaveUnixMicro int64         `msgpack:"save_unix_us,omitempty"`
	TickPeriod    time.Duration `msgpack:"tick_period,omitempty"`
	// Lapses holds those that are not yet in the audit log.
	Lapses []lapse `msgpack:"lapses,omitempty"`
}

// sourceTimestamp is the time field of the last accepted reading on a topic.
type sourceTimestamp struct {
	Topic    string `msgpack:"topic"`
	UnixNano int64  `msgpack:"unix_ns"`
}

// findTimestamp returns the saved timestamp of topic, or the zero time.
func (j *journal) findTimestamp(topic Topic) time.Time {
	for _, saved := range j.Timestamps {
		if saved.Topic == string(topic) {
			return time.Unix(0, saved.UnixNano)
		}
	}
	return time.Time{}
}

// getShare returns the share that last saved j, or the zero value.
func (j *journal) getShare() (share Share) {
	if share.UnmarshalText([]byte(j.Share)) != nil {
		return Share{}
	}
	return share
}

// save writes the standing orders and the state of agent to the robot's file in directory, atomically and durably.
func (j *journal) save(directory string, agent *runtime.Agent) error {
	j.captureState(agent)
	j.SaveID, j.Revision = rand.Text(), 0
	if err := replace.File(filepath.Join(directory, j.getFileName()), journalFormat.Encode(j)); err != nil {
		return j.wrapSaveError(err)
	}
	return nil
}

func (j *journal) captureState(agent *runtime.Agent) {
	j.Standing, j.Snapshot, j.SaveUnixMicro = agent.SaveOrders(), agent.Snapshot(), time.Now().UnixMicro()
}

func (j *journal) wrapSaveError(err error) error {
	return fmt.Errorf("saving the orders and the state of %s: %w", j.RobotName, err)
}

func (j *journal) hasOrders() bool { return len(j.Standing)+len(j.Answered)+len(j.Lapses) > 0 }

func (j *journal) getFileName() string { return escapeFileName(j.RobotName) + journalExtension }

func (f *Fleet) getOrdersDirectory() string { return filepath.Join(f.config.StateDirectory, "orders") }
