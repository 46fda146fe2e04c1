package console

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/bridle/bridle/internal/fleetapi"
)

// MaxAuditEntries is the number of the newest audit entries that the console holds and searches.
const MaxAuditEntries = 50_000

// auditCache holds the newest entries of all shares' logs. New entries arrive as messages, and older ones are queried on demand.
type auditCache struct {
	// mutex guards entries, which are sorted by time.
	mutex   sync.Mutex
	entries []cachedEntry

	// loadMutex serialises the queries, and guards the fields below.
	loadMutex sync.Mutex
	// sourceKey identifies the connection and the processes that were queried. When it changes, entries may have been missed.
	sourceKey string
	// loadedFrom is the time from which entries is complete. It is zero before the first query.
	loadedFrom    time.Time
	isFullyLoaded bool
}

type cachedEntry struct {
	fleetapi.AuditEntry
	searchText string
}

// auditFilter selects the newest limit entries that contain each word of searchText and, unless robotName is empty, address that robot.
type auditFilter struct {
	searchText, robotName string
	limit                 int
}

type auditPage struct {
	Entries []auditView `json:"entries,omitempty"` // newest first
	HasMore bool        `json:"has_more"`
	Warning string      `json:"warning"`
}

func foldText(text string) string { return cases.Fold().String(norm.NFKC.String(text)) }

func compareEntries(a, b cachedEntry) int {
	if order := a.Time.Compare(b.Time); order != 0 {
		return order
	}
	return cmp.Or(cmp.Compare(a.Share, b.Share), slices.Compare(a.ID, b.ID), cmp.Compare(a.Target, b.Target), cmp.Compare(a.searchText, b.searchText))
}

// addEntries inserts those of entries that the cache lacks.
func (c *auditCache) addEntries(entries []fleetapi.AuditEntry) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, entry := range entries {
		fields := []string{entry.Issuer, entry.Target, entry.Text, string(entry.Status), string(entry.Kind), entry.Cause, *cmp.Or(entry.Overrides, new(""))}
		cached := cachedEntry{entry, foldText(strings.Join(fields, "\n"))}
		if index, isPresent := slices.BinarySearchFunc(c.entries, cached, compareEntries); !isPresent {
			c.entries = slices.Insert(c.entries, index, cached)
		}
	}
	c.entries = c.entries[max(len(c.entries)-MaxAuditEntries, 0):]
}

// searchAudit returns the entries that match filter. It queries older entries until it has enough.
func (f *Fleet) searchAudit(ctx context.Context, filter auditFilter) auditPage {
	c := &f.audit
	c.loadMutex.Lock()
	defer c.loadMutex.Unlock()
	sourceKey, onlineShares, warning := f.describeAuditSources()
	if sourceKey != c.sourceKey {
		c.sourceKey, c.loadedFrom, c.isFullyLoaded = sourceKey, time.Time{}, false
	}
	settings := f.getSettings()
	for {
		page, isCacheFull := c.selectEntries(filter, settings)
		page.Warning = warning
		isLoaded := !c.loadedFrom.IsZero() && page.HasMore && !page.Entries[len(page.Entries)-1].Time.Before(c.loadedFrom)
		switch {
		case isLoaded || len(onlineShares) == 0:
			return page
		case isCacheFull:
			page.Warning += fmt.Sprintf(" The console holds the newest %d entries: bridle audit prints all.", MaxAuditEntries)
			return page
		case c.isFullyLoaded:
			return page
		}
		if err := f.loadOlderEntries(ctx, onlineShares); err != nil {
			page.Warning += " Entries may be missing: " + err.Error() + "."
			return page
		}
	}
}

func (f *Fleet) describeAuditSources() (sourceKey string, onlineShares []string, warning string) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	sourceKey = fmt.Sprint(f.connectionCount)
	for _, view := range f.link.Shares {
		if f.isShareOnline(view.Name) {
			sourceKey += " " + f.shares[view.Name].status.ProcessID
			onlineShares = append(onlineShares, view.Name)
		}
	}
	if len(onlineShares) < max(len(f.link.Shares), 1) {
		warning = "The entries of a server that is not online may be missing."
	}
	return sourceKey, onlineShares, warning
}

// loadOlderEntries queries one page of each share's entries up to loadedFrom. The caller holds loadMutex.
func (f *Fleet) loadOlderEntries(ctx context.Context, shareNames []string) error {
	c := &f.audit
	query := fleetapi.AuditQuery{Limit: fleetapi.MaxAuditEntries}
	if !c.loadedFrom.IsZero() {
		// The previous page may have ended among entries that have the same time.
		query.Before = c.loadedFrom.Add(time.Nanosecond)
	}
	replies, err := f.sendQuery(ctx, fleetapi.Query{Audit: &query}, shareNames)
	if err != nil {
		return err
	}
	var loadedFrom time.Time
	for _, reply := range replies {
		c.addEntries(reply.Audit)
		if len(reply.Audit) >= query.Limit && reply.Audit[0].Time.After(loadedFrom) {
			loadedFrom = reply.Audit[0].Time
		}
	}
	c.isFullyLoaded = loadedFrom.IsZero()
	if !c.loadedFrom.IsZero() && !loadedFrom.Before(c.loadedFrom) {
		loadedFrom = c.loadedFrom.Add(-time.Nanosecond) // a whole page has one time
	}
	c.loadedFrom = loadedFrom
	return nil
}

// selectEntries applies filter to the cache.
// isCacheFull is set if a query for older entries could add none.
func (c *auditCache) selectEntries(filter auditFilter, settings fleetSettings) (page auditPage, isCacheFull bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	isCacheFull = len(c.entries) == MaxAuditEntries && !c.loadedFrom.IsZero() && !c.loadedFrom.After(c.entries[0].Time)
	words := strings.Fields(foldText(filter.searchText))
	targets := map[string]bool{filter.robotName: true, fleetapi.All: true}
	for group, members := range settings.groups {
		targets[group] = slices.Contains(members, filter.robotName)
	}
	merger := auditMerger{settings: settings, indicesByKey: map[mergeKey]int{}}
	for _, entry := range slices.Backward(c.entries) {
		lacksWord := func(word string) bool { return !strings.Contains(entry.searchText, word) }
		isAddressed := filter.robotName == "" || targets[entry.Target] && isInShare(filter.robotName, entry.Share)
		if !isAddressed || slices.ContainsFunc(words, lacksWord) {
			continue
		}
		merger.addEntry(entry.AuditEntry)
		if len(merger.rows) > filter.limit {
			page.HasMore = true
			break
		}
	}
	for _, row := range merger.rows[:min(len(merger.rows), filter.limit)] {
		page.Entries = append(page.Entries, row.buildView())
	}
	return page, isCacheFull
}
