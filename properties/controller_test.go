package properties

import (
	"errors"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/racelab/racelab/components/controller"
	"github.com/racelab/racelab/components/defect"
	"github.com/racelab/racelab/sim"
)

// TestControllerFailover checks every term of every controller, through session
// expiries, bounces, crashes and topic changes.
func TestControllerFailover(t *testing.T) {
	check(t, property{
		body: func(t *sim.T, defects defect.Set) {
			terms := controllerTerms{t: t}
			c := &controllerCluster{t: t, defects: defects, watch: terms.watch}
			c.start(rapid.IntRange(2, 3).Draw(t.Rapid(), "brokers"))
			c.perform(4, "expire busy controller", "expire controller", "topic", "expire", "leave or join", "bounce", "crash", "reset", "freeze controller")
			c.requireSettled()
			c.requireNoStrays()
		},
		options: []sim.Option{sim.ShrinkTime(time.Minute)}, // TLS makes runs dear
		runs:    300,
		mustReach: []string{
			"controller: resigning during a write",
			"controller: resigning during a handshake",
			"controller: close fails",
			"controller: a deposed controller is fenced",
			"controller: a replica is stopped",
		},
		catches: []symptom{
			{defects: defect.Set{controller.SkipCleanup}, message: `resigned, but left \d+ senders and the sensors \[controller-channel`},
		},
	})
}

// TestCloseCollides requires each of the incident's two collisions by itself: it lets the other pass.
func TestCloseCollides(t *testing.T) {
	for with, provoke := range collisions {
		t.Run(with, func(t *testing.T) {
			check(t, property{
				body: func(t *sim.T, defects defect.Set) {
					t.StopFaults()
					c := &controllerCluster{t: t, defects: defects, watch: func(p *controllerProcess, r slog.Record) {
						err, _ := logAttr(r, "err").Any().(error)
						if errors.Is(err, controller.ErrBufferOverflow) && r.Message == "error while removing broker" && strings.HasSuffix(err.Error(), with) {
							t.Fatalf("broker %d: %s: %v", p.id, r.Message, err)
						}
					}}

					provoke(c)
				},
				options:   []sim.Option{sim.ShrinkTime(time.Minute)},
				runs:      50,
				mustReach: []string{"controller: resigning during a " + with},
				catches: []symptom{{
					defects: defect.Set{controller.CloseBeforeStop}, message: `close: buffer overflow.* by a ` + with,
					seed: map[string]string{"handshake": "close-before-stop-handshake"}[with],
				}},
			})
		})
	}
}

// TestControllerStays asks only what an operator would see: that the controller
// stays put once sessions stop expiring. Close's fault point is off, so nothing
// but a real overflow can make it fail.
func TestControllerStays(t *testing.T) {
	check(t, property{
		body: func(t *sim.T, defects defect.Set) {
			t.StopFaults()
			c := &controllerCluster{t: t, defects: defects}
			c.start(2)
			c.perform(12, "expire busy controller")
			c.requireSettled()
		},
		options:   []sim.Option{sim.ShrinkTime(3 * time.Minute)},
		runs:      50,
		mustReach: []string{"controller: resigning during a write", "controller: resigning during a handshake"},
		catches: []symptom{
			{defects: defect.Set{controller.CloseBeforeStop, controller.SkipCleanup}, message: `the controller keeps moving`},
		},
	})
}

// controllerTerms checks what the brokers log, as they log it.
type controllerTerms struct {
	t           *sim.T
	controllers sync.Map // epoch to broker
	obeyed      sync.Map // process to the epoch that it last obeyed
}

func (w *controllerTerms) watch(p *controllerProcess, r slog.Record) {
	if err, ok := logAttr(r, "err").Any().(error); ok && errors.Is(err, controller.ErrBufferOverflow) {
		w.t.Fatalf("broker %d: %s: %v", p.id, r.Message, err)
	}
	switch r.Message {
	case "elected":
		w.claim(logAttr(r, "epoch").Int64(), int64(p.id))
	case "new controller":
		epoch := logAttr(r, "epoch").Int64()
		w.claim(epoch, logAttr(r, "controller").Int64())
		if last, ok := w.obeyed.Swap(p, epoch); ok && last.(int64) > epoch {
			w.t.Fatalf("broker %d went back from epoch %d to %d", p.id, last, epoch)
		}
	case "resigned":
		if status := p.Status(); status.Senders > 0 || len(status.Sensors) > 0 {
			w.t.Fatalf("broker %d resigned, but left %d senders and the sensors %v", p.id, status.Senders, slices.Sorted(maps.Keys(status.Sensors)))
		}
	}
}

func (w *controllerTerms) claim(epoch, broker int64) {
	if first, _ := w.controllers.LoadOrStore(epoch, broker); first != broker {
		w.t.Fatalf("brokers %d and %d are both controller in epoch %d", first, broker, epoch)
	}
}

// requireSettled gives the cluster time for each broker to fail as controller
// once. Then one controller must stay, and every broker must have its metadata.
func (c *controllerCluster) requireSettled() {
	const grace = 3 * time.Second
	time.Sleep(grace)
	_, before := c.coordinator.Controller()
	time.Sleep(grace)
	elected, epoch := c.coordinator.Controller()
	if epoch != before {
		c.t.Fatalf("the controller keeps moving: %d elections in %v, long after the last session expired", epoch-before, grace)
	}
	require.Contains(c.t, c.live(), elected, "no live broker is controller")
	want := controller.Metadata{Controller: elected, Epoch: epoch, Brokers: c.live(), Leaders: c.leaders(-1)}
	for _, id := range want.Brokers {
		status := c.hosts[id].process.Load().Status()
		require.Equal(c.t, want, status.Metadata, "metadata of broker %d", id)
		require.Equal(c.t, c.leaders(id), status.Replicas, "replicas of broker %d", id)
	}
}

// requireNoStrays requires one channel from the controller to each live broker,
// and no other. A channel that was reset reconnects only for its next request.
func (c *controllerCluster) requireNoStrays() {
	elected, _ := c.coordinator.Controller()
	live := c.live()
	for _, id := range live {
		p, channels := c.hosts[id].process.Load(), 0
		if id == elected {
			channels = len(live)
		}
		status := p.Status()
		require.Equal(c.t, channels, status.Senders, "senders of broker %d", id)
		require.Len(c.t, status.Sensors, 2*channels, "sensors of broker %d", id)
		if !c.crashed {
			require.LessOrEqual(c.t, p.inbound.Load(), int32(1), "connections to broker %d", id)
		}
	}
}
