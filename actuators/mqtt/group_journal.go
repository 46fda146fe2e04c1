package mqtt

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bridle/bridle/internal/replace"
	"github.com/bridle/bridle/internal/stored"
	"github.com/bridle/bridle/orders"
)

var groupJournalFormat = stored.Format{Name: "bridle group journal", Version: 1}

const groupJournalExtension = ".groups"

// groupJournal is a share's persistent record of the orders to groups and to all. One write of it makes
// an order durable for any number of robots. A published value is immutable.
type groupJournal struct {
	// Standing holds the orders that bind a robot when it joins, oldest first.
	Standing []groupOrder `msgpack:"standing"`
	// Pending is a write-ahead log: the orders and cancellations that some robot's journal may lack.
	Pending  []groupOrder    `msgpack:"pending"`
	Answered []targetHistory `msgpack:"answered"`
	// Sequence is that of the last order or cancellation.
	Sequence int64 `msgpack:"sequence"`
}

// groupOrder is an order or a cancellation whose target is a group or all.
type groupOrder struct {
	Sequence  int64   `msgpack:"sequence"`
	Target    string  `msgpack:"target"`
	Text      string  `msgpack:"text"`
	Issuer    string  `msgpack:"issuer,omitempty"`
	Overrides *string `msgpack:"overrides,omitempty"`
	// ExceptGroups lists the groups for which the order was later cancelled or replaced.
	ExceptGroups []string `msgpack:"except,omitempty"`
	// Saved lets a restart verify that a changed policy does not loosen the order. It is nil for a cancellation.
	Saved []orders.Saved `msgpack:"saved,omitempty"`
	// EndUnixMicro is the time at which a timed order lapses, or zero.
	EndUnixMicro int64 `msgpack:"end_unix_us,omitempty"`
}

type targetHistory struct {
	Target   string        `msgpack:"target"`
	Answered answerHistory `msgpack:"answered"`
}

// appliesTo reports whether the order binds a robot that is in groups.
func (o *groupOrder) appliesTo(groups []string) bool {
	return slices.Contains(groups, o.Target) && !slices.ContainsFunc(o.ExceptGroups, func(group string) bool { return slices.Contains(groups, group) })
}

func (o *groupOrder) hasEnded(now time.Time) bool {
	return o.EndUnixMicro != 0 && now.UnixMicro() >= o.EndUnixMicro
}

func (j *groupJournal) getHistory(target string) answerHistory {
	for _, history := range j.Answered {
		if history.Target == target {
			return history.Answered
		}
	}
	return nil
}

// withAnswer returns a copy of j that has answer in the history of its target.
func (j *groupJournal) withAnswer(answer *orderAnswer) *groupJournal {
	next := *j
	next.Answered = slices.DeleteFunc(slices.Clone(j.Answered), func(history targetHistory) bool { return history.Target == answer.target })
	next.Answered = append(next.Answered, targetHistory{answer.target, j.getHistory(answer.target).appendAnswer(answer)})
	return &next
}

func (f *Fleet) getGroupJournal() *groupJournal {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return f.groupJournal
}

func (f *Fleet) getGroupJournalPath(share Share) string {
	return filepath.Join(f.getOrdersDirectory(), share.String()+groupJournalExtension)
}

// commitGroupJournal makes next durable, and then current. It returns the robots that joined under the previous journal.
// The caller must hold f.orderMutex, which also suffices to read f.groupJournal.
func (f *Fleet) commitGroupJournal(next *groupJournal) ([]*robot, error) {
	if err := replace.File(f.getGroupJournalPath(f.config.Share), groupJournalFormat.Encode(next)); err != nil {
		return nil, fmt.Errorf("saving the orders to groups: %w", err)
	}
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.groupJournal = next
	return slices.Collect(maps.Values(f.robots)), nil
}

// readGroupJournals returns the group journal of each share that has used the state directory.
func (f *Fleet) readGroupJournals() (map[Share]*groupJournal, error) {
	journals := map[Share]*groupJournal{}
	entries, err := os.ReadDir(f.getOrdersDirectory())
	for _, entry := range entries {
		var share Share
		name, hasExtension := strings.CutSuffix(entry.Name(), groupJournalExtension)
		if !hasExtension || share.UnmarshalText([]byte(name)) != nil {
			continue
		}
		journals[share] = &groupJournal{}
		data, err := os.ReadFile(f.getGroupJournalPath(share))
		if err == nil {
			err = groupJournalFormat.Decode(data, journals[share])
		}
		if err != nil {
			return nil, f.wrapGroupJournalError(share, err)
		}
	}
	return journals, err
}

func (f *Fleet) wrapGroupJournalError(share Share, err error) error {
	return fmt.Errorf("%s: %w (to drop the orders that bind new robots, remove the file)", f.getGroupJournalPath(share), err)
}

// restoreGroupJournals loads the group journals. It fails if the policy would loosen a standing order of this share's.
func (f *Fleet) restoreGroupJournals() (err error) {
	f.restoredGroupJournals, err = f.readGroupJournals()
	if own := f.restoredGroupJournals[f.config.Share]; own != nil {
		f.groupJournal = own
	}
	for _, journal := range f.restoredGroupJournals {
		f.lastSequence = max(f.lastSequence, journal.Sequence)
	}
	for _, order := range f.groupJournal.Standing {
		if _, err := f.policy.NewAgentUnder(order.Saved); err != nil && !order.hasEnded(time.Now()) {
			return f.wrapGroupJournalError(f.config.Share, err)
		}
	}
	if len(f.groupJournal.Pending) > 0 {
		trySignal(f.checkpointSignal)
	}
	return err
}
