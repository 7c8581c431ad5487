// Unedited etcd, with its puts and gets checked by package linear.
package kv

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/racelab/racelab/sim"
	"github.com/racelab/racelab/sim/linear"
	"github.com/racelab/racelab/simdisk"
	"github.com/racelab/racelab/simnet"
	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/server/v3/embed"
	"go.uber.org/zap"
)

func TestPutsAndGets(t *testing.T) {
	sim.Check(t, func(t *sim.T) {
		simdisk.Mount(t, "/data", simdisk.Ext4()) // etcd does not sync all the folders that it makes
		network, history := simnet.New(t), linear.NewKV(t)
		running, stop := context.WithCancel(t.Context())
		var clients sync.WaitGroup
		for _, name := range []string{"m0", "m1", "m2"} {
			t.Node(name, func() { serve(t, name, "m0=http://m0:2380,m1=http://m1:2380,m2=http://m2:2380") })
			clients.Go(func() {
				c := connect(t, name)
				for n := 0; running.Err() == nil; n++ {
					if key, value := fmt.Sprint("k", rand.N(3)), fmt.Sprint(name, "-", n); rand.N(2) == 0 {
						_ = history.Put(key, value, func() error { _, err := c.Put(briefly(t), key, value); return err })
					} else {
						_ = get(t, history, c, key)
					}
					time.Sleep(rand.N(50 * time.Millisecond))
				}
				for giveUp := time.Now().Add(time.Minute); get(t, history, c, "k"+name[1:]) != nil; time.Sleep(time.Second) {
					require.True(t, time.Now().Before(giveUp), "%s did not recover", name)
				}
			})
		}
		time.Sleep(3 * time.Second) // for the first election
		network.Chaos(10 * time.Second)
		stop()
		clients.Wait()
	}, sim.FreshGlobals(), sim.Base(1), sim.Runs(50), sim.MustReach(linear.Overlap, linear.UnknownFate))
}

func get(t *sim.T, history *linear.KV, c *clientv3.Client, key string) error {
	_, err := history.Get(key, func() (string, error) {
		r, err := c.Get(briefly(t), key)
		if err != nil || len(r.Kvs) == 0 {
			return "", err
		}
		return string(r.Kvs[0].Value), nil
	})
	return err
}

// briefly is cancelled after a second. It has no deadline, because of what retry_test.go shows.
func briefly(t *sim.T) context.Context {
	ctx, cancel := context.WithCancel(t.Context())
	time.AfterFunc(time.Second, cancel)
	return ctx
}

func connect(t *sim.T, member string) *clientv3.Client {
	c, err := clientv3.New(clientv3.Config{Endpoints: []string{member + ":2379"}, Logger: zap.NewNop()})
	require.NoError(t, err)
	t.Cleanup(func() { _ = c.Close() })
	return c
}

// serve is a member's main.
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
