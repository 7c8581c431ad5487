package runner

import (
	"runtime"
	"runtime/metrics"
	"time"
)

// A test's live heap is so small that a collection is under way much of the time. A ballast, which
// is never touched, raises the collector's goal. It grows only while collections are frequent,
// since a heap that outgrows the processor's caches has its own cost.
const (
	ballastTick               = 20 * time.Millisecond
	leastBallast, mostBallast = 16 << 20, 128 << 20
	shareOfLimit              = 8 // GOMEMLIMIT counts it too
	shortestCycle             = 5 // ticks
)

// easeCollector keeps a ballast, and returns once done is closed.
func easeCollector(done <-chan struct{}) {
	ticker := time.NewTicker(ballastTick)
	defer ticker.Stop()
	var ballast []byte
	samples := []metrics.Sample{{Name: "/gc/cycles/automatic:gc-cycles"}, {Name: "/gc/gomemlimit:bytes"}}
	metrics.Read(samples)
	cycles, most := samples[:1], min(samples[1].Value.Uint64()/shareOfLimit, mostBallast)
	for next, quiet := uint64(leastBallast), shortestCycle; next <= most; quiet++ {
		select {
		case <-done:
			return
		case <-ticker.C:
		}
		before := cycles[0].Value.Uint64()
		metrics.Read(cycles)
		switch ended := cycles[0].Value.Uint64() - before; {
		case ended > 1 || ended == 1 && quiet < shortestCycle:
			ballast, next, quiet = make([]byte, next), 2*next, shortestCycle
		case ended == 1:
			quiet = 0
		}
	}
	<-done
	runtime.KeepAlive(ballast)
}
