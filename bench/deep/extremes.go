package deep

import (
	"sync/atomic"

	"github.com/racelab/racelab/sim/probe"
)

var extremeBugs = []Bug{
	{Name: "backlog", Kind: Extreme, Program: backlog},
	{Name: "drift", Kind: Extreme, SetAside: true, Program: drift},
}

// backlog overflows at 16 items. Only one kind of request in five adds one, and the others take two away.
func backlog(t T, fixed bool) {
	const room = 16
	waiting := 0
	for range 40 {
		if t.Draw(5) == 3 {
			waiting++
		} else {
			waiting = max(waiting-2, 0)
		}
		probe.Maximize("backlog", int64(waiting))
		if waiting == room {
			addTwice(t, fixed)
			return
		}
	}
}

// drift has an estimate that gains one whenever a tick falls inside a sample, and is trusted up to eleven.
func drift(t T, fixed bool) {
	var ticks atomic.Int64
	together(func() {
		for range 14 {
			ticks.Add(1)
		}
	}, func() {
		var off int64
		for range 14 {
			before := ticks.Load()
			if ticks.Load() == before+1 {
				off++
			}
			probe.Maximize("drift", off)
		}
		if off > 11 && !fixed {
			t.Errorf("the estimate is off by %d", off)
		}
	})
}
