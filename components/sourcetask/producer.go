package sourcetask

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/racelab/racelab/components/broker"
)

// maxBatchBytes keeps a batch of ordinary records well within a broker's frame.
const maxBatchBytes = 1 << 20

// producer has a goroutine and a connection for each partition, so acks keep
// their order only within one. One goroutine calls its methods.
type producer struct {
	cfg     Config
	ctx     context.Context
	cancel  context.CancelFunc
	fail    func(error)
	room    chan struct{} // holds a token for each record in flight
	queues  map[int32]chan delivery
	senders sync.WaitGroup
}

type delivery struct {
	record broker.Record
	ack    func()
}

// newProducer returns a producer that calls fail if a record is refused for good.
func newProducer(ctx context.Context, cfg Config, fail func(error)) *producer {
	p := &producer{cfg: cfg, fail: fail, room: make(chan struct{}, cfg.MaxInFlight), queues: make(map[int32]chan delivery)}
	p.ctx, p.cancel = context.WithCancel(ctx)
	return p
}

// reserve waits for room for one record.
func (p *producer) reserve(ctx context.Context) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	select {
	case p.room <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// send queues a record in reserved room. ack is called once the broker has it.
func (p *producer) send(record Record, ack func()) {
	queue := p.queues[record.Partition]
	if queue == nil {
		queue = make(chan delivery, p.cfg.MaxInFlight)
		p.queues[record.Partition] = queue
		p.senders.Go(func() { p.deliver(record.Partition, queue) })
	}
	queue <- delivery{broker.Record{Key: record.Key, Value: record.Value}, ack}
}

// close abandons what is still in flight. No ack follows it.
func (p *producer) close() {
	p.cancel()
	p.senders.Wait()
}

func (p *producer) deliver(partition int32, queue <-chan delivery) {
	client := broker.NewClient(p.cfg.Broker)
	defer client.Close()
	for {
		records, acks := p.nextBatch(queue)
		if len(records) == 0 {
			return
		}
		err := retry(p.ctx, p.cfg.RetryBackoff, func() error {
			_, err := client.Produce(p.ctx, p.cfg.Topic, partition, records...)
			return err
		})
		if err != nil {
			if p.ctx.Err() == nil {
				p.cfg.Logger.Error("records refused", "partition", partition, "err", err, "error", err)
				p.fail(fmt.Errorf("producing: %w", err))
			}
			return
		}
		for _, ack := range acks {
			ack()
			<-p.room
		}
	}
}

// nextBatch waits for one record and adds those behind it. It returns none once
// the producer is closed.
func (p *producer) nextBatch(queue <-chan delivery) (records []broker.Record, acks []func()) {
	for size := 0; len(records) == 0 || len(queue) > 0 && size < maxBatchBytes; {
		select {
		case d := <-queue:
			records, acks = append(records, d.record), append(acks, d.ack)
			size += len(d.record.Key) + len(d.record.Value)
		case <-p.ctx.Done():
			return nil, nil
		}
	}
	return records, acks
}

// retry repeats request while its error is retriable and ctx lasts.
func retry(ctx context.Context, backoff time.Duration, request func() error) error {
	for {
		err := request()
		if !broker.Retriable(err) || !pause(ctx.Done(), backoff) {
			return err
		}
	}
}
