package console

import (
	"context"
	"crypto/rand"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/bridle/bridle/internal/fleetapi"
)

const queryTimeout = 5 * time.Second

// sendQuery publishes query, and returns the reply of each of shareNames.
func (f *Fleet) sendQuery(ctx context.Context, query fleetapi.Query, shareNames []string) ([]fleetapi.Reply, error) {
	query.ID = rand.Text()
	f.mutex.Lock()
	channel := make(chan fleetapi.Reply, len(f.shares))
	f.pendingQueries[query.ID] = channel
	f.mutex.Unlock()
	defer func() {
		f.mutex.Lock()
		defer f.mutex.Unlock()
		delete(f.pendingQueries, query.ID)
	}()
	if err := f.publishJSON(fleetapi.FormatTopic(f.prefix, fleetapi.QueriesTopic, f.clientID), query); err != nil {
		return nil, newStatusError(http.StatusServiceUnavailable, "%v", err)
	}
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	var replies []fleetapi.Reply
	for awaited := slices.Clone(shareNames); len(awaited) > 0; {
		select {
		case reply := <-channel:
			if reply.Error != "" {
				return nil, newStatusError(http.StatusBadGateway, "server %s: %s", reply.Share, reply.Error)
			}
			replies = append(replies, reply)
			awaited = slices.DeleteFunc(awaited, func(name string) bool { return name == reply.Share })
		case <-ctx.Done():
			return nil, newStatusError(http.StatusGatewayTimeout, "server %s did not reply within %v", strings.Join(awaited, ", "), queryTimeout)
		}
	}
	return replies, nil
}

func (f *Fleet) deliverReply(reply fleetapi.Reply) {
	select {
	case f.pendingQueries[reply.ID] <- reply:
	default:
	}
}

// queryRobot returns the facts and the action of the last tick of the robot called name.
func (f *Fleet) queryRobot(ctx context.Context, name string) (fleetapi.Reply, error) {
	shareName, err := f.findOnlineShare(name)
	if err != nil {
		return fleetapi.Reply{}, err
	}
	replies, err := f.sendQuery(ctx, fleetapi.Query{Robot: name}, []string{shareName})
	if err != nil {
		return fleetapi.Reply{}, err
	}
	return replies[len(replies)-1], nil
}

func (f *Fleet) findOnlineShare(robotName string) (string, error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	r := f.robots[robotName]
	switch {
	case r == nil:
		return "", newStatusError(http.StatusNotFound, "there is no robot %.80q", robotName)
	case !f.isShareOnline(r.state.Share):
		return "", newStatusError(http.StatusServiceUnavailable, "server %s is not online", r.state.Share)
	}
	return r.state.Share, nil
}
