package layer

import (
	"runtime"
	"syscall"
	"unsafe"
)

// This file allows for C code and subprocesses, whose system calls the layer never sees.

// startUp is the time before the first checkpoint, in which nobody tells of calls of C.
type startUp struct {
	began           int64
	cCalls          int64 // that the process had made by then
	calledC, isOver bool
}

func (l *Layer) lookForC() {
	if s := &l.startUp; !s.isOver && !s.calledC && runtime.NumCgoCall() > s.cCalls {
		s.calledC = true
		l.unseenSince = s.began
	}
}

func hasChildren() bool {
	const all, exited = 0, 4
	var info [128]byte
	_, _, errno := syscall.Syscall6(syscall.SYS_WAITID, all, 0, uintptr(unsafe.Pointer(&info)), exited|syscall.WNOHANG|syscall.WNOWAIT, 0, 0)
	return errno == 0
}

// coarseNow reads the clock that stamps files.
func coarseNow() int64 {
	const coarseRealTime = 5
	var now syscall.Timespec
	_, _, _ = syscall.RawSyscall(syscall.SYS_CLOCK_GETTIME, coarseRealTime, uintptr(unsafe.Pointer(&now)), 0)
	return now.Nano()
}

// NoteUnseen says that C code or a subprocess is about to run.
// A real file that is made from now on is taken for theirs, and the run or else the TestMain
// that started them may really remove it. Otherwise its tidying up would leave the file behind.
func (l *Layer) NoteUnseen() {
	l.lock()
	defer l.unlock()
	if l.touched = true; l.unseenSince == 0 {
		l.unseenSince = coarseNow()
	}
}

func (l *Layer) isUnseenWork(p *place) bool {
	l.lookForC()
	return l.unseenSince != 0 && birthOf(p.real) >= l.unseenSince
}

// birthOf returns 0 if the file system does not say.
func birthOf(name string) int64 {
	const noFollow, wanted = 0x100, 0x800
	var x Statx
	text, folder := append([]byte(name), 0), WorkingDirectory
	_, _, errno := syscall.Syscall6(StatxCall, uintptr(folder), uintptr(unsafe.Pointer(&text[0])), noFollow, wanted, uintptr(unsafe.Pointer(&x)), 0)
	if errno != 0 || x.Mask&wanted == 0 {
		return 0
	}
	return x.Born.Seconds*1e9 + int64(x.Born.Nanoseconds)
}
