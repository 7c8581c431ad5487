package runtime

// simUptime puts monotonic readings after those that the process took outside the world.
const simUptime = 1e15

// SimClock is a node's clock. It read Reading at the true time Since, runs at
// Rate, and its wall clock is Offset ahead of that.
type SimClock struct {
	Since, Reading, Offset int64
	Rate                   float64
	Skips                  bool

	armed []*timer // if it Skips; the heap lacks those whose channel nobody waits for
}

// Skip moves the clock on to the first of its timers that would fire, if that is due
// before limit, and returns how far. True time stays, so all its timers come that much sooner.
func (c *SimClock) Skip(limit int64) (skipped int64) {
	first, pending := limit, c.armed[:0]
	for _, t := range c.armed {
		if t.when == 0 || t.simOwner == nil || t.simOwner.Clock != c {
			t.simListed = nil
			continue
		}
		if pending = append(pending, t); t.state&(timerHeaped|timerZombie) == timerHeaped {
			first = min(first, t.when)
		}
	}
	c.armed = pending
	if skipped = first - simWorld.bubble.now; first == limit || skipped <= 0 || c.Read(first) >= limit {
		return 0
	}
	for _, t := range pending {
		t.lock()
		if t.when = max(t.when-skipped, 1); t.state&timerHeaped != 0 {
			t.state |= timerModified
			t.ts.updateMinWhenModified(t.when)
		}
		t.unlock()
	}
	c.Reading += skipped
	return skipped
}

func (c *SimClock) Read(now int64) int64 {
	if c.Rate == 1 {
		return c.Reading + now - c.Since
	}
	return c.Reading + int64(float64(now-c.Since)*c.Rate)
}

// Span returns the true time in which the clock advances by at least d.
func (c *SimClock) Span(d int64) int64 {
	if c.Rate == 1 || d <= 0 {
		return d
	}
	span := float64(d) / c.Rate
	if span > 1<<62 {
		return 1 << 62
	}
	return int64(span) + d>>50 + 2
}

func SimTime() int64       { return simWorld.bubble.now }
func SimSetTime(now int64) { simWorld.bubble.now = now }

// simNow returns a negative monotonic reading, which time.Now takes as it is.
func simNow() (sec int64, nsec int32, mono int64) {
	if gp := getg(); gp.simQuiet == 0 && gp == gp.m.curg {
		Sim.ReadClock = true
		simWorld.bubble.now += Sim.Tick
		Sim.Crept += Sim.Creep
		if Sim.Readings--; Sim.Readings < 0 {
			simCall(simCallClock, nil, 0)
		}
	}
	owner := Sim.Task
	if getg() != getg().m.curg && Sim.Fired != nil {
		owner = Sim.Fired
	}
	mono = simWorld.bubble.now
	wall := mono
	if c := owner.Clock; c != nil {
		mono = c.Read(mono)
		wall = mono + c.Offset
	}
	if c := owner.Clock; c == nil || !c.Skips { // a bubble's clock is exact
		mono, wall = mono+Sim.Crept, wall+Sim.Crept
	}
	wall += Sim.Ahead
	sec, wall = wall/1e9, wall%1e9
	if wall < 0 {
		sec, wall = sec-1, wall+1e9
	}
	return sec, int32(wall), -(mono - simEpoch + simUptime)
}

// simArm converts a timer to true time. Its place among ties is drawn here,
// because a select starts timers in the order of their channels' addresses.
func simArm(t *timer, when, period int64) (int64, int64) {
	t.simOwner, t.rand = Sim.Task, uint32(simNoise())
	if t.isChan {
		Sim.Armed = true
	}
	if when <= simWorld.bubble.now {
		Sim.Due = true
	}
	if c, now := Sim.Task.Clock, simWorld.bubble.now; c != nil {
		when, period = now+c.Span(when-now), c.Span(period)
		if c.Skips && t.simListed != c {
			t.simListed, c.armed = c, append(c.armed, t)
		}
	}
	if getg().simQuiet == 0 {
		simWorld.bubble.now += Sim.Tick
	}
	return when, period
}

// simCollected follows a call of GC, which takes as long as very many readings.
func simCollected() {
	simWorld.collections++
	simWorld.bubble.now += 200_000 * Sim.Tick
}

// simFiresLater keeps a function that is due at once from starting in the call that
// sets its timer, as it would in a synctest bubble: Stop could never be in time.
func simFiresLater(t *timer) bool { return !t.isChan && simActive() }

// SimNextTimer returns when the next timer is due, or 0.
func SimNextTimer() (when int64) {
	ts := &simWorld.bubble.timers
	if len(ts.heap) == 0 {
		return 0
	}
	if head := ts.heap[0]; head.timer.state == timerHeaped {
		if modified := ts.minWhenModified.Load(); modified == 0 || modified > head.when {
			return head.when
		}
	}
	ts.lock()
	if int(ts.zombies.Load()) > len(ts.heap)/2+8 {
		ts.adjust(0, true)
	}
	// Which stopped timers linger depends on the heap's shape, so none may show.
	for len(ts.heap) > 0 && when == 0 {
		t := ts.heap[0].timer
		t.lock()
		moved := t.updateHeap()
		t.unlock()
		if modified := ts.minWhenModified.Load(); moved {
			continue
		} else if modified != 0 && modified <= t.when {
			ts.adjust(0, true)
		} else {
			when = t.when
		}
	}
	ts.unlock()
	return when
}

// SimLastTimer returns when the last timer that does not repeat is due, up to limit; or 0.
func SimLastTimer(limit int64) (when int64) {
	ts := &simWorld.bubble.timers
	ts.lock()
	for _, entry := range ts.heap {
		if t := entry.timer; t.state&timerZombie == 0 && t.period == 0 && t.when <= limit {
			when = max(when, t.when)
		}
	}
	ts.unlock()
	return when
}

// SimFire runs the timer that SimNextTimer just found, which must be due.
func SimFire() {
	b, gp := &simWorld.bubble, getg()
	systemstack(func() {
		gp.m.curg = nil // the timer has a race context of its own
		b.timers.lock()
		b.timers.run(b.now, b)
		b.timers.unlock()
		gp.m.curg = gp
	})
}

func simDropTimers() {
	ts := &simWorld.bubble.timers
	if len(ts.heap) == 0 {
		ts.minWhenModified.Store(0)
		return
	}
	ts.lock()
	for _, entry := range ts.heap {
		t := entry.timer
		t.lock()
		t.ts = nil
		t.state &^= timerHeaped | timerZombie | timerModified
		t.unlock()
	}
	clear(ts.heap)
	ts.heap = ts.heap[:0]
	ts.zombies.Store(0)
	ts.minWhenHeap.Store(0)
	ts.minWhenModified.Store(0)
	ts.unlock()
}

// simDisown turns a timer that a world left behind into a real, stopped one.
func simDisown(t *timer) {
	if t.simOwner == nil || simActive() {
		return
	}
	t.lock()
	if t.state&timerHeaped == 0 {
		t.isFake, t.simOwner, t.when = false, nil, 0
		if t.isChan {
			t.hchan().bubble = nil
		}
	}
	t.unlock()
}

// simAdopt moves a real timer, which the world is about to reset, to virtual time.
func simAdopt(t *timer) {
	if t.isFake || !simActive() {
		return
	}
	t.lock()
	ts, awaited := t.ts, t.blocked > 0
	t.unlock()
	if awaited {
		simCall(simCallNotice, nil, simSharedTimer)
		return
	}
	if ts != nil {
		pending := t.stop()
		ts.lock()
		ts.adjust(0, true)
		ts.unlock()
		if pending {
			t.when = maxWhen
		}
	}
	if t.isFake = true; t.isChan {
		t.hchan().bubble = &simWorld.bubble
	}
}
