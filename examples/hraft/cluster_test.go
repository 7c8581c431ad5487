package hraft

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/hashicorp/raft"
	boltstore "github.com/hashicorp/raft-boltdb/v2"
	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/examples/internal/determinism"
	"github.com/racelab/racelab/examples/internal/durable"
	"github.com/racelab/racelab/sim"
	"github.com/racelab/racelab/sim/probe"
	"github.com/racelab/racelab/simdisk"
	"github.com/racelab/racelab/simnet"
)

// list is the replicated state, and also what the clients were told.
type list struct {
	mu    sync.Mutex
	items []string
}

func (l *list) add(item string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.items = append(l.items, item)
}

func (l *list) all() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.items)
}

func (l *list) Apply(entry *raft.Log) any {
	l.add(string(entry.Data))
	return nil
}

func (l *list) Snapshot() (raft.FSMSnapshot, error) { return snapshot(l.all()), nil }

func (l *list) Restore(r io.ReadCloser) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return json.NewDecoder(r).Decode(&l.items)
}

type snapshot []string

func (s snapshot) Persist(sink raft.SnapshotSink) error { return json.NewEncoder(sink).Encode(s) }
func (snapshot) Release()                               {}

var hosts = []string{"a", "b", "c"}

func start(t *sim.T, host string, state *list, sync bool) *raft.Raft {
	store, err := boltstore.New(boltstore.Options{Path: durable.Dir + "/raft.db", NoSync: !sync})
	require.NoError(t, err)
	snapshots, err := raft.NewFileSnapshotStore(durable.Dir, 2, io.Discard)
	require.NoError(t, err)
	durable.SyncDir(t) // neither store syncs its own name
	address, err := net.ResolveTCPAddr("tcp", host+":7000")
	require.NoError(t, err)
	transport, err := raft.NewTCPTransport(":7000", address, 2, 2*time.Second, io.Discard)
	require.NoError(t, err)

	config := raft.DefaultConfig()
	config.LocalID, config.LogOutput = raft.ServerID(host), io.Discard
	config.SnapshotInterval, config.SnapshotThreshold, config.TrailingLogs = 3*time.Second, 6, 3
	node, err := raft.NewRaft(config, state, store, store, snapshots, transport)
	require.NoError(t, err)
	var members raft.Configuration
	for _, peer := range hosts {
		members.Servers = append(members.Servers, raft.Server{ID: raft.ServerID(peer), Address: raft.ServerAddress(peer + ":7000")})
	}
	_ = node.BootstrapCluster(members).Error() // which is refused after the first start
	return node
}

func cluster(sync bool, opts ...simdisk.Option) func(*sim.T) {
	return func(t *sim.T) {
		disks, network := simdisk.Mount(t, durable.Dir, opts...), simnet.New(t)
		acknowledged, states, writing := new(list), make([]*list, len(hosts)), true
		var nodes []*sim.Node
		for i, host := range hosts {
			nodes = append(nodes, t.Node(host, func() {
				states[i] = new(list)
				node := start(t, host, states[i], sync)
				for ; writing; time.Sleep(time.Second) {
					item := fmt.Sprint(host, " at ", time.Now().UnixMilli())
					if node.State() == raft.Leader && node.Apply([]byte(item), time.Second).Error() == nil {
						acknowledged.add(item)
					}
				}
			}))
		}
		time.Sleep(time.Second) // neither library survives a power loss while it first makes its files
		network.Chaos(12 * time.Second)

		// A minority's loss is made good by the others, so in the end all lose power.
		writing = false
		for _, node := range nodes {
			disks.PowerLoss(node)
		}
		want := acknowledged.all()
		probe.Sometimes("writes were acknowledged", len(want) > 0)
		for _, node := range nodes {
			node.Restart()
		}
		t.Settle()
		t.Eventually("every node has every acknowledged write", 30*time.Second, func() bool {
			return !slices.ContainsFunc(states, func(state *list) bool {
				have := state.all()
				return slices.ContainsFunc(want, func(item string) bool { return !slices.Contains(have, item) })
			})
		})
	}
}

func TestKeepsEveryAcknowledgedWrite(t *testing.T) {
	durable.NeedDisks(t)
	runs := 40
	if os.Getenv("RACELAB_FULL") == "1" {
		runs = 2000
	}
	sim.Check(t, cluster(true, simdisk.Ext4()), sim.FreshGlobals(), sim.Base(1), sim.Runs(runs), sim.MustReach("writes were acknowledged", simdisk.PowerLoss))
}

// FileSnapshotStore syncs a snapshot's files and the folder above, but not the
// snapshot's own folder. ext4 forgives that, and POSIX does not.
func TestASnapshotCanLoseItsFilesOnAStrictDisk(t *testing.T) {
	durable.NeedDisks(t)
	f := sim.Explore(t, cluster(true), sim.FreshGlobals(), sim.Base(1), sim.ShrinkTime(2*time.Second)).Failure
	require.NotNil(t, f)
	require.Regexp(t, `lost create: .:/data/snapshots/`, f.Report)
}

func TestIsCaughtWithoutSyncing(t *testing.T) {
	durable.NeedDisks(t)
	f := sim.Explore(t, cluster(false, simdisk.Ext4()), sim.FreshGlobals(), sim.Base(1), sim.ShrinkTime(2*time.Second)).Failure
	require.NotNil(t, f)
	t.Log(f.Report)
	require.Contains(t, f.Report, "loses power")
}

func TestDeterministic(t *testing.T) {
	durable.NeedDisks(t)
	determinism.Check(t, cluster(true, simdisk.Ext4()), sim.FreshGlobals())
}
