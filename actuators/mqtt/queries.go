package mqtt

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/eclipse/paho.golang/paho"

	"github.com/bridle/bridle/internal/auditlog"
	"github.com/bridle/bridle/internal/fleetapi"
)

const (
	queryQueueSize = 64
	maxQuerySize   = 1024
	replyLifetime  = 10 * time.Second
)

// queryMessage is a query, with the name of the client that expects the reply.
type queryMessage struct {
	fleetapi.Query
	clientName string
}

// routeQuery reports whether message is on a query topic. It queues the query, or drops it if it is invalid or the queue is full.
func (f *Fleet) routeQuery(message *paho.Publish) bool {
	var query queryMessage
	var isQuery bool
	query.clientName, isQuery = f.queryTopic.matchRobot(message.Topic)
	if isQuery && !message.Retain && len(message.Payload) <= maxQuerySize && json.Unmarshal(message.Payload, &query.Query) == nil {
		select {
		case f.queryQueue <- query:
		default:
		}
	}
	return isQuery
}

// processQueries replies to the queries of queryQueue until the fleet stops.
func (f *Fleet) processQueries() {
	for {
		select {
		case <-f.ctx.Done():
			return
		case query := <-f.queryQueue:
			if l := f.activeLink.Load(); l != nil && (query.Robot == "" || f.config.Share.Contains(query.Robot)) {
				topic := f.config.getTopic(fleetapi.RepliesTopic).Expand(query.clientName)
				l.enqueueCommand(command{topic: topic, payload: mustMarshal(f.buildReply(query.Query)), expiryTime: time.Now().Add(replyLifetime), isReport: true})
			}
		}
	}
}

func (f *Fleet) buildReply(query fleetapi.Query) fleetapi.Reply {
	reply := fleetapi.Reply{ID: query.ID, Share: f.config.Share.String()}
	var err error
	switch {
	case query.Robot != "":
		err = f.describeRobot(query.Robot, &reply)
	case query.Audit != nil:
		reply.Audit, err = f.readAuditEntries(*query.Audit)
	default:
		err = errors.New("a query must have the member robot or audit")
	}
	if err != nil {
		reply.Error = err.Error()
	}
	return reply
}

func (f *Fleet) describeRobot(name string, reply *fleetapi.Reply) error {
	r := f.findRobot(name)
	if r == nil {
		return fmt.Errorf("the robot %q has not reported since its share started", name)
	}
	r.lockAgent()
	defer r.unlockAgent()
	reply.Robot = new(r.buildState())
	if r.state.hasDecision {
		explanation := r.state.decision.Explain()
		reply.Facts, reply.Call = explanation.Facts, explanation.Actions[0].Call()
	}
	return nil
}

// readAuditEntries reads this share's log. The first share also reads those of other share counts, which have no process.
func (f *Fleet) readAuditEntries(query fleetapi.AuditQuery) ([]fleetapi.AuditEntry, error) {
	names, err := auditlog.ListShares(f.config.StateDirectory)
	if err != nil {
		return nil, err
	}
	names = slices.DeleteFunc(names, func(name string) bool {
		var share Share
		isCurrent := share.UnmarshalText([]byte(name)) == nil && share.Count == f.config.Share.Count
		return share != f.config.Share && (isCurrent || f.config.Share.Index > 1)
	})
	if query.Limit <= 0 || query.Limit > fleetapi.MaxAuditEntries {
		query.Limit = fleetapi.MaxAuditEntries
	}
	return auditlog.ReadNewest(f.config.StateDirectory, names, query.Before, query.Limit)
}
