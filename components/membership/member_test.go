package membership_test

import (
	"bytes"
	"context"
	"log/slog"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/racelab/racelab/components/broker"
	"github.com/racelab/racelab/components/defect"
	"github.com/racelab/racelab/components/membership"
)

// These tests use real sockets and real time, so their limits are generous.
const (
	patience = time.Minute
	tick     = 2 * time.Millisecond
	position = 42
)

// app is a Listener that also collects its member's log.
type app struct {
	mu    sync.Mutex
	owned []membership.Partition
	log   bytes.Buffer
}

func (a *app) Assigned(added []membership.Partition) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.owned = append(a.owned, added...)
}

func (a *app) Revoked(gone []membership.Partition) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.owned = slices.DeleteFunc(a.owned, func(p membership.Partition) bool { return slices.Contains(gone, p) })
}

func (a *app) Lost(gone []membership.Partition) { a.Revoked(gone) }

func (a *app) Position(membership.Partition) int64 { return position }

func (a *app) Write(p []byte) (int, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.log.Write(p)
}

func (a *app) owns(n int) func() bool {
	return func() bool {
		a.mu.Lock()
		defer a.mu.Unlock()
		return len(a.owned) == n
	}
}

func (a *app) logged(text string) func() bool {
	return func() bool {
		a.mu.Lock()
		defer a.mu.Unlock()
		return strings.Contains(a.log.String(), text)
	}
}

func serve(t *testing.T, cfg broker.Config) (*broker.Broker, string) {
	cfg.Topics = map[string]int32{"orders": 4, "refunds": 2}
	cfg.Groups = broker.GroupConfig{HeartbeatInterval: 10 * time.Millisecond, SessionTimeout: patience}
	b := broker.New(cfg)
	ln, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	ctx, cancel := context.WithCancel(context.Background())
	served := make(chan error)
	go func() { served <- b.Serve(ctx, ln) }()
	t.Cleanup(func() {
		cancel()
		assert.NoError(t, <-served)
	})
	return b, ln.Addr().String()
}

func config(addr string, kind membership.GroupType) membership.Config {
	return membership.Config{
		Bootstrap: addr, Group: "billing", Type: kind, Listener: new(app),
		Topics:   []string{"orders"},
		Topology: membership.Topology{Sources: map[string]string{"0": "orders"}},
	}
}

func join(t *testing.T, cfg membership.Config) (*membership.Member, *app) {
	a := new(app)
	cfg.Listener, cfg.Logger = a, slog.New(slog.NewTextHandler(a, nil))
	m, err := membership.Join(cfg)
	require.NoError(t, err)
	t.Cleanup(func() { _ = m.Close(0) })
	return m, a
}

func TestRebalanceOnLoopback(t *testing.T) {
	for _, kind := range []membership.GroupType{membership.Consumer, membership.Share, membership.Streams} {
		t.Run(kind.String(), func(t *testing.T) {
			b, addr := serve(t, broker.Config{})
			first, firstApp := join(t, config(addr, kind))
			require.NoError(t, first.AwaitStable(patience))
			require.True(t, firstApp.owns(4)())

			second, secondApp := join(t, config(addr, kind))
			require.Eventually(t, secondApp.owns(2), patience, tick)
			require.Eventually(t, firstApp.owns(2), patience, tick)
			offset, committed := b.Committed("billing", "orders", 3)
			if assert.Equal(t, kind != membership.Share, committed, "a hand-over commits") && committed {
				assert.EqualValues(t, position, offset)
			}
			require.NoError(t, second.Commit(patience))

			require.NoError(t, first.Close(patience))
			require.True(t, firstApp.owns(0)())
			require.Eventually(t, secondApp.owns(4), patience, tick)
			assert.Len(t, b.GroupMembers("billing"), 1)
			assert.ErrorIs(t, first.Commit(patience), membership.ErrClosed)
			assert.NoError(t, first.Close(patience), "a second Close")
		})
	}
}

func TestUnknownSubtopologyIsLoggedAndOutlived(t *testing.T) {
	_, addr := serve(t, broker.Config{})
	upgrade := config(addr, membership.Streams)
	upgrade.Topology = membership.Topology{Epoch: 1, Sources: map[string]string{"0": "orders", "1": "refunds"}}
	newer, _ := join(t, upgrade)
	require.NoError(t, newer.AwaitStable(patience))

	older, olderApp := join(t, config(addr, membership.Streams))
	require.Eventually(t, olderApp.logged(`manager=membership cause="assigned a task of unknown subtopology \"1\""`), patience, tick)
	assert.True(t, olderApp.logged("STALE_TOPOLOGY")())
	assert.ErrorIs(t, older.AwaitStable(tick), membership.ErrTimeout)

	require.NoError(t, newer.Close(patience))
	require.Eventually(t, olderApp.owns(4), patience, tick)
}

func TestCallbackPanicNamesItsRequest(t *testing.T) {
	_, addr := serve(t, broker.Config{
		Intercept: func(ctx context.Context, req kmsg.Request, next broker.Handler) (kmsg.Response, error) {
			resp, err := next(ctx, req)
			if hb, ok := resp.(*kmsg.StreamsGroupHeartbeatResponse); ok {
				hb.Status = append(hb.Status, kmsg.StreamsGroupHeartbeatResponseStatus{StatusCode: 9})
			}
			return resp, err
		},
	})
	_, a := join(t, config(addr, membership.Streams))
	want := `api_key=88 header="StreamsGroupHeartbeat v0 #2" cause="unknown streams status code 9"`
	require.Eventually(t, a.logged(want), patience, tick)
}

func TestJoiningAGroupOfAnotherTypeFails(t *testing.T) {
	_, addr := serve(t, broker.Config{})
	consumer, _ := join(t, config(addr, membership.Consumer))
	require.NoError(t, consumer.AwaitStable(patience))
	share, _ := join(t, config(addr, membership.Share))
	assert.ErrorIs(t, share.AwaitStable(patience), broker.GroupIDNotFound)
	assert.ErrorContains(t, share.Close(patience), "the group is of another type")
}

func TestBadConfig(t *testing.T) {
	for want, spoil := range map[string]func(*membership.Config){
		"Config.Bootstrap": func(c *membership.Config) { c.Bootstrap = "no-port" },
		"Config.Group":     func(c *membership.Config) { c.Group = "" },
		"Config.Listener":  func(c *membership.Config) { c.Listener = nil },
		"Config.Topics":    func(c *membership.Config) { c.Topics = nil },
		"Config.Topology":  func(c *membership.Config) { c.Type, c.Topology = membership.Streams, membership.Topology{} },
		"GroupType(7)":     func(c *membership.Config) { c.Type = 7 },
		"unknown defect":   func(c *membership.Config) { c.Defects = defect.Set{"latch"} },
	} {
		_, addr := serve(t, broker.Config{})
		cfg := config(addr, membership.Consumer)
		spoil(&cfg)
		_, err := membership.Join(cfg)
		assert.ErrorContains(t, err, want)
	}
}
