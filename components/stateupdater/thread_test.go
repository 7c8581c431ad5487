package stateupdater_test

import (
	"errors"
	"net"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/components/broker"
	"github.com/racelab/racelab/components/defect"
	"github.com/racelab/racelab/components/stateupdater"
)

// store reports what becomes of it.
type store struct {
	values string
	events chan<- string
}

var errPoison = errors.New("poison record")

func (s *store) Restore(records []broker.Record) error {
	for _, r := range records {
		if string(r.Value) == "poison" {
			panic(errPoison)
		}
		s.values += string(r.Value)
	}
	return nil
}
func (s *store) Checkpoint(int64) error { return nil }
func (s *store) Start()                 { s.events <- "start " + s.values }
func (s *store) Close()                 { s.events <- "close " + s.values }
func (s *store) Abort(cause error)      { s.events <- "abort: " + cause.Error() }

func TestRestoreAndDeathOnLoopback(t *testing.T) {
	addr := startBroker(t, []string{"a", "b", "c"}, []string{"x", "y"}, []string{"poison"})
	events := make(chan string, 8)
	checkpoints := map[int32]int64{1: 1}
	thread, err := stateupdater.NewThread(stateupdater.Config{
		Broker: addr, Changelog: "changelog", Partitions: 3, MaxPollRecords: 2,
		Open: func(task int32) (stateupdater.Store, int64, error) {
			return &store{events: events}, checkpoints[task], nil
		},
	})
	require.NoError(t, err)
	died := make(chan error, 1)
	go func() { died <- thread.Run(t.Context()) }()

	require.NoError(t, thread.Assign(0))
	require.Equal(t, "start abc", <-events)

	require.NoError(t, thread.Assign(1))
	require.Equal(t, "close abc", <-events)
	require.Equal(t, "start y", <-events, "restoration resumes at the checkpoint")

	require.NoError(t, thread.Assign(1, 2))
	require.ErrorIs(t, <-died, errPoison)
	require.ErrorIs(t, thread.UpdaterErr(), errPoison)
	require.Equal(t, "abort: the state updater died: poison record", <-events)
	require.Equal(t, "close y", <-events)
}

func TestCheckpointPastTheEnd(t *testing.T) {
	events := make(chan string, 8)
	thread, err := stateupdater.NewThread(stateupdater.Config{
		Broker: startBroker(t, []string{"a"}), Changelog: "changelog", Partitions: 1,
		Open: func(int32) (stateupdater.Store, int64, error) {
			return &store{events: events}, 7, nil
		},
	})
	require.NoError(t, err)
	require.NoError(t, thread.Assign(0))

	var failed *stateupdater.TaskError
	require.ErrorAs(t, thread.Run(t.Context()), &failed, "the stream thread rethrows it")
	require.NoError(t, thread.UpdaterErr(), "the updater outlives it")
	require.Equal(t, "abort: task 0: restore: offset 7 is past the changelog's end, 1", <-events)
}

func TestBadInput(t *testing.T) {
	_, err := stateupdater.NewThread(stateupdater.Config{})
	assert.ErrorContains(t, err, "needs Config.Broker")
	_, err = stateupdater.NewThread(stateupdater.Config{Defects: defect.Set{"orphans"}})
	assert.ErrorContains(t, err, `unknown defect "orphans"`)

	errLocked := errors.New("state directory is locked")
	thread, err := stateupdater.NewThread(stateupdater.Config{
		Broker: startBroker(t), Changelog: "changelog", Partitions: 2,
		Open: func(int32) (stateupdater.Store, int64, error) { return nil, 0, errLocked },
	})
	require.NoError(t, err)
	assert.EqualError(t, thread.Assign(2), "task 2 has no partition: changelog has 0 to 1")
	require.NoError(t, thread.Assign(1))
	assert.ErrorIs(t, thread.Run(t.Context()), errLocked)
}

// startBroker serves a changelog whose partitions hold the given values.
func startBroker(t *testing.T, partitions ...[]string) (addr string) {
	ln, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	b := broker.New(broker.Config{Topics: map[string]int32{"changelog": 3}})
	var serving sync.WaitGroup
	serving.Go(func() { assert.NoError(t, b.Serve(t.Context(), ln)) })
	t.Cleanup(serving.Wait)

	client := broker.NewClient(broker.ClientConfig{Addr: ln.Addr().String()})
	defer client.Close()
	for i, values := range partitions {
		for _, value := range values {
			_, err := client.Produce(t.Context(), "changelog", int32(i), broker.Record{Value: []byte(value)})
			require.NoError(t, err)
		}
	}
	return ln.Addr().String()
}
