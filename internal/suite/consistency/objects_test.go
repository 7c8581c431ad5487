package consistency

import (
	"errors"
	"maps"
	"math/rand/v2"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/clock"
	"github.com/racelab/racelab/sim"
	"github.com/racelab/racelab/sim/linear"
	"github.com/racelab/racelab/sim/probe"
)

func size(usual, full int) int {
	if os.Getenv("RACELAB_FULL") == "1" {
		return full
	}
	return usual
}

var aCall = regexp.MustCompile(`[A-Z]\w+\(\d\)`)

func TestPlantedMistakesAreFoundAndShrunk(t *testing.T) {
	for _, p := range planted {
		t.Run(p.name, func(t *testing.T) {
			var runs, calls []int
			for base := range uint64(size(1, 20)) {
				r := p.explore(t, true, sim.Base(base+1))
				require.NotNil(t, r.Failure, "missed from base %d", base+1)
				require.Equal(t, p.kind, r.Failure.Kind, r.Failure.Report)
				n := len(aCall.FindAllString(strings.Split(r.Failure.Message, "In the order")[0], -1))
				require.LessOrEqual(t, n, 5, "from base %d: %s", base+1, r.Failure.Report)
				if runs, calls = append(runs, r.Runs), append(calls, n); base == 0 {
					t.Log(r.Failure.Report)
				}
			}
			slices.Sort(runs)
			t.Logf("median %d runs, at most %d; at most %d calls", runs[len(runs)/2], slices.Max(runs), slices.Max(calls))
		})
	}
}

func requirePass(t *testing.T, r sim.Report) {
	t.Helper()
	if r.Failure != nil {
		t.Fatal(r.Failure.Report)
	}
	require.Zero(t, r.Discarded)
}

func TestCorrectTwinsPass(t *testing.T) {
	for _, p := range planted {
		t.Run(p.name, func(t *testing.T) { requirePass(t, p.explore(t, false, sim.Base(1), sim.Runs(size(1000, 100_000)))) })
	}
}

func TestOtherOptionsKeepTheVerdicts(t *testing.T) {
	for name, option := range map[string]sim.Option{
		"fresh globals": sim.FreshGlobals(), "lifelike clock": sim.LifelikeClock(), "stalls": clock.Stalls(time.Second), "workers": sim.Workers(2),
	} {
		t.Run(name, func(t *testing.T) {
			explore := object(newQueue(signalIfEmpty), queueOps)
			requirePass(t, explore(t, false, option, sim.Base(1), sim.Runs(600)))
			f := explore(t, true, option, sim.Base(1), sim.NoShrink()).Failure
			require.NotNil(t, f)
			require.Equal(t, sim.Deadlock, f.Kind, f.Report)
		})
	}
}

// of explores an object that has no twin.
func of[O any](fresh func() O, ops linear.Ops[O], own ...sim.Option) func(*testing.T, ...sim.Option) sim.Report {
	return func(t *testing.T, opts ...sim.Option) sim.Report {
		return linear.Explore(t, fresh, ops, append(opts, own...)...)
	}
}

func zero[T any]() *T { return new(T) }

func both[A, B any](a A, b B) any { return []any{a, b} }

var syncMapOps = linear.Ops[*sync.Map]{
	"Load":           func(m *sync.Map, arg int) any { return both(m.Load(arg % 2)) },
	"Store":          func(m *sync.Map, arg int) any { m.Store(arg%2, arg); return nil },
	"LoadOrStore":    func(m *sync.Map, arg int) any { return both(m.LoadOrStore(arg%2, arg)) },
	"LoadAndDelete":  func(m *sync.Map, arg int) any { return both(m.LoadAndDelete(arg % 2)) },
	"Swap":           func(m *sync.Map, arg int) any { return both(m.Swap(arg%2, arg)) },
	"CompareAndSwap": func(m *sync.Map, arg int) any { return m.CompareAndSwap(arg%2, arg, arg+2) },
}

func channel(capacity int) func() chan int {
	return func() chan int { return make(chan int, capacity) }
}

var channelOps = linear.Ops[chan int]{
	"Send":    func(c chan int, value int) any { c <- value; return nil },
	"Receive": func(c chan int, _ int) any { value, ok := <-c; return both(value, ok) },
	"Len":     func(c chan int, _ int) any { return len(c) },
	"TrySend": func(c chan int, value int) any {
		select {
		case c <- value:
			return true
		default:
			return false
		}
	},
	"TryReceive": func(c chan int, _ int) any {
		select {
		case value := <-c:
			return value
		default:
			return "empty"
		}
	},
}

func with[O any](ops linear.Ops[O], name string, op func(O, int) any) linear.Ops[O] {
	ops = maps.Clone(ops)
	ops[name] = op
	return ops
}

type guarded struct {
	sync.Mutex
	n    int
	list []int
}

type latch struct {
	sync.Mutex
	held atomic.Bool
}

// locked returns an operation that holds the lock.
func locked(f func(g *guarded, arg int) any) func(*guarded, int) any {
	return func(g *guarded, arg int) any {
		g.Lock()
		defer g.Unlock()
		return f(g, arg)
	}
}

var push = locked(func(g *guarded, value int) any { g.list = append(g.list, value); return nil })

func TestNoFalseAlarms(t *testing.T) {
	for name, explore := range map[string]func(*testing.T, ...sim.Option) sim.Report{
		"sync.Map":           of(zero[sync.Map], syncMapOps),
		"buffered channel":   of(channel(2), channelOps),
		"unbuffered channel": of(channel(0), channelOps),
		"closed channel":     of(channel(1), with(channelOps, "Close", func(c chan int, _ int) any { close(c); return nil })),
		"a take that times out": of(channel(0), with(channelOps, "Receive", func(c chan int, _ int) any {
			select {
			case value := <-c:
				return value
			case <-time.After(time.Second):
				return errors.New("timed out")
			}
		})),
		"a select with two ready cases": of(func() [2]chan int { return [2]chan int{make(chan int, 2), make(chan int, 2)} }, linear.Ops[[2]chan int]{
			"Send": func(c [2]chan int, value int) any { c[value%2] <- value; return nil },
			"Receive": func(c [2]chan int, _ int) any {
				select {
				case value := <-c[0]:
					return value
				case value := <-c[1]:
					return value
				}
			},
		}),
		"a panic that is the contract": of(zero[guarded], linear.Ops[*guarded]{
			"Push": push, "First": locked(func(g *guarded, _ int) any { return g.list[0] }),
		}),
		"a result that changes later": of(zero[guarded], linear.Ops[*guarded]{
			"Count":  locked(func(g *guarded, _ int) any { g.n++; return nil }),
			"Itself": func(g *guarded, _ int) any { return &g.n },
		}, sim.NoAccessPoints()),
		"work that takes time": of(zero[guarded], linear.Ops[*guarded]{
			"Add": locked(func(g *guarded, n int) any { time.Sleep(time.Hour); g.n += n; return g.n }),
		}),
		"a mutex": of(zero[latch], linear.Ops[*latch]{
			"Lock": func(l *latch, _ int) any { l.Lock(); l.held.Store(true); return nil },
			"Free": func(l *latch, _ int) any {
				if l.held.Swap(false) {
					l.Unlock()
				}
				return nil
			},
		}),
		"a seed from the constructor": of(func() *guarded { return &guarded{n: rand.Int()} }, linear.Ops[*guarded]{
			"Shard": func(g *guarded, key int) any { return (g.n >> key) % 64 },
		}),
		"a fault point": of(zero[guarded], linear.Ops[*guarded]{"Try": func(*guarded, int) any { return probe.Fault("busy") }}),
	} {
		t.Run(name, func(t *testing.T) { requirePass(t, explore(t, sim.Base(1), sim.Runs(size(1000, 100_000)))) })
	}
}

// These cost far more for each run.
func TestSlowWaitsAreNoFalseAlarms(t *testing.T) {
	waitBy := func(pause func()) linear.Ops[*atomic.Bool] {
		return linear.Ops[*atomic.Bool]{
			"Give": func(token *atomic.Bool, _ int) any { token.Store(true); return nil },
			"Take": func(token *atomic.Bool, _ int) any {
				for !token.CompareAndSwap(true, false) {
					pause()
				}
				return nil
			},
		}
	}
	for name, explore := range map[string]func(*testing.T, ...sim.Option) sim.Report{
		"spinning": of(zero[atomic.Bool], waitBy(runtime.Gosched)),
		"polling":  of(zero[atomic.Bool], waitBy(func() { time.Sleep(time.Millisecond) })),
		"refilled by a ticker": of(func() chan int {
			c := make(chan int, 1)
			go func() {
				for range time.Tick(time.Second) {
					c <- 1
				}
			}()
			return c
		}, linear.Ops[chan int]{"Wait": channelOps["Receive"]}),
	} {
		t.Run(name, func(t *testing.T) { requirePass(t, explore(t, sim.Base(1), sim.Runs(size(20, 200)))) })
	}
}

func TestVerdicts(t *testing.T) {
	var serial atomic.Int64
	for name, c := range map[string]struct {
		explore func(*testing.T, ...sim.Option) sim.Report
		kind    sim.Kind
		message string
	}{
		"a wake-up that never comes": {
			of(func() *queue { return newQueue(neverSignal)(true) }, queueOps), sim.Deadlock, `(?s)never returns.*Take\(0\) of .* = 0`,
		},
		"a sleep between check and act": {of(zero[atomic.Int32], linear.Ops[*atomic.Int32]{
			"Next": func(n *atomic.Int32, _ int) any {
				old := n.Load()
				time.Sleep(time.Second)
				n.Store(old + 1)
				return old
			},
		}), sim.Assertion, "not linearizable"},
		"a forgotten unlock": {of(zero[guarded], linear.Ops[*guarded]{
			"Push": push, "Leave": func(g *guarded, _ int) any { g.Lock(); return nil },
		}), sim.Deadlock, "a mutex that no operation releases"},
		"a loop that never ends": {of(zero[atomic.Int32], linear.Ops[*atomic.Int32]{
			"Next": func(n *atomic.Int32, _ int) any {
				for old := n.Load(); !n.CompareAndSwap(old, old+1); {
					runtime.Gosched()
				}
				return nil
			},
		}, sim.MaxSteps(4000)), sim.Livelock, "never returns"},
		"a fatal error": {of(func() map[int]int { return map[int]int{} }, linear.Ops[map[int]int]{
			"Set": func(m map[int]int, key int) any { m[key] = key; return nil },
		}), sim.Panic, `(?s)concurrent map writes.*Set\(0\)`},
		"an operation that only blocks": {of(channel(1), linear.Ops[chan int]{"Receive": channelOps["Receive"]}), sim.Unreached, "Receive blocked or panicked in all"},
		"results that vary": {of(zero[guarded], linear.Ops[*guarded]{
			"Random": locked(func(*guarded, int) any { return rand.Int() }),
		}), sim.Assertion, "their results vary"},
		"results that outlive the object": {of(zero[guarded], linear.Ops[*guarded]{
			"Serial": func(*guarded, int) any { return serial.Add(1) },
		}), sim.Assertion, "their results vary"},
	} {
		t.Run(name, func(t *testing.T) {
			f := c.explore(t, sim.Base(1), sim.Runs(2000)).Failure
			require.NotNil(t, f)
			t.Log(f.Report)
			require.Equal(t, c.kind, f.Kind)
			require.Regexp(t, c.message, f.Message)
		})
	}
}

func TestAModelFindsASequentialMistake(t *testing.T) {
	model := linear.Model(zero[[]int], linear.Ops[*[]int]{
		"Put": func(list *[]int, value int) any { *list = append(*list, value); return nil },
		"Take": func(list *[]int, _ int) any {
			if len(*list) == 0 {
				select {}
			}
			first := (*list)[0]
			*list = (*list)[1:]
			return first
		},
	})
	fresh := func() *queue { return newQueue(none)(false) }
	requirePass(t, linear.Explore(t, fresh, queueOps, model, sim.Base(1), sim.Runs(1000)))

	lastFirst := with(queueOps, "Put", func(q *queue, value int) any {
		q.ready.L.Lock()
		defer q.ready.L.Unlock()
		q.values = slices.Insert(q.values, 0, value)
		q.ready.Signal()
		return nil
	})
	requirePass(t, linear.Explore(t, fresh, lastFirst, sim.Base(1), sim.Runs(1000)))
	f := linear.Explore(t, fresh, lastFirst, model, sim.Base(1)).Failure
	require.NotNil(t, f)
	require.Contains(t, f.Report, "no preemptions; calls = 3")
}

func TestTheReportHasATableAndThenThePreemption(t *testing.T) {
	ops := linear.Ops[*atomic.Int32]{"Next": func(n *atomic.Int32, _ int) any {
		old := n.Load()
		n.Store(old + 1)
		return old
	}}
	f := linear.Explore(t, zero[atomic.Int32], ops, sim.Base(1)).Failure
	require.NotNil(t, f)
	require.Regexp(t, `^objects_test.go:\d+: not linearizable: .*

  goroutine \d   goroutine \d
  Next\(0\)
  \|             Next\(0\) = 0
  = 0

  In the order that gets furthest, Next\(0\) of goroutine \d = 1.
1 preemption; calls = 2
(?s).*-- preempted --`, f.Report)

	for _, seed := range []string{f.Seed, f.ShrunkSeed} {
		again := linear.Replay(t, seed, zero[atomic.Int32], ops)
		require.NotNil(t, again.Failure)
	}
	require.Less(t, linear.Replay(t, f.ShrunkSeed, zero[atomic.Int32], ops).Steps, 20, "the checker took steps")
}
