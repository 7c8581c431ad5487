package nodes

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

func started(table *Table, name string) *Node {
	n := table.Add(name, nil)
	table.Start(n, 0, nil)
	return n
}

func TestALifeEndsWithItsTasksAndItsWaiters(t *testing.T) {
	var table Table
	n := started(&table, "a")
	first := n.Life()
	for id := range 100 {
		n.Join(id, func(id int) bool { return id > 0 })
	}
	require.Less(t, len(n.Members()), 10, "those that are done do not pile up")
	first.AwaitEnd(200)
	n.Pause()

	require.Subset(t, table.Stop(n), []int{0, 99})
	require.Equal(t, []int{200}, table.Bury(n))
	require.Equal(t, crashCode, first.Code())
	table.Start(n, 0, nil)
	require.True(t, first.Ended() && !n.Life().Ended() && n.Up() && !n.Paused())
	require.Empty(t, n.Members())
	require.Equal(t, 2, n.Life().Serial)
}

func TestEachProcessHasItsOwnArguments(t *testing.T) {
	var table Table
	own := os.Args
	a, b := started(&table, "a"), started(&table, "b")
	table.SwitchTo(a)
	os.Args = append(os.Args, "-v")
	table.SwitchTo(b)
	require.Equal(t, []string{"b"}, os.Args)
	table.SwitchTo(a)
	require.Equal(t, []string{"a", "-v"}, os.Args)
	table.Stop(a)
	table.Bury(a)
	require.Equal(t, own, os.Args)
}

func TestARedirectionIsForOneChild(t *testing.T) {
	var table Table
	parent := started(&table, "a").Life()
	table.Redirect(nil)
	require.Nil(t, table.HomeOfChild(parent))
	require.Same(t, parent, table.HomeOfChild(parent))
}

func TestAWrongChangeOfStateStopsTheProcess(t *testing.T) {
	var table Table
	n := started(&table, "a")
	require.Panics(t, func() { table.Start(n, 0, nil) })
	require.Panics(t, func() { table.Bury(n) })
	require.Panics(t, n.Resume)
	table.Stop(n)
	require.Panics(t, func() { table.Stop(n) })
	require.Panics(t, n.Pause)
}
