//go:build linux && (amd64 || arm64)

package syscalls

import (
	"os"
	"slices"
	"syscall"
	"unsafe"

	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/machine/disk/content"
	"github.com/racelab/racelab/internal/machine/disk/tree"
)

// A mapping is a real one, of a nameless file in memory that mirrors the simulated
// file. So it is coherent with other mappings, and faults where a real one would.
type mapping struct {
	content.Range           // of addresses
	file          *openFile // nil once its process has died
	offset        int64     // in the file, of the first address
	life          *sched.Life
	shared        bool
	fixed         bool            // the addresses were the program's before, and are its own to free
	window        *content.Window // nil unless stores reach the file
}

// inFile returns the part of the file that some of the addresses show.
func (m *mapping) inFile(addresses content.Range) content.Range {
	addresses = addresses.Meet(m.Range)
	return content.Range{From: addresses.From - m.From + m.offset, To: addresses.To - m.From + m.offset}
}

func wholePages(address, length uintptr) content.Range {
	return content.Range{From: int64(address), To: int64(address + length)}.Widen(int64(os.Getpagesize()))
}

// overlapping returns the mappings among the addresses that a call's first two arguments give.
func (c *call) overlapping() (found []*mapping) {
	addresses := wholePages(c.Args[0], c.Args[1])
	for _, m := range c.k.mappings {
		if !m.Meet(addresses).Empty() {
			found = append(found, m)
		}
	}
	return found
}

func (c *call) touchesMapping() bool { return c.overlapping() != nil }

func (c *call) mapsSimulatedFile() bool {
	return c.int(3)&syscall.MAP_ANONYMOUS == 0 && isSimulated(c.Args[4])
}

func (c *call) mmapConcernsDisk() bool {
	return c.mapsSimulatedFile() || c.int(3)&syscall.MAP_FIXED != 0 && c.touchesMapping()
}

func (c *call) mmap() (int64, error) {
	if !c.mapsSimulatedFile() {
		return c.munmap() // it replaces a mapping of ours
	}
	k, f := c.k, c.k.fileOf(c.Args[4])
	shared := c.int(3)&syscall.MAP_SHARED != 0
	stores := shared && c.int(2)&syscall.PROT_WRITE != 0
	switch {
	case f == nil:
		return 0, syscall.EBADF
	case !f.readable() || stores && !f.writable():
		return 0, syscall.EACCES
	case f.inode.Type != tree.Regular:
		return 0, syscall.ENODEV
	}
	if err := k.share(&f.inode.Data); err != nil {
		return 0, err
	}
	flags := c.Args[3] &^ syscall.MAP_POPULATE // only a hint, and filling in the pages of holes is slow
	address, _, errno := syscall.Syscall6(syscall.SYS_MMAP, c.Args[0], c.Args[1], c.Args[2], flags, f.inode.Data.Shared().Fd(), c.Args[5])
	if errno != 0 {
		return 0, errno
	}
	m := &mapping{Range: wholePages(address, c.Args[1]), file: f, offset: c.long(5), life: k.caller(), shared: shared}
	m.fixed = c.int(3)&syscall.MAP_FIXED != 0
	k.forget(m.Range)
	k.addMapping(m, stores)
	f.inode.Access()
	f.disk.Expose(f.inode, m.inFile(m.Range))
	return int64(address), nil
}

// share gives content the real file that mappings need. It has no name, so not even a kill leaves it behind.
func (k *kernel) share(data *content.File) error {
	const closeOnExec = 1
	if data.Shared() != nil {
		return nil
	}
	name := []byte("simdisk\x00")
	number, _, errno := syscall.Syscall(sysMemfdCreate, uintptr(unsafe.Pointer(&name[0])), closeOnExec, 0)
	if errno != 0 {
		k.w.Misuse("simdisk: mapping a file needs memfd_create, which failed: %v; if too many files are open, raise ulimit -n", errno)
		return errno
	}
	file := os.NewFile(number, "simdisk")
	k.shared = append(k.shared, file)
	data.Share(file)
	return nil
}

func (k *kernel) addMapping(m *mapping, stores bool) {
	k.mappings = append(k.mappings, m)
	if m.file != nil {
		m.file.users++
	}
	if stores {
		k.openWindow(m)
	}
}

// detach ends a mapping's hold on its file.
func (k *kernel) detach(m *mapping) {
	if m.window != nil {
		m.file.inode.Data.CloseWindow(m.window)
		m.file.disk.Tree.Update(m.file.inode)
	}
	if m.file != nil {
		k.release(m.file)
	}
	m.file, m.window = nil, nil
}

// forget notes that some addresses no longer show what they did.
func (k *kernel) forget(addresses content.Range) {
	for _, m := range slices.Clone(k.mappings) {
		if m.Meet(addresses).Empty() {
			continue
		}
		for _, left := range []content.Range{{From: m.From, To: addresses.From}, {From: addresses.To, To: m.To}} {
			if !left.Empty() {
				part := *m
				part.Range, part.offset, part.window = left, m.inFile(left).From, nil
				k.addMapping(&part, m.window != nil)
			}
		}
		k.detach(m)
		k.mappings = slices.DeleteFunc(k.mappings, func(other *mapping) bool { return other == m })
	}
}

func (c *call) aligned() bool { return c.Args[0]%uintptr(os.Getpagesize()) == 0 }

func (c *call) munmap() (int64, error) {
	if c.aligned() {
		c.k.forget(wholePages(c.Args[0], c.Args[1]))
	}
	return 0, errReal
}

func (c *call) mprotect() (int64, error) {
	for _, m := range c.overlapping() {
		switch {
		case c.int(2)&syscall.PROT_WRITE == 0 || !m.shared || m.file == nil || m.window != nil:
		case !m.file.writable():
			return 0, syscall.EACCES
		default:
			c.k.openWindow(m)
		}
	}
	return 0, errReal
}

func (c *call) msync() (int64, error) {
	if !c.aligned() {
		return 0, syscall.EINVAL
	}
	for _, m := range c.overlapping() {
		if c.int(2)&syscall.MS_SYNC == 0 || !m.shared || m.file == nil { // MS_ASYNC does nothing on Linux
			continue
		}
		if err := m.file.sync(m.inFile(wholePages(c.Args[0], c.Args[1])), true); err != nil {
			return 0, err
		}
	}
	return 0, nil
}

func (c *call) mremap() (int64, error) {
	const fixed, dontUnmap = 2, 4
	k, old := c.k, wholePages(c.Args[0], c.Args[1])
	found := c.overlapping()
	m := *found[0]
	if len(found) > 1 || m.Meet(old) != old || m.file == nil {
		return 0, syscall.EFAULT
	}
	m.file.inode.Data.NoticeStores(m.inFile(old)) // while the addresses still show them
	address, _, errno := syscall.Syscall6(syscall.SYS_MREMAP, c.Args[0], c.Args[1], c.Args[2], c.Args[3], c.Args[4], 0)
	if errno != 0 {
		return 0, errno
	}
	stores := m.window != nil
	m.Range, m.offset, m.window = wholePages(address, c.Args[2]), m.inFile(old).From, nil
	m.fixed = c.int(3)&fixed != 0 || m.fixed && address == c.Args[0]
	m.file.users++ // so that it keeps its locks in between
	if c.int(3)&dontUnmap == 0 {
		k.forget(old)
	}
	k.forget(m.Range)
	k.addMapping(&m, stores)
	m.file.users--
	return int64(address), nil
}

// revokeMappings keeps a dead process's addresses reserved until the run ends. A
// test that still holds a slice of them then always faults, and never reads a later mapping.
func (k *kernel) revokeMappings(life *sched.Life) {
	for _, m := range k.mappings {
		if m.life != life {
			continue
		}
		k.detach(m)
		if !m.fixed { // replacing whole mappings needs no memory, so it cannot fail
			const reserve = syscall.MAP_FIXED | syscall.MAP_PRIVATE | syscall.MAP_ANONYMOUS | syscall.MAP_NORESERVE
			_, _, _ = syscall.Syscall6(syscall.SYS_MMAP, uintptr(m.From), uintptr(m.To-m.From), syscall.PROT_NONE, reserve, ^uintptr(0), 0)
		}
	}
}

// freeMappings has nobody to tell of an error: the verdict is in.
func (k *kernel) freeMappings() {
	k.stores.close()
	for _, m := range k.mappings {
		if !m.fixed {
			_, _, _ = syscall.Syscall(syscall.SYS_MUNMAP, uintptr(m.From), uintptr(m.To-m.From), 0)
		}
	}
	for _, file := range k.shared {
		_ = file.Truncate(0) // a fixed mapping may outlive the run, but need not hold memory
		_ = file.Close()
	}
}
