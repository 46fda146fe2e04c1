package console

import (
	"slices"
	"time"

	"github.com/bridle/bridle/actuators/mqtt"
	"github.com/bridle/bridle/internal/fleetapi"
)

// heartbeatTimeout is how long a share may send no status before its robots' states are stale.
const heartbeatTimeout = 8 * fleetapi.HeartbeatInterval

// unresponsiveState is the state of a share that has sent no heartbeat within heartbeatTimeout, and no last will.
const unresponsiveState = "not responding"

// share holds the latest messages of one process of "bridle serve".
type share struct {
	status           fleetapi.Status
	heartbeatTime    time.Time // of the last status that was not retained
	fleetState       fleetapi.FleetState
	positions        fleetapi.Positions
	positionsVersion int64
	isOnline         bool
}

// linkView tells a browser whether its data is current.
type linkView struct {
	// Error is why no robot's state is current, or empty.
	Error  string      `json:"error"`
	Shares []shareView `json:"shares,omitempty"`
}

type shareView struct {
	Name  string `json:"name"`
	State string `json:"state"`
}

func (f *Fleet) getOrAddShare(name string) *share {
	if f.shares[name] == nil {
		f.shares[name] = &share{}
	}
	return f.shares[name]
}

func (f *Fleet) setStatus(status fleetapi.Status, isRetained bool, now time.Time) {
	s := f.getOrAddShare(status.Share)
	isNewProcess := status.ProcessID != s.status.ProcessID
	s.status = status
	if !isRetained {
		s.heartbeatTime = now
	}
	if isNewProcess {
		f.refreshSettings(now)
	}
	f.refreshLink(now)
}

func (f *Fleet) setPositions(shareName string, positions fleetapi.Positions) {
	s := f.getOrAddShare(shareName)
	s.positions = positions
	s.positionsVersion = f.incrementVersion()
}

// countShares returns the share count of the highest epoch, or 0 if no status is known.
func (f *Fleet) countShares() (count int) {
	var newest fleetapi.Status
	for name, s := range f.shares {
		var parsed mqtt.Share
		isNewer := count == 0 || s.status.Epoch > newest.Epoch || s.status.Epoch == newest.Epoch && s.status.StartTime.After(newest.StartTime)
		if isNewer && s.status.State != "" && parsed.UnmarshalText([]byte(name)) == nil {
			newest, count = s.status, parsed.Count
		}
	}
	return count
}

// refreshLink recomputes f.link, which lists every current share, also one that has never started.
func (f *Fleet) refreshLink(now time.Time) {
	for _, s := range f.shares {
		s.isOnline = false
	}
	link := linkView{Error: "No process of bridle serve is running, so no robot is being commanded."}
	count := f.countShares()
	for index := range count {
		name := mqtt.Share{Index: index + 1, Count: count}.String()
		s := f.getOrAddShare(name)
		state := s.status.State
		switch {
		case state == "":
			state = fleetapi.Offline
		case state != fleetapi.Offline && (f.connectionError != "" || now.Sub(s.heartbeatTime) > heartbeatTimeout):
			state = unresponsiveState
		}
		s.isOnline = state == fleetapi.Online
		switch {
		case s.isOnline:
			link.Error = ""
		case link.Error != "" && state != fleetapi.Offline:
			link.Error = "No process of bridle serve is online: " + name + " is " + state + "."
		}
		link.Shares = append(link.Shares, shareView{name, state})
	}
	if f.connectionError != "" {
		link.Error = f.connectionError
	}
	if link.Error != f.link.Error || !slices.Equal(link.Shares, f.link.Shares) {
		f.link = link
		f.incrementVersion()
	}
}

func (f *Fleet) isShareOnline(name string) bool {
	s := f.shares[name]
	return s != nil && s.isOnline
}

// isInShare reports whether the share called shareName serves robotName. It is true if shareName is not valid.
func isInShare(robotName, shareName string) bool {
	var parsed mqtt.Share
	return parsed.UnmarshalText([]byte(shareName)) != nil || parsed.Contains(robotName)
}
