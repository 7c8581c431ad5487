package objects

import (
	"testing"
	"time"

	"github.com/Workiva/go-datastructures/queue"
	"github.com/puzpuzpuz/xsync/v4"
	"github.com/smallnest/ringbuffer"

	"github.com/racelab/racelab/sim/linear"
)

func TestXsyncQueue(t *testing.T) {
	type Q = *xsync.MPMCQueue[int]
	refute(t, "TryEnqueue fails with room", func() Q { return xsync.NewMPMCQueue[int](2) }, linear.Ops[Q]{
		"TryEnqueue": func(q Q, a int) any { return q.TryEnqueue(a) },
		"TryDequeue": func(q Q, _ int) any { return all(q.TryDequeue()) },
	})
}

func TestWorkivaQueue(t *testing.T) {
	type Q = *queue.Queue
	fresh := func() Q { return queue.New(1) }
	ops := linear.Ops[Q]{
		"Put":     func(q Q, a int) any { return q.Put(a) },
		"Get":     func(q Q, _ int) any { return all(q.Get(1)) },
		"Poll":    func(q Q, _ int) any { return all(q.Poll(1, time.Second)) },
		"Len":     func(q Q, _ int) any { return q.Len() },
		"Dispose": func(q Q, _ int) any { return q.Dispose() },
	}
	check(t, "all", fresh, ops)
}

func TestWorkivaRingBuffer(t *testing.T) {
	type Q = *queue.RingBuffer
	fresh := func() Q { return queue.NewRingBuffer(16) }
	refute(t, "Offer fails with room", fresh, linear.Ops[Q]{"Offer": func(q Q, a int) any { return all(q.Offer(a)) }})
}

func TestRingbuffer(t *testing.T) {
	type Q = *ringbuffer.RingBuffer
	ops := linear.Ops[Q]{
		"WriteByte":   func(q Q, a int) any { return q.WriteByte(byte(a)) },
		"ReadByte":    func(q Q, _ int) any { return all(q.ReadByte()) },
		"Length":      func(q Q, _ int) any { return q.Length() },
		"CloseWriter": func(q Q, _ int) any { q.CloseWriter(); return nil },
	}
	check(t, "plain", func() Q { return ringbuffer.New(2) }, ops)
	blocking := func() Q { return ringbuffer.New(2).SetBlocking(true) }
	check(t, "blocking", blocking, without(ops, "CloseWriter"))
	refute(t, "a write that was waiting gets another error", blocking, ops)
}
