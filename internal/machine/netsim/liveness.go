package netsim

import (
	"syscall"
	"time"

	"github.com/racelab/racelab/internal/engine/events"

	"github.com/racelab/racelab/internal/engine/sched"
)

const (
	retransmitLimit   = 15 * time.Minute // about what Linux's 15 retries take
	defaultProbeTime  = 15 * time.Second // package net's meaning of zero
	defaultProbeCount = 9
	maxProbeTime      = 32767 * time.Second
	maxProbeCount     = 127
)

// liveness works out when an end would give up on its peer. No probe is ever
// sent: a timer is set only once probes would start to fail.
type liveness struct {
	probing        bool
	idle, interval time.Duration
	probes         int64

	heard       time.Duration // last word from the peer
	silentSince time.Duration // when a partition came between the two, or never
	stuckSince  time.Duration // since when, in that partition, bytes have waited
	verdict     syscall.Errno
	timer       events.Event
}

func newLiveness(now time.Duration) liveness {
	return liveness{
		idle: 2 * time.Hour, interval: 75 * time.Second, probes: defaultProbeCount,
		heard: now, silentSince: never, stuckSince: never,
	}
}

// probeSetting reads a keep-alive time as package net does.
func probeSetting(asked, current time.Duration) time.Duration {
	switch {
	case asked < 0:
		return current
	case asked == 0:
		return defaultProbeTime
	}
	return (min(asked, maxProbeTime) + time.Second - 1).Truncate(time.Second)
}

// firstProbe returns the time of the first keep-alive probe from t on.
func (l *liveness) firstProbe(t time.Duration) time.Duration {
	rounds := max((t-l.heard+l.idle-1)/l.idle, 1)
	return l.heard + rounds*l.idle
}

func (l *liveness) stop(w *sched.World) {
	if l.timer.Fire != nil {
		w.Clock.Cancel(&l.timer)
	}
}

// watch sets or clears c's timer after a change to the connection or its links.
func (c *conn) watch() {
	if c.dead() || !c.established {
		return
	}
	l, w := &c.liveness, c.net.w
	now := w.Now()
	due, verdict := never, syscall.ETIMEDOUT
	if c.out.passage() != cut && c.in.passage() != cut {
		l.silentSince, l.stuckSince = never, never
		// A peer that closed in good order is not probed: the reader has its EOF.
		if l.probing && (c.peer.vanished || c.peer.broken) && !c.eof {
			due, verdict = l.firstProbe(now), errReset
		}
	} else {
		l.silentSince = min(l.silentSince, now)
		if c.unacked > 0 {
			l.stuckSince = min(l.stuckSince, now)
			due = l.stuckSince + retransmitLimit
		} else if l.probing {
			due = l.firstProbe(l.silentSince) + time.Duration(l.probes)*l.interval
		}
	}
	if due == never {
		l.stop(w)
		return
	}
	if l.timer.Fire == nil {
		l.timer.Fire = func() { c.fail(l.verdict) }
	}
	l.verdict = verdict
	w.Clock.After(max(due-now, 0), &l.timer)
}
