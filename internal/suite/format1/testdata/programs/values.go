package programs

import (
	crand "crypto/rand"
	"fmt"
	"hash/maphash"
	"maps"
	oldrand "math/rand"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"sync"

	"pgregory.net/rapid"
)

var builtAtInit = map[string]int{"a": 1, "b": 2, "c": 3, "d": 4, "e": 5}

func mapOrders(o *observer) {
	type pair struct {
		n int
		s string
	}
	together(2, func(i int) {
		for _, size := range []struct{ hint, n int }{{0, 2}, {0, 3}, {0, 8}, {0, 9}, {0, 100}, {0, 2000}, {64, 3}, {5000, 40}} {
			m := make(map[int]bool, size.hint)
			for k := range size.n {
				m[k] = true
			}
			runtime.Gosched()
			o.see(i, slices.Collect(maps.Keys(m)), slices.Collect(maps.Keys(m)))
			for k := range m {
				delete(m, k+1)
			}
			o.see(slices.Collect(maps.Keys(maps.Clone(m))))
		}
	})
	texts, pairs, pointers, boxes := map[string]int{}, map[pair]int{}, map[*int]int{}, map[any]int{}
	for k := range 20 {
		texts[fmt.Sprint("key", k)], pairs[pair{k, "p"}], pointers[new(int)], boxes[float64(k)] = k, k, k, k
	}
	o.see(values(texts), values(pairs), values(pointers), values(boxes), values(builtAtInit))
	for entries := reflect.ValueOf(texts).MapRange(); entries.Next(); {
		o.see(entries.Value().Int())
	}
}

func values[K comparable](m map[K]int) []int { return slices.Collect(maps.Values(m)) }

func syncMap(o *observer) {
	var m sync.Map
	list := func() {
		m.Range(func(k, v any) bool { o.see(k, v); return true })
	}
	together(3, func(i int) {
		o.see(m.LoadOrStore("owner", i))
		m.Store(i, i)
		o.see(m.CompareAndSwap("owner", 0, i))
		list()
		o.see(m.LoadAndDelete((i + 1) % 3))
	})
	for k := range 40 {
		m.Store(fmt.Sprint("key", k), k)
	}
	list()
	list()
}

func random(o *observer) {
	together(3, func(i int) {
		o.see(i, rand.Uint64(), rand.Perm(5), oldrand.Int63(), oldrand.Float64())
		runtime.Gosched()
		data := make([]byte, 19)
		o.see(must(crand.Read(data)), data, crand.Text(), maphash.String(maphash.MakeSeed(), "text"))
		o.see(rand.IntN(1000), runtime.GOMAXPROCS(0), runtime.NumCPU())
	})
}

func draws(o *observer) {
	rt := o.Rapid()
	workers := rapid.IntRange(2, 4).Draw(rt, "workers")
	o.see(rapid.SliceOfN(rapid.Uint16(), 1, 5).Draw(rt, "numbers"), rapid.StringMatching(`[a-z]{3}`).Draw(rt, "word"))
	queue := make(chan int, 1000)
	rt.Repeat(map[string]func(*rapid.T){
		"put":   func(rt *rapid.T) { queue <- rapid.IntRange(0, 9).Draw(rt, "value") },
		"count": func(*rapid.T) { o.see(len(queue)) },
	})
	close(queue)
	together(workers, func(i int) {
		for v := range queue {
			o.see(i, v)
		}
	})
}
