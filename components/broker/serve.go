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

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/racelab/racelab/components/internal/wire"
)

type localAddrKey struct{}

// Serve answers connections from ln until ctx ends, and then returns nil. It
// closes ln and every connection before it returns.
//
// The protocol has no response to a frame that cannot be understood, so as in
// Kafka such a frame is logged as an error and its connection is closed.
func (b *Broker) Serve(ctx context.Context, ln net.Listener) error {
	var conns sync.WaitGroup
	defer conns.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer closeWith(ctx, ln)()
	for {
		conn, err := ln.Accept()
		if err != nil {
			if ctx.Err() != nil {
				return nil
			}
			return fmt.Errorf("broker %d: %w", b.cfg.ID, err)
		}
		conns.Go(func() { b.serveConn(ctx, conn) })
	}
}

// closeWith closes c when ctx ends or the returned function is called.
func closeWith(ctx context.Context, c io.Closer) func() {
	stop := context.AfterFunc(ctx, func() { _ = c.Close() })
	return func() {
		stop()
		_ = c.Close()
	}
}

func (b *Broker) serveConn(ctx context.Context, conn net.Conn) {
	defer closeWith(ctx, conn)()
	ctx = context.WithValue(ctx, localAddrKey{}, conn.LocalAddr())
	if b.cfg.TLS != nil {
		conn = tls.Server(conn, b.cfg.TLS)
	}
	if err := b.answerAll(ctx, conn); !errors.Is(err, io.EOF) && ctx.Err() == nil {
		b.cfg.Logger.Error("closing connection", "client", conn.RemoteAddr(), "err", err, "error", err)
	}
}

// answerAll answers requests in order, as the protocol demands.
func (b *Broker) answerAll(ctx context.Context, conn net.Conn) error {
	in := bufio.NewReaderSize(conn, 512)
	var out []byte
	for {
		payload, err := wire.ReadFrame(in, b.cfg.MaxFrame)
		if err != nil {
			return err
		}
		resp, correlationID, err := b.answer(ctx, payload)
		if err != nil {
			return err
		}
		if resp == nil {
			continue
		}
		out = wire.AppendResponse(out[:0], resp, correlationID)
		if _, err := conn.Write(out); err != nil {
			return err
		}
	}
}

func (b *Broker) answer(ctx context.Context, payload []byte) (resp kmsg.Response, correlationID int32, err error) {
	header, req, err := wire.ParseRequest(payload)
	api, served := b.apis[header.Key]
	switch {
	case header.Key == kmsg.ApiVersions.Int16() && header.Version > api.maxVersion:
		// Version 0 of the response tells a newer client what to fall back to.
		return b.versions(UnsupportedVersion), header.CorrelationID, nil
	case err != nil:
		return nil, 0, err
	case !served || header.Version < api.minVersion || header.Version > api.maxVersion:
		return nil, 0, fmt.Errorf("%v: %w", header, UnsupportedVersion)
	case b.cfg.Intercept != nil:
		resp, err = b.cfg.Intercept(ctx, req, api.handle)
	default:
		resp, err = api.handle(ctx, req)
	}
	if err != nil {
		return nil, 0, fmt.Errorf("%v: %w", header, err)
	}
	if resp != nil {
		resp.SetVersion(header.Version)
	}
	return resp, header.CorrelationID, nil
}
