package bugs

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/racelab/racelab/sim"
	"github.com/racelab/racelab/sim/linear"
	"github.com/racelab/racelab/simdisk"
	"github.com/racelab/racelab/simnet"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/server/v3/embed"
	"go.uber.org/zap"
)

// A workload is a cluster, and what each of three clients does with it.
type workload struct {
	members   int
	snapshots bool // a member that falls a few entries behind gets a snapshot
	auth      bool
	ops       []op
	watch     func(context.Context, *client) // may be nil
}

// cluster holds what the clients of one run know between them.
type cluster struct {
	t       *sim.T
	history *linear.KV

	mu       sync.Mutex
	revision int64            // the highest that a reply has had
	written  map[string]int64 // the revision at which a watch saw each value
}

func (w workload) run(t *sim.T) {
	simdisk.Mount(t, "/data", simdisk.Ext4()) // etcd does not sync all the folders that it makes
	network := simnet.New(t)
	all := &cluster{t: t, history: linear.NewKV(t), written: map[string]int64{}}
	for i := range w.members {
		t.Node(member(i), func() { w.serve(t, member(i)) })
	}
	var clients []*client
	for i := range 3 {
		c := all.connect(fmt.Sprint("c", i), member(i%w.members), "")
		all.retry("a first read", func() error { return c.read(keys[i]) })
		clients = append(clients, c)
	}
	if w.auth {
		clients[0].enableAuth()
		for i, c := range clients {
			clients[i] = all.connect(c.name, c.member, user)
			clients[i].admin = all.connect(c.name, c.member, "root").etcd
		}
	}

	running, stop := context.WithCancel(t.Context())
	var busy sync.WaitGroup
	for _, c := range clients {
		busy.Go(func() {
			for running.Err() == nil {
				w.ops[rand.N(len(w.ops))](c)
				time.Sleep(rand.N(200 * time.Millisecond))
			}
		})
		if w.watch != nil {
			busy.Go(func() { w.watch(running, c) })
		}
	}
	network.Chaos(10 * time.Second)
	stop()
	busy.Wait()

	for i, c := range clients {
		all.retry("a last read", func() error { return c.read(keys[i]) })
	}
	all.retry("the members' agreement", func() error { return agree(clients[:w.members]) })
}

func member(i int) string { return fmt.Sprint("m", i) }

// serve is a member's main. The settings go through a file, whose keys are the same in each release.
func (w workload) serve(t *sim.T, name string) {
	var peers []string
	for i := range w.members {
		peers = append(peers, fmt.Sprintf("%s=http://%[1]s:2380", member(i)))
	}
	must(t, os.WriteFile("/data/etcd.json", fmt.Appendf(nil, `{
		"name": "%s", "initial-cluster": "%s", "data-dir": "/data/etcd", "log-level": "panic", "bcrypt-cost": 4,
		"compaction-batch-limit": 2, "experimental-compaction-batch-limit": 2,
		"listen-peer-urls": "http://0.0.0.0:2380", "initial-advertise-peer-urls": "http://%[1]s:2380",
		"listen-client-urls": "http://0.0.0.0:2379", "advertise-client-urls": "http://%[1]s:2379"
	}`, name, strings.Join(peers, ",")), 0o600))
	cfg, err := embed.ConfigFromFile("/data/etcd.json")
	must(t, err)
	if w.snapshots {
		cfg.SnapshotCount, cfg.SnapshotCatchUpEntries = 5, 2
	}
	if _, err := embed.StartEtcd(cfg); err != nil {
		t.Fatalf("%s does not start: %v", name, err)
	}
}

func (all *cluster) connect(name, member, user string) *client {
	c := &client{cluster: all, name: name, member: member}
	all.retry("connecting", func() (err error) {
		c.etcd, err = clientv3.New(clientv3.Config{Endpoints: []string{member + ":2379"}, Username: user, Password: user, Logger: zap.NewNop()})
		return err
	})
	all.t.Cleanup(func() { _ = c.etcd.Close() })
	return c
}

// user names a user, its password and its role.
const user = "user"

func (c *client) enableAuth() {
	ctx, try := c.t.Context(), func(_ any, err error) { must(c.t, err) }
	for _, name := range []string{"root", user} {
		try(c.etcd.RoleAdd(ctx, name))
		try(c.etcd.UserAdd(ctx, name, name))
		try(c.etcd.UserGrantRole(ctx, name, name))
	}
	must(c.t, grant(ctx, c.etcd, clientv3.PermissionType(clientv3.PermReadWrite)))
	try(c.etcd.AuthEnable(ctx))
}

func grant(ctx context.Context, admin *clientv3.Client, rights clientv3.PermissionType) error {
	_, err := admin.RoleGrantPermission(ctx, user, prefix, clientv3.GetPrefixRangeEnd(prefix), rights)
	return err
}

// agree says whether the clients' members hold the same keys at the same revisions.
func agree(clients []*client) error {
	states := map[string]bool{}
	for _, c := range clients {
		r, err := c.etcd.Get(c.briefly(), prefix, clientv3.WithPrefix())
		if err != nil {
			return err
		}
		state := fmt.Sprint("revision ", r.Header.Revision)
		for _, kv := range r.Kvs {
			state += fmt.Sprintf(" %s=%s@%d", kv.Key, kv.Value, kv.ModRevision)
		}
		states[state] = true
	}
	if len(states) > 1 {
		return fmt.Errorf("the members differ: %v", states)
	}
	return nil
}

func (all *cluster) retry(what string, f func() error) {
	deadline := time.Now().Add(time.Minute)
	for err := f(); err != nil; err = f() {
		if time.Now().After(deadline) {
			all.t.Fatalf("gave up on %s: %v", what, err)
		}
		time.Sleep(500 * time.Millisecond)
	}
}

func must(t *sim.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
