package properties

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kmsg"
	"pgregory.net/rapid"

	"github.com/racelab/racelab/components/broker"
	"github.com/racelab/racelab/components/defect"
	"github.com/racelab/racelab/components/sourcetask"
	"github.com/racelab/racelab/sim"
	"github.com/racelab/racelab/simnet"
)

const (
	rowsTopic      = "rows"
	rowsPartitions = 2
	commitsTopic   = "connect-offsets"
	flushTimeout   = time.Second
	rowsLatency    = time.Millisecond
	catchUp        = 40 * time.Millisecond // enough to copy every row to a healthy broker
)

// millis draws whole milliseconds. With a latency of one, events then often
// fall in the same instant, where the scheduler orders them.
func millis(low, high int) *rapid.Generator[time.Duration] {
	return rapid.Map(rapid.IntRange(low, high), func(n int) time.Duration { return time.Duration(n) * time.Millisecond })
}

// A row is a record in a database table. Its index among all rows is its offset.
type row struct {
	table     string
	partition int32
	appears   time.Duration // after the start of the run
}

func (r row) GoString() string {
	return fmt.Sprintf("%s to %s-%d at %v", r.table, rowsTopic, r.partition, r.appears)
}

var anyRows = rapid.SliceOfN(rapid.Custom(func(rt *rapid.T) row {
	return row{
		table:     rapid.SampledFrom([]string{"orders", "refunds"}).Draw(rt, "table"),
		partition: rapid.Int32Range(0, rowsPartitions-1).Draw(rt, "partition"),
		appears:   millis(0, 10).Draw(rt, "appears"),
	}
}), 1, 4)

// database is a source that yields rows in order, each once it has appeared.
type database struct {
	rows      []row
	start     time.Time
	next      int
	committed sourcetask.Offsets
}

func (d *database) Resume(committed sourcetask.Offsets) { d.committed = committed }

func (d *database) Poll(ctx context.Context) ([]sourcetask.Record, error) {
	var due []sourcetask.Record
	for ; d.next < len(d.rows); d.next++ {
		r, offset := d.rows[d.next], int64(d.next)
		if last, ok := d.committed[r.table]; ok && offset <= last {
			continue
		}
		if wait := r.appears - time.Since(d.start); wait > 0 {
			if len(due) > 0 {
				break
			}
			select {
			case <-time.After(wait):
			case <-ctx.Done():
				return nil, ctx.Err()
			}
		}
		due = append(due, sourcetask.Record{
			SourcePartition: r.table, SourceOffset: offset, Partition: r.partition, Value: strconv.AppendInt(nil, offset, 10),
		})
	}
	if len(due) > 0 {
		return due, nil
	}
	<-ctx.Done()
	return nil, ctx.Err()
}

// connect is a world in which a source task copies rows to a broker. It checks
// every commit as the broker takes it.
type connect struct {
	t      *sim.T
	rows   []row
	start  time.Time
	cfg    sourcetask.Config
	broker *broker.Broker

	worker  *sim.Node
	started chan *sourcetask.Task
	ended   chan error
	task    *sourcetask.Task
}

// A produceHandler stands between a task and the broker's log.
type produceHandler func(ctx context.Context, req *kmsg.ProduceRequest, next broker.Handler) (kmsg.Response, error)

func refuseProduce(req *kmsg.ProduceRequest, code broker.Code) kmsg.Response {
	return &kmsg.ProduceResponse{Topics: []kmsg.ProduceResponseTopic{{
		Topic:      req.Topics[0].Topic,
		Partitions: []kmsg.ProduceResponseTopicPartition{{Partition: req.Topics[0].Partitions[0].Partition, ErrorCode: int16(code)}},
	}}}
}

// drawConnect draws the rows and the task's settings.
func drawConnect(t *sim.T, defects defect.Set, produce produceHandler) *connect {
	c := newConnect(t, defects, anyRows.Draw(t.Rapid(), "rows"), produce)
	c.cfg.CommitInterval = rapid.SampledFrom([]time.Duration{time.Minute, 5 * time.Millisecond}).Draw(t.Rapid(), "commit interval")
	c.cfg.MaxInFlight = rapid.SampledFrom([]int{4, 1}).Draw(t.Rapid(), "max in flight")
	return c
}

func newConnect(t *sim.T, defects defect.Set, rows []row, produce produceHandler) *connect {
	c := &connect{t: t, rows: rows, start: time.Now(), started: make(chan *sourcetask.Task), ended: make(chan error, 1)}
	c.cfg = sourcetask.Config{
		Name: "copy", Topic: rowsTopic, OffsetsTopic: commitsTopic,
		Broker:       broker.ClientConfig{Addr: "kafka:9092"},
		MaxInFlight:  len(rows),
		FlushTimeout: flushTimeout,
		RetryBackoff: flushTimeout * 3 / 10,
		Logger:       testLogger(t),
		Defects:      defects,
	}
	newNetwork(t, simnet.Latency(rowsLatency, rowsLatency))
	c.broker = serveBroker(t, "kafka", broker.Config{
		Topics: map[string]int32{rowsTopic: rowsPartitions, commitsTopic: 1},
		Intercept: func(ctx context.Context, req kmsg.Request, next broker.Handler) (kmsg.Response, error) {
			write, ok := req.(*kmsg.ProduceRequest)
			if !ok {
				return next(ctx, req)
			}
			if write.Topics[0].Topic == commitsTopic {
				defer c.requireNoCommitPassesAGap()
			}
			return produce(ctx, write, next)
		},
	})
	return c
}

// startTask starts the worker's process, with no memory of an earlier one.
func (c *connect) startTask() {
	if c.worker == nil {
		c.worker = c.t.Node("worker", c.runTask)
	} else {
		c.worker.Restart()
	}
	c.task = <-c.started
}

func (c *connect) runTask() {
	cfg := c.cfg
	cfg.Source = &database{rows: c.rows, start: c.start}
	task, err := sourcetask.New(cfg)
	require.NoError(c.t, err)
	c.started <- task
	c.ended <- task.Run(context.Background())
}

// stopTask stops the task cleanly, and then ends its process.
func (c *connect) stopTask() error {
	asked := time.Now()
	c.t.Log("stopping the task")
	c.task.Stop()
	err := <-c.ended
	c.t.Logf("stopped: copies of each row %v, committed %v, error %v", c.deliveries(), c.committed(), err)
	require.LessOrEqual(c.t, time.Since(asked), 2*flushTimeout, "the stop took over twice the timeout")
	c.worker.Crash()
	return err
}

// deliveries counts the copies of each row in the broker.
func (c *connect) deliveries() []int {
	copies := make([]int, len(c.rows))
	for partition := range int32(rowsPartitions) {
		records, err := c.broker.Records(rowsTopic, partition)
		require.NoError(c.t, err)
		for _, record := range records {
			offset, err := strconv.Atoi(string(record.Value))
			require.NoError(c.t, err)
			require.Equal(c.t, c.rows[offset].partition, partition, "row %d is in the wrong partition", offset)
			copies[offset]++
		}
	}
	return copies
}

// deliveredPrefix returns the last row of each table before its first gap.
func (c *connect) deliveredPrefix() sourcetask.Offsets {
	prefix, gap := sourcetask.Offsets{}, map[string]bool{}
	for offset, copies := range c.deliveries() {
		table := c.rows[offset].table
		if gap[table] = gap[table] || copies == 0; !gap[table] {
			prefix[table] = int64(offset)
		}
	}
	return prefix
}

func (c *connect) committed() sourcetask.Offsets {
	records, err := c.broker.Records(commitsTopic, 0)
	require.NoError(c.t, err)
	offsets := sourcetask.Offsets{}
	for _, record := range records {
		_, table, _ := strings.Cut(string(record.Key), " ")
		offsets[table], err = strconv.ParseInt(string(record.Value), 10, 64)
		require.NoError(c.t, err)
	}
	return offsets
}

func (c *connect) requireNoCommitPassesAGap() {
	committed, delivered := c.committed(), c.deliveredPrefix()
	for table, offset := range committed {
		end, ok := delivered[table]
		require.True(c.t, ok && offset <= end, "the commit of %s@%d passes an undelivered row", table, offset)
	}
}

// requireExactlyOnce lets one more task catch up, and counts the copies.
func (c *connect) requireExactlyOnce() {
	c.startTask()
	time.Sleep(2 * catchUp)
	for offset, copies := range c.deliveries() {
		if copies != 1 {
			c.t.Fatalf("row %d was delivered %d times", offset, copies)
		}
	}
}
