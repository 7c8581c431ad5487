package natsjs

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/racelab/racelab/sim"
	"github.com/racelab/racelab/simdisk"
	"github.com/racelab/racelab/simnet"
	"github.com/stretchr/testify/require"
)

// TestDefaultSync fails, as Jepsen reported: by default a server syncs its files only every two minutes.
func TestDefaultSync(t *testing.T) { sim.Check(t, durability(false), sim.FreshGlobals()) }

// TestSyncAlways is the same with sync_interval: always.
func TestSyncAlways(t *testing.T) { sim.Check(t, durability(true), sim.FreshGlobals()) }

// durability publishes to a stream with three replicas under chaos, and then reads back what was acknowledged.
func durability(syncAlways bool) func(*sim.T) {
	return func(t *sim.T) {
		simdisk.Mount(t, "/data", simdisk.Ext4())
		network, names := simnet.New(t), []string{"s1", "s2", "s3"}
		for _, name := range names {
			t.Node(name, func() {
				o := &server.Options{
					ServerName: name, Port: 4222, Cluster: server.ClusterOpts{Name: "c", Port: 6222}, NoLog: true, NoSigs: true,
					JetStream: true, StoreDir: "/data", SyncAlways: syncAlways, JetStreamMaxMemory: 1 << 26, JetStreamMaxStore: 1 << 26,
				}
				for _, peer := range names {
					o.Routes = append(o.Routes, &url.URL{Scheme: "nats", Host: peer + ":6222"})
				}
				s, err := server.NewServer(o)
				require.NoError(t, err)
				s.Start()
			})
		}
		time.Sleep(5 * time.Second)
		nc, err := nats.Connect("nats://s1:4222", nats.MaxReconnects(-1))
		require.NoError(t, err)
		defer nc.Close()
		js, err := jetstream.New(nc)
		require.NoError(t, err)
		var stream jetstream.Stream
		retry(t, "creating the stream", func() (err error) {
			stream, err = js.CreateStream(t.Context(), jetstream.StreamConfig{Name: "S", Subjects: []string{"x"}, Replicas: len(names)})
			return err
		})
		time.Sleep(3 * time.Minute) // so that the stream itself is synced

		running, stop := context.WithCancel(t.Context())
		acknowledged := make(chan []string)
		go func() {
			var messages []string
			for n := 0; running.Err() == nil; n++ {
				ctx, cancel := context.WithTimeout(t.Context(), time.Second)
				if _, err := js.Publish(ctx, "x", fmt.Append(nil, "m", n)); err == nil {
					messages = append(messages, fmt.Sprint("m", n))
				}
				cancel()
				time.Sleep(200 * time.Millisecond)
			}
			acknowledged <- messages
		}()
		network.Chaos(6 * time.Second)
		stop()
		messages := <-acknowledged

		time.Sleep(20 * time.Second)
		stored := map[string]bool{}
		retry(t, "reading the stream", func() error {
			info, err := stream.Info(t.Context())
			for seq := uint64(1); err == nil && seq <= info.State.LastSeq; seq++ {
				var m *jetstream.RawStreamMsg
				if m, err = stream.GetMsg(t.Context(), seq); err == nil {
					stored[string(m.Data)] = true
				} else if errors.Is(err, jetstream.ErrMsgNotFound) {
					err = nil
				}
			}
			return err
		})
		for _, message := range messages {
			require.True(t, stored[message], "%s was acknowledged, and is not in the stream", message)
		}
	}
}

func retry(t *sim.T, what string, f func() error) {
	deadline := time.Now().Add(time.Minute)
	for err := f(); err != nil; err = f() {
		require.True(t, time.Now().Before(deadline), "gave up on %s: %v", what, err)
		time.Sleep(time.Second)
	}
}
