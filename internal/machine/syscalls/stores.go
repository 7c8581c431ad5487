//go:build linux && (amd64 || arm64)

package syscalls

import (
	"os"
	"syscall"
	"unsafe"

	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/machine/disk"
	"github.com/racelab/racelab/internal/machine/disk/content"
)

// This file finds what a program has stored through its mappings, which no call announces.

// mostWritebacks bounds what a run spends on them. Without a storeWatch, each reads all the mapped data.
const mostWritebacks = 256

func (k *kernel) openWindow(m *mapping) {
	if k.stores == nil {
		k.stores = newStoreWatch()
		k.stopWritebacks = k.w.AtSteps(k.offerWriteback)
	}
	f, toAddress := m.file, m.From-m.offset
	k.stores.add(m.Range)
	m.window = f.inode.Data.OpenWindow(m.inFile(m.Range), f.disk.Caller(), func(r content.Range, visit func(content.Range)) {
		k.stores.scan(wholePages(uintptr(r.From+toAddress), uintptr(r.To-r.From)), func(addresses content.Range) {
			visitData(f.inode.Data.Shared(), m.inFile(addresses), visit)
		})
	})
	f.disk.Tree.Update(f.inode)
}

// offerWriteback may let the disk see a process's mapped pages as they are before a step. A power loss can then expose that state.
func (k *kernel) offerWriteback(t *sched.Task) {
	offered := false
	for _, m := range k.mappings {
		if m.window == nil || m.life == nil || m.life != t.Life() {
			continue
		}
		if !offered {
			if k.w.OfferFault(disk.Writeback, 1) == 0 {
				return
			}
			offered = true
			k.w.FaultHappened(disk.Writeback)
			k.w.NoteFault("%s: %s's mapped pages may reach the disk as they are now", disk.Writeback, t.Node.Name)
			if k.writebacks++; k.writebacks == mostWritebacks {
				k.stopWritebacks()
			}
		}
		m.file.inode.Data.NoticeStores(m.window.Range)
	}
}

// visitData visits the parts of r that are not holes of a real file.
func visitData(file *os.File, r content.Range, visit func(content.Range)) {
	const fewPages = 8 * content.PageSize // are read sooner than a long file's next hole is found
	for r.To-r.From > fewPages {
		from, err := file.Seek(r.From, seekData)
		if err != nil || from >= r.To { // only holes are left
			return
		}
		to, err := file.Seek(from, seekHole)
		if r.From = from; err != nil || to >= r.To {
			break
		}
		data := content.Range{From: from, To: to}.Widen(content.PageSize)
		visit(data)
		r.From = data.To
	}
	visit(r)
}

// storeWatch has the kernel say which pages were written, so that a sync costs as much as has
// changed. That needs Linux 6.7 and leave to call userfaultfd; see the kernel's
// admin-guide/mm/pagemap.rst. Without those every page counts as written, which gives the same run.
type storeWatch struct {
	faults, pagemap int // descriptors, or -1
	found           [64]struct{ from, to, categories uint64 }
}

func control(fd int, request uintptr, fields ...uint64) (n int, ok bool) {
	result, _, errno := syscall.RawSyscall(syscall.SYS_IOCTL, uintptr(fd), request, uintptr(unsafe.Pointer(&fields[0])))
	return int(result), errno == 0
}

func newStoreWatch() *storeWatch {
	const (
		userModeOnly, handshake, version = 1, 0xc018aa3f, 0xaa
		features                         = 1<<12 | 1<<13 | 1<<15 // to protect shared and untouched pages, and lift that unasked
	)
	faults, _, _ := syscall.RawSyscall(sysUserfaultfd, syscall.O_CLOEXEC|userModeOnly, 0, 0)
	s := &storeWatch{faults: int(faults), pagemap: -1}
	if _, ok := control(s.faults, handshake, version, features, 0); ok {
		s.pagemap, _ = syscall.Open("/proc/self/pagemap", syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	}
	return s
}

// add begins to watch some addresses. If it cannot, scan finds that out.
func (s *storeWatch) add(addresses content.Range) {
	const register, forWrites = 0xc020aa00, 2
	control(s.faults, register, uint64(addresses.From), uint64(addresses.To-addresses.From), forWrites, 0)
}

// scan visits the addresses that may have been written since it last visited them.
func (s *storeWatch) scan(addresses content.Range, visit func(content.Range)) {
	const request, size, protectsAgain, onlyIfWatched, written = 0xc0606610, 96, 1, 2, 2
	for !addresses.Empty() {
		n, ok := control(s.pagemap, request, size, protectsAgain|onlyIfWatched, uint64(addresses.From), uint64(addresses.To), 0,
			uint64(uintptr(unsafe.Pointer(&s.found))), uint64(len(s.found)), 0, 0, written, 0, written)
		if !ok {
			visit(addresses)
			return
		}
		for _, r := range s.found[:n] {
			visit(content.Range{From: int64(r.from), To: int64(r.to)})
		}
		if n < len(s.found) {
			return
		}
		addresses.From = int64(s.found[n-1].to)
	}
}

func (s *storeWatch) close() {
	if s != nil {
		_, _ = syscall.Close(s.faults), syscall.Close(s.pagemap) // neither has anything to lose
	}
}
