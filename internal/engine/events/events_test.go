package events

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestHeapAgreesWithAStableSort(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var heap Heap
	var pending []*Event
	all := make([]Event, 50)
	for range 5000 {
		e := &all[random.IntN(len(all))]
		pending = slices.DeleteFunc(pending, func(other *Event) bool { return other == e })
		switch lot := random.IntN(200); {
		case lot == 0:
			heap.Clear()
			pending = nil
		case lot < 60:
			heap.Cancel(e)
		default:
			heap.Schedule(e, random.Int64N(8))
			pending = append(pending, e)
		}
		slices.SortStableFunc(pending, func(a, b *Event) int { return cmp.Compare(a.When(), b.When()) })
		if len(pending) == 0 {
			require.Nil(t, heap.Next())
		} else {
			require.Same(t, pending[0], heap.Next())
		}
	}
}
