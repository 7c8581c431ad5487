package raftkv

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"time"
)

const clientTimeout = (requestTicks + 5) * tick

// ErrUnavailable means that the replica could not reach a quorum in time.
var ErrUnavailable = errors.New("raftkv: no quorum")

// Client talks to one replica, for one goroutine at a time.
type Client struct {
	Addr string
	Dial func(ctx context.Context, network, addr string) (net.Conn, error) // nil is net's own

	conn   net.Conn
	frames *bufio.Reader
}

// Put sets a key. After an error it may or may not take effect, even later.
func (c *Client) Put(key, value string) error {
	_, err := c.call(command{kind: putFrame, key: key, value: value})
	return err
}

// Get returns a key's value, or "" if it has none.
func (c *Client) Get(key string) (string, error) { return c.call(command{kind: getFrame, key: key}) }

// Close drops the connection. The next call makes another.
func (c *Client) Close() {
	if c.conn != nil {
		_ = c.conn.Close()
		c.conn = nil
	}
}

func (c *Client) call(cmd command) (string, error) {
	frame := endFrame(cmd.encode(beginFrame(cmd.kind)))
	if len(frame)-headerSize > maxCommand {
		return "", fmt.Errorf("raftkv: key and value must fit in %d bytes", maxCommand)
	}
	kind, body, err := c.exchange(frame)
	if err != nil {
		c.Close() // a late answer must not be taken for the next call's
		return "", err
	}
	if kind != doneFrame {
		return "", ErrUnavailable
	}
	return string(body), nil
}

func (c *Client) exchange(frame []byte) (frameKind, []byte, error) {
	if c.conn == nil {
		if err := c.connect(); err != nil {
			return 0, nil, err
		}
	}
	if err := c.conn.SetDeadline(time.Now().Add(clientTimeout)); err != nil {
		return 0, nil, err
	}
	if _, err := c.conn.Write(frame); err != nil {
		return 0, nil, err
	}
	return readFrame(c.frames)
}

func (c *Client) connect() (err error) {
	dial := c.Dial
	if dial == nil {
		dial = new(net.Dialer).DialContext
	}
	ctx, cancel := context.WithTimeout(context.Background(), clientTimeout)
	defer cancel()
	if c.conn, err = dial(ctx, "tcp", c.Addr); err == nil {
		c.frames = bufio.NewReaderSize(c.conn, 256)
	}
	return err
}
