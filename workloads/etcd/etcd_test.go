// Unedited etcd on simulated nodes, disks and links. This module pins v3.7.5, and ../etcd-3.5.0 links to this file.
package cases

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
	"github.com/racelab/racelab/sim"
	"github.com/racelab/racelab/simdisk"
	"github.com/racelab/racelab/simnet"
	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/server/v3/embed"
	"go.uber.org/zap"
)

// TestCluster passes. It is the workload for measuring speed, so its body and its base stay as they are.
func TestCluster(t *testing.T) {
	sim.Check(t, func(t *sim.T) { store(t, 3) }, sim.FreshGlobals(), sim.Base(1), sim.Runs(100))
}

// TestSingleNodeDurability passes on v3.7.5. It fails on v3.5.0, where a lone member
// answers a write before it has synced its log (etcd issue 14370).
func TestSingleNodeDurability(t *testing.T) {
	slow := simdisk.Latency(100*time.Microsecond, 10*time.Millisecond)
	sim.Check(t, func(t *sim.T) { store(t, 1, slow) }, sim.FreshGlobals(), sim.Base(1), sim.Runs(2000))
}

var keys = []string{"a", "b", "c"}

// store runs three clients against a cluster under chaos, and checks what they saw and what the members hold.
func store(t *sim.T, size int, disk ...simdisk.Option) {
	simdisk.Mount(t, "/data", append(disk, simdisk.Ext4())...) // etcd does not sync all the folders that it makes
	network := simnet.New(t)
	var names, peers []string
	for i := range size {
		names = append(names, fmt.Sprint("m", i))
		peers = append(peers, fmt.Sprintf("m%d=http://m%[1]d:2380", i))
	}
	for _, name := range names {
		t.Node(name, func() { serve(t, name, strings.Join(peers, ",")) })
	}
	var clients []*clientv3.Client
	for i := range 3 {
		c, err := clientv3.New(clientv3.Config{Endpoints: []string{names[i%size] + ":2379"}, Logger: zap.NewNop()})
		require.NoError(t, err)
		defer c.Close()
		clients = append(clients, c)
	}
	h := history{t: t}
	readAll := func() {
		for i, c := range clients {
			retry(t, "a read", func() error { return h.do(c, request{key: keys[i]}) })
		}
	}
	readAll()

	running, stop := context.WithCancel(t.Context())
	var wg sync.WaitGroup
	for i, c := range clients {
		wg.Go(func() {
			for n := 0; running.Err() == nil; n++ {
				r := request{key: keys[rand.N(len(keys))]}
				if rand.N(2) == 0 {
					r.put = fmt.Sprint(i, "-", n)
				}
				h.do(c, r)
				time.Sleep(rand.N(200 * time.Millisecond))
			}
		})
	}
	network.Chaos(10 * time.Second)
	stop()
	wg.Wait()

	readAll()
	h.check()
	retry(t, "the members' agreement", func() error { return agree(t, clients[:size]) })
}

// serve is a member's main. The settings go through a file, whose keys are the same in each release.
func serve(t *sim.T, name, peers string) {
	require.NoError(t, os.WriteFile("/data/etcd.yml", fmt.Appendf(nil, `
name: %s
data-dir: /data/etcd
initial-cluster: %s
listen-peer-urls: http://0.0.0.0:2380
listen-client-urls: http://0.0.0.0:2379
initial-advertise-peer-urls: http://%[1]s:2380
advertise-client-urls: http://%[1]s:2379
log-level: panic
`, name, peers), 0o600))
	cfg, err := embed.ConfigFromFile("/data/etcd.yml")
	require.NoError(t, err)
	_, err = embed.StartEtcd(cfg)
	require.NoError(t, err, "%s does not start", name)
}

// briefly is cancelled after a second. It has no deadline, since the client sends
// a write again if the deadline passes on a member's clock before it does on its own.
func briefly(ctx context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancel(ctx)
	timer := time.AfterFunc(time.Second, cancel)
	return ctx, func() { timer.Stop(); cancel() }
}

func retry(t *sim.T, what string, f func() error) {
	deadline := time.Now().Add(time.Minute)
	for err := f(); err != nil; err = f() {
		require.True(t, time.Now().Before(deadline), "gave up on %s: %v", what, err)
		time.Sleep(100 * time.Millisecond)
	}
}

// agree says whether each client's member has the same revision and the same hash of its keys.
func agree(t *sim.T, clients []*clientv3.Client) error {
	ctx, cancel := briefly(t.Context())
	defer cancel()
	states := map[string]bool{}
	for _, c := range clients {
		r, err := c.HashKV(ctx, c.Endpoints()[0], 0)
		if err != nil {
			return err
		}
		states[fmt.Sprintf("revision %d hash %x", r.Header.Revision, r.Hash)] = true
	}
	if len(states) > 1 {
		return fmt.Errorf("members differ: %v", states)
	}
	return nil
}

// A request is a put of a value that no other has, or else a get.
type request struct{ key, put string }

type history struct {
	t     *sim.T
	mu    sync.Mutex
	clock int64
	ops   []porcupine.Operation
}

func (h *history) do(c *clientv3.Client, r request) (err error) {
	ctx, cancel := briefly(h.t.Context())
	defer cancel()
	h.mu.Lock()
	h.clock++
	op := porcupine.Operation{Input: r, Output: "", Call: h.clock, Return: math.MaxInt64}
	h.mu.Unlock()
	if r.put != "" {
		_, err = c.Put(ctx, r.key, r.put)
	} else if got, err := c.Get(ctx, r.key); err != nil {
		return err
	} else if len(got.Kvs) > 0 {
		op.Output = string(got.Kvs[0].Value)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.clock++; err == nil { // a put that failed may take effect at any later time
		op.Return = h.clock
	}
	h.ops = append(h.ops, op)
	return err
}

func (h *history) check() {
	register := porcupine.Model{
		Init: func() any { return "" },
		Step: func(state, in, out any) (bool, any) {
			if put := in.(request).put; put != "" {
				return true, put
			}
			return out == state, state
		},
	}
	read := map[any]bool{}
	for _, op := range h.ops {
		read[op.Output] = true
	}
	for _, key := range keys {
		var ops []porcupine.Operation
		for _, op := range h.ops {
			// A failed put that nobody read can go last, and would only slow the checker.
			if r := op.Input.(request); r.key == key && (op.Return != math.MaxInt64 || read[r.put]) {
				ops = append(ops, op)
			}
		}
		if !porcupine.CheckOperations(register, ops) {
			h.t.Fatalf("the history of key %s is not linearizable: %v", key, ops)
		}
	}
}
