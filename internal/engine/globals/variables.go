package globals

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"unsafe"

	"github.com/racelab/racelab/internal/build/rt"
)

const wordSize = unsafe.Sizeof(uintptr(0))

// symbol is an entry of the binary's symbol table.
type symbol struct {
	name string
	addr uintptr
	size uintptr // 0 in a format that gives none
}

// section is a stretch of static memory.
type section struct {
	start unsafe.Pointer
	size  uintptr
	mask  []byte // a bit for each word, set for a pointer; nil if there are none
}

func (s *section) holds(addr uintptr) bool { return addr-uintptr(s.start) < s.size }

// eachPointer visits the offsets in a section, between two others, at which there are pointers.
func (s *section) eachPointer(from, to uintptr, visit func(offset uintptr)) {
	if s.mask == nil {
		return
	}
	for word := (from + wordSize - 1) / wordSize; (word+1)*wordSize <= to; word++ {
		if s.mask[word/8]>>(word%8)&1 != 0 {
			visit(word * wordSize)
		}
	}
}

// variable is a piece of a section.
type variable struct {
	section  *section
	from, to uintptr // offsets in it
	owner    owner
	name     string // its symbol, or ""
}

func (v *variable) addr() uintptr { return uintptr(v.section.start) + v.from }

// variables covers every section, in order of address, with no gaps.
type variables []variable

func (vs variables) at(addr uintptr) *variable {
	if len(vs) == 0 || addr < vs[0].addr() {
		return nil
	}
	i, exact := slices.BinarySearchFunc(vs, addr, func(v variable, addr uintptr) int { return cmp.Compare(v.addr(), addr) })
	if !exact {
		i--
	}
	if v := &vs[i]; addr-v.addr() < v.to-v.from {
		return v
	}
	return nil
}

// objectAt returns the object that a pointer leads into. Its start is nil if there is none.
func (vs variables) objectAt(p uintptr) object {
	if start, size := rt.Object(p); start != nil {
		return object{start: start, size: size}
	}
	if v := vs.at(p); v != nil {
		return staticObject(v)
	}
	return object{}
}

// anchor is a variable whose address shows where a position-independent binary was loaded.
const anchor = "runtime.Sim"

var errStripped = errors.New("it has no symbol table: do not strip it, or link it with -s")

// ownVariables reads this binary's table, once.
var ownVariables = sync.OnceValues(func() (variables, error) {
	vs, err := readVariables()
	if err != nil {
		return nil, fmt.Errorf("fresh globals cannot find the variables of this test binary: %w", err)
	}
	return vs, nil
})

func readVariables() (variables, error) {
	path, err := os.Executable()
	if err != nil {
		return nil, err
	}
	symbols, err := readSymbols(path)
	i := slices.IndexFunc(symbols, func(s symbol) bool { return s.name == anchor })
	if errors.Is(err, os.ErrNotExist) || errors.Is(err, os.ErrPermission) {
		return nil, err
	} else if i < 0 {
		return nil, errStripped
	}
	shift := uintptr(unsafe.Pointer(rt.Shared())) - symbols[i].addr
	for i := range symbols {
		symbols[i].addr += shift
	}
	var sections []*section
	rt.Sections(func(start unsafe.Pointer, size uintptr, mask *byte) {
		s := &section{start: start, size: size}
		if mask != nil {
			s.mask = unsafe.Slice(mask, (size/wordSize+7)/8)
		}
		sections = append(sections, s)
	})
	return divide(sections, symbols), nil
}

// divide cuts the sections into variables. Values such as &T{} have no symbol,
// so the gaps are cut wherever a variable points. A pointer into the middle of
// such a value splits it, and loses nothing: the second part is reached through that pointer.
func divide(sections []*section, symbols []symbol) (all variables) {
	slices.SortFunc(sections, func(a, b *section) int { return cmp.Compare(uintptr(a.start), uintptr(b.start)) })
	var targets []uintptr
	for _, s := range sections {
		s.eachPointer(0, s.size, func(offset uintptr) { targets = append(targets, *(*uintptr)(unsafe.Add(s.start, offset))) })
	}
	for _, s := range sections {
		all = append(all, s.divide(symbols, targets)...)
	}
	return all
}

func (s *section) divide(symbols []symbol, targets []uintptr) (all variables) {
	base := uintptr(s.start)
	starts := variables{{owner: nameless}} // to is 0 where the end is not known
	for _, sym := range symbols {
		if !s.holds(sym.addr) {
			continue
		}
		v := variable{from: sym.addr - base, owner: ownerOf(sym.name), name: sym.name}
		if rt.IsCounter(sym.addr) { // go test -cover counts over all runs
			v.owner = ignored
		}
		if sym.size > 0 {
			v.to = v.from + sym.size
			starts = append(starts, variable{from: v.to, owner: nameless})
		}
		starts = append(starts, v)
	}
	for _, addr := range targets {
		if s.holds(addr) {
			starts = append(starts, variable{from: addr - base, owner: nameless})
		}
	}
	// Of several at one address, the first stands.
	slices.SortFunc(starts, func(a, b variable) int {
		return cmp.Or(cmp.Compare(a.from, b.from), cmp.Compare(b.to, a.to), cmp.Compare(b.owner, a.owner))
	})
	for _, v := range starts {
		last := len(all) - 1
		if v.from >= s.size || last >= 0 && (v.from == all[last].from || v.from < all[last].to) {
			continue
		}
		if last >= 0 {
			all[last].to = v.from
		}
		v.section = s
		all = append(all, v)
	}
	if len(all) > 0 {
		all[len(all)-1].to = s.size
	}
	return all
}
