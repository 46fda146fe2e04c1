package mqtttest

import (
	"context"
	"crypto/rand"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/eclipse/paho.golang/packets"
	"github.com/eclipse/paho.golang/paho"
)

// Client publishes as the robots and the operator, and records every message on the broker.
type Client struct {
	t                  testing.TB
	address            string
	username, password string
	client             *paho.Client

	mutex    sync.Mutex
	messages []Message
}

// Message is a message that a Client received.
type Message struct {
	Topic, Payload string
	ArrivalTime    time.Time
	// ExpirySeconds is the remaining message expiry interval, or nil if there is none.
	ExpirySeconds *uint32
}

// NewClient connects to b, and subscribes to all topics.
func (b *Broker) NewClient() *Client {
	b.t.Helper()
	return b.NewClientAs("", "")
}

// NewClientAs is NewClient with credentials.
func (b *Broker) NewClientAs(username, password string) *Client {
	b.t.Helper()
	c := &Client{t: b.t, address: b.Address, username: username, password: password}
	c.Reconnect()
	return c
}

// Reconnect opens a new connection, for use after a restart of the broker.
func (c *Client) Reconnect() {
	c.t.Helper()
	conn, err := net.Dial("tcp", c.address)
	RequireNoError(c.t, err)
	c.t.Cleanup(func() { _ = conn.Close() })
	c.client = paho.NewClient(paho.ClientConfig{
		Conn: packets.NewThreadSafeConn(conn), PacketTimeout: Timeout,
		OnPublishReceived: []func(paho.PublishReceived) (bool, error){c.recordMessage},
	})
	_, err = c.client.Connect(context.Background(), &paho.Connect{
		ClientID: rand.Text()[:20], CleanStart: true,
		Username: c.username, UsernameFlag: c.username != "", Password: []byte(c.password), PasswordFlag: c.password != "",
	})
	RequireNoError(c.t, err)
	_, err = c.client.Subscribe(context.Background(), &paho.Subscribe{Subscriptions: []paho.SubscribeOptions{{Topic: "#"}}})
	RequireNoError(c.t, err)
}

func (c *Client) recordMessage(received paho.PublishReceived) (bool, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	packet := received.Packet
	c.messages = append(c.messages, Message{packet.Topic, string(packet.Payload), time.Now(), packet.Properties.MessageExpiry})
	return true, nil
}

// Publish sends payload on topic, and waits for the broker's acknowledgement.
func (c *Client) Publish(topic, payload string) {
	c.t.Helper()
	c.publishMessage(topic, payload, false)
}

// PublishRetained is Publish with the retain flag set.
func (c *Client) PublishRetained(topic, payload string) {
	c.t.Helper()
	c.publishMessage(topic, payload, true)
}

func (c *Client) publishMessage(topic, payload string, isRetained bool) {
	c.t.Helper()
	RequireNoError(c.t, c.TryPublish(topic, payload, isRetained))
}

// TryPublish sends payload on topic at QoS 1, and returns the broker's refusal, if any.
func (c *Client) TryPublish(topic, payload string, isRetained bool) error {
	_, err := c.client.Publish(context.Background(), &paho.Publish{Topic: topic, Payload: []byte(payload), QoS: 1, Retain: isRetained})
	return err
}

// CountMessages returns the number of messages received so far, which is the index of the next one.
func (c *Client) CountMessages() int {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return len(c.messages)
}

// ListMessages returns the messages from startIndex on whose topics start with topicPrefix.
func (c *Client) ListMessages(startIndex int, topicPrefix string) (messages []Message) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, message := range c.messages[startIndex:] {
		if strings.HasPrefix(message.Topic, topicPrefix) {
			messages = append(messages, message)
		}
	}
	return messages
}

// WaitForMessage returns the first message of ListMessages whose payload contains substring, waiting if there is none.
func (c *Client) WaitForMessage(startIndex int, topicPrefix, substring string) (message Message) {
	c.t.Helper()
	WaitUntil(c.t, "a message on "+topicPrefix+" contains "+substring, func() bool {
		for _, message = range c.ListMessages(startIndex, topicPrefix) {
			if strings.Contains(message.Payload, substring) {
				return true
			}
		}
		return false
	})
	return message
}

// SendOrder publishes payload as an order, and returns the first answer. levels is TARGET or TARGET/ISSUER.
func (c *Client) SendOrder(levels, payload string) string {
	c.t.Helper()
	startIndex := c.CountMessages()
	c.Publish("bridle/orders/"+levels, payload)
	target, _, _ := strings.Cut(levels, "/")
	return c.WaitForMessage(startIndex, "bridle/answers/"+target, "").Payload
}
