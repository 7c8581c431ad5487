package poll

// A world waits for a pipe, and for its deadline, in the engine.

import (
	"runtime"
	"sync/atomic"
	"syscall"
	"unsafe"
)

func racelabWaits(isFile bool) bool { return isFile && runtime.GOOS != "windows" && simProgram() }

// racelabFD returns the FD that holds pd. A pointer to it would be a cycle, which keeps a finalizer from running.
func (pd *pollDesc) racelabFD() *FD {
	return (*FD)(unsafe.Add(unsafe.Pointer(pd), -int(unsafe.Offsetof(FD{}.pd))))
}

func (fd *FD) racelabCheck(mode int) error {
	switch {
	case atomic.LoadUint64(&fd.fdmu.state)&mutexClosed != 0:
		return ErrFileClosing
	case syscall.RacelabProcess.Expired(uintptr(fd.Sysfd), mode):
		return ErrDeadlineExceeded
	}
	return nil
}

// racelabWait returns nil when the operation is worth trying again.
func (fd *FD) racelabWait(mode int) error {
	if err := fd.racelabCheck(mode); err != nil {
		return err
	}
	unlock := fd.readUnlock
	if mode == 'w' {
		unlock = fd.writeUnlock
	}
	syscall.RacelabProcess.AwaitFile(uintptr(fd.Sysfd), mode, unlock)
	return fd.racelabCheck(mode)
}

// racelabChanged tells the engine that whoever waits for a pipe may be able to go on.
func (fd *FD) racelabChanged() {
	if fd.pd.runtimeCtx != 0 && racelabWaits(fd.isFile) {
		simCall(racelabFileUsed, nil, 0)
	}
}
