package locks

import (
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"
)

// What locks do is tested in suite/litmus, against the outcomes that Go allows.

func TestTableKeepsLocksInOrderOfFirstUse(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	memory := make([]uint64, 300)
	var locks table
	var want []unsafe.Pointer
	for range 5000 {
		addr := unsafe.Pointer(&memory[random.IntN(len(memory))])
		l, i := locks.get(addr, 0), slices.Index(want, addr)
		require.Equal(t, i >= 0, l.writer.Client != nil)
		if i < 0 {
			l.writer.Client = new(Client)
			want = append(want, addr)
		} else {
			l.writer = Hold{}
			want = slices.Delete(want, i, i+1)
		}
		locks.forgetIfUnused(l)

		var got []unsafe.Pointer
		for l := locks.first; l != nil; l = l.next {
			got = append(got, l.addr)
		}
		require.True(t, slices.Equal(want, got))
		require.Equal(t, len(want), locks.count)
	}
}

func TestCycleLeavesOutWhoOnlyWaitsForIt(t *testing.T) {
	var ls Locks
	var memory [3]uint64
	bystander, a, b := &Client{ID: 0}, &Client{ID: 1}, &Client{ID: 2}
	held := func(i int, by *Client) *lock {
		l := ls.table.get(unsafe.Pointer(&memory[i]), 0)
		l.writer = Hold{Client: by, Taken: true}
		return l
	}
	held(0, bystander)
	first, second := held(1, a), held(2, b)
	all := func(*Client) bool { return true }

	first.waitingWriters.push(bystander, wait{on: first})
	second.waitingWriters.push(a, wait{on: second})
	require.Nil(t, ls.Cycle(all))

	first.waitingWriters.push(b, wait{on: first})
	require.Equal(t, []*Client{a, b}, ls.Cycle(all))
	require.Nil(t, ls.Cycle(func(c *Client) bool { return c != b }))

	ls.StopWaiting(b)
	require.Nil(t, ls.Cycle(all))
	require.Same(t, bystander, first.waitingWriters.tail)
}
