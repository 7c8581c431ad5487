package cutoff

import (
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/racelab/racelab/internal/model/protocol"
)

const (
	// confirmGrace is how long a failure may still be confirmed after a signal.
	// Most take a fraction of it, and someone is waiting.
	confirmGrace = 3 * time.Second

	// deliveryTime is how long a signal that the process sends itself may take to end it.
	deliveryTime = time.Second
)

// received is the first signal that any Listen caught.
var received atomic.Pointer[os.Signal]

// Interrupted reports whether this process has been asked to end.
func Interrupted() bool { return received.Load() != nil }

// Package signal's goroutine never ends. If Listen started it under simrun, a
// TestMain that counts goroutines would take it for a leak.
func init() {
	if os.Getenv(protocol.EnvMode) != "" {
		signals := make(chan os.Signal, 1)
		signal.Notify(signals, syscall.SIGTERM)
		signal.Stop(signals)
	}
}

// Listen makes Ctrl-C and SIGTERM end the stages, and not the process, until stop
// is called. Calls may nest. One request often arrives twice, from the terminal
// and from a parent, so a second signal changes nothing.
func (c *Cutoff) Listen() (stop func()) {
	if c.listening {
		return func() {}
	}
	c.listening = true
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGTERM)
	if !signal.Ignored(os.Interrupt) { // as it is in a shell's background job
		signal.Notify(signals, os.Interrupt)
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		if caught, ok := <-signals; ok {
			received.CompareAndSwap(nil, &caught)
			c.endWork(ErrSignal)
			time.AfterFunc(confirmGrace, func() { c.endConfirm(ErrSignal) })
		}
	}()
	return func() {
		signal.Stop(signals)
		close(signals)
		<-done
		c.listening = false
	}
}

// Resume gives the signal that Listen caught its usual effect. It returns only
// if the program handles that signal itself.
func Resume() {
	caught := received.Swap(nil)
	if caught == nil {
		return
	}
	self, err := os.FindProcess(os.Getpid())
	if err != nil || self.Signal(*caught) != nil { // Windows cannot send one
		os.Exit(1)
	}
	time.Sleep(deliveryTime)
}
