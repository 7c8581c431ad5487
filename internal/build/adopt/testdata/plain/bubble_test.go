package plain

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func requireBubblePanics(t *testing.T, want string, f func(*testing.T)) {
	defer func() {
		if got := fmt.Sprint(recover()); !strings.HasPrefix(got, want) {
			t.Errorf("recovered %q, want %q", got, want)
		}
	}()
	synctest.Test(t, f)
}

func TestBubbleExpectedHangs(t *testing.T) {
	for range 2 {
		t.Run("blocked", func(t *testing.T) {
			t.Parallel()
			slept := false
			requireBubblePanics(t, "deadlock: all goroutines", func(*testing.T) {
				time.Sleep(time.Hour)
				slept = true
				<-make(chan bool)
			})
			if !slept {
				t.Error("it panicked while a timer was set")
			}
		})
	}
	t.Run("leaked", func(t *testing.T) {
		requireBubblePanics(t, "deadlock: main bubble goroutine", func(*testing.T) { go func() { select {} }() })
	})
}

func TestBubbleUnexpectedHang(t *testing.T) {
	synctest.Test(t, func(*testing.T) {
		var never sync.WaitGroup
		never.Add(1)
		never.Wait()
	})
}

// synctest waits for ever on a mutex, so no panic may make this pass.
func TestBubbleHangOnALock(t *testing.T) {
	requireBubblePanics(t, "deadlock", func(*testing.T) {
		var mu sync.Mutex
		mu.Lock()
		mu.Lock()
	})
}
