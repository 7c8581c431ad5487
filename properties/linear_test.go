package properties

import (
	"fmt"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/racelab/racelab/components/broker"
	"github.com/racelab/racelab/components/defect"
	"github.com/racelab/racelab/components/offsetlog"
	"github.com/racelab/racelab/components/sourcetask"
	"github.com/racelab/racelab/sim"
	"github.com/racelab/racelab/sim/linear"
)

// Package linear judges these properties.

// A drain is two records in flight, used as their contract says: one wait at a time, and one ack for each.
type drain struct {
	*sourcetask.Submitted
	acks    []func()
	waiting sync.Mutex
}

func newDrain(defects ...defect.Name) func() *drain {
	return func() *drain {
		d := &drain{Submitted: sourcetask.NewSubmitted(defects...)}
		for offset := range int64(2) {
			d.acks = append(d.acks, sync.OnceFunc(d.Submit("orders", offset).Ack))
		}
		return d
	}
}

func skipInOtherModes(t *testing.T) {
	if os.Getenv("INCIDENTS")+os.Getenv("DEFECT") != "" {
		t.Skip("it has no file in seeds")
	}
}

func TestDrainIsLinearizable(t *testing.T) {
	skipInOtherModes(t)
	ops := linear.Ops[*drain]{
		"Ack":      func(d *drain, record int) any { d.acks[record%len(d.acks)](); return nil },
		"InFlight": func(d *drain, _ int) any { return d.InFlight() },
		"AwaitAll": func(d *drain, _ int) any {
			d.waiting.Lock()
			defer d.waiting.Unlock()
			return d.AwaitAll(t.Context(), time.Second)
		},
	}
	linear.Check(t, newDrain(), ops, sim.Base(base), sim.Runs(2000))

	failure := linear.Explore(t, newDrain(sourcetask.LockFreeLatch), ops, sim.Base(base)).Failure
	require.NotNil(t, failure)
	require.Contains(t, failure.Message, "AwaitAll(0)")
	t.Log(failure.Message)
}

// writeAndRead has a few tasks write one key, and read it in the given way.
func writeAndRead(t *sim.T, read func(log *offsetlog.Log, key string) ([]byte, error), defects defect.Set) {
	const key = "orders"
	log, history := startOffsetLog(t, defects, broker.Config{Intercept: flakyReads()}, nil), linear.NewKV(t)
	var tasks sync.WaitGroup
	for task := range 3 {
		pauses := rapid.SliceOfN(millis(0, 4), 1, 3).Draw(t.Rapid(), "pauses")
		tasks.Go(func() {
			for n, pause := range pauses {
				time.Sleep(pause)
				value := fmt.Sprint(task, "-", n)
				require.NoError(t, history.Put(key, value, func() error { return log.Write(t.Context(), key, []byte(value)) }))
				_, err := history.Get(key, func() (string, error) { value, err := read(log, key); return string(value), err })
				require.NoError(t, err)
			}
		})
	}
	tasks.Wait()
	log.Stop()
}

func TestOffsetLogIsLinearizable(t *testing.T) {
	check(t, property{
		body: func(t *sim.T, defects defect.Set) {
			writeAndRead(t, func(log *offsetlog.Log, key string) ([]byte, error) { return log.Read(t.Context(), key) }, defects)
		},
		mustReach: []string{linear.Overlap, "connection drops"},
	})
	t.Run("without reading to the end", func(t *testing.T) {
		skipInOtherModes(t)
		cached := func(log *offsetlog.Log, key string) ([]byte, error) { return log.Cached(key), nil }
		failure := sim.Explore(t, func(t *sim.T) { writeAndRead(t, cached, nil) }, sim.Base(base), sim.NoShrink()).Failure
		require.NotNil(t, failure)
		require.Contains(t, failure.Message, "not linearizable")
	})
}
