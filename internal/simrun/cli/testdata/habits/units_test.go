// Package habits has the ordinary habits of test suites. Each test passes under go test, nearly always.
package habits

import (
	"fmt"
	"math/rand"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"testing"
)

func twice(f func()) {
	var wg sync.WaitGroup
	wg.Go(f)
	wg.Go(f)
	wg.Wait()
}

func count(t *testing.T, isRacy bool) {
	t.Helper()
	var n atomic.Int32
	twice(func() {
		if isRacy {
			n.Store(n.Load() + 1)
		} else {
			n.Add(1)
		}
	})
	if n.Load() != 2 {
		t.Fatal("an update was lost")
	}
}

func TestUnitMixed(t *testing.T) {
	t.Run("process", func(t *testing.T) { _ = exec.Command(os.Args[0], "-test.run=^$").Run() })
	t.Run("not today", func(t *testing.T) { t.Skip("no GPU") })
	t.Run("a/b (c)", func(t *testing.T) {
		t.Run("sound", func(t *testing.T) { count(t, false) })
		t.Run("racy", func(t *testing.T) { count(t, true) })
	})
}

func TestUnitTable(t *testing.T) {
	for range 2 {
		t.Run("row", func(*testing.T) {})
	}
	t.Run("skipped", func(t *testing.T) { t.SkipNow() })
}

func TestUnitParallel(t *testing.T) {
	var users atomic.Int32
	for _, name := range []string{"left", "right"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if users.Add(1) > 1 {
				t.Error("both are inside")
			}
			users.Add(-1)
		})
	}
	t.Run("process", func(t *testing.T) { _ = exec.Command(os.Args[0], "-test.run=^$").Run() })
}

func TestUnitChain(t *testing.T) {
	stage := 0
	for i, name := range []string{"create", "update", "delete"} {
		t.Run(name, func(t *testing.T) {
			if count(t, false); stage != i {
				t.Fatal("out of order")
			}
			stage++
		})
	}
}

func TestUnitCounted(t *testing.T) {
	ran := 0
	t.Run("only", func(t *testing.T) { count(t, false); ran++ })
	if ran != 1 {
		t.Fatal("the subtest did not run")
	}
}

func TestUnitRandomName(t *testing.T) {
	t.Run(fmt.Sprint(rand.Int()), func(t *testing.T) { count(t, true) })
}
