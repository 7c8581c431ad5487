package globals

import (
	"cmp"
	"errors"
	"iter"
	"math/bits"
	"slices"
	"sort"
	"unsafe"

	"github.com/racelab/racelab/internal/build/rt"
)

// Every system's pages are a multiple of pageSize.
const pageSize, pageWords = 4096, 4096 / wordSize

// pages is a copy of some memory, of which it knows only the bounds and the pointers.
// That costs about as much as the memory itself, however many objects it holds.
//
// The runtime looks addresses up where the stack may not grow, hence the nosplit.
type pages struct {
	all     []page  // in order of address
	buckets []*page // a power of two of them, by address
	store   unsafe.Pointer

	// filter has a bit for each page, by address. Most addresses are in none, and this stays in the CPU's cache.
	filter [1 << 10]uint64
}

type page struct {
	start    uintptr // no pointer, since there may be no object there
	next     *page   // in its bucket
	index    uintptr
	held     stretches
	cold     stretches // the part of held that no process is known to change
	hot      []hotPart // the rest
	pointers [pageWords / 64]uint64
}

// stretches are parts of a page, in order, with gaps between them.
type stretches []stretch

type stretch struct{ from, to uint16 }

//go:nosplit
func (ss stretches) cover(addr uintptr) bool {
	offset := uint16(addr % pageSize)
	for low, high := 0, len(ss); low < high; {
		switch middle := (low + high) / 2; {
		case offset < ss[middle].from:
			high = middle
		case offset >= ss[middle].to:
			low = middle + 1
		default:
			return true
		}
	}
	return false
}

// without returns a new list, since cold begins as the same slice as held.
func (ss stretches) without(gap stretch) (rest stretches) {
	for _, s := range ss {
		if s.from < gap.from {
			rest = append(rest, stretch{s.from, min(s.to, gap.from)})
		}
		if s.to > gap.to {
			rest = append(rest, stretch{max(s.from, gap.to), s.to})
		}
	}
	return rest
}

// byPage cuts a range of addresses at the ends of pages, and yields each page's start with its part.
func byPage(from, to uintptr) iter.Seq2[uintptr, stretch] {
	return func(yield func(uintptr, stretch) bool) {
		for start := from &^ (pageSize - 1); start < to; start += pageSize {
			if !yield(start, stretch{uint16(max(from, start) - start), uint16(min(to-start, pageSize))}) {
				return
			}
		}
	}
}

// bytesAt needs the memory to be kept alive by other means.
func bytesAt(addr, size uintptr) []byte {
	return unsafe.Slice(*(**byte)(unsafe.Pointer(&addr)), size)
}

func (p *page) memory(s stretch) []byte {
	return bytesAt(p.start+uintptr(s.from), uintptr(s.to-s.from))
}

func (ps *pages) pristine(p *page, s stretch) []byte {
	return (*[pageSize]byte)(unsafe.Add(ps.store, p.index*pageSize))[s.from:s.to]
}

//go:nosplit
func (ps *pages) filterBit(addr uintptr) (word *uint64, bit uint64) {
	return &ps.filter[addr/pageSize/64%uintptr(len(ps.filter))], 1 << (addr / pageSize % 64)
}

// MayHold is a cheap test to make before Holds.
//
//go:nosplit
func (ps *pages) MayHold(addr uintptr) bool {
	word, bit := ps.filterBit(addr)
	return *word&bit != 0
}

//go:nosplit
func (ps *pages) of(addr uintptr) *page {
	if !ps.MayHold(addr) {
		return nil
	}
	p := ps.buckets[addr/pageSize&uintptr(len(ps.buckets)-1)]
	for p != nil && addr-p.start >= pageSize {
		p = p.next
	}
	return p
}

// Holds reports whether each process has its own copy of what is at an address.
func (ps *pages) Holds(addr uintptr) bool {
	p := ps.of(addr)
	return p != nil && p.held.cover(addr)
}

// isPointer needs an address that the pages hold.
func (ps *pages) isPointer(addr uintptr) bool {
	word := addr % pageSize / wordSize
	return addr%wordSize == 0 && ps.of(addr).pointers[word/64]>>(word%64)&1 != 0
}

var errNoMemory = errors.New("fresh globals found no memory for a copy of the program's variables")

// fill copies the objects. Those that share a page must come one after the other, in order.
func (ps *pages) fill(objects iter.Seq[object]) error {
	for o := range objects {
		ps.add(o)
	}
	slices.SortFunc(ps.all, func(a, b page) int { return cmp.Compare(a.start, b.start) })
	if ps.store = rt.Reserve(ps.size()); ps.store == nil {
		return errNoMemory
	}
	ps.buckets = make([]*page, 2<<bits.Len(uint(len(ps.all))))
	for i := range ps.all {
		p := &ps.all[i]
		bucket := &ps.buckets[p.start/pageSize%uintptr(len(ps.buckets))]
		p.index, p.cold, p.next, *bucket = uintptr(i), p.held, *bucket, p
		word, bit := ps.filterBit(p.start)
		*word |= bit
		for _, s := range p.held {
			if memory, store := p.memory(s), ps.pristine(p, s); string(memory) != string(store) { // zeros take no memory
				copy(store, memory)
			}
		}
	}
	return nil
}

func (ps *pages) add(o object) {
	start := uintptr(o.start)
	for pageStart, s := range byPage(start, start+o.size) {
		if len(ps.all) == 0 || ps.all[len(ps.all)-1].start != pageStart {
			ps.all = append(ps.all, page{start: pageStart})
		}
		if p := &ps.all[len(ps.all)-1]; len(p.held) > 0 && p.held[len(p.held)-1].to == s.from {
			p.held[len(p.held)-1].to = s.to
		} else {
			p.held = append(p.held, s)
		}
	}
	last := len(ps.all) - 1
	o.eachPointer(func(offset uintptr) {
		addr := start + offset
		p, word := &ps.all[last-int(ps.all[last].start/pageSize-addr/pageSize)], addr%pageSize/wordSize
		p.pointers[word/64] |= 1 << (word % 64)
	})
}

func (ps *pages) size() uintptr { return uintptr(max(len(ps.all), 1)) * pageSize }

func (ps *pages) free() {
	if ps.store != nil {
		rt.Unreserve(ps.store, ps.size())
	}
}

// region is a range of addresses.
type region struct{ from, to uintptr }

// regions covers the pages with few ranges.
func (ps *pages) regions() (all []region) {
	const widestGap = 1 << 20
	for i := range ps.all {
		start := ps.all[i].start
		if len(all) == 0 || start-all[len(all)-1].to > widestGap {
			all = append(all, region{from: start})
		}
		all[len(all)-1].to = start + pageSize
	}
	return all
}

// within returns the pages that begin in a region.
func (ps *pages) within(r region) []page {
	index := func(addr uintptr) int {
		return sort.Search(len(ps.all), func(i int) bool { return ps.all[i].start >= addr })
	}
	return ps.all[index(r.from):index(r.to)]
}
