package netsim

import (
	"time"

	"github.com/racelab/racelab/internal/engine/events"
)

// Time passes only when all goroutines are blocked, and a writer whose bytes
// arrive at once, or are datagrams, never blocks. One that writes until a timer
// fires would write for ever. So writes made at one instant run up a debt, about
// what a kernel would take, and the writer rests when it grows large.
const (
	costPerWrite = 10 * time.Microsecond
	costPerByte  = time.Nanosecond
	maxDebt      = 5 * time.Millisecond
)

type pace struct {
	instant time.Duration
	debt    time.Duration
	timer   *events.Event
}

// charge books a write.
func (s *socket) charge(size int) {
	p := &s.pace
	if now := s.net.w.Now(); now != p.instant {
		p.instant, p.debt = now, 0
	}
	p.debt += costPerWrite + time.Duration(size)*costPerByte
}

// resting reports whether writers must wait. They are woken when the rest is over.
func (s *socket) resting() bool {
	p, w := &s.pace, s.net.w
	if p.debt < maxDebt || w.Now() >= p.instant+p.debt {
		return false
	}
	if p.timer == nil {
		p.timer = &events.Event{Fire: func() { s.wake(&s.writes) }}
	}
	w.Clock.After(p.instant+p.debt-w.Now(), p.timer)
	return true
}
