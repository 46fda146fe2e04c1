package console

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bridle/bridle/internal/fleetapi"
	"github.com/bridle/bridle/orders"
)

const (
	// lapseMergeWindow bounds the time between the lapses of one order for different robots.
	lapseMergeWindow = 2 * time.Second
	maxListedRobots  = 8
)

type auditView struct {
	Time      time.Time `json:"time"`
	Share     string    `json:"share"`
	Issuer    string    `json:"issuer"`
	Target    string    `json:"target"`
	Text      string    `json:"text"`
	Status    string    `json:"status"`
	Overrides *string   `json:"overrides,omitempty"`
	Detail    string    `json:"detail,omitempty"`
}

// auditRow is one event in the trail. The log has an entry from each share for a group's order, and from each robot for its lapse.
type auditRow struct {
	fleetapi.AuditEntry
	lapsedRobots []string
}

type mergeKey struct {
	kind                     fleetapi.AuditKind
	id, issuer, target, text string
}

// auditMerger builds rows from entries, which it takes newest first.
type auditMerger struct {
	settings     fleetSettings
	rows         []auditRow
	indicesByKey map[mergeKey]int
}

func (m *auditMerger) addEntry(entry fleetapi.AuditEntry) {
	key := mergeKey{entry.Kind, string(entry.ID), entry.Issuer, entry.Target, entry.Text}
	isLapse, isGroup := entry.Kind == fleetapi.LapseEntry, m.settings.isGroup(entry.Target)
	if isLapse {
		key.target = ""
	}
	index, isKnown := m.indicesByKey[key]
	switch {
	case isKnown && isLapse && m.isSameLapse(m.rows[index], entry):
		if isGroup {
			m.rows[index].Target = entry.Target
		}
	case isKnown && key.id != "" && m.rows[index].Share != entry.Share:
		m.rows[index].mergeShare(entry)
	default:
		index = len(m.rows)
		m.indicesByKey[key] = index
		m.rows = append(m.rows, auditRow{AuditEntry: entry})
	}
	if isLapse && !isGroup {
		m.rows[index].lapsedRobots = append(m.rows[index].lapsedRobots, entry.Target)
	}
}

func (m *auditMerger) isSameLapse(row auditRow, entry fleetapi.AuditEntry) bool {
	isAnotherGroup := m.settings.isGroup(row.Target) && m.settings.isGroup(entry.Target) && row.Target != entry.Target
	return !isAnotherGroup && row.Time.Sub(entry.Time) < lapseMergeWindow
}

// mergeShare adds another share's entry of the same order. The row gets the time and the share of one that accepted it, if any did.
func (r *auditRow) mergeShare(entry fleetapi.AuditEntry) {
	if entry.Status == orders.Accepted {
		r.Status, r.Time, r.Share = entry.Status, entry.Time, entry.Share
	}
	r.Cause = cmp.Or(r.Cause, entry.Cause)
	r.RefusedRobots = slices.Concat(entry.RefusedRobots, r.RefusedRobots)
}

func (r *auditRow) buildView() auditView {
	view := auditView{r.Time, r.Share, r.Issuer, r.Target, r.Text, string(r.Status), r.Overrides, r.Cause}
	switch {
	case len(r.RefusedRobots) > 0 && r.Status == orders.Accepted:
		view.Detail = "Refused by " + formatNames(r.RefusedRobots) + ": " + r.Cause
	case len(r.lapsedRobots) > 1:
		view.Detail = "Lapsed for " + formatNames(r.lapsedRobots) + "."
	}
	return view
}

func formatNames(names []string) string {
	text := strings.Join(slices.Sorted(slices.Values(names))[:min(len(names), maxListedRobots)], ", ")
	if len(names) > maxListedRobots {
		text += fmt.Sprintf(" and %d more", len(names)-maxListedRobots)
	}
	return text
}
