package determinism

import (
	"fmt"
	"hash"
	"hash/fnv"
	"runtime"
	"slices"
	"sync"

	"github.com/racelab/racelab/sim"
)

// A program uses one feature, and shows its observer all that could vary.
type program struct {
	name    string
	run     func(o *observer)
	options []sim.Option
}

var programs = slices.Concat(syncPrograms, timePrograms, valuePrograms, runtimePrograms, libraryPrograms)

// observer digests the values that a run sees, in the order that it sees them.
// A trace's hash covers control flow but not data, so both are compared.
type observer struct {
	*sim.T
	mu     sync.Mutex
	digest hash.Hash64
}

func (o *observer) see(values ...any) {
	text := fmt.Sprintln(values...)
	o.mu.Lock()
	defer o.mu.Unlock()
	_, _ = o.digest.Write([]byte(text))
}

// body runs the program and stores its digest. The digest then steers a few
// steps, so that seeds which differ only in values still differ in their traces.
func (p program) body(digest *uint64) func(*sim.T) {
	return func(t *sim.T) {
		o := &observer{T: t, digest: fnv.New64a()}
		p.run(o)
		o.mu.Lock()
		defer o.mu.Unlock()
		*digest = o.digest.Sum64()
		for bit := range 16 {
			if *digest>>(48+bit)&1 == 1 {
				runtime.Gosched()
			} else {
				close(make(chan struct{}))
			}
		}
	}
}

// together runs f(0) to f(n-1) at once, and waits for them.
func together(n int, f func(i int)) {
	var wg sync.WaitGroup
	for i := range n {
		wg.Go(func() { f(i) })
	}
	wg.Wait()
}
