package mqtt

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"math"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/eclipse/paho.golang/packets"
	"github.com/eclipse/paho.golang/paho"
	"github.com/eclipse/paho.golang/paho/session/state"
)

const (
	handshakeTimeout  = 10 * time.Second
	disconnectTimeout = 500 * time.Millisecond
	// disconnectReasonTimeout is how long a failed request waits for the client to report why the connection closed.
	disconnectReasonTimeout = 250 * time.Millisecond
	minKeepAlive            = 2 * time.Second
	socketBufferSize        = 64 << 10
)

// connection is an MQTT 5 client for one socket. It never reconnects, so no message is queued for a later socket.
type connection struct {
	ctx     context.Context
	client  *paho.Client
	session *state.State
	socket  *bufferedSocket
	// hasResumedSession is set if the broker had a session for the client ID.
	hasResumedSession bool
	// isDisconnecting suppresses onClose for the read error that follows disconnect.
	isDisconnecting atomic.Bool
}

// connectOptions holds the parameters of endpoint.connect.
type connectOptions struct {
	// request is the CONNECT packet, without the credentials and the keep-alive interval.
	request paho.Connect
	// onMessage is called for each message, in order. It must call acknowledge for a message at QoS 1.
	onMessage func(*connection, *paho.Publish)
	// onClose is called with the cause when the connection fails. It must cancel the connection's context.
	onClose func(error)
}

// connect opens a connection. When ctx ends, the socket is reset, which discards its unsent data.
func (e *endpoint) connect(ctx context.Context, options connectOptions) (*connection, error) {
	socket, err := e.dial(ctx)
	if err != nil {
		return nil, err
	}
	c := &connection{ctx: ctx, session: state.NewInMemory(), socket: socket}
	context.AfterFunc(ctx, func() { _ = c.session.Close() })
	c.client = paho.NewClient(paho.ClientConfig{
		Conn:          socket,
		Session:       manualAckSession{c.session},
		PacketTimeout: max(handshakeTimeout, e.maxDelay),
		OnPublishReceived: []func(paho.PublishReceived) (bool, error){func(received paho.PublishReceived) (bool, error) {
			options.onMessage(c, received.Packet)
			return true, nil
		}},
		OnClientError: func(err error) {
			if !c.isDisconnecting.Load() {
				options.onClose(fmt.Errorf("the connection closed without a reason code: %w", err))
			}
		},
		OnServerDisconnect: func(packet *paho.Disconnect) { options.onClose(newDisconnectError(packet)) },
	})
	request := options.request
	request.Username, request.UsernameFlag = e.username, e.username != ""
	request.Password, request.PasswordFlag = []byte(e.password), e.password != ""
	request.KeepAlive = uint16(min(roundUpToSeconds(max(minKeepAlive, e.maxDelay)), math.MaxUint16))
	handshakeCtx, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	response, err := c.client.Connect(handshakeCtx, &request)
	switch {
	case response != nil && response.ReasonCode != packets.ConnackSuccess:
		return nil, &reasonError{"refused the connection", response.ReasonCode, response.Properties.ReasonString}
	case err != nil:
		return nil, fmt.Errorf("no MQTT 5 CONNACK arrived: %w (the broker must support MQTT 5, with TLS for mqtts:// and without for mqtt://)", cmp.Or(socket.getWriteError(), err))
	}
	c.hasResumedSession = response.SessionPresent
	return c, nil
}

func roundUpToSeconds(duration time.Duration) uint32 {
	return uint32((duration + time.Second - 1) / time.Second)
}

func (e *endpoint) dial(ctx context.Context) (*bufferedSocket, error) {
	conn, err := (&net.Dialer{Timeout: handshakeTimeout}).DialContext(ctx, "tcp", e.address)
	if err != nil {
		return nil, err
	}
	tcpConn := conn.(*net.TCPConn) //nolint:forcetypeassert // the network is "tcp"
	context.AfterFunc(ctx, func() { _ = tcpConn.Close() })
	if e.tlsConfig != nil {
		conn = tls.Client(conn, e.tlsConfig)
	}
	socket := &bufferedSocket{
		Conn: conn, tcpConn: tcpConn,
		reader: bufio.NewReaderSize(conn, socketBufferSize), writer: bufio.NewWriterSize(conn, socketBufferSize),
	}
	return socket, tcpConn.SetLinger(0)
}

// subscribe returns an error unless the broker grants each subscription at its requested QoS.
func (c *connection) subscribe(subscriptions ...paho.SubscribeOptions) error {
	if len(subscriptions) == 0 {
		return nil
	}
	response, err := c.client.Subscribe(c.ctx, &paho.Subscribe{Subscriptions: subscriptions})
	if response == nil {
		return c.findCause(err)
	}
	for i, code := range response.Reasons[:min(len(response.Reasons), len(subscriptions))] {
		if requested := subscriptions[i]; code != requested.QoS {
			operation := fmt.Sprintf("refused a subscription to %s at QoS %d", requested.Topic, requested.QoS)
			return &reasonError{operation, code, response.Properties.ReasonString}
		}
	}
	return err
}

func (c *connection) unsubscribe(filter string) error {
	response, err := c.client.Unsubscribe(c.ctx, &paho.Unsubscribe{Topics: []string{filter}})
	if response == nil {
		return c.findCause(err)
	}
	return nil
}

// publish sends message. At QoS 1, it waits for the broker's acknowledgement.
func (c *connection) publish(message *paho.Publish) error {
	response, err := c.client.Publish(c.ctx, message)
	switch {
	case err == nil:
		return nil
	case response != nil:
		return &reasonError{"refused a message on " + message.Topic, response.ReasonCode, response.Properties.ReasonString}
	}
	return c.findCause(err)
}

// publishAsync sends message without waiting for the broker's acknowledgement.
func (c *connection) publishAsync(message *paho.Publish) error {
	_, err := c.client.PublishWithOptions(c.ctx, message, paho.PublishOptions{Method: paho.PublishMethod_AsyncSend})
	return err
}

// acknowledge sends the PUBACK for message. If that fails, the broker redelivers message on the next connection.
func (c *connection) acknowledge(message *paho.Publish) {
	if message.QoS > 0 {
		_ = c.session.Ack(message.Packet())
	}
}

// findCause replaces the error of an interrupted request with the reason why the connection closed, if it did.
func (c *connection) findCause(err error) error {
	if !errors.Is(err, paho.ErrInvalidArguments) {
		sleep(c.ctx, disconnectReasonTimeout)
	}
	return cmp.Or(context.Cause(c.ctx), err)
}

// disconnect closes the connection normally, so the broker discards its last will.
// It returns after onMessage has been called for every message received.
func (c *connection) disconnect() {
	c.isDisconnecting.Store(true)
	// After a failure, the broker detects the closed socket and publishes the last will.
	_ = c.socket.tcpConn.SetLinger(-1)
	_ = c.socket.SetWriteDeadline(time.Now().Add(disconnectTimeout))
	_ = c.client.Disconnect(&paho.Disconnect{})
}

// manualAckSession leaves each PUBACK to connection.acknowledge. The client's own manual mode sends
// them on a timer, so the broker would redeliver the last orders before every stop.
type manualAckSession struct{ *state.State }

func (manualAckSession) Ack(*packets.Publish) error { return nil }

// bufferedSocket saves several system calls for each packet. A writer must hold its lock, as the client does.
type bufferedSocket struct {
	net.Conn
	tcpConn    *net.TCPConn
	reader     *bufio.Reader
	writeMutex sync.Mutex
	writer     *bufio.Writer
	writeErr   error
}

func (s *bufferedSocket) Read(buffer []byte) (int, error) { return s.reader.Read(buffer) }

func (s *bufferedSocket) Write(data []byte) (int, error) { return s.writer.Write(data) }

func (s *bufferedSocket) Lock() { s.writeMutex.Lock() }

// Unlock flushes the buffer. A write error does not close the connection: the
// reader fails too, after it has read any DISCONNECT packet with the broker's reason.
func (s *bufferedSocket) Unlock() {
	s.writeErr = s.writer.Flush()
	s.writeMutex.Unlock()
}

// getWriteError returns the error of the last flush, which includes that of the TLS handshake.
func (s *bufferedSocket) getWriteError() error {
	s.writeMutex.Lock()
	defer s.writeMutex.Unlock()
	return s.writeErr
}
