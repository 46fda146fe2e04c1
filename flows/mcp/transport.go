package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"strconv"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/bridle/bridle/internal/sheet"
)

// maxConcurrentCalls bounds the calls in progress. At the limit, the server stops reading until one is answered.
const maxConcurrentCalls = 64

// Serve serves one client, with one message per line. At the end of in, it answers the pending calls and returns.
func Serve(ctx context.Context, config Config, in io.Reader, out io.Writer) error {
	c := &connection{out: out, pending: map[jsonrpc.ID]bool{}, subscribed: map[jsonrpc.ID]bool{}, messages: make(chan jsonrpc.Message), closed: make(chan struct{})}
	c.stateChanged.L = &c.mutex
	go c.readMessages(sheet.NewLines(in))
	err := NewServer(config).Run(ctx, c)
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.err != nil || errors.Is(err, context.Canceled) || errors.Is(err, io.EOF) {
		return c.err
	}
	return err
}

// connection replaces the SDK's stdio connection, which closes at the first invalid line and cancels pending calls at EOF.
type connection struct {
	out      io.Writer
	messages chan jsonrpc.Message
	closed   chan struct{}

	mutex        sync.Mutex
	stateChanged sync.Cond
	pending      map[jsonrpc.ID]bool // the calls with no reply yet
	subscribed   map[jsonrpc.ID]bool // the subscriptions, which get no reply until they are cancelled
	isClosed     bool
	err          error
}

func (c *connection) Connect(context.Context) (sdk.Connection, error) { return c, nil }
func (c *connection) SessionID() string                               { return "" }

func (c *connection) readMessages(lines *sheet.Lines) {
	defer close(c.messages)
	for lines.NextNonBlank() {
		message, refusal := c.decodeMessage(lines)
		if refusal != nil {
			// JSON-RPC requires a null id here, which the SDK's encoder omits.
			_ = c.writeLine(json.Marshal(map[string]any{"jsonrpc": "2.0", "id": nil, "error": refusal})) // Serve returns any write error
			continue
		}
		select {
		case c.messages <- message:
		case <-c.closed:
			return
		}
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.waitForPendingCalls(0)
	c.err = errors.Join(c.err, lines.Err())
}

func (c *connection) waitForPendingCalls(maxPending int) {
	for len(c.pending) > maxPending && !c.isClosed {
		c.stateChanged.Wait()
	}
}

func (c *connection) decodeMessage(line *sheet.Lines) (jsonrpc.Message, *jsonrpc.Error) {
	newError := func(code int64, cause error) *jsonrpc.Error {
		return &jsonrpc.Error{Code: code, Message: (&sheet.LineError{Line: line.Number, Cause: cause}).Error()}
	}
	var text json.RawMessage
	if line.TooLong {
		return nil, newError(jsonrpc.CodeInvalidRequest, sheet.ErrTooLong)
	} else if err := json.Unmarshal(line.Text, &text); err != nil {
		return nil, newError(jsonrpc.CodeParseError, err)
	}
	message, err := jsonrpc.DecodeMessage(text)
	if err != nil {
		return nil, newError(jsonrpc.CodeInvalidRequest, errors.New("it is not one JSON-RPC 2.0 message"))
	}
	if _, isRequest := message.(*jsonrpc.Request); isRequest && !hasValidID(text) {
		return nil, newError(jsonrpc.CodeInvalidRequest, errors.New("its id must be a string or an integer within ±2^53"))
	}
	if call, ok := message.(*jsonrpc.Request); ok && call.IsCall() {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		c.waitForPendingCalls(maxConcurrentCalls - 1)
		switch {
		case c.pending[call.ID] || c.subscribed[call.ID]:
			return nil, newError(jsonrpc.CodeInvalidRequest, errors.New("its id belongs to a call in progress"))
		case call.Method == "subscriptions/listen":
			c.subscribed[call.ID] = true
		default:
			c.pending[call.ID] = true
		}
	}
	return message, nil
}

// hasValidID reports whether request has a string id, an integer id or no id, as MCP requires.
// The SDK would treat a null id as a notification, and would truncate or round any other number.
func hasValidID(request []byte) bool {
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(request, &fields) // the SDK has decoded it as an object
	id, exists := fields["id"]
	if !exists || id[0] == '"' {
		return true
	}
	number, err := strconv.ParseInt(string(id), 10, 64)
	return err == nil && -1<<53 <= number && number <= 1<<53
}

func (c *connection) Read(context.Context) (jsonrpc.Message, error) {
	select {
	case message, isOpen := <-c.messages:
		if isOpen {
			return message, nil
		}
	case <-c.closed:
	}
	return nil, io.EOF
}

func (c *connection) writeLine(line []byte, err error) error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if err == nil && c.err == nil {
		_, c.err = c.out.Write(append(line, '\n'))
	}
	return errors.Join(err, c.err)
}

func (c *connection) Write(_ context.Context, message jsonrpc.Message) error {
	err := c.writeLine(jsonrpc.EncodeMessage(message))
	if toolReply, ok := message.(*jsonrpc.Response); ok {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		delete(c.pending, toolReply.ID)
		delete(c.subscribed, toolReply.ID)
		c.stateChanged.Broadcast()
	}
	return err
}

func (c *connection) Close() error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if !c.isClosed {
		c.isClosed = true
		close(c.closed)
		c.stateChanged.Broadcast()
	}
	return nil
}
