package globals

import "unsafe"

// cells are the words of hot pieces that some process has changed, which is all that an exchange
// has to move. Pointers are apart so that the collector hears of them, and bytes are for the ends of pieces.
type cells struct {
	pointers cellList[unsafe.Pointer]
	words    cellList[uint64]
	bytes    cellList[byte]
	index    map[uintptr]int // into one of the lists, by address
}

type cellList[T comparable] []cell[T]

type cell[T comparable] struct {
	memory   *T
	pristine T
}

// values are a process's while another runs. Where a list ends early, the rest are pristine.
type values struct {
	pointers []unsafe.Pointer
	words    []uint64
	bytes    []byte
}

func (v *values) reset() {
	clear(v.pointers)
	v.pointers, v.words, v.bytes = v.pointers[:0], v.words[:0], v.bytes[:0]
}

// takeOut moves the values in memory to a list, and leaves the pristine ones.
func (l cellList[T]) takeOut(list *[]T) {
	*list = append(*list, make([]T, len(l)-len(*list))...)
	for i, to := 0, (*list)[:len(l)]; i < len(l); i++ {
		c := &l[i]
		to[i], *c.memory = *c.memory, c.pristine
	}
}

func (l cellList[T]) putIn(list []T) {
	for i, c := range l[:len(list)] {
		*c.memory = list[i]
	}
}

// add makes a cell of memory that differs from pristine, and takes out its value. It returns the size of a T.
func (l *cellList[T]) add(memory, pristine unsafe.Pointer, list *[]T, index map[uintptr]int) uintptr {
	c := cell[T]{(*T)(memory), *(*T)(pristine)}
	if *c.memory != c.pristine {
		index[uintptr(memory)] = len(*l)
		*l, *list = append(*l, c), append(*list, *c.memory)
		*c.memory = c.pristine
	}
	return unsafe.Sizeof(c.pristine)
}

// differs reports whether the cell at addr, if that is in this list, has another value than the pristine one.
func (l cellList[T]) differs(addr uintptr, i int, list []T) bool {
	return i < len(list) && uintptr(unsafe.Pointer(l[i].memory)) == addr && list[i] != l[i].pristine
}

// takeOut makes the hot pieces pristine, and keeps what they held.
func (im *Image) takeOut(v *values) {
	cs := &im.cells
	cs.pointers.takeOut(&v.pointers)
	cs.words.takeOut(&v.words)
	cs.bytes.takeOut(&v.bytes)
	for i := range im.hot {
		if c := &im.hot[i]; c.isChanged() {
			im.addCells(c, v)
		}
	}
}

func (im *Image) addCells(c *piece, v *values) {
	cs, size := &im.cells, uintptr(len(c.pristine))
	for at := uintptr(0); at < size; {
		memory, pristine := unsafe.Add(c.start, at), unsafe.Pointer(&c.pristine[at])
		switch {
		case uintptr(memory)%wordSize != 0 || size-at < wordSize:
			at += cs.bytes.add(memory, pristine, &v.bytes, cs.index)
		case im.isPointer(uintptr(memory)):
			at += cs.pointers.add(memory, pristine, &v.pointers, cs.index)
		default:
			at += cs.words.add(memory, pristine, &v.words, cs.index)
		}
	}
}

// putIn undoes takeOut.
func (cs *cells) putIn(v *values) {
	cs.pointers.putIn(v.pointers)
	cs.words.putIn(v.words)
	cs.bytes.putIn(v.bytes)
}

// hasChanged reports whether a process that is not running has changed the byte at addr, or a pointer that it is part of.
func (cs *cells) hasChanged(v *values, addr uintptr) bool {
	if i, ok := cs.index[addr]; ok && cs.bytes.differs(addr, i, v.bytes) {
		return true
	}
	word := addr &^ (wordSize - 1)
	i, ok := cs.index[word]
	if ok && cs.words.differs(word, i, v.words) {
		changes := v.words[i] ^ cs.words[i].pristine
		return (*[wordSize]byte)(unsafe.Pointer(&changes))[addr-word] != 0
	}
	return ok && cs.pointers.differs(word, i, v.pointers)
}
