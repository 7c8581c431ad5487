package isolation

import (
	"fmt"
	"log"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/sim"
)

var (
	mutex   sync.Mutex
	rwMutex sync.RWMutex
	cond    = sync.NewCond(new(sync.Mutex))
	logger  = log.New(slowWriter{}, "", 0)
	timers  = sync.Pool{New: func() any { return time.NewTimer(time.Hour) }}
)

type slowWriter struct{}

func (slowWriter) Write(p []byte) (int, error) {
	if string(p) == "stuck\n" {
		select {}
	}
	return len(p), nil
}

// Each leftover spoils a global, and then has a well-behaved run use it.
var leftovers = map[string]struct{ spoil, use func() }{
	"Mutex held":             {mutex.Lock, func() { hold(&mutex) }},
	"Mutex held and awaited": {func() { mutex.Lock(); go hold(&mutex) }, func() { hold(&mutex) }},
	"RWMutex held":           {func() { rwMutex.Lock(); go hold(rwMutex.RLocker()) }, useRWMutex},
	"RWMutex read, a writer waiting": {func() {
		rwMutex.RLock()
		go hold(&rwMutex)
		go hold(rwMutex.RLocker())
	}, useRWMutex},
	"Cond awaited": {func() {
		go func() {
			cond.L.Lock()
			cond.Wait()
		}()
	}, useCond},
	"logger's lock held": {func() { go logger.Print("stuck") }, func() { logger.Print("fine") }},
	"armed timer in a pool": {func() {
		timer := timers.Get().(*time.Timer)
		timer.Reset(1000 * time.Hour)
		timers.Put(timer)
	}, usePooledTimer},
}

// endings are the ways in which a run can end, by its kind of failure.
var endings = map[string]func(*sim.T){
	"":          func(*sim.T) {},
	"assertion": func(t *sim.T) { t.FailNow() },
	"panic":     func(*sim.T) { panic("thrown") },
	"deadlock":  func(*sim.T) { select {} },
}

func TestLeftoversDoNotDisturbTheNextRun(t *testing.T) {
	for name, leftover := range leftovers {
		t.Run(name, func(t *testing.T) {
			user := func(*sim.T) {
				var wg sync.WaitGroup
				wg.Go(leftover.use)
				leftover.use()
				wg.Wait()
			}
			var undisturbed []string
			for seed := range 10 {
				undisturbed = append(undisturbed, requirePasses(t, seed, user))
			}
			for kind, end := range endings {
				for seed, want := range undisturbed {
					spoiled := sim.Replay(t, hex(seed), func(t *sim.T) {
						leftover.spoil()
						t.Settle()
						end(t)
					}, sim.AllowLeaks())
					require.Equal(t, kind, kindOf(spoiled.Failure))
					require.Equal(t, want, requirePasses(t, seed, user), "after a run that ended in %q", kind)
				}
			}
			leftover.use() // outside a world too
		})
	}
}

func hold(l sync.Locker) {
	l.Lock()
	defer l.Unlock()
	time.Sleep(time.Millisecond)
}

func useRWMutex() {
	hold(&rwMutex)
	hold(rwMutex.RLocker())
}

// signalling lets one caller of useCond wait at a time, so that its Signal can
// only be lost to a waiter from an earlier run.
var signalling sync.Mutex

func useCond() {
	signalling.Lock()
	defer signalling.Unlock()
	cond.L.Lock()
	defer cond.L.Unlock()
	go func() {
		cond.L.Lock()
		defer cond.L.Unlock()
		cond.Signal()
	}()
	cond.Wait()
}

func usePooledTimer() {
	timer := timers.Get().(*time.Timer)
	defer timers.Put(timer)
	start := time.Now()
	timer.Reset(time.Millisecond)
	<-timer.C
	if waited := time.Since(start); waited < time.Millisecond || waited > time.Hour/2 {
		panic(fmt.Sprint("a pooled timer fired after ", waited))
	}
}

func requirePasses(t *testing.T, seed int, body func(*sim.T)) (hash string) {
	t.Helper()
	run := sim.Replay(t, hex(seed), body)
	if run.Failure != nil {
		t.Fatalf("seed %x: %s", seed, run.Failure.Message)
	}
	return run.Hash
}

func kindOf(failure *sim.Failure) string {
	if failure == nil {
		return ""
	}
	return failure.Kind.String()
}

func hex(seed int) string { return fmt.Sprintf("%x", seed) }
