// Plain workloads for unedited etcd, under default chaos. They build with any release since v3.5.0,
// and make etcd-bugs runs each on the releases that have a known bug, and on those that fix it.
package bugs

import (
	"testing"

	"github.com/racelab/racelab/sim"
)

func TestPuts(t *testing.T) {
	check(t, workload{members: 3, ops: []op{put, put, put, get}})
}

func TestLoneMember(t *testing.T) {
	check(t, workload{members: 1, ops: []op{put, get}})
}

func TestAuth(t *testing.T) {
	check(t, workload{members: 3, snapshots: true, auth: true, ops: []op{put, put, put, get, changeRights}})
}

func TestTransactions(t *testing.T) {
	check(t, workload{members: 3, ops: []op{put, putAndLookBack, compact}})
}

func TestDefragment(t *testing.T) {
	check(t, workload{members: 1, ops: []op{put, put, put, get, defragment}, watch: fromTheStart})
}

func TestCompaction(t *testing.T) {
	check(t, workload{members: 1, ops: []op{put, get, remove, compact}})
}

// With snapshots, even v3.7.5 fails in a long search: see docs/found.md.
func TestSnapshots(t *testing.T) {
	check(t, workload{members: 3, snapshots: true, ops: []op{put, put, get}})
}

func TestWatchProgress(t *testing.T) {
	check(t, workload{members: 1, ops: []op{put, requestProgress}, watch: fromTheStart})
}

func TestWatchSnapshots(t *testing.T) {
	check(t, workload{members: 3, snapshots: true, ops: []op{put}, watch: fromTheStart})
}

func TestManyWatches(t *testing.T) {
	check(t, workload{members: 1, ops: []op{put, put, compact}, watch: inCrowds})
}

func TestWatchDeletes(t *testing.T) {
	check(t, workload{members: 1, ops: []op{putAndRemoveNewKey, compact}, watch: fromTheOldest})
}

func TestWatchReusedKeys(t *testing.T) {
	check(t, workload{members: 1, ops: []op{put, remove, compact}, watch: fromTheOldest})
}

func TestWatchAheadProgress(t *testing.T) {
	check(t, workload{members: 3, ops: []op{put, requestProgress}, watch: fromAhead})
}

func TestWatchAheadSnapshots(t *testing.T) {
	check(t, workload{members: 3, snapshots: true, ops: []op{put}, watch: fromAhead})
}

func check(t *testing.T, w workload) {
	sim.Check(t, w.run, sim.FreshGlobals(), sim.Base(1), sim.Runs(20))
}
