package sourcetask

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/racelab/racelab/components/defect"
)

// Offsets maps each source partition to the offset of a record in it.
type Offsets map[string]int64

// Submitted tracks the records that a task has given to its producer. One
// goroutine submits and awaits; any may ack, or ask what is committable.
type Submitted struct {
	lockFree bool

	// drainMu makes one step of an ack, and one of the start of a wait.
	drainMu sync.Mutex
	unacked atomic.Int64
	drained atomic.Pointer[latch]

	queueMu     sync.Mutex
	queues      map[string][]*Receipt // in the order submitted
	committable Offsets
}

// Receipt stands for one submitted record.
type Receipt struct {
	owner  *Submitted
	offset int64
	acked  atomic.Bool
}

// NewSubmitted returns an empty tracker. Only LockFreeLatch affects it.
func NewSubmitted(defects ...defect.Name) *Submitted {
	return &Submitted{
		lockFree:    slices.Contains(defects, LockFreeLatch),
		queues:      make(map[string][]*Receipt),
		committable: make(Offsets),
	}
}

// Submit starts to track the next record of a source partition.
func (s *Submitted) Submit(partition string, offset int64) *Receipt {
	r := &Receipt{owner: s, offset: offset}
	s.unacked.Add(1)
	s.queueMu.Lock()
	defer s.queueMu.Unlock()
	s.queues[partition] = append(s.queues[partition], r)
	return r
}

// Ack notes that the broker has the record. A second call does nothing.
func (r *Receipt) Ack() {
	if r.acked.Swap(true) {
		return
	}
	s := r.owner
	if !s.lockFree {
		s.drainMu.Lock()
		defer s.drainMu.Unlock()
	}
	s.unacked.Add(-1)
	if drained := s.drained.Load(); drained != nil {
		drained.countDown()
	}
}

// InFlight counts the records that are not acked yet.
func (s *Submitted) InFlight() int {
	return int(s.unacked.Load())
}

// AwaitAll waits until every record is acked. It returns false if the timeout
// passes or ctx ends first.
func (s *Submitted) AwaitAll(ctx context.Context, timeout time.Duration) bool {
	if ctx.Err() != nil {
		return false
	}
	inFlight := s.InFlight()
	if inFlight == 0 {
		return true
	}
	drained := s.startDrain()
	sometimes("ack during the start of the wait", drained.size < int64(inFlight))
	timer := time.NewTimer(timeout)
	defer timer.Stop()
	select {
	case <-drained.open:
		return true
	case <-timer.C:
		sometimes("wait timed out", true)
	case <-ctx.Done():
		sometimes("wait cancelled", true)
	}
	return false
}

// startDrain publishes a latch that the remaining acks will open.
func (s *Submitted) startDrain() *latch {
	if !s.lockFree {
		s.drainMu.Lock()
		defer s.drainMu.Unlock()
	}
	drained := newLatch(s.unacked.Load())
	s.drained.Store(drained)
	return drained
}

// Committable returns the end of each partition's acked prefix, leaving out
// those that have none. It never waits for an ack.
func (s *Submitted) Committable() Offsets {
	s.queueMu.Lock()
	defer s.queueMu.Unlock()
	for partition, queue := range s.queues {
		for len(queue) > 0 && queue[0].acked.Load() {
			s.committable[partition] = queue[0].offset
			queue = queue[1:]
		}
		sometimes("acks out of order", len(queue) > 1 && queue[1].acked.Load())
		s.queues[partition] = queue
	}
	return maps.Clone(s.committable)
}
