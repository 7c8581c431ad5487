package consistency

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/sim"
	"github.com/racelab/racelab/sim/linear"
)

var errTimeout = errors.New("timeout")

func ok() error       { return nil }
func timesOut() error { return errTimeout }

func gives[T any](value T) func() (T, error) { return func() (T, error) { return value, nil } }

func takes(value string) func() (string, bool, error) {
	return func() (string, bool, error) { return value, value != "", nil }
}

// A kv drops the results, which these tests give themselves.
type kv struct{ *linear.KV }

func (h kv) put(value string, do func() error) { _ = h.Put("k", value, do) }
func (h kv) got(value string)                  { _, _ = h.Get("k", gives(value)) }

// named returns the calls that a failure's message lists.
func named(message string) (calls []string) {
	_, table, _ := strings.Cut(message, "call\n")
	for line := range strings.Lines(table) {
		calls = append(calls, strings.TrimSpace(line[strings.LastIndex(line, "   "):]))
	}
	return calls
}

var counterService = linear.Service[int, int, int]{
	Apply:    func(total, add int) (int, int) { return total + add, total + add },
	ReadOnly: func(add int) bool { return add == 0 },
}

func TestHistories(t *testing.T) {
	for name, c := range map[string]struct {
		body func(t *sim.T)
		want []string // nil for a pass
	}{
		"a stale read at one instant": {func(t *sim.T) {
			h := kv{linear.NewKV(t)}
			for i := range 300 {
				h.put(fmt.Sprint(i), ok)
				_ = h.Put("other", "x", ok)
				if h.got(fmt.Sprint(i)); i == 200 {
					h.got("199")
				}
			}
		}, []string{`Put("k", "199")`, `Put("k", "200")`, `Get("k") = "199"`}},
		"a value from nowhere": {func(t *sim.T) {
			h := kv{linear.NewKV(t)}
			h.got("a")
			h.put("a", ok)
		}, []string{`Get("k") = "a"`}},
		"failed puts land late, or never": {func(t *sim.T) {
			h := kv{linear.NewKV(t)}
			for i := range 200 {
				h.put(fmt.Sprint(i), timesOut)
			}
			h.got("")
			for i := range 100 {
				h.got(fmt.Sprint(100 - i))
			}
			_, _ = h.Get("k", func() (string, error) { return "junk", errTimeout })
		}, nil},
		"many failed puts of few values explain no other": {func(t *sim.T) {
			h := kv{linear.NewKV(t)}
			for i := range 60 {
				h.put(fmt.Sprint(i%3), timesOut)
			}
			for i := range 50 {
				h.got(fmt.Sprint(i % 3))
			}
			h.got("")
		}, []string{`Get("k") = "1"`, `Get("k") = ""`}},
		"a failed put lands twice": {func(t *sim.T) {
			h := kv{linear.NewKV(t)}
			h.put("a", timesOut)
			h.got("a")
			h.put("b", ok)
			h.got("a")
		}, []string{`Get("k") = "a"`, `Put("k", "b")`, `Get("k") = "a"`}},
		"a refused put lands": {func(t *sim.T) {
			h := kv{linear.NewKV(t)}
			require.ErrorIs(t, h.Put("k", "a", func() error { return linear.NoEffect(errTimeout) }), errTimeout)
			h.got("a")
		}, []string{`Get("k") = "a"`}},
		"a put dies with its node": {func(t *sim.T) {
			h := kv{linear.NewKV(t)}
			client := t.Node("client", func() { h.put("a", func() error { select {} }) })
			t.Settle()
			client.Crash()
			h.got("")
			h.got("a")
		}, nil},
		"a crash between a write and a read": {func(t *sim.T) {
			h, server := kv{linear.NewKV(t)}, t.Node("server", func() {})
			h.put("a", ok)
			server.Crash()
			h.got("")
			server.Restart()
		}, []string{`Put("k", "a")`, "fault: crash server", `Get("k") = ""`}},
		"cleanups are no part of it": {func(t *sim.T) {
			h := kv{linear.NewKV(t)}
			t.Cleanup(func() { h.got("") })
			h.put("a", ok)
		}, nil},
		"two swaps win": {func(t *sim.T) {
			h := linear.NewKV(t)
			_, _ = h.CompareAndSwap("k", "", "a", gives(true))
			_, _ = h.CompareAndSwap("k", "", "b", gives(false))
			_, _ = h.CompareAndSwap("k", "", "c", gives(true))
		}, []string{`CompareAndSwap("k", "", "a") = true`, `CompareAndSwap("k", "", "c") = true`}},
		"a log loses an entry": {func(t *sim.T) {
			h := linear.NewLog(t)
			var entries []string
			for i := range 300 {
				if _ = h.Append(fmt.Sprint(i), ok); i != 290 {
					entries = append(entries, fmt.Sprint(i))
				}
				_, _ = h.Read(max(i-1, 0), gives(entries[max(i-1, 0):]))
			}
		}, []string{`Append("289")`, `Append("290")`, `Read(289) = ["289"]`}},
		"a log repeats an entry": {func(t *sim.T) {
			h := linear.NewLog(t)
			_ = h.Append("a", timesOut)
			_, _ = h.Read(0, gives([]string{"a", "a"}))
		}, []string{`Read(0) = ["a" "a"]`}},
		"a queue loses a value": {func(t *sim.T) {
			h := linear.NewQueue(t)
			for i := range 300 {
				_ = h.Enqueue(fmt.Sprint(i), ok)
				_, _, _ = h.Dequeue(takes(fmt.Sprint(i)))
			}
			_ = h.Enqueue("last", ok)
			_, _, _ = h.Dequeue(takes(""))
		}, []string{`Enqueue("last")`, "Dequeue() finds it empty"}},
		"a queue reorders": {func(t *sim.T) {
			h := linear.NewQueue(t)
			_, _ = h.Enqueue("a", ok), h.Enqueue("b", ok)
			_, _, _ = h.Dequeue(takes("b"))
		}, []string{`Enqueue("a")`, `Dequeue() = "b"`}},
		"a lock has two owners": {func(t *sim.T) {
			h := linear.NewLock(t)
			for _, owner := range []string{"a", "b", "a"} {
				_, _ = h.Acquire(owner, gives(true))
				_ = h.Release(owner, ok)
			}
			_, _ = h.Acquire("a", gives(true))
			time.Sleep(time.Hour)
			_, _ = h.Acquire("b", gives(true))
		}, []string{`Acquire("a") = true`, `Acquire("b") = true`}},
		"a lease passes on too soon": {func(t *sim.T) {
			h := linear.NewLease(t, time.Second)
			for i, owner := range []string{"a", "b", "c"} {
				_, _ = h.Acquire(owner, gives(true))
				time.Sleep(time.Second - time.Duration(i))
			}
		}, []string{`Acquire("b") = true`, `Acquire("c") = true`}},
		"a counter of one's own goes back": {func(t *sim.T) {
			h := linear.NewHistory(t, counterService)
			_, _ = h.Do(5, func() (int, error) { return 0, errTimeout })
			_, _ = h.Do(0, gives(5))
			_, _ = h.Do(0, gives(5))
			_, _ = h.Do(0, gives(0))
		}, []string{"0 = 5", "0 = 0"}},
	} {
		t.Run(name, func(t *testing.T) {
			r := sim.Explore(t, c.body, sim.Base(1), sim.Runs(3), sim.NoShrink())
			if c.want == nil {
				requirePass(t, r)
				return
			}
			require.NotNil(t, r.Failure)
			require.Equal(t, c.want, named(r.Failure.Message), r.Failure.Report)
		})
	}
}

// clients has each of n call f so many times.
func clients(n, calls int, f func(value string)) {
	var all sync.WaitGroup
	for client := range n {
		all.Go(func() {
			for i := range calls {
				f(fmt.Sprint(client, "-", i))
			}
		})
	}
	all.Wait()
}

// remote applies f at some time during a call. One call in ten times out, and takes effect later or never.
func remote(mu *sync.Mutex, f func()) error {
	apply := func() {
		mu.Lock()
		defer mu.Unlock()
		f()
	}
	if rand.N(10) == 0 {
		if rand.N(2) == 0 {
			time.AfterFunc(rand.N(time.Second), apply)
		}
		return errTimeout
	}
	time.Sleep(rand.N(10 * time.Millisecond))
	apply()
	time.Sleep(rand.N(10 * time.Millisecond))
	return nil
}

// ask is remote for a call with an answer.
func ask[T any](mu *sync.Mutex, f func() T) (answer T, err error) {
	answers := make(chan T, 1)
	if err := remote(mu, func() { answers <- f() }); err != nil {
		return answer, err
	}
	return <-answers, nil
}

func TestBusyCorrectServicesPass(t *testing.T) {
	for name, body := range map[string]func(*sim.T, *sync.Mutex){
		"store": func(t *sim.T, mu *sync.Mutex) {
			h, stored := linear.NewKV(t), ""
			clients(10, 50, func(value string) {
				old, _ := h.Get("k", func() (string, error) { return ask(mu, func() string { return stored }) })
				if rand.N(2) == 0 {
					_ = h.Put("k", value, func() error { return remote(mu, func() { stored = value }) })
					return
				}
				_, _ = h.CompareAndSwap("k", old, value, func() (bool, error) {
					return ask(mu, func() (swapped bool) {
						if swapped = stored == old; swapped {
							stored = value
						}
						return swapped
					})
				})
			})
		},
		"store with three values": func(t *sim.T, mu *sync.Mutex) {
			h, stored := linear.NewKV(t), ""
			clients(3, 50, func(string) {
				value := fmt.Sprint(rand.N(3))
				_ = h.Put("k", value, func() error { return remote(mu, func() { stored = value }) })
				_, _ = h.Get("k", func() (string, error) { return ask(mu, func() string { return stored }) })
			})
		},
		"counter": func(t *sim.T, mu *sync.Mutex) {
			h, total := linear.NewHistory(t, counterService), 0
			clients(5, 60, func(string) {
				add := rand.N(2)
				_, _ = h.Do(add, func() (int, error) { return ask(mu, func() int { total += add; return total }) })
			})
		},
		"log": func(t *sim.T, mu *sync.Mutex) {
			h, entries := linear.NewLog(t), []string{}
			clients(10, 50, func(value string) {
				_ = h.Append(value, func() error { return remote(mu, func() { entries = append(entries, value) }) })
				_, _ = h.Read(0, func() ([]string, error) { return ask(mu, func() []string { return slices.Clone(entries) }) })
			})
		},
		"queue": func(t *sim.T, mu *sync.Mutex) {
			h, values := linear.NewQueue(t), []string{}
			clients(10, 100, func(value string) {
				if rand.N(2) == 0 {
					_ = h.Enqueue(value, func() error { return remote(mu, func() { values = append(values, value) }) })
					return
				}
				_, _, _ = h.Dequeue(func() (string, bool, error) {
					front, err := ask(mu, func() (front string) {
						if len(values) > 0 {
							front, values = values[0], values[1:]
						}
						return front
					})
					return front, front != "", err
				})
			})
		},
	} {
		t.Run(name, func(t *testing.T) {
			requirePass(t, sim.Explore(t, func(t *sim.T) { body(t, new(sync.Mutex)) },
				sim.Base(1), sim.Runs(size(5, 200)), sim.MustReach(linear.Overlap, linear.UnknownFate)))
		})
	}
}

func TestAHistoryTakesNoSteps(t *testing.T) {
	run := func(recorded bool) sim.Run {
		return sim.Replay(t, "1", func(t *sim.T) {
			var mu sync.Mutex
			put := func(_, _ string, do func() error) error { return do() }
			if recorded {
				put = linear.NewKV(t).Put
			}
			clients(3, 3, func(value string) { _ = put("k", value, func() error { return remote(&mu, func() {}) }) })
		}, sim.NoAccessPoints())
	}
	require.Equal(t, run(false), run(true))
}

// No two steps of the clients touch one object, so only the history tells their orders apart.
func TestExhaustiveSearchOrdersTheCalls(t *testing.T) {
	f := sim.Explore(t, func(t *sim.T) {
		h := kv{linear.NewKV(t)}
		var both sync.WaitGroup
		both.Go(func() { h.got("") })
		both.Go(func() { h.put("a", ok) })
		both.Wait()
	}, sim.Exhaustive(-1)).Failure
	require.NotNil(t, f)
}

func TestAHistoryThatCannotBeCheckedFails(t *testing.T) {
	sum := linear.Service[int, int, int]{Apply: func(total, add int) (int, int) { return total + add, total }}
	f := sim.Replay(t, "1", func(t *sim.T) {
		h := linear.NewHistory(t, sum)
		for i := range 40 {
			_, _ = h.Do(2<<i, func() (int, error) { return 0, errTimeout })
		}
		_, _ = h.Do(0, gives(1))
	}).Failure
	require.NotNil(t, f)
	require.Contains(t, f.Message, "could not be checked: its 41 calls have too many orders")
}

func TestAModelThatChangesItsStateIsRefused(t *testing.T) {
	set := linear.Service[map[int]bool, int, bool]{Initial: map[int]bool{}, Apply: func(s map[int]bool, n int) (map[int]bool, bool) {
		s[n] = true
		return s, true
	}}
	f := sim.Replay(t, "1", func(t *sim.T) { _, _ = linear.NewHistory(t, set).Do(1, gives(true)) }).Failure
	require.NotNil(t, f)
	require.Contains(t, f.Message, "Apply changed the state that it was given")
}

// BenchmarkThousandCalls gives what a history adds to a run: three clients, three keys, and a tenth of the calls time out.
func BenchmarkThousandCalls(b *testing.B) {
	for name, recorded := range map[string]bool{"plain": false, "checked": true} {
		b.Run(name, func(b *testing.B) {
			sim.Bench(b, func(t *sim.T) {
				var mu sync.Mutex
				stored := map[string]string{}
				put := func(_, _ string, do func() error) error { return do() }
				get := func(_ string, do func() (string, error)) (string, error) { return do() }
				if recorded {
					h := linear.NewKV(t)
					put, get = h.Put, h.Get
				}
				clients(3, 167, func(value string) {
					key := fmt.Sprint(rand.N(3))
					_ = put(key, value, func() error { return remote(&mu, func() { stored[key] = value }) })
					_, _ = get(key, func() (string, error) { return ask(&mu, func() string { return stored[key] }) })
				})
			}, sim.Base(1))
		})
	}
}
