package sourcetask_test

import (
	"context"
	"fmt"
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/components/broker"
	"github.com/racelab/racelab/components/defect"
	"github.com/racelab/racelab/components/sourcetask"
)

// lines is a source of numbered lines that calls atEnd when it has no more.
type lines struct {
	next, end int64
	atEnd     func() error
}

func (l *lines) Resume(committed sourcetask.Offsets) {
	if offset, ok := committed["file"]; ok {
		l.next = offset + 1
	}
}

func (l *lines) Poll(ctx context.Context) ([]sourcetask.Record, error) {
	if l.next == l.end {
		if err := l.atEnd(); err != nil {
			return nil, err
		}
		<-ctx.Done()
		return nil, ctx.Err()
	}
	l.next++
	return []sourcetask.Record{{SourcePartition: "file", SourceOffset: l.next - 1, Value: fmt.Append(nil, l.next-1)}}, nil
}

func onLoopback(t *testing.T) (*broker.Broker, sourcetask.Config) {
	ln, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	b := broker.New(broker.Config{Topics: map[string]int32{"lines": 1, "offsets": 1}})
	served := make(chan error, 1)
	go func() { served <- b.Serve(t.Context(), ln) }()
	t.Cleanup(func() { assert.NoError(t, <-served) })
	return b, sourcetask.Config{
		Name: "copy", Topic: "lines", OffsetsTopic: "offsets", MaxInFlight: 8, FlushTimeout: time.Minute,
		Broker: broker.ClientConfig{Addr: ln.Addr().String()},
	}
}

// copyUpTo runs a task that is stopped as soon as its source runs dry.
func copyUpTo(t *testing.T, cfg sourcetask.Config, end int64) error {
	source := &lines{end: end}
	cfg.Source = source
	task, err := sourcetask.New(cfg)
	require.NoError(t, err)
	source.atEnd = func() error { task.Stop(); return nil }
	return task.Run(t.Context())
}

func requireLines(t *testing.T, b *broker.Broker, n int) {
	records, err := b.Records("lines", 0)
	require.NoError(t, err)
	require.Len(t, records, n)
	for i, record := range records {
		require.Equal(t, fmt.Sprint(i), string(record.Value))
	}
}

func TestBounceOnLoopback(t *testing.T) {
	b, cfg := onLoopback(t)
	require.NoError(t, copyUpTo(t, cfg, 40))
	require.NoError(t, copyUpTo(t, cfg, 100))
	requireLines(t, b, 100)
}

func TestFailedSourceStillCommits(t *testing.T) {
	b, cfg := onLoopback(t)
	cfg.Source = &lines{end: 5, atEnd: func() error { return assert.AnError }}
	task, err := sourcetask.New(cfg)
	require.NoError(t, err)
	require.ErrorIs(t, task.Run(t.Context()), assert.AnError)
	require.NoError(t, copyUpTo(t, cfg, 7))
	requireLines(t, b, 7)
}

func TestCorruptOffsetIsRefused(t *testing.T) {
	_, cfg := onLoopback(t)
	client := broker.NewClient(cfg.Broker)
	defer client.Close()
	_, err := client.Produce(t.Context(), "offsets", 0, broker.Record{Key: []byte(`"copy" file`), Value: []byte("soon")})
	require.NoError(t, err)
	require.ErrorContains(t, copyUpTo(t, cfg, 1), "entry 0 of offsets")
}

func TestBadConfig(t *testing.T) {
	_, err := sourcetask.New(sourcetask.Config{})
	require.ErrorContains(t, err, "set all of Name")

	cfg := sourcetask.Config{Name: "n", Source: &lines{}, Broker: broker.ClientConfig{Addr: "kafka:9092"}, Topic: "t", OffsetsTopic: "o"}
	cfg.Defects = defect.Set{"no-drian"}
	_, err = sourcetask.New(cfg)
	require.ErrorContains(t, err, `unknown defect "no-drian"`)

	cfg.FlushTimeout = -1
	_, err = sourcetask.New(cfg)
	require.ErrorContains(t, err, "negative")
}

func ExampleSubmitted() {
	records := sourcetask.NewSubmitted()
	first, second, third := records.Submit("file", 10), records.Submit("file", 11), records.Submit("file", 12)
	first.Ack()
	third.Ack()
	fmt.Println(records.Committable(), records.InFlight())

	go second.Ack()
	fmt.Println(records.AwaitAll(context.Background(), time.Minute), records.Committable())
	// Output:
	// map[file:10] 1
	// true map[file:12]
}
