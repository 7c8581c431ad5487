package process

import (
	"cmp"
	"os"
	"slices"
	"unsafe"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/finalizers"
)

// BeforeLock lets the collector close the files that hold locks, if the program has dropped them.
// Looking for those at any other moment would only slow every run that locks a file.
func BeforeLock(fd uintptr) {
	ps, _ := enter()
	defer rt.Leave()
	var holders []*descriptor
	for other, d := range ps.files.open {
		if other != fd && d.lockedAt > 0 && d.file != nil && !d.lasting {
			holders = append(holders, d)
		}
	}
	if d := ps.files.open[fd]; d != nil {
		ps.files.locks++
		d.lockedAt = ps.files.locks
	}
	if len(holders) == 0 || !ps.w.OfferCollection() {
		return
	}
	slices.SortFunc(holders, func(a, b *descriptor) int { return cmp.Compare(a.lockedAt, b.lockedAt) })
	entries := make([]*finalizers.Entry, len(holders))
	for i, d := range holders {
		entries[i] = &finalizers.Entry{Object: *inner(d.file), Run: func(file unsafe.Pointer) { _ = wrap(file).Close() }}
		d.file = nil
	}
	ps.w.CollectAlso(entries, func() {
		for i, d := range holders {
			d.file = wrap(entries[i].Object)
		}
	})
}

// inner returns a File's only field, which is what has the finalizer.
func inner(f *os.File) *unsafe.Pointer { return (*unsafe.Pointer)(unsafe.Pointer(f)) }

func wrap(file unsafe.Pointer) *os.File {
	f := new(os.File)
	*inner(f) = file
	return f
}
