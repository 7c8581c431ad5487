package process

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
	"unsafe"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/sched"
)

// This file invents the parts of /proc that monitoring code reads.

// Every machine seems the same, and half of its memory and disk are free.
const (
	machineBytes = 16 << 30
	diskBytes    = 1 << 40
	virtualBytes = 1 << 30 // of each process
	mostFiles    = 1 << 20

	upBefore   = time.Hour // the run begins
	clockTicks = 100       // in a second
)

func uptime(w *sched.World) time.Duration { return upBefore + w.Now() }

// splitProc returns the process that a name below /proc is about, if it is a
// live one of the world, and the rest of the name.
func splitProc(name string) (life *sched.Life, rest string, ok bool) {
	below, ok := strings.CutPrefix(name, "/proc/")
	if !ok {
		return nil, "", false
	}
	who, rest, _ := strings.Cut(below, "/")
	pid := realPid
	if who != "self" {
		pid, _ = strconv.Atoi(who) // 0 is not simulated
	}
	if !Simulated(pid) {
		return nil, "", false
	}
	life, ok = find(sched.Current(), pid)
	return life, strings.TrimSuffix(rest, "/"), ok
}

// descriptorsDir stands in for /proc/self/fd, whose size would be the real count.
const descriptorsDir = "/proc/self/fdinfo"

// Path leads from any simulated process's folder to the real one's.
func (osHooks) Path(name string) string {
	switch _, rest, ok := splitProc(name); {
	case !ok:
		return name
	case rest == "fd":
		return descriptorsDir
	case strings.HasPrefix(name, "/proc/self"):
		return name
	default:
		return "/proc/self/" + rest
	}
}

// Invent returns an open file, or nil if the name is not one that it makes up. A directory has a listing.
func (h osHooks) Invent(name string) (f *os.File, listing []string) {
	if !strings.HasPrefix(name, "/proc/") {
		return nil, nil
	}
	ps, p := enter()
	defer rt.Leave()
	text := machineFile(ps.w, name)
	if life, rest, ok := splitProc(name); ok && rest == "fd" {
		listing = ps.files.numbers(ps.of(life))
		f, _ = os.Open(descriptorsDir) // without one, the caller goes on to the same error
	} else if ok {
		text = processFile(life, rest)
	}
	if text != "" {
		f = fileOf(text)
	}
	if f != nil {
		ps.files.add(f.Fd(), &descriptor{owner: p, file: f})
	}
	return f, listing
}

func (fs *files) numbers(p *Process) []string {
	numbers := []string{"0", "1", "2"}
	for fd, d := range fs.open {
		if d.owner == p && !d.hidden {
			numbers = append(numbers, strconv.Itoa(int(fd)))
		}
	}
	slices.Sort(numbers)
	return numbers
}

// memfdCreate is the system call's number, which package syscall lacks.
var memfdCreate = map[string]uintptr{"amd64": 319, "arm64": 279, "riscv64": 279, "loong64": 279, "ppc64le": 360, "s390x": 350}[runtime.GOARCH]

// fileOf returns a file in memory, or nil if the kernel will not make one.
func fileOf(text string) *os.File {
	if memfdCreate == 0 {
		return nil
	}
	const closeOnExec = 1
	fd, _, errno := syscall.Syscall(memfdCreate, uintptr(unsafe.Pointer(unsafe.StringData("proc\x00"))), closeOnExec, 0)
	if errno != 0 {
		return nil
	}
	f := os.NewFile(fd, "")
	if _, err := f.WriteAt([]byte(text), 0); err != nil {
		_ = f.Close()
		return nil
	}
	return f
}

func machineFile(w *sched.World, name string) string {
	switch name {
	case "/proc/stat":
		const idle = " 0 0 0 0 0 0 0 0 0 0\n"
		text := "cpu " + idle
		count, _ := w.CPUs()
		for cpu := range count {
			text += "cpu" + strconv.Itoa(cpu) + idle
		}
		booted := time.Unix(0, rt.Epoch+rt.Shared().Ahead).Add(-upBefore).Unix()
		return text + fmt.Sprintf("ctxt 0\nbtime %d\nprocesses 1\nprocs_running 1\nprocs_blocked 0\n", booted)
	case "/proc/uptime":
		return fmt.Sprintf("%.2f 0.00\n", uptime(w).Seconds())
	case "/proc/loadavg":
		return fmt.Sprintf("0.00 0.00 0.00 1/1 %d\n", bodyPid)
	case "/proc/meminfo":
		return fmt.Sprintf("MemTotal: %d kB\nMemFree: %d kB\nMemAvailable: %[2]d kB\nBuffers: 0 kB\nCached: 0 kB\nSwapTotal: 0 kB\nSwapFree: 0 kB\n",
			machineBytes>>10, machineBytes>>11)
	}
	return ""
}

func processFile(life *sched.Life, name string) string {
	page, pid := os.Getpagesize(), pidOf(life)
	switch name {
	case "stat":
		started := upBefore
		if life != nil {
			started += life.Began
		}
		// After the name: state, parent, group, session, 13 counters, threads, a timer, start, sizes, and 28 more.
		return fmt.Sprintf("%d (%s) S %d %[1]d %[1]d%[4]s %d 0 %d %d %d%s\n", pid, strings.Join(strings.Fields(nameOf(life)), "_"), parentPid(life),
			strings.Repeat(" 0", 13), numThreads, started/(time.Second/clockTicks), virtualBytes, totalBytes/page, strings.Repeat(" 0", 28))
	case "statm":
		return fmt.Sprintf("%d %d 0 0 0 0 0\n", virtualBytes/page, totalBytes/page)
	case "status":
		return fmt.Sprintf("Name:\t%s\nState:\tS (sleeping)\nTgid:\t%d\nPid:\t%[2]d\nPPid:\t%d\nVmPeak:\t%d kB\nVmSize:\t%[4]d kB\nVmHWM:\t%d kB\nVmRSS:\t%[5]d kB\nThreads:\t%d\n",
			nameOf(life), pid, parentPid(life), virtualBytes>>10, totalBytes>>10, numThreads)
	case "limits":
		const row = "%-25s %-20v %-20v %s\n"
		return fmt.Sprintf(row, "Limit", "Soft Limit", "Hard Limit", "Units") +
			fmt.Sprintf(row, "Max open files", mostFiles, mostFiles, "files") +
			fmt.Sprintf(row, "Max address space", "unlimited", "unlimited", "bytes")
	case "io":
		return "rchar: 0\nwchar: 0\nsyscr: 0\nsyscw: 0\nread_bytes: 0\nwrite_bytes: 0\ncancelled_write_bytes: 0\n"
	case "net/netstat":
		return "IpExt: InOctets OutOctets\nIpExt: 0 0\n"
	}
	return ""
}
