package properties

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/racelab/racelab/components/controller"
	"github.com/racelab/racelab/components/defect"
	"github.com/racelab/racelab/sim"
	"github.com/racelab/racelab/simnet"
)

// controllerHop is the latency of every link. It is fixed, and the workload
// moves in multiples of it, so that news often reaches a controller's event
// goroutine and its senders in the same instant.
const controllerHop = time.Millisecond

// controllerCluster is a coordinator and some brokers, each on its own node.
type controllerCluster struct {
	t           *sim.T
	defects     defect.Set
	network     *simnet.Network
	coordinator controller.Coordinator
	hosts       []*controllerHost
	replicas    [][]int32 // of the one topic; nil while it does not exist
	crashed     bool      // some connections may be half open
	maxTLS      uint16    // 0 for the latest version

	watch func(p *controllerProcess, r slog.Record) // if set, sees what each broker logs
}

type controllerHost struct {
	id      int32
	name    string
	node    *sim.Node
	process atomic.Pointer[controllerProcess] // nil while the broker is stopped
}

// controllerProcess is one life of a broker.
type controllerProcess struct {
	*controller.Broker
	id      int32
	ctx     context.Context
	stop    context.CancelFunc
	ended   chan struct{}
	inbound atomic.Int32 // open connections from controllers
}

func (c *controllerCluster) start(brokers int) {
	c.network = newNetwork(c.t, simnet.Latency(controllerHop, controllerHop), simnet.Splits(0))
	c.t.Node("zk", func() {
		ln, err := net.Listen("tcp", ":2181")
		require.NoError(c.t, err)
		require.NoError(c.t, c.coordinator.Serve(context.Background(), ln))
	})
	c.t.Settle()
	for id := range int32(brokers) {
		h := &controllerHost{id: id, name: fmt.Sprint("b", id)}
		c.hosts = append(c.hosts, h)
		c.boot(h)
	}
}

func (c *controllerCluster) boot(h *controllerHost) {
	p := &controllerProcess{id: h.id, ended: make(chan struct{})}
	p.ctx, p.stop = context.WithCancel(context.Background())
	config := simnet.ServerTLS(h.name)
	config.RootCAs = simnet.Roots()
	config.SessionTicketsDisabled, config.MaxVersion = true, c.maxTLS
	var err error
	p.Broker, err = controller.NewBroker(controller.Config{
		ID: h.id, Advertise: h.name + ":9093", Coordinator: "zk:2181", TLS: config, Defects: c.defects,
		Logger: watchedLogger(c.t, func(r slog.Record) {
			if c.watch != nil {
				c.watch(p, r)
			}
		}),
	})
	require.NoError(c.t, err)
	h.process.Store(p)
	if h.node != nil {
		h.node.Restart()
		return
	}
	h.node = c.t.Node(h.name, func() {
		p := h.process.Load()
		defer close(p.ended)
		ln, err := net.Listen("tcp", ":9093")
		require.NoError(c.t, err)
		require.NoError(c.t, p.Run(p.ctx, countingListener{ln, &p.inbound}))
	})
}

// shutDown stops a broker in good order.
func (c *controllerCluster) shutDown(h *controllerHost) {
	p := h.process.Load()
	if p == nil {
		return
	}
	p.stop()
	select {
	case <-p.ended:
	case <-time.After(time.Second):
		c.t.Fatalf("broker %d takes more than a second to stop", h.id)
	}
	h.process.Store(nil)
	h.node.Crash()
}

func (c *controllerCluster) live() (ids []int32) {
	for _, h := range c.hosts {
		if h.process.Load() != nil {
			ids = append(ids, h.id)
		}
	}
	return ids
}

// controllerStep is a move that follows a pause.
type controllerStep struct {
	Hops   int
	Move   string
	Broker int // for the moves that need one
}

func (s controllerStep) GoString() string {
	return fmt.Sprintf("+%dms %s (%d)", s.Hops, s.Move, s.Broker)
}

// perform draws up to maxSteps steps from moves, and takes them.
func (c *controllerCluster) perform(maxSteps int, moves ...string) {
	steps := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) controllerStep {
		return controllerStep{
			Hops:   rapid.IntRange(0, 14).Draw(t, "hops"),
			Move:   rapid.SampledFrom(moves).Draw(t, "move"),
			Broker: rapid.IntRange(0, len(c.hosts)-1).Draw(t, "broker"),
		}
	}), 1, maxSteps).Draw(c.t.Rapid(), "steps")
	time.Sleep(5 * controllerHop) // the first election
	for _, step := range steps {
		time.Sleep(time.Duration(step.Hops) * controllerHop)
		controllerMoves[step.Move](c, c.hosts[step.Broker])
	}
	if c.crashed && len(c.live()) < len(c.hosts) {
		// A crashed broker that does not register again keeps its session until
		// the coordinator's keep-alive finds it gone.
		time.Sleep(20 * time.Second)
	}
}

var controllerMoves = map[string]func(*controllerCluster, *controllerHost){
	"topic":             func(c *controllerCluster, _ *controllerHost) { c.toggleTopic() },
	"expire":            func(c *controllerCluster, h *controllerHost) { c.coordinator.Expire(h.id) },
	"expire controller": func(c *controllerCluster, _ *controllerHost) { c.expireController() },
	"expire busy controller": func(c *controllerCluster, _ *controllerHost) {
		c.toggleTopic()
		c.expireController()
	},
	"leave or join": func(c *controllerCluster, h *controllerHost) {
		if h.process.Load() == nil {
			c.boot(h)
		} else if len(c.live()) > 1 {
			c.shutDown(h)
		}
	},
	"bounce": func(c *controllerCluster, h *controllerHost) {
		c.shutDown(h)
		c.boot(h)
	},
	"crash": func(c *controllerCluster, h *controllerHost) {
		h.node.Crash()
		c.crashed = true
		c.boot(h)
	},
	"reset": func(c *controllerCluster, h *controllerHost) {
		c.network.Reset(h.name, c.hosts[(int(h.id)+1)%len(c.hosts)].name)
	},
	// The controller sleeps through its deposition, and wakes with requests to send.
	"freeze controller": func(c *controllerCluster, _ *controllerHost) {
		id, _ := c.coordinator.Controller()
		if id < 0 || c.hosts[id].process.Load() == nil {
			return
		}
		c.hosts[id].node.Pause()
		c.toggleTopic()
		time.Sleep(controllerHop)
		c.coordinator.Expire(id)
		time.Sleep(20 * controllerHop)
		c.hosts[id].node.Resume()
	},
}

func (c *controllerCluster) expireController() {
	id, _ := c.coordinator.Controller()
	c.coordinator.Expire(id)
}

func (c *controllerCluster) toggleTopic() {
	if c.replicas != nil {
		require.NoError(c.t, c.coordinator.DeleteTopic("orders"))
		c.replicas = nil
		return
	}
	c.replicas = [][]int32{{0, 1}, {int32(len(c.hosts)) - 1, 0}}
	require.NoError(c.t, c.coordinator.CreateTopic("orders", c.replicas...))
}

// leaders gives the leader of each partition that a broker should hold, or of
// all partitions for broker -1.
func (c *controllerCluster) leaders(broker int32) map[controller.Partition]int32 {
	leaders, live := make(map[controller.Partition]int32), c.live()
	for i, replicas := range c.replicas {
		if broker >= 0 && !slices.Contains(replicas, broker) {
			continue
		}
		partition := controller.Partition{Topic: "orders", Index: int32(i)}
		leaders[partition] = -1
		if first := slices.IndexFunc(replicas, func(id int32) bool { return slices.Contains(live, id) }); first >= 0 {
			leaders[partition] = replicas[first]
		}
	}
	return leaders
}

// countingListener keeps count of the connections that it accepted and that
// are still open.
type countingListener struct {
	net.Listener
	open *atomic.Int32
}

func (l countingListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	l.open.Add(1)
	return &countedConn{Conn: conn, open: l.open}, nil
}

type countedConn struct {
	net.Conn
	open   *atomic.Int32
	closed atomic.Bool
}

func (c *countedConn) Close() error {
	if !c.closed.Swap(true) {
		c.open.Add(-1)
	}
	return c.Conn.Close()
}
