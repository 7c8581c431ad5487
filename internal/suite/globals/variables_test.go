package globals

import (
	"bytes"
	"database/sql"
	"database/sql/driver"
	"errors"
	"expvar"
	"flag"
	"fmt"
	"io"
	"log"
	"log/slog"
	"net/http"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/sim"
	"github.com/racelab/racelab/simnet"
)

// check requires that every run of body passes with fresh globals.
func check(t *testing.T, body func(*sim.T), opts ...sim.Option) {
	t.Helper()
	r := sim.Explore(t, body, append([]sim.Option{sim.FreshGlobals(), sim.Base(1), sim.Runs(100), sim.NoShrink()}, opts...)...)
	if r.Failure != nil {
		t.Fatal(r.Failure.Report)
	}
}

// onNodes runs f in the body and on three nodes at once, and then on one of them again after a crash.
func onNodes(t *sim.T, f func(name string)) {
	done := make(chan bool)
	var last *sim.Node
	for _, name := range []string{"a", "b", "c"} {
		last = t.Node(name, func() {
			f(name)
			done <- true
		})
	}
	f("body")
	for range 3 {
		<-done
	}
	last.Restart()
	<-done
}

type settings struct {
	name  string
	tags  []string
	inner *struct{ n int }
}

var (
	number        = 7
	table         = map[string]int{"first": 1}
	static        = &settings{name: "default", tags: make([]string, 0, 4), inner: &struct{ n int }{3}}
	intoValue     = &static.tags // into the middle of a value that has no symbol
	boxed     any = new(int)
	large     [40 << 10]byte
	nextID    = func() func() int {
		id := 0
		return func() int { id++; return id }
	}()
	concurrent sync.Map
	counter    atomic.Int64
)

func TestEachProcessHasItsOwnVariables(t *testing.T) {
	check(t, func(t *sim.T) {
		onNodes(t, func(name string) {
			number++
			for i := range 20 { // so that the map grows
				table[fmt.Sprint(name, i)] = i
			}
			static.name = name
			static.inner.n++
			*intoValue = append(*intoValue, name)
			*boxed.(*int) += 5
			large[len(large)-1]++
			concurrent.Store(name, true)
			counter.Add(1)
			id := nextID()
			time.Sleep(time.Second)

			require.Equal(t, []int{8, 21, 4, 5, 1, 1, 1}, []int{number, len(table), static.inner.n, *boxed.(*int), int(large[len(large)-1]), int(counter.Load()), id})
			require.Equal(t, name, static.name)
			require.Equal(t, []string{name}, static.tags)
			for key := range concurrent.Range {
				require.Equal(t, name, key)
			}
		})
	})
	require.Equal(t, 7, number, "the test's own variables are as they were")
	require.Equal(t, map[string]int{"first": 1}, table)
}

type noDriver struct{ driver.Driver }

func TestRegistriesOfTheStandardLibrary(t *testing.T) {
	check(t, func(t *sim.T) {
		simnet.New(t)
		for _, name := range []string{"a", "b"} {
			t.Node(name, func() {
				var logged strings.Builder
				log.SetOutput(&logged)
				log.SetFlags(0)
				sql.Register("fake", noDriver{})
				greeting := flag.String("greeting", "hello from "+name, "")
				hits := expvar.NewInt("hits")
				http.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
					hits.Add(1)
					slog.Info(*greeting, "hits", expvar.Get("hits"))
					_, _ = io.WriteString(w, logged.String())
				})
				t.Error(http.ListenAndServe(":80", nil))
			})
		}
		t.Settle()
		for _, name := range []string{"a", "b"} {
			response, err := http.Get("http://" + name)
			require.NoError(t, err)
			text, _ := io.ReadAll(response.Body)
			require.Equal(t, "INFO hello from "+name+" hits=1\n", string(text))
		}
		http.DefaultClient.CloseIdleConnections()
	}, sim.Runs(20))
	require.Nil(t, expvar.Get("hits"))
	require.Empty(t, sql.Drivers())
}

var (
	errGone = errors.New("gone")
	onEvent func()
	small   *int32
)

func TestSentinelErrorsAreEqualEverywhere(t *testing.T) {
	check(t, func(t *sim.T) {
		errs := make(chan error, 1)
		t.Node("a", func() { errs <- fmt.Errorf("wrapped: %w", errGone) })
		require.ErrorIs(t, <-errs, errGone)
	})
}

func TestCapturedVariablesStayShared(t *testing.T) {
	var events atomic.Int32
	onEvent = func() { events.Add(1) } // a global leads to it too
	small = new(int32)                 // these two would share a block of the allocator
	runs := new(int32)
	check(t, func(t *sim.T) {
		*runs++
		*small++
		require.EqualValues(t, 1, *small)
		onNodes(t, func(string) { onEvent() })
	})
	require.GreaterOrEqual(t, *runs, int32(100))
	require.Equal(t, 5**runs, events.Load())
}

var (
	mutex   sync.Mutex
	rw      sync.RWMutex
	group   sync.WaitGroup
	cond    = sync.NewCond(new(sync.Mutex))
	ready   bool
	once    sync.Once
	created *string
	mailbox = make(chan string)
)

func TestEachProcessHasItsOwnLocks(t *testing.T) {
	check(t, func(t *sim.T) {
		onNodes(t, func(string) { // and none lets go
			mutex.Lock()
			rw.Lock()
		})
	})
	require.True(t, mutex.TryLock())
	mutex.Unlock()
}

func TestEachProcessHasItsOwnWaiters(t *testing.T) {
	check(t, func(t *sim.T) {
		onNodes(t, func(name string) {
			began, delay := time.Now(), time.Duration(name[0])*time.Second
			for range 2 {
				group.Go(func() {
					once.Do(func() { created = &name })
					require.Equal(t, name, *created)
					cond.L.Lock()
					for !ready {
						cond.Wait()
					}
					cond.L.Unlock()
					require.Equal(t, name, <-mailbox)
				})
			}
			time.AfterFunc(delay, func() {
				cond.L.Lock()
				ready = true
				cond.L.Unlock()
				cond.Broadcast()
				mailbox <- name
				mailbox <- name
			})
			group.Wait()
			require.Equal(t, delay, time.Since(began))
		})
	})
}

func TestACrashLeavesOtherProcessesWaitersAlone(t *testing.T) {
	check(t, func(t *sim.T) {
		wait := func() {
			group.Add(1)
			go group.Wait()
			go func() { <-mailbox }()
			mutex.Lock()
			go mutex.Lock()
		}
		victim := t.Node("victim", wait)
		wait()
		t.Settle()
		victim.Crash()
		require.False(t, mutex.TryLock())
		mailbox <- ""
		group.Done()
		mutex.Unlock()
	})
}

func TestInvariantsSeeTheBodysVariables(t *testing.T) {
	check(t, func(t *sim.T) {
		t.Invariant("unchanged", func() bool { return counter.Load() == 0 })
		t.Node("a", func() {
			for i := range int64(3) {
				require.Equal(t, i+1, counter.Add(1))
			}
		})
		t.Settle()
	})
}

// A late run is the first to change each byte, after so many exchanges that the run cannot afford to compare at each.
func TestAChangeThatFewRunsMakeIsStillPrivate(t *testing.T) {
	for _, undone := range []bool{false, true} {
		for _, heeded := range []bool{false, true} {
			runs, mixed := 0, 0
			check(t, func(t *sim.T) {
				runs++
				place := large[runs/8*1024%len(large):][:1]
				set := func(value byte) {
					if heeded {
						place[0] = value
					} else {
						_, _ = bytes.NewReader([]byte{value}).Read(place)
					}
				}
				for _, name := range []string{"a", "b"} {
					t.Node(name, func() {
						for i := range 300 {
							if i == 290 {
								set(name[0])
							}
							time.Sleep(time.Second)
							if i == 290 && place[0] != name[0] {
								mixed++
								t.Error("another node's change shows")
							}
							if i == 290 && undone {
								set(0)
							}
						}
					})
				}
				time.Sleep(time.Hour)
			}, sim.NoAccessPoints())
			if heeded || raceEnabled {
				require.Zero(t, mixed, "the change was not found in time")
			} else {
				require.Positive(t, mixed, "no quick run went wrong, so none had to be repeated")
			}
		}
	}
}

// ledger is one piece, which every run makes hot.
var ledger struct {
	mu      sync.Mutex
	turn    [8]byte
	entries [1024]byte
}

// A late run is the first to change each entry, where no hook hears of it.
func TestANewChangeToAHotObjectIsStillPrivate(t *testing.T) {
	store := func(place []byte, value byte) { _, _ = bytes.NewReader([]byte{value}).Read(place) }
	for sign, give := range map[string]func(){
		"none":   func() {},
		"a lock": func() { ledger.mu.Lock(); defer ledger.mu.Unlock() },
		"a cell": func() { store(ledger.turn[:], 2) },
	} {
		runs, mixed := 0, 0
		check(t, func(t *sim.T) {
			runs++
			entry := ledger.entries[runs/8*8%len(ledger.entries):]
			for _, name := range []string{"a", "b"} {
				t.Node(name, func() {
					store(ledger.turn[:], 1)
					for i := range 300 {
						if i == 290 {
							give()
							store(entry, name[0])
						}
						time.Sleep(time.Second)
						if i == 290 && entry[0] != name[0] {
							mixed++
							t.Error("another node's change shows")
						}
					}
				})
			}
			time.Sleep(time.Hour)
		}, sim.NoAccessPoints())
		if sign != "none" || raceEnabled {
			require.Zero(t, mixed, "the change was not found in time by %s", sign)
		} else {
			require.Positive(t, mixed, "no quick run went wrong, so none had to be repeated")
		}
	}
}

var kept *sim.Node

func TestAVariableMayHoldANodeOfAnEarlierSimulation(t *testing.T) {
	sim.Check(t, func(t *sim.T) { kept = t.Node("old", func() { select {} }); t.Settle() }, sim.Runs(1))
	check(t, func(t *sim.T) { onNodes(t, func(string) { require.NotNil(t, kept); time.Sleep(time.Second) }) })
}

func TestTheCollectorKeepsEachProcesssObjects(t *testing.T) {
	check(t, func(t *sim.T) {
		onNodes(t, func(name string) {
			static = &settings{name: strings.Repeat(name, 50)}
			time.Sleep(time.Second)
			runtime.GC()
			time.Sleep(time.Second)
			require.Equal(t, strings.Repeat(name, 50), static.name)
		})
	}, sim.Runs(6))
}
