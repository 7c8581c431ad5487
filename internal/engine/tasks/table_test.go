package tasks

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/internal/engine/nodes"
	"github.com/racelab/racelab/internal/engine/site"
)

func newTable(tasks int, home *nodes.Life) *Table {
	ts := new(Table)
	ts.Begin(1)
	for range tasks {
		ts.Wake(ts.Add(nil, &ts.Root, home, site.Nowhere))
	}
	return ts
}

func TestTheQueueIsThatOfAPlainList(t *testing.T) {
	ts, r := newTable(20, nil), rand.New(rand.NewPCG(1, 2))
	list := slices.Clone(ts.All())
	for range 5000 {
		task := ts.All()[r.IntN(len(ts.All()))]
		switch last := ts.Running(); {
		case task.Waiting():
			ts.Wake(task)
			list = append(list, task)
		case task == last:
			ts.Park("a test")
			require.Same(t, task, ts.TakeBack())
		default:
			ts.Dispatch(task)
			list = slices.DeleteFunc(list, func(other *Task) bool { return other == task })
			if last != &ts.Root {
				ts.Requeue(last)
				list = append(list, last)
			}
		}
		require.Len(t, ts.Runnable(), len(list))
		require.True(t, len(list) == 0 && ts.Next() == nil || ts.Next() == list[0])
	}
}

func TestAPausedNodesTasksAreHeld(t *testing.T) {
	var table nodes.Table
	n := table.Add("a", nil)
	table.Start(n, 0, nil)
	ts := newTable(2, n.Life())
	waiting, queued := ts.All()[0], ts.All()[1]
	ts.Dispatch(waiting)
	ts.TakeBack()

	n.Pause()
	ts.Hold(queued)
	require.False(t, ts.Wake(waiting))
	require.Nil(t, ts.Next())
	n.Resume()
	require.True(t, ts.Wake(queued))
	require.Equal(t, []State{Held, Runnable}, []State{waiting.State(), queued.State()})
}

func TestOnlyTheTestsOwnTasksAreInTheForeground(t *testing.T) {
	ts := newTable(1, nil)
	body := ts.Next()
	body.InGlobalOnce = true
	resident := ts.Add(nil, body, nil, site.Nowhere)
	require.True(t, ts.Add(nil, resident, nil, site.Nowhere).InBackground())
	require.Equal(t, []int{3, 1}, []int{ts.Live(), ts.InForeground()})
	ts.Retire(resident)
	ts.Retire(body)
	require.Equal(t, []int{1, 0}, []int{ts.Live(), ts.InForeground()})
}

func TestAWrongChangeOfStateStopsTheProcess(t *testing.T) {
	for name, change := range map[string]func(ts *Table, running, queued *Task){
		"wake a runnable task":     func(ts *Table, _, queued *Task) { ts.Wake(queued) },
		"dispatch the running one": func(ts *Table, running, _ *Task) { ts.Dispatch(running) },
		"queue the running one":    func(ts *Table, running, _ *Task) { ts.Requeue(running) },
		"retire the running one":   func(ts *Table, running, _ *Task) { ts.Retire(running) },
		"retire twice":             func(ts *Table, _, queued *Task) { ts.Retire(queued); ts.Retire(queued) },
		"suspend twice":            func(ts *Table, _, _ *Task) { ts.Suspend(Blocked); ts.Suspend(Visiting) },
		"continue a blocked task":  func(ts *Table, _, _ *Task) { ts.Continue(ts.TakeBack()) },
	} {
		ts := newTable(2, nil)
		ts.Dispatch(ts.Next())
		require.Panics(t, func() { change(ts, ts.Running(), ts.Next()) }, name)
	}
}
