package mqtt

import (
	"time"

	"github.com/eclipse/paho.golang/packets"
)

const (
	outboxSize   = 1 << 14
	maxWriteSize = socketBufferSize / 2
	// minWriteInterval batches commands, because one write for each would cost more than its tick.
	minWriteInterval = 2 * time.Millisecond
)

// command is a message that is sent at QoS 0. Unless it is retained, it has a message expiry interval.
type command struct {
	topic      string
	payload    []byte
	expiryTime time.Time
	isRetained bool
	// isReport marks a message for operators, which the metrics of commands exclude.
	isReport bool
	// dequeued, if not nil, makes this a barrier with no message. It is closed after all earlier commands are written.
	dequeued chan struct{}
}

// enqueueCommand reports whether the outbox had room for c. It never blocks, so a stalled broker delays no tick.
func (l *link) enqueueCommand(c command) bool {
	select {
	case l.outbox <- c:
		return true
	default:
		return false
	}
}

// enqueueRetained is enqueueCommand for a retained message. It leaves half of the outbox to the robots' commands.
func (l *link) enqueueRetained(topic string, payload []byte) bool {
	return len(l.outbox) < outboxSize/2 && l.enqueueCommand(command{topic: topic, payload: payload, isRetained: true, isReport: true})
}

// flushCommands returns after the broker has received every command that is queued now, or after the link has closed.
func (l *link) flushCommands() {
	barrier := command{dequeued: make(chan struct{})}
	select {
	case l.outbox <- barrier:
	case <-l.ctx.Done():
	}
	select {
	case <-barrier.dequeued:
		// The status follows the commands on dataConn, so its acknowledgement covers them.
		if err := l.publishStatus("", 1); err != nil {
			l.cancel(err)
		}
	case <-l.ctx.Done():
	}
}

// sendCommands writes the outbox to the socket until either is closed.
func (l *link) sendCommands() {
	defer close(l.outboxDrained)
	for {
		select {
		case <-l.ctx.Done():
			return
		case first, isOpen := <-l.outbox:
			if !isOpen || !l.checkHealth() {
				return
			}
			if l.writeBatch(first) < maxWriteSize {
				time.Sleep(minWriteInterval)
			}
		}
	}
}

// writeBatch writes first and the commands queued behind it, and returns the byte count.
// It bypasses the client, so that each expiry time is checked after the wait for the socket's lock.
func (l *link) writeBatch(first command) int {
	socket := l.dataConn.socket
	socket.Lock()
	defer socket.Unlock()
	l.writeCommand(first)
	for len(l.outbox) > 0 && socket.writer.Buffered() < maxWriteSize {
		l.writeCommand(<-l.outbox)
	}
	return socket.writer.Buffered()
}

func (l *link) writeCommand(c command) {
	if c.dequeued != nil {
		close(c.dequeued)
		return
	}
	packet := packets.Publish{Topic: c.topic, Payload: c.payload, Retain: c.isRetained, Properties: &packets.Properties{}}
	lifetime := time.Until(c.expiryTime)
	if lifetime > 0 {
		packet.Properties.MessageExpiry = new(roundUpToSeconds(lifetime))
	}
	counter := l.fleet.metrics.droppedCommands
	if lifetime > 0 || c.isRetained {
		if _, err := packet.WriteTo(l.dataConn.socket.writer); err == nil {
			counter = l.fleet.metrics.sentCommands
		}
	}
	if !c.isReport {
		counter.Inc()
	}
}
