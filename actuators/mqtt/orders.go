package mqtt

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/eclipse/paho.golang/paho"
	"golang.org/x/sync/errgroup"

	"github.com/bridle/bridle/internal/fleetapi"
	"github.com/bridle/bridle/orders"
)

const orderQueueSize = 256

// orderMessage is a message that arrived on a link's order connection.
type orderMessage struct {
	*paho.Publish
	conn *connection
	link *link
}

// orderBatch holds the orders that are applied, but not yet saved and answered.
type orderBatch struct {
	messages []orderMessage
	answers  []*orderAnswer
	// changedRobots holds the robots whose journals must be saved, each with its answers that are not yet audited.
	changedRobots map[*robot][]*orderAnswer
}

func newOrderBatch() *orderBatch { return &orderBatch{changedRobots: map[*robot][]*orderAnswer{}} }

// processOrders applies the messages of orderQueue until the fleet stops.
func (f *Fleet) processOrders() {
	for {
		select {
		case <-f.ctx.Done():
			return
		case first := <-f.orderQueue:
			messages := []orderMessage{first}
			for range len(f.orderQueue) {
				messages = append(messages, <-f.orderQueue)
			}
			if err := f.processOrderMessages(messages); err != nil {
				f.cancel(err)
				return
			}
		}
	}
}

func (f *Fleet) processOrderMessages(messages []orderMessage) error {
	f.orderMutex.Lock()
	defer f.orderMutex.Unlock()
	batch := newOrderBatch()
	for _, message := range messages {
		request, isOrder := f.config.parseOrderMessage(message.Publish)
		if isOrder && f.config.isGroup(request.target) {
			// After a crash, an earlier order that was not acknowledged would be redelivered, and act after this one.
			if err := f.commitBatch(batch); err != nil {
				return err
			}
			if err := f.processGroupOrder(request, message); err != nil {
				return err
			}
			batch = newOrderBatch()
			continue
		}
		batch.messages = append(batch.messages, message)
		if isOrder && f.config.Share.Contains(request.target) {
			batch.answers = append(batch.answers, f.applyRobotOrder(request, batch))
		}
	}
	return f.commitBatch(batch)
}

// applyRobotOrder gives request to its robot unless it is invalid or a duplicate, and then adds the robot to batch.
func (f *Fleet) applyRobotOrder(request orderRequest, batch *orderBatch) *orderAnswer {
	answer := request.newAnswer()
	if f.refuseBeforeJoining(request, answer) {
		return answer
	}
	r, err := f.getOrAddRobot(request.target)
	if err != nil {
		answer.setRefusal(err)
		return answer
	}
	r.lockAgent()
	defer r.unlockAgent()
	if request.admit(r.journal.Answered, answer) {
		result := r.Agent.Submit(request.toAgentRequest())
		r.noteOrder(f.takeSequence())
		answer.setResult(result)
		answer.time = time.Now()
		r.journal.Answered = r.journal.Answered.appendAnswer(answer)
		batch.changedRobots[r] = append(batch.changedRobots[r], answer)
	} else if answer.IsRepeated && !answer.isAudited {
		isSameOrder := func(other *orderAnswer) bool {
			return slices.Equal(other.ID, answer.ID) && other.Issuer == answer.Issuer
		}
		answer.isAudited = slices.ContainsFunc(batch.changedRobots[r], isSameOrder)
		batch.changedRobots[r] = append(batch.changedRobots[r], answer)
	}
	answer.setStanding(r.Agent.Standing())
	answer.IsSilent = !r.isReporting.Load()
	return answer
}

// refuseBeforeJoining completes answer, and returns true, if request has no ID to record and would be refused by a robot that
// has not joined. A refused order to a misspelled name then adds no robot.
func (f *Fleet) refuseBeforeJoining(request orderRequest, answer *orderAnswer) bool {
	name := request.target
	if request.ID != nil || f.isKnownRobot(name) || f.config.validateRobotName(name) != nil || !f.config.allowsRobot(name) {
		return false
	}
	agent := f.newModelAgent(f.config.listGroups(name)...)
	for _, text := range f.config.InitialOrders {
		agent.Order(text)
	}
	if request.admit(nil, answer) {
		result := agent.Submit(request.toAgentRequest())
		if result.Refusal == nil {
			return false
		}
		answer.setResult(result)
	}
	answer.setStanding(agent.Standing())
	answer.IsSilent = true
	return true
}

// takeSequence returns the next order's sequence number. It follows the clock, so that those of different shares
// are comparable, and never decreases. The caller must hold f.orderMutex.
func (f *Fleet) takeSequence() int64 {
	f.lastSequence = max(f.lastSequence+1, time.Now().UnixMicro())
	return f.lastSequence
}

// commitBatch writes the audit log and then the journals. Only then does it answer and acknowledge the orders of batch.
func (f *Fleet) commitBatch(batch *orderBatch) error {
	// No robot can be added during shutdown, so the batch stays unacknowledged at the broker.
	if err := f.ctx.Err(); err != nil || len(batch.messages) == 0 {
		return err
	}
	last := batch.messages[len(batch.messages)-1]
	if err := f.auditAnswers(last.conn, batch.answers...); err != nil {
		return err
	}
	for r, answers := range batch.changedRobots {
		r.markAudited(answers)
	}
	if err := saveJournals(maps.Keys(batch.changedRobots)); err != nil {
		return err
	}
	if len(batch.changedRobots) > 0 {
		// A command that was decided before an order must not reach the broker after the order's answer.
		last.link.flushCommands()
	}
	for r := range batch.changedRobots {
		f.publishStanding(last.conn, r)
	}
	for _, answer := range batch.answers {
		f.publishAnswer(last.conn, answer)
	}
	for _, message := range batch.messages {
		message.conn.acknowledge(message.Publish)
		if string(message.Payload) == message.link.syncToken {
			f.publishAllStanding(message.conn)
			trySignal(message.link.syncReceived)
		}
	}
	return nil
}

func (r *robot) markAudited(answers []*orderAnswer) {
	r.lockAgent()
	defer r.unlockAgent()
	for _, answer := range answers {
		r.journal.Answered = r.journal.Answered.markAudited(answer)
	}
}

func saveJournals(robots iter.Seq[*robot]) error {
	var saveGroup errgroup.Group
	// A robot cannot tick while it waits for journalSemaphore, so no more than that many are locked at once.
	saveGroup.SetLimit(maxConcurrentJournalWrites)
	for r := range robots {
		saveGroup.Go(r.saveJournal)
	}
	return saveGroup.Wait()
}

// auditAnswers appends to the audit log those of answers that it lacks.
func (f *Fleet) auditAnswers(conn *connection, answers ...*orderAnswer) error {
	var entries []fleetapi.AuditEntry
	for _, answer := range answers {
		if !answer.isAudited {
			entries = append(entries, answer.toAuditEntry(f.config.Share))
			answer.isAudited = true
		}
	}
	return f.appendAuditEntries(conn, entries)
}

// auditInitialOrders logs the orders that every robot gets from the command line.
func (f *Fleet) auditInitialOrders() error {
	var entries []fleetapi.AuditEntry
	for _, text := range f.config.InitialOrders {
		answer := orderAnswer{Answer: fleetapi.Answer{Text: text, Status: orders.Accepted}, target: fleetapi.All, time: time.Now()}
		entry := answer.toAuditEntry(f.config.Share)
		entry.Cause = "given with --order"
		entries = append(entries, entry)
	}
	return f.appendAuditEntries(nil, entries)
}

// appendAuditEntries makes entries durable, and then publishes them unless conn is nil. The caller must hold f.orderMutex.
func (f *Fleet) appendAuditEntries(conn *connection, entries []fleetapi.AuditEntry) error {
	if len(entries) == 0 {
		return nil
	}
	if err := f.auditLog.Append(entries...); err != nil {
		return fmt.Errorf("appending to the audit log: %w", err)
	}
	if conn != nil {
		// A client that misses this message can query the log.
		_ = conn.publishAsync(&paho.Publish{Topic: f.getShareTopic(fleetapi.AuditTopic), QoS: 1, Payload: mustMarshal(entries)})
	}
	return nil
}

func (f *Fleet) publishAnswer(conn *connection, answer *orderAnswer) {
	answer.Hint = cmp.Or(f.suggestOverride(answer), f.suggestGroup(answer))
	f.metrics.orders.WithLabelValues(string(answer.Status)).Inc()
	attributes := []any{"robot", answer.target, "text", answer.Text, "status", answer.Status, "repeated", answer.IsRepeated, "silent", answer.IsSilent}
	if answer.GroupResult != nil {
		attributes = []any{"group", answer.target, "text", answer.Text, "status", answer.Status, "repeated", answer.IsRepeated, "robots", answer.RobotCount, "refused", len(answer.RefusedRobots)}
	}
	if answer.Issuer != "" {
		attributes = append(attributes, "issuer", answer.Issuer)
	}
	if answer.Overrides != nil {
		attributes = append(attributes, "overrides", *answer.Overrides)
	}
	if answer.Refusal != nil {
		attributes = append(attributes, "cause", answer.Refusal.Detail)
	}
	if answer.Hint != "" {
		attributes = append(attributes, "hint", answer.Hint)
	}
	f.log.Info("an order is answered", attributes...)
	topic := f.config.getTopic(fleetapi.AnswersTopic).Expand(answer.target)
	if err := conn.publishAsync(&paho.Publish{Topic: topic, QoS: 1, Payload: mustMarshal(answer.Answer)}); err != nil {
		f.log.Warn("an answer could not be published", "target", answer.target, "error", err)
	}
}

// trySignal sends on channel, which has a capacity of one, unless a signal is already pending.
func trySignal(channel chan<- struct{}) {
	select {
	case channel <- struct{}{}:
	default:
	}
}
