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

// cellList has no methods, since a user's package would compile its own copy of those, with access hooks.
type cellList[T comparable] struct {
	memory   []*T
	pristine []T
	pieces   []pieceID
}

// values are what a process's cells held when it last lost the token. Where a list ends early, the rest are pristine.
type values struct {
	pointers []unsafe.Pointer
	words    []uint64
	bytes    []byte
}

func (v *values) reset() {
	clear(v.pointers)
	v.pointers, v.words, v.bytes = v.pointers[:0], v.words[:0], v.bytes[:0]
}

func completeValues[T comparable](l *cellList[T], list *[]T) []T {
	if len(*list) < len(l.pristine) {
		*list = append(*list, l.pristine[len(*list):]...)
	}
	return *list
}

// swapCells moves the values in memory to one list and those of another in, and stirs each piece that has changed.
func swapCells[T comparable](l *cellList[T], from, to *[]T, hot *hotPieces) {
	out, in := completeValues(l, from)[:len(l.memory)], completeValues(l, to)[:len(l.memory)]
	for i, memory := range l.memory {
		if *memory != out[i] {
			out[i] = *memory
			hot.stir(l.pieces[i])
		}
		*memory = in[i]
	}
}

func (im *Image) swap(from, to *values) {
	cs := &im.cells
	swapCells(&cs.pointers, &from.pointers, &to.pointers, &im.hot)
	swapCells(&cs.words, &from.words, &to.words, &im.hot)
	swapCells(&cs.bytes, &from.bytes, &to.bytes, &im.hot)
	for id := im.hot.nextStirred(); id != 0; id = im.hot.nextStirred() {
		im.addCells(id, from)
	}
}

// addCell makes a cell of memory that differs from pristine, and moves its value to list.
func addCell[T comparable](l *cellList[T], memory, pristine unsafe.Pointer, piece pieceID, list *[]T, index map[uintptr]int) {
	*list = append(completeValues(l, list), *(*T)(memory))
	index[uintptr(memory)] = len(l.memory)
	l.memory, l.pristine, l.pieces = append(l.memory, (*T)(memory)), append(l.pristine, *(*T)(pristine)), append(l.pieces, piece)
	*(*T)(memory) = *(*T)(pristine)
}

// addCells compares the rest of a piece. What has changed there is the process's whose values are given.
func (im *Image) addCells(id pieceID, v *values) {
	c, cs := im.hot.at(id), &im.cells
	for at, size := uintptr(0), uintptr(len(c.pristine)); at < size; at++ {
		memory, pristine, first := unsafe.Add(c.start, at), unsafe.Pointer(&c.pristine[at]), at
		isWord := uintptr(memory)%wordSize == 0 && size-at >= wordSize
		if isWord {
			at += wordSize - 1
		}
		switch {
		case isWord && *(*uint64)(memory) == *(*uint64)(pristine), c.isCell[first]:
			continue
		case isWord && im.isPointer(uintptr(memory)):
			addCell(&cs.pointers, memory, pristine, id, &v.pointers, cs.index)
		case isWord:
			addCell(&cs.words, memory, pristine, id, &v.words, cs.index)
		case *(*byte)(memory) != *(*byte)(pristine):
			addCell(&cs.bytes, memory, pristine, id, &v.bytes, cs.index)
		default:
			continue
		}
		c.isCell[first] = true
		im.finds++
	}
}

// cellDiffers reports whether the cell at addr, if that is in this list, has another value than the pristine one.
func cellDiffers[T comparable](l *cellList[T], addr uintptr, i int, list []T) bool {
	return i < len(list) && uintptr(unsafe.Pointer(l.memory[i])) == addr && list[i] != l.pristine[i]
}

// hasChanged reports whether a process that is not running has changed the byte at addr, or a pointer that it is part of.
func (cs *cells) hasChanged(v *values, addr uintptr) bool {
	if i, ok := cs.index[addr]; ok && cellDiffers(&cs.bytes, addr, i, v.bytes) {
		return true
	}
	word := addr &^ (wordSize - 1)
	i, ok := cs.index[word]
	if ok && cellDiffers(&cs.words, word, i, v.words) {
		changes := v.words[i] ^ cs.words.pristine[i]
		return (*[wordSize]byte)(unsafe.Pointer(&changes))[addr-word] != 0
	}
	return ok && cellDiffers(&cs.pointers, word, i, v.pointers)
}
