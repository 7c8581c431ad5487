package litmus

import (
	"slices"
	"sync/atomic"
)

// cell is one atomic variable that starts at zero, in one of its many forms.
type cell struct {
	load  func() int32
	store func(int32)
}

var atomics = slices.Concat(
	shapes("methods", func() cell {
		var v atomic.Int32
		return cell{func() int32 { return v.Load() }, func(n int32) { v.Store(n) }}
	}),
	shapes("method values", func() cell {
		var v atomic.Int32
		return cell{v.Load, v.Store}
	}),
	shapes("functions", func() cell {
		var v int32
		return cell{func() int32 { return atomic.LoadInt32(&v) }, func(n int32) { atomic.StoreInt32(&v, n) }}
	}),
	shapes("Pointer", func() cell {
		var v atomic.Pointer[int32]
		v.Store(new(int32))
		return cell{func() int32 { return *v.Load() }, func(n int32) { v.Store(&n) }}
	}),
	shapes("Value", func() cell {
		var v atomic.Value
		return cell{func() int32 { n, _ := v.Load().(int32); return n }, func(n int32) { v.Store(n) }}
	}),
	[]litmus{
		{"Add is indivisible", "123 132 213 231 312 321", func() string {
			var n atomic.Int64
			add := func() string { return digits(n.Add(1)) }
			return parallel(add, add, add)
		}},
		{"one CompareAndSwap wins", "ynn nyn nny", func() string {
			var n uint32
			claim := func() string { return yesNo(atomic.CompareAndSwapUint32(&n, 0, 1)) }
			return parallel(claim, claim, claim)
		}},
		{"Swap and Or", "013 201", func() string {
			var n atomic.Uint32
			seen := parallel(func() string { return digits(n.Swap(1)) }, func() string { return digits(n.Or(2)) })
			return seen + digits(n.Load())
		}},
		// Every pair of reads but the two readers seeing the writes in opposite orders.
		{"independent reads of independent writes", "0000 0001 0010 0011 0100 0101 0110 0111 1000 1001 1011 1100 1101 1110 1111", func() string {
			var x, y atomic.Int32
			return parallel(
				func() string { x.Store(1); return "" },
				func() string { y.Store(1); return "" },
				func() string { return digits(x.Load(), y.Load()) },
				func() string { return digits(y.Load(), x.Load()) },
			)
		}},
	},
)

// shapes are the classic tests of sequential consistency.
func shapes(form string, newCell func() cell) []litmus {
	return []litmus{
		{"store buffering with " + form, "01 10 11", func() string {
			x, y := newCell(), newCell()
			return parallel(
				func() string { x.store(1); return digits(y.load()) },
				func() string { y.store(1); return digits(x.load()) },
			)
		}},
		{"message passing with " + form, "00 01 11", func() string {
			data, flag := newCell(), newCell()
			return parallel(
				func() string { data.store(1); flag.store(1); return "" },
				func() string { return digits(flag.load(), data.load()) },
			)
		}},
		{"load buffering with " + form, "00 01 10", func() string {
			x, y := newCell(), newCell()
			return parallel(
				func() string { defer y.store(1); return digits(x.load()) },
				func() string { defer x.store(1); return digits(y.load()) },
			)
		}},
		{"coherence with " + form, "00 01 02 11 12 22", func() string {
			x := newCell()
			return parallel(
				func() string { x.store(1); x.store(2); return "" },
				func() string { return digits(x.load(), x.load()) },
			)
		}},
		{"lost update with " + form, "2 3 4", func() string {
			n := newCell()
			twice := func() string { n.store(n.load() + 1); n.store(n.load() + 1); return "" }
			return parallel(twice, twice) + digits(n.load())
		}},
	}
}
