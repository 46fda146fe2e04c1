package mqtt

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/eclipse/paho.golang/paho"
)

const clientReconnectDelay = 500 * time.Millisecond

// ErrNotPublished is wrapped by an error of Client.Publish after which the broker is known not to have the message.
var ErrNotPublished = errors.New("the message was not published")

// Client is an operator's connection to a broker. It keeps no session, and queues no message while it is disconnected.
type Client struct {
	endpoint *endpoint
	conn     atomic.Pointer[connection]
}

// Subscriber receives a Client's messages and the changes of its connection.
type Subscriber interface {
	// ListFilters returns the QoS of each topic filter to subscribe to.
	ListFilters() map[string]byte
	// HandleConnect is called before the first message of each connection.
	HandleConnect()
	// HandleDisconnect is called when a connection ends, or cannot be opened.
	HandleDisconnect(cause error)
	// HandleMessage is called for each message, in order. isRetained is set for one that predates the subscription.
	HandleMessage(topic string, payload []byte, isRetained bool)
}

// NewClient validates config, and reads its files.
func NewClient(config BrokerConfig) (*Client, error) {
	e, err := config.resolveEndpoint()
	return &Client{endpoint: e}, err
}

// Run keeps the client connected until ctx is done. It fails only if the first connection has an error that a retry cannot change.
func (c *Client) Run(ctx context.Context, subscriber Subscriber) error {
	for isFirst := true; ; isFirst = false {
		err := fmt.Errorf("broker %s: %w", c.endpoint.address, c.runConnection(ctx, subscriber))
		if isFirst && isPermanentError(err) {
			return err
		}
		if ctx.Err() == nil {
			subscriber.HandleDisconnect(err)
		}
		if !sleep(ctx, clientReconnectDelay) {
			return nil
		}
	}
}

// runConnection returns the cause of the connection's end.
func (c *Client) runConnection(ctx context.Context, subscriber Subscriber) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	conn, err := c.endpoint.connect(ctx, connectOptions{
		request: paho.Connect{ClientID: "bridle" + rand.Text()[:16], CleanStart: true},
		onMessage: func(conn *connection, message *paho.Publish) {
			if ctx.Err() == nil {
				subscriber.HandleMessage(message.Topic, message.Payload, message.Retain)
				conn.acknowledge(message)
			}
		},
		onClose: cancel,
	})
	if err != nil {
		return err
	}
	subscriber.HandleConnect()
	var subscriptions []paho.SubscribeOptions
	for filter, qos := range subscriber.ListFilters() {
		subscriptions = append(subscriptions, paho.SubscribeOptions{Topic: filter, QoS: qos})
	}
	if err := conn.subscribe(subscriptions...); err != nil {
		return err
	}
	c.conn.Store(conn)
	defer c.conn.Store(nil)
	<-ctx.Done()
	return context.Cause(ctx)
}

// Publish sends payload at QoS 1, and waits for the broker's acknowledgement.
func (c *Client) Publish(topic string, payload []byte) error {
	conn := c.conn.Load()
	if conn == nil {
		return fmt.Errorf("%w: there is no connection to the broker", ErrNotPublished)
	}
	err := conn.publish(&paho.Publish{Topic: topic, QoS: 1, Payload: payload})
	if _, isRefused := errors.AsType[*reasonError](err); isRefused && conn.ctx.Err() == nil {
		return fmt.Errorf("%w: %w", ErrNotPublished, err)
	}
	return err
}
