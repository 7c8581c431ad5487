package twin

import (
	"errors"
	"path/filepath"
	"syscall"
	"unsafe"
)

var (
	ntQueryInformationProcess = syscall.NewLazyDLL("ntdll.dll").NewProc("NtQueryInformationProcess")
	readProcessMemory         = syscall.NewLazyDLL("kernel32.dll").NewProc("ReadProcessMemory")
)

// The leading fields of PROCESS_BASIC_INFORMATION, PEB, RTL_USER_PROCESS_PARAMETERS and UNICODE_STRING.
type (
	basicInformation struct{ _, peb, _, _, _, parent uintptr }
	environmentBlock struct{ _, _, _, _, parameters uintptr }
	userParameters   struct {
		_           [4]uint32
		_           [5]uintptr
		dir         remoteString
		_           uintptr
		_, _        remoteString
		commandLine remoteString
	}
	remoteString struct {
		bytes, _ uint16
		address  uintptr
	}
)

func inspectProcess(pid int) (process, error) {
	const processVMRead = 0x10
	handle, err := syscall.OpenProcess(syscall.PROCESS_QUERY_INFORMATION|processVMRead, false, uint32(pid))
	if err != nil {
		return process{}, err
	}
	defer func() { _ = syscall.CloseHandle(handle) }()
	var (
		basic  basicInformation
		block  environmentBlock
		params userParameters
	)
	status, _, _ := ntQueryInformationProcess.Call(uintptr(handle), 0, uintptr(unsafe.Pointer(&basic)), unsafe.Sizeof(basic), 0)
	ok := status == 0
	read := func(address uintptr, into unsafe.Pointer, size uintptr) {
		done, _, _ := readProcessMemory.Call(uintptr(handle), address, uintptr(into), size, 0)
		ok = ok && done != 0
	}
	text := func(s remoteString) []uint16 {
		buf := make([]uint16, s.bytes/2+1)
		read(s.address, unsafe.Pointer(&buf[0]), uintptr(s.bytes))
		return buf
	}
	read(basic.peb, unsafe.Pointer(&block), unsafe.Sizeof(block))
	read(block.parameters, unsafe.Pointer(&params), unsafe.Sizeof(params))
	dir, commandLine := text(params.dir), text(params.commandLine)
	if !ok {
		return process{}, errors.New("cannot read the process's parameters")
	}

	var count int32
	argv, err := syscall.CommandLineToArgv(&commandLine[0], &count)
	if err != nil {
		return process{}, err
	}
	defer func() { _, _ = syscall.LocalFree(syscall.Handle(unsafe.Pointer(argv))) }()
	p := process{parent: int(basic.parent), dir: filepath.Clean(syscall.UTF16ToString(dir))}
	for _, arg := range argv[:count] {
		p.args = append(p.args, syscall.UTF16ToString(arg[:]))
	}
	return p, nil
}
