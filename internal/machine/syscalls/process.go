//go:build linux && (amd64 || arm64)

package syscalls

import (
	"fmt"
	"os"
	"strings"
	"syscall"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/machine/layer"
	"github.com/racelab/racelab/internal/machine/process"
)

// This file has the calls that would act on the whole real process.

func refused(c *call) {
	refuse(c.w, "it calls "+c.row.name+", which would act on the real process or its machine")
	c.finish(0, syscall.EPERM)
}

// refusedIfSet is for a call that only asks, if an argument is 0.
func refusedIfSet(i int) func(*call) {
	return func(c *call) {
		if c.Args[i] != 0 {
			refused(c)
		}
	}
}

func ignored(c *call) { c.finish(0, nil) }

func exit(c *call) {
	c.w.Exit(c.int(0) & 0xff)
	ignored(c)
}

func getpid(c *call)  { c.finish(int64(process.Pid()), nil) }
func getppid(c *call) { c.finish(int64(process.ParentPid()), nil) }

func isSelf(pid int) bool { return pid == 0 || pid == process.Pid() || pid == os.Getpid() }

// getGroup answers that each process is a group and a session of its own.
func getGroup(c *call) {
	if pid := c.int(0); isSelf(pid) {
		getpid(c)
	} else if process.Simulated(pid) {
		c.finish(int64(pid), nil)
	}
}

// kill is for a call whose first argument is a pid.
func kill(signal int) func(*call) {
	return func(c *call) { sendSignal(c, c.int(0), c.int(signal)) }
}

func killThread(c *call) {
	pid := c.int(0)
	if syscall.Access(fmt.Sprint("/proc/self/task/", pid), 0) == nil {
		pid = process.Pid()
	}
	sendSignal(c, pid, c.int(1))
}

func sendSignal(c *call, pid, signal int) {
	if pid <= 0 && c.Trap != syscall.SYS_KILL {
		c.finish(0, syscall.EINVAL)
		return
	}
	rt.Leave() // it has points, and the race detector is to see it
	done, errno := process.Kill(pid, syscall.Signal(signal))
	rt.Enter()
	if done {
		c.finish(0, errorOf(errno))
	}
}

func disguiseMachine(result int) func(*call) {
	return func(c *call) { c.note(func(uintptr) { process.Disguise(c.Trap, c.pointer(result)) }) }
}

var umaskKey = process.SettingKey{Call: syscall.SYS_UMASK}

// realUmask reads what the call of that name could only change.
func realUmask() (mask uint64) {
	status, _ := os.ReadFile("/proc/self/status")
	_, rest, _ := strings.Cut(string(status), "Umask:")
	if _, err := fmt.Sscanf(rest, "%o", &mask); err != nil {
		return usualUmask
	}
	return mask
}

const usualUmask = 0o022

// diskUmask is the usual one until a process sets its own, so that a run is the same for every user.
func diskUmask() uint32 {
	if mask, isSet := process.Current().Setting(umaskKey); isSet {
		return uint32(mask[0])
	}
	return usualUmask
}

func setUmask(c *call) {
	p := process.ToChange()
	before, isSet := p.Setting(umaskKey)
	if !isSet {
		before[0] = realUmask()
	}
	p.Set(umaskKey, [2]uint64{uint64(c.Args[0] & 0o777)})
	c.finish(int64(before[0]), nil)
}

// masked applies a process's own umask to the mode in an argument, and undoes the real process's.
func masked(mode int) func(*call) {
	return func(c *call) {
		mask, isSet := process.Current().Setting(umaskKey)
		if !isSet {
			return
		}
		c.replace(mode, c.Args[mode]&^uintptr(mask[0]))
		folder, name := c.pathAt(c.row.paths[0])
		if folder != atWorkingDirectory && !strings.HasPrefix(name, "/") {
			name = layer.DescriptorLink(folder) + "/" + name
		}
		lost := uint32(uint64(c.Args[mode]) & realUmask())
		if lost == 0 || syscall.Access(name, 0) == nil {
			return
		}
		c.note(func(uintptr) {
			var st syscall.Stat_t
			if syscall.Stat(name, &st) == nil {
				_ = syscall.Chmod(name, st.Mode|lost) // the process owns what it has just made
			}
		})
	}
}

const noArgument = -1

func prlimit(c *call) {
	if isSelf(c.int(0)) {
		limit(c, 1, 2, 3)
	} else {
		refusedIfSet(2)(c)
	}
}

// limit remembers a process's resource limits, and enforces none. It takes the numbers of arguments.
func limit(c *call, resource, to, from int) {
	key := process.SettingKey{Call: syscall.SYS_SETRLIMIT, Which: c.Args[resource]}
	before, isSet := process.Current().Setting(key)
	if !isSet {
		var real syscall.Rlimit
		if err := syscall.Getrlimit(c.int(resource), &real); err != nil {
			c.finish(0, err)
			return
		}
		before = [2]uint64{real.Cur, real.Max}
	}
	if to != noArgument && c.Args[to] != 0 {
		const soft, hard = 0, 1
		switch wanted := *pointee[[2]uint64](c, to); {
		case wanted[soft] > wanted[hard]:
			c.finish(0, syscall.EINVAL)
			return
		case wanted[hard] > before[hard] && os.Geteuid() != 0:
			c.finish(0, syscall.EPERM)
			return
		default:
			process.ToChange().Set(key, wanted)
		}
	}
	if from != noArgument && c.Args[from] != 0 {
		*pointee[[2]uint64](c, from) = before
	}
	c.finish(0, nil)
}

// priority is getpriority and setpriority.
func priority(c *call) {
	const neutral = 20 // the kernel answers with this less the niceness
	key := process.SettingKey{Call: syscall.SYS_SETPRIORITY}
	value, isSet := process.Current().Setting(key)
	switch isSetting := c.Trap == syscall.SYS_SETPRIORITY; {
	case !isSelf(c.int(1)) && isSetting:
		refused(c)
	case !isSelf(c.int(1)):
	case isSetting:
		process.ToChange().Set(key, [2]uint64{uint64(neutral - min(max(c.int(2), -neutral), neutral-1))})
		ignored(c)
	case isSet:
		c.finish(int64(value[0]), nil)
	default:
		c.replace(1, 0)
	}
}

func prctl(c *call) {
	const setSubreaper, getSubreaper, setNoNewPrivileges, getNoNewPrivileges, setHugePages, getHugePages, setPtracer = 36, 37, 38, 39, 41, 42, 0x59616d61
	const getAuxiliaryVector, nameMemory = 0x41555856, 0x53564d41
	switch c.int(0) {
	case syscall.PR_GET_PDEATHSIG, syscall.PR_GET_DUMPABLE, syscall.PR_GET_KEEPCAPS, syscall.PR_GET_NAME, syscall.PR_GET_SECCOMP, syscall.PR_CAPBSET_READ,
		syscall.PR_GET_SECUREBITS, syscall.PR_GET_TIMERSLACK, getSubreaper, getNoNewPrivileges, getHugePages, getAuxiliaryVector, nameMemory:
	case syscall.PR_SET_PDEATHSIG, syscall.PR_SET_DUMPABLE, syscall.PR_SET_KEEPCAPS, syscall.PR_SET_NAME, syscall.PR_SET_TIMERSLACK,
		setSubreaper, setNoNewPrivileges, setHugePages, setPtracer:
		ignored(c)
	default:
		refused(c)
	}
}
