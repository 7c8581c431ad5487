package protocols

// framer cuts one direction of a connection into frames, however the writes cut it.
type framer struct {
	start []byte // of a frame that is not yet worth looking at
	skip  int    // bytes that are left of one that has been
}

// A measure is given the start of a frame. It returns how many bytes it needs to
// see, and, once it has the frame's header, the size of the whole.
type measure func(start []byte) (needed, size int)

// cut calls found with as much of each frame as its measure needs.
func (f *framer) cut(data []byte, measure measure, found func(start []byte)) {
	for {
		skipped := min(f.skip, len(data))
		f.skip, data = f.skip-skipped, data[skipped:]
		needed, size := measure(f.start)
		if len(f.start) >= needed {
			found(f.start)
			f.start, f.skip = f.start[:0], max(size-len(f.start), 0)
			continue
		}
		if len(data) == 0 {
			return
		}
		taken := min(needed-len(f.start), len(data))
		f.start, data = append(f.start, data[:taken]...), data[taken:]
	}
}
