package properties

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kmsg"
	"pgregory.net/rapid"

	"github.com/racelab/racelab/components/broker"
	"github.com/racelab/racelab/components/defect"
	"github.com/racelab/racelab/components/stateupdater"
	"github.com/racelab/racelab/sim"
	"github.com/racelab/racelab/sim/probe"
	"github.com/racelab/racelab/simnet"
)

const (
	updaterThrows = "stateupdater: unexpected throw"
	// updaterPatience outlasts all the stalls that a workload can hold.
	updaterPatience = 30 * time.Minute
)

// TestStateUpdater takes a stream thread through rebalances and a shutdown, while
// its stores stall, fail and throw.
func TestStateUpdater(t *testing.T) {
	check(t, property{
		body:    stateUpdaterProperty,
		options: []sim.Option{sim.MaxTime(3 * time.Hour)},
		runs:    1000,
		mustReach: []string{
			"stateupdater: a fault in restore",
			"stateupdater: a fault in checkpoint",
			"stateupdater: death with no tasks",
			"stateupdater: death with a removal pending",
			"stateupdater: a removal slower than five minutes",
			"stateupdater: a task is added after the death",
			"stateupdater: shutdown with a restored task waiting",
			"stateupdater: a fetch is retried",
			"stateupdater: a shutdown slower than a minute",
			"a task's error ends the stream thread",
			"store: restore throws",
			"store: checkpoint throws",
			updaterThrows,
		},
		catches: []symptom{
			{defects: defect.Set{stateupdater.RemovalTimeout}, message: `the stream thread died of .* did not answer within 5m0s|has two owners`},
			{defects: defect.Set{stateupdater.OrphanedFutures}, message: `the stream thread waits forever`},
			{defects: defect.Set{stateupdater.ReportBeforePublish}, message: `no cause is published`},
			{defects: defect.Set{stateupdater.LateFatalCheck}, message: `the stream thread died of "the state updater is not running"`},
			{defects: defect.Set{stateupdater.ShutdownUndrained}, message: `was restored, but the shutdown discards its checkpoint`},
		},
	})
}

// TestTaskHasOneOwner lets the stream thread die of what it likes, and so looks past the first symptom of a timeout.
func TestTaskHasOneOwner(t *testing.T) {
	check(t, property{
		body: func(t *sim.T, defects defect.Set) {
			t.StopFaults()
			app := startStreamsApp(t, defects, 1)
			for _, assigned := range [][]int32{{0}, nil, {0}} {
				require.NoError(t, app.thread.Assign(assigned...))
				time.Sleep(rapid.SampledFrom([]time.Duration{time.Second, 4 * time.Minute, 10 * time.Minute}).Draw(t.Rapid(), "pause"))
			}
			time.Sleep(updaterPatience)
			app.stop()
			<-app.ended
		},
		mustReach: []string{"stateupdater: a removal slower than five minutes"},
		catches:   []symptom{{defects: defect.Set{stateupdater.RemovalTimeout}, seed: "removal-timeout-two-owners", message: `task 0 has two owners`}},
	})
}

func stateUpdaterProperty(t *sim.T, defects defect.Set) {
	rt := t.Rapid()
	app := startStreamsApp(t, defects, rapid.IntRange(1, 3).Draw(rt, "tasks"))
	pauses := rapid.SampledFrom([]time.Duration{0, 2 * time.Millisecond, 4 * time.Millisecond, 6 * time.Millisecond, 8 * time.Millisecond, time.Second, 10 * time.Minute})
	var assigned []int32
	for range rapid.IntRange(1, 5).Draw(rt, "rebalances") {
		// One task comes or goes, or the whole assignment is turned over.
		if task := rapid.Int32Range(0, int32(len(app.disks))).Draw(rt, "toggle"); int(task) < len(app.disks) {
			assigned = toggleTask(assigned, task)
		} else {
			for task := range int32(len(app.disks)) {
				assigned = toggleTask(assigned, task)
			}
		}
		require.NoError(t, app.thread.Assign(assigned...))
		time.Sleep(pauses.Draw(rt, "pause"))
	}

	if rapid.Bool().Draw(rt, "settle") {
		t.StopFaults()
		time.Sleep(updaterPatience)
		if app.thread.UpdaterErr() == nil && !app.hasEnded() {
			app.requireRunning(assigned)
			require.False(t, app.failed.Load(), "a task failed, and the stream thread went on")
			app.stop()
		}
	} else {
		app.stop()
	}
	select {
	case <-app.ended:
	case <-time.After(updaterPatience):
		t.Fatalf("the stream thread waits forever; the updater's cause is: %v", app.thread.UpdaterErr())
	}
	app.requireRootCause()
	for _, disk := range app.disks {
		require.Equal(t, storeClosed, disk.state.Load(), "task %d is never closed", disk.task)
	}
}

func toggleTask(tasks []int32, task int32) []int32 {
	if i := slices.Index(tasks, task); i >= 0 {
		return slices.Delete(tasks, i, i+1)
	}
	return append(tasks, task)
}

// streamsApp is a stream thread on its own node, with the disks of its tasks.
type streamsApp struct {
	t      *sim.T
	thread *stateupdater.Thread
	disks  []*taskDisk
	stop   context.CancelFunc
	ended  chan struct{}
	err    error // from Run, once ended is closed

	thrown atomic.Pointer[error] // by a store

	failed atomic.Bool // a store was aborted with an error of its own

	// Of the stream thread's current wait for a removal.
	waitBegan time.Time
	warnings  int
}

func startStreamsApp(t *sim.T, defects defect.Set, tasks int) *streamsApp {
	newNetwork(t, simnet.Latency(time.Millisecond, time.Millisecond))
	serveBroker(t, "kafka", broker.Config{Topics: map[string]int32{"changelog": int32(tasks)}, Intercept: failChangelogReads})
	app := &streamsApp{t: t, ended: make(chan struct{})}
	producer := broker.NewClient(broker.ClientConfig{Addr: "kafka:9092"})
	defer producer.Close()
	for task := range int32(tasks) {
		disk := &taskDisk{app: app, task: task}
		disk.changelog = "abc"[:rapid.IntRange(0, 3).Draw(t.Rapid(), "records")]
		disk.stall = rapid.SampledFrom([]time.Duration{0, 2 * time.Millisecond, 90 * time.Second, 7 * time.Minute}).Draw(t.Rapid(), "stall")
		app.disks = append(app.disks, disk)
		var records []broker.Record
		for _, value := range []byte(disk.changelog) {
			records = append(records, broker.Record{Value: []byte{value}})
		}
		if len(records) > 0 {
			_, err := producer.Produce(t.Context(), "changelog", task, records...)
			require.NoError(t, err)
		}
	}

	var err error
	app.thread, err = stateupdater.New(stateupdater.Config{
		Broker: "kafka:9092", Changelog: "changelog", Partitions: int32(tasks), MaxPollRecords: 2,
		Open:   func(task int32) (stateupdater.Store, int64, error) { return app.disks[task].open() },
		Logger: watchedLogger(t, app.countWarnings), Defects: defects,
	})
	require.NoError(t, err)
	ctx, stop := context.WithCancel(context.Background())
	app.stop = stop
	t.Node("streams", func() {
		defer close(app.ended)
		app.err = app.thread.Run(ctx)
	})
	return app
}

func failChangelogReads(ctx context.Context, req kmsg.Request, next broker.Handler) (kmsg.Response, error) {
	if _, fetch := req.(*kmsg.FetchRequest); fetch && probe.Fault("broker: drops a fetch") {
		return nil, errors.New("injected disconnect")
	}
	return next(ctx, req)
}

func (app *streamsApp) hasEnded() bool {
	select {
	case <-app.ended:
		return true
	default:
		return false
	}
}

func (app *streamsApp) requireRunning(assigned []int32) {
	for _, disk := range app.disks {
		want := storeClosed
		if slices.Contains(assigned, disk.task) {
			want = storeRunning
		}
		require.Equal(app.t, want, disk.state.Load(), "task %d, long after the assignment %v", disk.task, assigned)
	}
}

// requireRootCause requires the thread to have died only of a task's error, or of
// a throw that the updater met.
func (app *streamsApp) requireRootCause() {
	cause := app.thread.UpdaterErr()
	_, ofTask := app.err.(*stateupdater.TaskError) // not when wrapped in the cause of a death
	probe.Sometimes("a task's error ends the stream thread", ofTask)
	if !ofTask && !errors.Is(app.err, cause) {
		app.t.Fatalf("the stream thread died of %q, but the updater's cause is: %v", fmt.Sprint(app.err), cause)
	}
	if thrown := app.thrown.Load(); thrown != nil {
		require.ErrorIs(app.t, cause, *thrown, "the updater's cause")
	} else {
		require.Equal(app.t, app.t.Faults(updaterThrows) > 0, cause != nil, "whether the updater died; its cause is: %v", cause)
	}
}

func (app *streamsApp) countWarnings(r slog.Record) {
	switch r.Message {
	case "awaiting removal", "awaiting halt":
		app.waitBegan, app.warnings = time.Now(), 0
	case "still waiting for the state updater to remove a task", "still waiting for the state updater to shut down":
		require.Equal(app.t, slog.LevelWarn, r.Level)
		app.warnings++
	case "done awaiting removal", "done awaiting halt":
		// A removal that ends on the minute may beat that minute's warning.
		waited := time.Since(app.waitBegan)
		if app.warnings < int((waited-1)/time.Minute) || app.warnings > int(waited/time.Minute) {
			app.t.Fatalf("%d warnings in a wait of %v", app.warnings, waited)
		}
	}
}
