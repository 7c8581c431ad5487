package broker

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/racelab/racelab/components/internal/wire"
)

// ErrClosed is the error of a request on a closed Client.
var ErrClosed = errors.New("client is closed")

// ClientConfig says how to reach a broker.
type ClientConfig struct {
	// Addr is the broker's host:port.
	Addr string
	// ClientID names the client in request headers.
	ClientID string
	// TLS, if set, secures the connection. ServerName defaults to Addr's host.
	TLS *tls.Config
	// Timeout bounds one request, with its dial and handshake. It must exceed any
	// wait that a fetch asks for. The default is 30 seconds.
	Timeout time.Duration
}

// Client sends requests to one broker, one at a time, over a connection that it
// opens on demand and drops after any failure. It never retries: see
// [Retriable]. It is safe for concurrent use, and is a kmsg.Requestor.
type Client struct {
	cfg ClientConfig

	turn          chan struct{} // holds a token during a request, and guards the next three
	stream        net.Conn      // conn, or TLS over it
	in            *bufio.Reader
	correlationID int32

	mu       sync.Mutex
	conn     net.Conn
	stopDial context.CancelFunc
	closed   bool
}

// NewClient returns a client that has not connected yet.
func NewClient(cfg ClientConfig) *Client {
	if cfg.Timeout <= 0 {
		cfg.Timeout = 30 * time.Second
	}
	if cfg.TLS != nil && cfg.TLS.ServerName == "" {
		cfg.TLS = cfg.TLS.Clone()
		cfg.TLS.ServerName, _, _ = net.SplitHostPort(cfg.Addr) // the dial reports a bad address
	}
	return &Client{cfg: cfg, turn: make(chan struct{}, 1)}
}

// Close fails the request in progress and all later ones with ErrClosed.
func (c *Client) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closed = true
	if c.stopDial != nil {
		c.stopDial()
	}
	if c.conn != nil {
		_ = c.conn.Close()
	}
}

// Request sends req, at the version set on it, and waits for the response.
// Error codes within the response are left to the caller.
func (c *Client) Request(ctx context.Context, req kmsg.Request) (kmsg.Response, error) {
	resp, err := c.request(ctx, req)
	if err != nil {
		return nil, fmt.Errorf("%s to %s: %w", kmsg.NameForKey(req.Key()), c.cfg.Addr, err)
	}
	return resp, nil
}

// CorrelationID returns the correlation ID of the latest request, once that
// request has ended.
func (c *Client) CorrelationID() int32 {
	c.turn <- struct{}{}
	defer func() { <-c.turn }()
	return c.correlationID
}

func (c *Client) request(ctx context.Context, req kmsg.Request) (kmsg.Response, error) {
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	select {
	case c.turn <- struct{}{}:
		defer func() { <-c.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	resp, err := c.exchange(ctx, req)
	if err == nil {
		return resp, nil
	}
	switch closed := c.hangUp(); {
	case closed:
		return nil, ErrClosed
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case isConnectionFailure(err):
		return nil, disconnect{err}
	}
	return nil, err
}

func (c *Client) exchange(ctx context.Context, req kmsg.Request) (kmsg.Response, error) {
	deadline := time.Now().Add(c.cfg.Timeout)
	if c.stream == nil {
		if err := c.dial(ctx, deadline); err != nil {
			return nil, err
		}
	}
	conn := c.conn
	stop := context.AfterFunc(ctx, func() { _ = conn.Close() })
	defer func() {
		if !stop() {
			c.hangUp()
		}
	}()
	if err := conn.SetDeadline(deadline); err != nil {
		return nil, err
	}
	c.correlationID++
	// A TLS connection shakes hands in its first write.
	if _, err := c.stream.Write(wire.AppendRequest(nil, req, c.correlationID, c.cfg.ClientID)); err != nil {
		return nil, err
	}
	if produce, ok := req.(*kmsg.ProduceRequest); ok && produce.Acks == 0 {
		return req.ResponseKind(), nil
	}
	payload, err := wire.ReadFrame(c.in, wire.MaxFrame)
	if err != nil {
		return nil, err
	}
	return wire.ParseResponse(payload, req, c.correlationID)
}

func (c *Client) dial(ctx context.Context, deadline time.Time) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	c.mu.Lock()
	c.stopDial = cancel
	closed := c.closed
	c.mu.Unlock()
	if closed {
		return ErrClosed
	}
	conn, err := (&net.Dialer{Deadline: deadline}).DialContext(ctx, "tcp", c.cfg.Addr)
	if err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.conn, c.stream = conn, conn
	if c.closed {
		return ErrClosed
	}
	if c.cfg.TLS != nil {
		c.stream = tls.Client(conn, c.cfg.TLS)
	}
	c.in = bufio.NewReaderSize(c.stream, 512)
	return nil
}

// hangUp drops the connection, and reports whether the client is closed.
func (c *Client) hangUp() (closed bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.conn != nil {
		_ = c.conn.Close()
	}
	c.conn, c.stream, c.in = nil, nil, nil
	return c.closed
}

func isConnectionFailure(err error) bool {
	if _, badAddress := errors.AsType[*net.AddrError](err); badAddress {
		return false
	}
	if op, ok := errors.AsType[*net.OpError](err); ok {
		// crypto/tls dresses its alerts as these two operations.
		return op.Op != "remote error" && op.Op != "local error"
	}
	_, network := errors.AsType[net.Error](err)
	return network || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}
