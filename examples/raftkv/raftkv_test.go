package raftkv_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.etcd.io/raft/v3/raftpb"
	"google.golang.org/protobuf/proto"

	"github.com/racelab/racelab/examples/internal/determinism"
	"github.com/racelab/racelab/examples/internal/durable"
	"github.com/racelab/racelab/examples/raftkv"
	"github.com/racelab/racelab/sim"
	"github.com/racelab/racelab/sim/linear"
	"github.com/racelab/racelab/sim/probe"
	"github.com/racelab/racelab/simdisk"
	"github.com/racelab/racelab/simnet"
)

var (
	hosts = []string{"kv1", "kv2", "kv3"}
	peers = []string{"kv1:7000", "kv2:7000", "kv3:7000"}
)

const key = "x"

// The replicas share protobuf's tables, which it fills on first use. A crash must not leave one half filled.
func init() {
	for _, m := range []proto.Message{
		&raftpb.Message{}, &raftpb.Entry{}, &raftpb.HardState{}, &raftpb.ConfState{}, &raftpb.Snapshot{}, &raftpb.SnapshotMetadata{},
	} {
		proto.Size(m)
	}
}

// cluster runs three replicas, each with a client on its host, through half a
// minute of chaos. It then checks that they recover, and what the clients saw.
func cluster(bugs raftkv.Config) func(*sim.T) {
	return func(t *sim.T) {
		simdisk.Mount(t, durable.Dir, simdisk.Latency(0, 20*time.Millisecond))
		network := simnet.New(t, simnet.Latency(time.Millisecond, 10*time.Millisecond), simnet.Describe(raftkv.Describe))
		for i, host := range hosts {
			config := bugs
			config.ID, config.Peers, config.Log = uint64(i+1), peers, durable.Dir+"/log"
			t.Node(host, func() {
				ln, err := net.Listen("tcp", ":7000")
				require.NoError(t, err)
				require.NoError(t, raftkv.Serve(context.Background(), ln, config))
			})
		}

		var (
			history = linear.NewKV(t)
			clients sync.WaitGroup
			calm    atomic.Bool
		)
		for i, host := range hosts {
			c := &raftkv.Client{Addr: peers[i], Dial: network.Host(host).DialContext}
			get := func() error {
				_, err := history.Get(key, func() (string, error) { return c.Get(key) })
				return err
			}
			clients.Go(func() {
				defer c.Close()
				for n := 0; !calm.Load(); n++ {
					time.Sleep(rand.N(2 * time.Second))
					if value := fmt.Sprintf("%s#%d", host, n); rand.N(2) == 0 {
						_ = history.Put(key, value, func() error { return c.Put(key, value) })
					} else {
						_ = get()
					}
				}
				for giveUp := time.Now().Add(20 * time.Second); get() != nil; time.Sleep(time.Second) {
					require.True(t, time.Now().Before(giveUp), "%s did not recover", host)
				}
			})
		}

		struck := network.Chaos(30*time.Second, simnet.Every(3*time.Second))
		probe.Sometimes("a crash", struck[simnet.Crashes] > 0)
		probe.Sometimes("a partition", struck[simnet.Partitions] > 0)
		calm.Store(true)
		clients.Wait()
	}
}

func TestLinearizable(t *testing.T) {
	durable.NeedDisks(t)
	runs := 30
	if os.Getenv("RACELAB_FULL") == "1" {
		runs = 3000
	}
	sim.Check(t, cluster(raftkv.Config{}), sim.Base(1), sim.Runs(runs), sim.MustReach("a crash", "a partition", simdisk.PowerLoss, linear.UnknownFate))
}

var plantedBugs = map[string]struct {
	raftkv.Config
	symptom string
}{
	"leader-reads": {raftkv.Config{LeaderReads: true}, "not linearizable"},
	"early-reads":  {raftkv.Config{EarlyReads: true}, "not linearizable"},
	"sends-first":  {raftkv.Config{SendsFirst: true}, "not linearizable|out of range|did not recover"},
	"no-sync":      {raftkv.Config{NoSync: true}, "not linearizable|out of range|did not recover"},
}

// With RACELAB_FULL=1 this is part of the deep zoo.
func TestPlantedBugsAreFound(t *testing.T) {
	durable.NeedDisks(t)
	bases := 1
	if os.Getenv("RACELAB_FULL") == "1" {
		bases = 20
	}
	for name, bug := range plantedBugs {
		t.Run(name, func(t *testing.T) {
			var runs []int
			for base := range uint64(bases) {
				report := sim.Explore(t, cluster(bug.Config), sim.Base(base+1), sim.Runs(100_000), sim.NoShrink())
				require.NotNil(t, report.Failure, "%d runs missed the planted bug", report.Runs)
				require.Regexp(t, bug.symptom, report.Failure.Message)
				require.NotNil(t, sim.Replay(t, report.Failure.Seed, cluster(bug.Config)).Failure)
				runs = append(runs, report.Runs)
			}
			slices.Sort(runs)
			t.Logf("median %d runs, at most %d", runs[len(runs)/2], runs[len(runs)-1])
		})
	}
}

func TestDeterministic(t *testing.T) {
	durable.NeedDisks(t)
	determinism.Check(t, cluster(raftkv.Config{}))
}

// The same code, with no simulator.
func TestOnRealLoopback(t *testing.T) {
	var listeners []net.Listener
	var addrs []string
	for range hosts {
		ln, err := net.Listen("tcp", "127.0.0.1:0")
		require.NoError(t, err)
		listeners, addrs = append(listeners, ln), append(addrs, ln.Addr().String())
	}
	dir := t.TempDir()
	var replicas sync.WaitGroup
	t.Cleanup(replicas.Wait)
	for i, ln := range listeners {
		replicas.Go(func() {
			config := raftkv.Config{ID: uint64(i + 1), Peers: addrs, Log: filepath.Join(dir, fmt.Sprint(i))}
			if err := raftkv.Serve(t.Context(), ln, config); t.Context().Err() == nil {
				t.Errorf("replica %d stopped: %v", i+1, err)
			}
		})
	}
	writer, reader := &raftkv.Client{Addr: addrs[0]}, &raftkv.Client{Addr: addrs[2]}
	require.Eventually(t, func() bool { return writer.Put(key, "1") == nil }, time.Minute, 50*time.Millisecond)
	require.Eventually(t, func() bool {
		value, err := reader.Get(key)
		return err == nil && value == "1"
	}, time.Minute, 50*time.Millisecond)
	writer.Close()
	reader.Close()
}

func BenchmarkCluster(b *testing.B) {
	durable.NeedDisks(b)
	var simulated atomic.Int64
	body := cluster(raftkv.Config{})
	sim.Bench(b, func(t *sim.T) {
		start := time.Now()
		body(t)
		simulated.Add(int64(time.Since(start)))
	}, sim.Base(1))
	b.ReportMetric(time.Duration(simulated.Load()).Seconds()/b.Elapsed().Seconds(), "sim-s/s")
}
