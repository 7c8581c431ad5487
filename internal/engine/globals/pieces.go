package globals

import "unsafe"

// piece is an object, or part of a large one.
type piece struct {
	start    unsafe.Pointer
	pristine []byte
	isCell   []bool // by offset

	stirred bool
	next    pieceID // of those
}

func (c *piece) memory() []byte { return unsafe.Slice((*byte)(c.start), len(c.pristine)) }

func (c *piece) isChanged() bool { return string(c.memory()) != string(c.pristine) }

// pieceID counts from 1.
type pieceID int32

// hotPieces are those that some process has been seen to change. One is stirred when
// there is a sign that the running process has: a cell has changed, or it was locked or written.
type hotPieces struct {
	all     []piece
	stirred pieceID // the first of a list
}

//go:nosplit
func (h *hotPieces) at(id pieceID) *piece { return &h.all[id-1] }

//go:nosplit
func (h *hotPieces) stir(id pieceID) {
	if c := h.at(id); !c.stirred {
		c.stirred, c.next, h.stirred = true, h.stirred, id
	}
}

// nextStirred takes one off the list, or returns 0.
func (h *hotPieces) nextStirred() pieceID {
	id := h.stirred
	if id != 0 {
		c := h.at(id)
		c.stirred, h.stirred = false, c.next
	}
	return id
}

// hotPart is what a page has of a hot piece.
type hotPart struct {
	stretch
	piece pieceID
}

// hotAt returns the hot piece that has an address of this page, or 0.
//
//go:nosplit
func (p *page) hotAt(addr uintptr) pieceID {
	offset := uint16(addr % pageSize)
	for _, part := range p.hot {
		if offset-part.from < part.to-part.from {
			return part.piece
		}
	}
	return 0
}
