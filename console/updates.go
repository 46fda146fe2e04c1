package console

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bridle/bridle/internal/fleetapi"
)

// pollTimeout is the longest wait for a change. A browser detects a dead link by the absence of responses.
const pollTimeout = 500 * time.Millisecond

// update holds the changes since a browser's cursor.
type update struct {
	Cursor string `json:"cursor"`
	Time   int64  `json:"time"`
	// IsComplete is set if the update replaces the browser's copy, which must then also fetch its session again.
	IsComplete bool        `json:"is_complete"`
	Link       linkView    `json:"link"`
	Robots     []robotView `json:"robots,omitempty"`
	// GroupOrders always lists every order to a group or to all, including those that bind no robot yet.
	GroupOrders []standingView `json:"group_orders,omitempty"`
	// Positions, unless it is nil, replaces all positions.
	Positions fleetapi.Positions `json:"positions,omitzero"`
	// Orders, unless it is nil, replaces the list of the user's recent orders.
	Orders []orderView `json:"orders,omitzero"`
}

// waitForUpdate returns the changes after cursor as soon as there are any, or after pollTimeout. An unknown cursor gets the complete state.
func (f *Fleet) waitForUpdate(ctx context.Context, cursor, issuer string) update {
	var version int64
	if text, isOwn := strings.CutPrefix(cursor, f.getCursorPrefix()); isOwn {
		version, _ = strconv.ParseInt(text, 10, 64)
	}
	f.mutex.Lock()
	isCurrent, changeSignal := version == f.version, f.changeSignal
	f.mutex.Unlock()
	if isCurrent {
		select {
		case <-changeSignal:
		case <-time.After(pollTimeout):
		case <-ctx.Done():
		}
	}
	return f.buildUpdate(version, issuer)
}

// getCursorPrefix distinguishes this process's versions from those before a restart.
func (f *Fleet) getCursorPrefix() string { return f.clientID[:8] + "-" }

func (f *Fleet) buildUpdate(version int64, issuer string) update {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	u := update{Cursor: f.getCursorPrefix() + strconv.FormatInt(f.version, 10), Time: time.Now().UnixMilli(), Link: f.link}
	if version < f.resetVersion || version > f.version {
		u.IsComplete = true
		version = -1
	}
	for _, r := range f.robots {
		if r.version > version {
			u.Robots = append(u.Robots, r.view)
		}
	}
	hasNewPositions := func(view shareView) bool { return f.getOrAddShare(view.Name).positionsVersion > version }
	if slices.ContainsFunc(f.link.Shares, hasNewPositions) {
		u.Positions = fleetapi.Positions{}
	}
	for _, view := range f.link.Shares {
		s := f.getOrAddShare(view.Name)
		if u.Positions != nil {
			maps.Copy(u.Positions, s.positions)
		}
		for _, order := range s.fleetState.Standing {
			u.GroupOrders = append(u.GroupOrders, newStandingView(order.StandingOrder, order.Target))
		}
	}
	if history := f.ordersByIssuer[issuer]; history != nil && history.version > version {
		for _, order := range history.orders {
			u.Orders = append(u.Orders, order.buildView())
		}
	}
	return u
}
