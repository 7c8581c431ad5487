package sourcetask

import "sync/atomic"

// latch opens once it has been counted down size times.
type latch struct {
	size    int64
	counted atomic.Int64
	open    chan struct{}
}

func newLatch(size int64) *latch {
	l := &latch{size: size, open: make(chan struct{})}
	if size == 0 {
		close(l.open)
	}
	return l
}

func (l *latch) countDown() {
	if l.counted.Add(1) == l.size {
		close(l.open)
	}
}
