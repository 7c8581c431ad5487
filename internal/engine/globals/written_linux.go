//go:build amd64 || arm64

package globals

import (
	"runtime"
	"syscall"
	"unsafe"
)

// writeWatch has the kernel note which pages are written. It write-protects them
// through a userfaultfd in asynchronous mode, in which the kernel lifts the
// protection at the first write by itself, and reads the result with PAGEMAP_SCAN.
// Both came with Linux 6.7; see Documentation/admin-guide/mm/pagemap.rst.
type writeWatch struct {
	faults, pagemap uintptr // descriptors
	regions         []region

	// No page can have been written for the first time unless the process has had a
	// fault. But the program can also zero a mapping of its own, with madvise.
	hasMappings bool
	lastFaults  int64

	found [256]struct{ from, to, categories uint64 }
}

// From linux/userfaultfd.h and linux/fs.h.
const (
	uffdUserModeOnly = 1
	uffdVersion      = 0xaa
	uffdFeatures     = 1<<13 | 1<<15 // WP_UNPOPULATED, WP_ASYNC
	uffdRegisterWP   = 2
	uffdProtect      = 1

	ioctlAPI          = 0xc018aa3f
	ioctlRegister     = 0xc020aa00
	ioctlWriteProtect = 0xc018aa06
	ioctlPagemapScan  = 0xc0606610

	scanOnlyIfWatched = 2 // PM_SCAN_CHECK_WPASYNC
	pageIsWritten     = 2
)

var sysUserfaultfd = map[string]uintptr{"amd64": 323, "arm64": 282}[runtime.GOARCH]

// watchWrites returns nil if the kernel is too old, or a container forbids it.
func watchWrites(regions []region, hasMappings bool) *writeWatch {
	faults, _, errno := syscall.RawSyscall(sysUserfaultfd, syscall.O_CLOEXEC|uffdUserModeOnly, 0, 0)
	if errno != 0 {
		return nil
	}
	pagemap, err := syscall.Open("/proc/self/pagemap", syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	w := &writeWatch{faults: faults, pagemap: uintptr(pagemap), hasMappings: hasMappings}
	if err == nil {
		_, err = ioctl(faults, ioctlAPI, uffdVersion, uffdFeatures, 0)
	}
	size := uintptr(syscall.Getpagesize())
	for _, r := range regions {
		r = region{r.from &^ (size - 1), (r.to + size - 1) &^ (size - 1)}
		w.regions = append(w.regions, r)
		if err == nil {
			_, err = ioctl(faults, ioctlRegister, uint64(r.from), uint64(r.to-r.from), uffdRegisterWP, 0)
		}
	}
	if err != nil {
		w.close()
		return nil
	}
	w.reset()
	return w
}

func ioctl(fd, request uintptr, fields ...uint64) (uintptr, error) {
	n, _, errno := syscall.RawSyscall(syscall.SYS_IOCTL, fd, request, uintptr(unsafe.Pointer(&fields[0])))
	if errno != 0 {
		return 0, errno
	}
	return n, nil
}

// reset forgets the writes so far. A page that it fails on still counts as written, which is safe.
func (w *writeWatch) reset() {
	for _, r := range w.regions {
		_, _ = ioctl(w.faults, ioctlWriteProtect, uint64(r.from), uint64(r.to-r.from), uffdProtect)
	}
	w.lastFaults = -1
}

// hasNews reports whether scan may find more than it last did.
func (w *writeWatch) hasNews() bool {
	var usage syscall.Rusage
	err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	last := w.lastFaults
	w.lastFaults = usage.Minflt + usage.Majflt
	return err != nil || w.hasMappings || w.lastFaults != last
}

// scan visits what has been written since the last reset.
func (w *writeWatch) scan(visit func(region)) error {
	const size = 12 * 8 // of struct pm_scan_arg
	for _, r := range w.regions {
		for from := uint64(r.from); from < uint64(r.to); from = w.found[len(w.found)-1].to {
			n, err := ioctl(w.pagemap, ioctlPagemapScan, size, scanOnlyIfWatched, from, uint64(r.to), 0,
				uint64(uintptr(unsafe.Pointer(&w.found))), uint64(len(w.found)), 0, 0, pageIsWritten, 0, pageIsWritten)
			if err != nil {
				return err
			}
			for _, found := range w.found[:n] {
				visit(region{uintptr(found.from), uintptr(found.to)})
			}
			if int(n) < len(w.found) {
				break
			}
		}
	}
	return nil
}

func (w *writeWatch) close() {
	_ = syscall.Close(int(w.faults)) // which lifts all protection
	_ = syscall.Close(int(w.pagemap))
}
