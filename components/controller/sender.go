package controller

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/racelab/racelab/components/internal/wire"
)

const (
	requestTimeout = 30 * time.Second
	retryBackoff   = 300 * time.Millisecond
)

// What a sender is doing with its connection.
const (
	idle int32 = iota
	handshaking
	writing
)

// requestQueue holds the requests for one broker, without limit: the event
// goroutine must never wait for a broker that is down.
type requestQueue struct {
	mu       sync.Mutex
	requests []kmsg.Request
	nonEmpty chan struct{}
}

func (q *requestQueue) put(requests ...kmsg.Request) {
	q.mu.Lock()
	q.requests = append(q.requests, requests...)
	q.mu.Unlock()
	select {
	case q.nonEmpty <- struct{}{}:
	default:
	}
}

// take waits for the oldest request. It returns nil if ctx is done first.
func (q *requestQueue) take(ctx context.Context) kmsg.Request {
	for {
		q.mu.Lock()
		if len(q.requests) > 0 {
			req := q.requests[0]
			q.requests = q.requests[1:]
			q.mu.Unlock()
			return req
		}
		q.mu.Unlock()
		select {
		case <-q.nonEmpty:
		case <-ctx.Done():
			return nil
		}
	}
}

func (q *requestQueue) size() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.requests)
}

func (q *requestQueue) clear() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.requests = nil
}

// sender delivers one broker's requests in order, retrying each until it is
// answered, after Kafka's RequestSendThread.
type sender struct {
	to    registration
	tls   *tls.Config
	log   *slog.Logger
	queue requestQueue

	cancel context.CancelFunc
	done   chan struct{}

	activity atomic.Int32
	answered atomic.Int32

	mu     sync.Mutex // guards the two fields below, but not the use of conn
	conn   *transport
	closed bool
}

func newSender(to registration, config *tls.Config, log *slog.Logger) *sender {
	config = config.Clone()
	config.ServerName = to.Host
	return &sender{
		to:    to,
		tls:   config,
		log:   log.With("to", to.ID),
		queue: requestQueue{nonEmpty: make(chan struct{}, 1)},
		done:  make(chan struct{}),
	}
}

func (s *sender) run(ctx context.Context) {
	for correlationID := int32(1); ; correlationID++ {
		req := s.queue.take(ctx)
		if req == nil || !s.deliver(ctx, req, correlationID) {
			return
		}
		s.answered.Add(1)
	}
}

// deliver reports whether req was answered before ctx was done.
func (s *sender) deliver(ctx context.Context, req kmsg.Request, correlationID int32) bool {
	for {
		conn, err := s.connection(ctx)
		if err == nil {
			err = catch(func() error { return s.exchange(ctx, conn, req, correlationID) })
			s.activity.Store(idle)
		}
		if err == nil {
			return true
		}
		if ctx.Err() != nil {
			return false
		}
		if conn != nil && conn.closed.Load() {
			err = net.ErrClosed // whatever else went wrong followed from that
		}
		s.log.Warn("request failed, reconnecting", "request", kmsg.NameForKey(req.Key()), "err", errors.Join(err, s.disconnect()))
		if !sleep(ctx, retryBackoff) {
			return false
		}
	}
}

// connection returns the open connection, dialling if there is none.
func (s *sender) connection(ctx context.Context) (*transport, error) {
	s.mu.Lock()
	conn, closed := s.conn, s.closed
	s.mu.Unlock()
	if closed {
		return nil, net.ErrClosed
	}
	if conn != nil {
		return conn, nil
	}
	dialer := net.Dialer{Timeout: requestTimeout}
	socket, err := dialer.DialContext(ctx, "tcp", net.JoinHostPort(s.to.Host, strconv.Itoa(int(s.to.Port))))
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, errors.Join(net.ErrClosed, socket.Close())
	}
	s.conn = newTransport(socket, s.tls)
	return s.conn, nil
}

func (s *sender) exchange(ctx context.Context, conn *transport, req kmsg.Request, correlationID int32) error {
	// In this order, the new deadline cannot undo an interrupt from stop.
	if err := conn.socket.SetDeadline(time.Now().Add(requestTimeout)); err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	if !conn.ready {
		s.activity.Store(handshaking)
		if err := conn.handshake(); err != nil {
			return err
		}
	}
	s.activity.Store(writing)
	if _, err := conn.Write(wire.AppendRequest(nil, req, correlationID, "controller")); err != nil {
		return err
	}
	s.activity.Store(idle)
	payload, err := wire.ReadFrame(conn, wire.MaxFrame)
	if err != nil {
		return err
	}
	// A broker refuses only what a newer request has replaced, so any answer will do.
	_, err = wire.ParseResponse(payload, req, correlationID)
	return err
}

// stop interrupts whatever the sender waits for, and returns once it has ended.
func (s *sender) stop() {
	s.cancel()
	s.mu.Lock()
	if s.conn != nil {
		_ = s.conn.socket.SetDeadline(time.Now()) // it fails only on a closed socket
	}
	s.mu.Unlock()
	<-s.done
}

// close closes the connection for good.
func (s *sender) close() error {
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	return s.disconnect()
}

func (s *sender) disconnect() error {
	s.mu.Lock()
	conn := s.conn
	s.conn = nil
	s.mu.Unlock()
	if conn == nil {
		return nil
	}
	return catch(func() error {
		conn.close()
		return nil
	})
}
