package shrinking

import (
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/internal/engine/choices"
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/search/shrink"
	"github.com/racelab/racelab/sim/probe"
)

// edit is what has been added to needle.
type edit struct{ goroutines, nested, operations int }

const needleTurn = 337

// needle fails only if its reader comes in one turn of a long loop, which a
// goroutine's goroutine runs. A random search would need thousands of runs.
func needle(e edit) *program {
	return &program{body: func() {
		var turn, other atomic.Int64
		done := make(chan struct{})
		for range e.goroutines {
			go func() {}()
		}
		go func() {
			for range e.nested {
				go func() {}()
			}
			go func() {
				for range e.operations {
					other.Add(1)
				}
				for i := range int64(1000) {
					turn.Store(i)
				}
				close(done)
			}()
		}()
		probe.Always("not in that turn", turn.Load() != needleTurn)
		<-done
	}}
}

// aim lets the others run before the reader, until the loop has made so many stores.
type aim struct {
	sched.Strategy
	world  sched.View
	reader *sched.Task
	stores int
}

func (a *aim) Begin(w sched.View) { a.world = w }

func (a *aim) Point(t *sched.Task) *sched.Task {
	switch {
	case t.Op == trace.OpLoad && a.reader == nil:
		a.reader = t
		return a.world.Default()
	case t.Op == trace.OpStore:
		a.stores++
		if a.stores == needleTurn+2 {
			return a.reader
		}
	}
	return t
}

func (a *aim) Pick(*sched.Task, bool) *sched.Task {
	for _, t := range a.world.Runnable() {
		if t != a.reader {
			return t
		}
	}
	return nil
}

func TestNearFollowsANarrowRaceThroughAnEdit(t *testing.T) {
	for _, c := range []struct{ before, after edit }{
		{after: edit{goroutines: 1}},
		{after: edit{goroutines: 3}},
		{after: edit{nested: 1}},
		{after: edit{operations: 5}},
		{before: edit{goroutines: 1}},
		{before: edit{operations: 2}},
	} {
		recorded := needle(c.before).With(choice.Script{}, &aim{Strategy: choices.NewReplay(nil)})
		require.NotNil(t, recorded.Failure, "%+v", c)
		edited := needle(c.after)
		require.Nil(t, edited.Script(recorded.Script).Failure, "%+v", c)
		found, _ := shrink.Near(t.Context(), edited, recorded.Script, anyOf(trace.Assertion, 300))
		require.NotNil(t, found, "%+v", c)
	}
}
