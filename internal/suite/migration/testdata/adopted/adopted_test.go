// Package adopted is frozen: its file names and line numbers are in the hashes
// of the stored seed files. Do not edit it.
package adopted

import (
	"context"
	"fmt"
	"hash"
	"hash/fnv"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// An observer digests what a test sees, with the order and the time.
type observer struct{ digest hash.Hash64 }

func observe() observer { return observer{fnv.New64a()} }

func (o observer) see(values ...any) { fmt.Fprintln(o.digest, time.Now().UnixNano(), values) }

// interleaved reports whether goroutines' steps were mixed, which takes
// preemptions. It puts the digest in the trace hash, which covers the clock.
func (o observer) interleaved() bool {
	var mu sync.Mutex
	var order []int
	var wg sync.WaitGroup
	for i := range 3 {
		wg.Go(func() {
			for range 2 {
				mu.Lock()
				order = append(order, i)
				mu.Unlock()
			}
		})
	}
	wg.Wait()
	o.see(order)
	time.Sleep(time.Duration(1 + o.digest.Sum64()>>40))
	return len(slices.Compact(order)) > 4
}

func (o observer) finish(t *testing.T) {
	t.Helper()
	if o.interleaved() {
		t.Fatalf("saw %016x", o.digest.Sum64())
	}
}

var (
	fromMain string
	fromInit = map[string]int{"a": 1, "b": 2, "c": 3}
	warm     bool
	lazy     = sync.OnceValue(func() int { return rand.IntN(1000) })
)

func TestMain(m *testing.M) {
	fromMain = "set by TestMain"
	m.Run()
}

func TestClock(t *testing.T) {
	o := observe()
	start := time.Now()
	o.see(time.Since(start), time.Now().Equal(start))
	time.Sleep(time.Millisecond)
	o.see(time.Since(start), (<-time.After(time.Millisecond)).Sub(start))
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	<-ctx.Done()
	o.see(t.Deadline())
	o.finish(t)
}

func TestGlobals(t *testing.T) {
	o := observe()
	o.see(fromMain, lazy(), rand.Uint64())
	for k := range fromInit {
		o.see(k)
	}
	o.finish(t)
}

func TestWarmGlobals(t *testing.T) {
	o := observe()
	wasWarm := warm
	warm = true
	if o.interleaved() && wasWarm {
		t.Fatalf("saw %016x", o.digest.Sum64())
	}
}

func TestSubtests(t *testing.T) {
	o := observe()
	path := filepath.Join(t.TempDir(), "last")
	t.Run("group", func(t *testing.T) {
		for i := range 3 {
			t.Run(fmt.Sprint(i), func(t *testing.T) {
				t.Parallel()
				t.Cleanup(func() { o.see("cleanup", i) })
				last, _ := os.ReadFile(path)
				o.see(i, last, os.WriteFile(path, []byte{byte(i)}, 0o666))
				t.Log("worker", i)
			})
		}
	})
	t.Run("last", o.finish)
}

func TestLeavesGoroutines(t *testing.T) {
	o := observe()
	go func() { select {} }()
	time.AfterFunc(time.Hour, func() { panic("the process is over") })
	t.Cleanup(func() { o.finish(t) })
}

func TestLeaks(t *testing.T) {
	if observe().interleaved() {
		go func() { <-make(chan int) }()
	}
}

func TestStalls(t *testing.T) {
	o := observe()
	done := make(chan int)
	go func() { close(done) }()
	select {
	case <-done:
	case <-time.After(100 * time.Millisecond):
		o.finish(t)
	}
}

func TestBubble(t *testing.T) {
	o := observe()
	time.Sleep(time.Millisecond)
	synctest.Test(t, func(t *testing.T) {
		for i := range 3 {
			go func() {
				time.Sleep(time.Second)
				o.see(i)
			}()
		}
		time.Sleep(time.Second)
		synctest.Wait()
		o.finish(t)
	})
}

func TestLoopback(t *testing.T) {
	o := observe()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.RemoteAddr) }))
	defer server.Close()
	response, err := server.Client().Get(server.URL)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	o.see(io.ReadAll(response.Body))
	o.finish(t)
}
