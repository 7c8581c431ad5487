package properties

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kmsg"
	"pgregory.net/rapid"

	"github.com/racelab/racelab/components/broker"
	"github.com/racelab/racelab/components/defect"
	"github.com/racelab/racelab/components/offsetlog"
	"github.com/racelab/racelab/sim"
	"github.com/racelab/racelab/sim/probe"
	"github.com/racelab/racelab/simnet"
)

// readPatience is far longer than any read needs once faults have stopped.
const readPatience = 10 * time.Second

// startOffsetLog starts a broker, and a log that tails it from a node of its own.
func startOffsetLog(t *sim.T, defects defect.Set, cfg broker.Config, clientTLS *tls.Config) *offsetlog.Log {
	const partitions = 2
	newNetwork(t, simnet.Latency(time.Millisecond, time.Millisecond))
	cfg.Topics = map[string]int32{"offsets": partitions}
	serveBroker(t, "kafka", cfg)
	started := make(chan *offsetlog.Log)
	t.Node("worker", func() {
		log, err := offsetlog.New(offsetlog.Config{
			Broker: broker.ClientConfig{Addr: "kafka:9092", TLS: clientTLS},
			Topic:  "offsets", Partitions: partitions,
			PollWait: time.Minute, RetryBackoff: 2 * time.Millisecond,
			Logger: testLogger(t), Defects: defects,
		})
		require.NoError(t, err)
		started <- log
	})
	return <-started
}

// readToEnd requires that one read ends, exactly once, and returns its result.
// onSuccess runs in the read's callback.
func readToEnd(t *sim.T, log *offsetlog.Log, onSuccess func()) error {
	var calls atomic.Int32
	future := make(chan error, 1)
	log.ReadToEnd(func(err error) {
		require.EqualValues(t, 1, calls.Add(1), "a read ended twice")
		if err == nil {
			onSuccess()
		}
		future <- err
	})
	select {
	case err := <-future:
		return err
	case <-time.After(readPatience):
		t.Fatalf("a read never ended")
		return nil
	}
}

// flakyReads drops and delays the worker's requests, until it has used up a
// budget that keeps every read well within readPatience.
func flakyReads() func(context.Context, kmsg.Request, broker.Handler) (kmsg.Response, error) {
	var faults atomic.Int32
	fault := func(name string) bool { return faults.Load() < 4 && probe.Fault(name) && faults.Add(1) > 0 }
	return func(ctx context.Context, req kmsg.Request, next broker.Handler) (kmsg.Response, error) {
		resp, err := next(ctx, req)
		switch {
		case req.Key() == kmsg.Produce.Int16():
		case fault("connection drops"):
			return nil, errors.New("connection drops")
		case fault("response is slow"):
			time.Sleep(8 * time.Millisecond)
		}
		return resp, err
	}
}

// The broker's certificate expires, and the next handshake kills the worker.
// Every read still ends, and one that fails says why.
func TestReadsOutliveTheWorker(t *testing.T) {
	check(t, property{
		body: func(t *sim.T, defects defect.Set) {
			expiry := time.Now().Add(time.Second).Truncate(time.Second)
			server, client := simnet.ServerTLS("kafka"), simnet.ClientTLS()
			server.Certificates = []tls.Certificate{simnet.CertificateBetween(expiry.Add(-time.Hour), expiry, "kafka")}
			log := startOffsetLog(t, defects, broker.Config{TLS: server, Intercept: flakyReads()}, client)

			// A read that begins this long before the expiry can still shake hands.
			time.Sleep(time.Until(expiry) - 4*time.Millisecond)
			var readers sync.WaitGroup
			var diedAt atomic.Int64
			for _, delay := range rapid.SliceOfN(millis(0, 10), 1, 4).Draw(t.Rapid(), "read after") {
				readers.Add(1)
				go lateReader(t, log, delay, &diedAt, readers.Done)
			}
			readers.Wait()
			log.Stop()
		},
		mustReach: []string{
			"a read before the death", "offsetlog: death with reads queued", "a read racing the death", "offsetlog: a read after the death", "connection drops",
		},
		catches: []symptom{
			{defects: defect.Set{offsetlog.SilentDeath}, message: "a read never ended"},
			{defects: defect.Set{offsetlog.CheckThenEnqueue}, message: "a read never ended"},
		},
	})
}

// lateReader reads once after a delay, when the certificate may have expired.
// diedAt gets the time of the first failed read, which is the time of the death.
func lateReader(t *sim.T, log *offsetlog.Log, delay time.Duration, diedAt *atomic.Int64, done func()) {
	defer done()
	time.Sleep(delay)
	began := time.Now()
	err := readToEnd(t, log, func() {})
	if err == nil {
		probe.Sometimes("a read before the death", true)
		return
	}
	var invalid x509.CertificateInvalidError
	require.ErrorAs(t, err, &invalid, "the read's error hides the cause")
	require.Equal(t, x509.Expired, invalid.Reason)
	require.Error(t, log.Err(), "a read failed while the worker looks alive")
	diedAt.CompareAndSwap(0, time.Now().UnixNano())
	probe.Sometimes("a read racing the death", began.UnixNano() == diedAt.Load())
}

// A read that succeeds sees every write acknowledged before it began. Retriable
// errors fail none; a stop ends them all.
func TestReadsSeeEarlierWrites(t *testing.T) {
	keys := []string{"orders", "users"} // one in each partition
	check(t, property{
		body: func(t *sim.T, defects defect.Set) {
			log := startOffsetLog(t, defects, broker.Config{Intercept: flakyReads()}, nil)
			var stopping atomic.Bool
			var tasks sync.WaitGroup
			for _, key := range keys[:rapid.IntRange(1, len(keys)).Draw(t.Rapid(), "tasks")] {
				pauses := rapid.SliceOfN(millis(0, 4), 1, 3).Draw(t.Rapid(), "pauses of "+key)
				firstRead := rapid.IntRange(0, len(pauses)-1).Draw(t.Rapid(), "unread writes of "+key)
				tasks.Go(func() {
					for offset, pause := range pauses {
						time.Sleep(pause)
						if err := log.Write(t.Context(), key, []byte(strconv.Itoa(offset))); err != nil {
							require.True(t, stopping.Load(), "a write failed: %v", err)
							return
						}
						if offset < firstRead {
							continue
						}
						tasks.Go(func() {
							err := readToEnd(t, log, func() {
								seen, err := strconv.Atoi(string(log.Cached(key)))
								require.True(t, err == nil && seen >= offset, "a read missed the write of %s=%d", key, offset)
							})
							if err != nil {
								require.True(t, stopping.Load(), "a read failed: %v", err)
								require.ErrorIs(t, err, offsetlog.ErrStopped)
							}
						})
					}
				})
			}
			if rapid.Bool().Draw(t.Rapid(), "stop early") {
				time.Sleep(millis(0, 16).Draw(t.Rapid(), "stop after"))
			} else {
				tasks.Wait()
			}
			stopping.Store(true)
			log.Stop()
			require.ErrorIs(t, log.Err(), offsetlog.ErrStopped, "Stop returned before the worker ended")
			require.ErrorIs(t, readToEnd(t, log, func() {}), offsetlog.ErrStopped)
			tasks.Wait()
		},
		mustReach: []string{"offsetlog: a retry that succeeds", "offsetlog: stop with reads queued", "connection drops", "response is slow"},
	})
}

// Any throw in the worker ends it as an error does.
func TestReadsOutliveAPanic(t *testing.T) {
	functions := []string{"offsetlog.(*Log).apply", "offsetlog.(*Log).queued", "broker.(*Client).Fetch"}
	var options []sim.Option
	for _, pattern := range functions {
		options = append(options, sim.PanicIn(pattern))
	}
	check(t, property{
		body: func(t *sim.T, defects defect.Set) {
			log := startOffsetLog(t, defects, broker.Config{}, nil)
			for range 3 {
				require.NoError(t, log.Write(t.Context(), "orders", []byte("1")))
				if err := readToEnd(t, log, func() {}); err != nil {
					require.ErrorContains(t, err, "panic")
					require.Equal(t, log.Err(), err)
				}
			}
			log.Stop()
		},
		options:   options,
		mustReach: functions,
		catches:   []symptom{{defects: defect.Set{offsetlog.SilentDeath}, seed: "silent-death-panic", message: "a read never ended"}},
	})
}
