package twin

import (
	"encoding/binary"
	"errors"
	"strings"
	"syscall"
	"unsafe"
)

// From <sys/sysctl.h> and <sys/proc_info.h>.
const (
	ctlKern, kernProcArgs2 = 1, 49
	procInfoCallPIDInfo    = 2

	procPIDShortBSDInfo, shortBSDInfoSize, parentOffset = 13, 64, 4
	procPIDVnodePathInfo, vnodePathInfoSize, cwdOffset  = 9, 2352, 152
)

func inspectProcess(pid int) (process, error) {
	args, errArgs := processArgs(pid)
	bsd, errParent := pidInfo(pid, procPIDShortBSDInfo, shortBSDInfoSize)
	paths, errDir := pidInfo(pid, procPIDVnodePathInfo, vnodePathInfoSize)
	cwd, _, _ := strings.Cut(string(paths[cwdOffset:]), "\x00")
	return process{parent: int(binary.NativeEndian.Uint32(bsd[parentOffset:])), args: args, dir: cwd},
		errors.Join(errArgs, errParent, errDir)
}

func pidInfo(pid, flavour, size int) ([]byte, error) {
	buf := make([]byte, size)
	_, _, errno := syscall.Syscall6(syscall.SYS_PROC_INFO, procInfoCallPIDInfo, uintptr(pid), uintptr(flavour), 0,
		uintptr(unsafe.Pointer(&buf[0])), uintptr(size))
	if errno != 0 {
		return buf, errno
	}
	return buf, nil
}

// processArgs reads a count, the executable's path, padding, and then the arguments.
func processArgs(pid int) ([]string, error) {
	mib := [...]int32{ctlKern, kernProcArgs2, int32(pid)}
	buf := make([]byte, 256<<10)
	size := uintptr(len(buf))
	_, _, errno := syscall.Syscall6(syscall.SYS___SYSCTL, uintptr(unsafe.Pointer(&mib)), uintptr(len(mib)),
		uintptr(unsafe.Pointer(&buf[0])), uintptr(unsafe.Pointer(&size)), 0, 0)
	if errno != 0 {
		return nil, errno
	}
	count := int(binary.NativeEndian.Uint32(buf))
	_, rest, _ := strings.Cut(string(buf[4:max(size, 4)]), "\x00")
	args := strings.Split(strings.TrimLeft(rest, "\x00"), "\x00")
	return args[:min(count, len(args))], nil
}
