package globals

// A filter has a bit for each granule of memory, and wraps around.
const filterBits, granuleBits = 18, 5

// filter rules out most addresses at the cost of one load.
type filter [1 << filterBits / 64]uint64

func (f *filter) add(start, size uintptr) {
	for granule := start >> granuleBits; granule <= (start+size-1)>>granuleBits; granule++ {
		bit := granule % (1 << filterBits)
		f[bit/64] |= 1 << (bit % 64)
	}
}

func (f *filter) mayHold(addr uintptr) bool {
	bit := addr >> granuleBits % (1 << filterBits)
	return f[bit/64]>>(bit%64)&1 != 0
}
