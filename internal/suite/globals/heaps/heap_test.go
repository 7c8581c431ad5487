package heaps

import (
	"container/list"
	"fmt"
	"math/rand/v2"
	"strconv"
	"sync"
	"sync/atomic"
)

// heap is a random graph of values. One seed always gives the same, at new addresses.
type heap struct{ cells []cell }

// cell is a value of some type, which may lead to cells that were made before it.
type cell interface {
	change(r *rand.Rand, h *heap)
	sum() uint64 // of all that it holds; another cell counts by its number
}

func newHeap(seed uint64, cells int) *heap {
	r, h := rand.New(rand.NewPCG(seed, 0)), &heap{cells: []cell{newRecord(0)}}
	for len(h.cells) < cells {
		h.cells = append(h.cells, newCell(r, h))
		h.cells[len(h.cells)-1].change(r, h)
	}
	return h
}

// change alters a cell, or puts a new one in its place, which leaves the old one to the collector.
func (h *heap) change(r *rand.Rand) (changed int) {
	changed = 1 + r.IntN(len(h.cells)-1)
	if r.IntN(8) == 0 {
		h.cells[changed] = newCell(r, h)
	} else {
		h.cells[changed].change(r, h)
	}
	return changed
}

// differences lists the cells in which two heaps differ.
func (h *heap) differences(other *heap) (cells []string) {
	for i, c := range h.cells {
		if c.sum() != other.cells[i].sum() {
			cells = append(cells, fmt.Sprintf("%d (%T)", i, c))
		}
	}
	return cells
}

// size crosses each of the allocator's bounds: packed, with a header, and with pages of its own.
func size(r *rand.Rand) int {
	return 1 + r.IntN([]int{2, 8, 8, 70, 70, 300, 5000}[r.IntN(7)])
}

func newCell(r *rand.Rand, h *heap) cell {
	n := size(r)
	switch r.IntN(9) {
	case 0:
		return &blob{make([]byte, n*7)}
	case 1:
		return &records{make([]record, n)}
	case 2:
		t := table{}
		for i := range n / 4 {
			t[strconv.Itoa(i)] = newRecord(r.Uint64())
		}
		return t
	case 3:
		all := make([]record, n) // to which only these lead
		return &interior{&all[r.IntN(n)].tag, &all[r.IntN(n)].text, all[n/2:]}
	case 4:
		var total uint64
		var last *record
		return &closures{
			set: func(v uint64) { total, last = total+v, newRecord(v) },
			get: func() uint64 { return mix(total, last.sum()) },
		}
	case 5:
		return make(queue, 1+n%40)
	case 6:
		return &boxes{make([]any, 1+n%100)}
	case 7:
		return new(library)
	}
	return newRecord(r.Uint64())
}

func mix(a, b uint64) uint64 { return (a ^ b + 1) * 0x9e3779b97f4a7c15 }

func sumOf(text string) (sum uint64) {
	for _, b := range []byte(text) {
		sum = mix(sum, uint64(b))
	}
	return sum
}

type record struct {
	tag   uint8
	text  string
	small *uint16
	next  *record
}

func newRecord(v uint64) *record {
	return &record{tag: uint8(v), text: strconv.FormatUint(v, 36), small: new(uint16(v))}
}

func (c *record) change(r *rand.Rand, h *heap) {
	switch r.IntN(3) {
	case 0:
		*c = *newRecord(r.Uint64())
	case 1:
		c.next, _ = h.cells[r.IntN(len(h.cells))].(*record) // which makes cycles
	default:
		if c.small != nil {
			*c.small++
		}
	}
}

func (c *record) sum() (sum uint64) {
	for depth := 0; c != nil && depth < 3; c, depth = c.next, depth+1 {
		if sum = mix(sum, uint64(c.tag)+sumOf(c.text)); c.small != nil {
			sum += uint64(*c.small)
		}
	}
	return sum
}

type records struct{ all []record }

func (c *records) change(r *rand.Rand, h *heap) {
	c.all[r.IntN(len(c.all))].change(r, h)
	c.all[len(c.all)-1].change(r, h)
}

func (c *records) sum() (sum uint64) {
	for i := range c.all {
		sum = mix(sum, c.all[i].sum())
	}
	return sum
}

type blob struct{ data []byte }

func (c *blob) change(r *rand.Rand, _ *heap) {
	if text := strconv.Itoa(r.Int()); r.IntN(4) == 0 {
		c.data = append(c.data, text...)
	} else {
		copy(c.data[r.IntN(len(c.data)):], text)
	}
}

func (c *blob) sum() uint64 { return sumOf(string(c.data)) }

type table map[string]*record

func (c table) change(r *rand.Rand, _ *heap) {
	for range size(r) % 50 {
		if key := strconv.Itoa(r.IntN(2*len(c) + 1)); r.IntN(2) == 0 {
			delete(c, key)
		} else {
			c[key] = newRecord(r.Uint64())
		}
	}
}

func (c table) sum() (sum uint64) {
	for key, value := range c {
		sum += mix(sumOf(key), value.sum())
	}
	return sum
}

type interior struct {
	tag  *uint8
	text *string
	tail []record
}

func (c *interior) change(r *rand.Rand, h *heap) {
	*c.tag, *c.text = uint8(r.Uint32()), strconv.Itoa(r.Int())
	c.tail[0].change(r, h)
}

func (c *interior) sum() uint64 { return mix(uint64(*c.tag)+sumOf(*c.text), (&records{c.tail}).sum()) }

type closures struct {
	set func(uint64)
	get func() uint64
}

func (c *closures) change(r *rand.Rand, _ *heap) { c.set(r.Uint64()) }
func (c *closures) sum() uint64                  { return c.get() }

type queue chan *record

func (c queue) change(r *rand.Rand, _ *heap) {
	if len(c) == cap(c) || len(c) > 0 && r.IntN(3) == 0 {
		<-c
	} else {
		c <- newRecord(r.Uint64())
	}
}

func (c queue) sum() (sum uint64) {
	for range len(c) {
		item := <-c
		sum = mix(sum, item.sum())
		c <- item
	}
	return sum
}

type boxes struct{ all []any }

func (c *boxes) change(r *rand.Rand, _ *heap) {
	v := r.Uint64()
	c.all[r.IntN(len(c.all))] = []any{v, newRecord(v), *newRecord(v), strconv.FormatUint(v, 10), nil}[r.IntN(5)]
}

func (c *boxes) sum() (sum uint64) {
	for _, box := range c.all {
		switch v := box.(type) {
		case uint64:
			sum += v
		case *record:
			sum += v.sum()
		case record:
			sum += v.sum()
		case string:
			sum += sumOf(v)
		}
		sum = mix(sum, 1)
	}
	return sum
}

// library is changed by code that has no plain-memory hooks.
type library struct {
	items   list.List
	named   sync.Map
	latest  atomic.Pointer[record]
	current atomic.Value
}

func (c *library) change(r *rand.Rand, _ *heap) {
	v := r.Uint64()
	if c.items.PushBack(v); v%2 == 0 {
		c.items.Remove(c.items.Front())
	}
	c.named.Store(v%5, v)
	c.latest.Store(newRecord(v))
	c.current.Store(newRecord(^v))
}

func (c *library) sum() uint64 {
	current, _ := c.current.Load().(*record)
	sum := mix(c.latest.Load().sum(), current.sum())
	for e := c.items.Front(); e != nil; e = e.Next() {
		sum = mix(sum, e.Value.(uint64))
	}
	for _, v := range c.named.Range {
		sum += v.(uint64)
	}
	return sum
}
