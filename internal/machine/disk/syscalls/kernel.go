//go:build linux && (amd64 || arm64)

package syscalls

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"syscall"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/machine/disk"
	"github.com/racelab/racelab/internal/machine/disk/filelock"
	"github.com/racelab/racelab/internal/machine/disk/tree"
	"github.com/racelab/racelab/internal/machine/hosts"
	"github.com/racelab/racelab/internal/model/trace"
)

// Supported reports whether disks can be simulated on this platform.
const Supported = true

// kernel is the sched.Device that holds a run's descriptors, locks and mappings.
type kernel struct {
	w      *sched.World
	mounts *disk.Mounts
	hosts  *hosts.Hosts

	processes   map[*sched.Node]*process // nil is the key of the test's own
	descriptors []descriptor             // by number, less firstDescriptor; no number is used twice
	owners      filelock.Owner           // handed out so far
	lockWaiters []*sched.Task
	mappings    []*mapping
	shared      []*os.File // behind mappings

	machine   hosts.Host // has the empty disks that stand for missing folders above a mount
	redirects [][]byte   // paths that the real kernel has been given in place of the program's
}

// process is one life of a node.
type process struct {
	owner filelock.Owner
	cwd   *openFile // nil unless it is on a disk
	first int       // none of kernel.descriptors before this one is its
}

// Install diverts the run's system calls, from now on.
func Install(w *sched.World) {
	sched.Attach(w, func(w *sched.World) *kernel {
		k := &kernel{w: w, mounts: disk.Of(w), hosts: hosts.Of(w), processes: map[*sched.Node]*process{}}
		k.machine = hosts.Host{Index: 1 << 20, Name: "machine"}
		rt.Shared().Syscall = k.serve
		return k
	})
}

// Crash implements sched.Device.
func (k *kernel) Crash(n *sched.Node) {
	p := k.processes[n]
	if p == nil {
		return
	}
	delete(k.processes, n)
	k.revokeMappings(p)
	for i := p.first; i < len(k.descriptors); i++ {
		if k.descriptors[i].process == p {
			k.close(i)
		}
	}
}

// EndRun implements sched.Device.
func (k *kernel) EndRun() {
	rt.Shared().Syscall = nil
	k.freeMappings()
}

func (k *kernel) newOwner() filelock.Owner {
	k.owners++
	return k.owners
}

// process returns the caller's.
func (k *kernel) process() *process {
	node := k.w.Running().Node
	if k.processes[node] == nil {
		k.processes[node] = &process{owner: k.newOwner(), first: len(k.descriptors)}
	}
	return k.processes[node]
}

// errReal is how a call says that the real kernel is to perform it after all.
var errReal = errors.New("the call is the real kernel's")

func (k *kernel) serve(raw rt.Syscall) rt.Syscall {
	s, known := specs[raw.Trap]
	if !known {
		if f := k.fileOf(raw.Args[0]); f != nil {
			k.refuse(fmt.Sprint("system call ", raw.Trap), f.path())
		}
		return raw
	}
	s = s.refine(raw.Trap, raw.Args)
	c := &call{Syscall: raw, k: k, spec: s}
	if !c.concernsDisk() {
		return c.Syscall
	}
	if s.effect != none {
		k.w.DiskCalls.Begin(k.w, [...]trace.Op{looks: trace.OpDiskRead, locks: trace.OpDisk, changes: trace.OpDisk}[s.effect])
		defer k.w.DiskCalls.End(k.w)
		k.w.Enter() // tells exhaustive search that the step after the point has effects
		k.w.Leave()
	}
	if s.effect == changes {
		k.mounts.BeforeChange()
	}
	c.finish(c.perform())
	return c.Syscall
}

// perform turns a fault in the program's memory into EFAULT, as the kernel does.
func (c *call) perform() (result int64, err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		switch value := recover().(type) {
		case nil:
		case interface{ Addr() uintptr }, nullPointer:
			err = syscall.EFAULT
		default:
			panic(value)
		}
	}()
	if len(c.spec.descriptors) > 0 {
		c.file = c.k.fileOf(c.Args[c.spec.descriptors[0]])
		if c.file == nil && len(c.spec.descriptors) == 1 {
			return 0, syscall.EBADF
		}
	}
	return c.spec.serve(c)
}

func (c *call) finish(result int64, err error) {
	var outside tree.Outside
	var errno syscall.Errno
	switch {
	case err == nil:
		c.Done, c.Result = true, uintptr(result)
	case errors.As(err, &errno):
		c.Done, c.Result, c.Errno = true, ^uintptr(0), uintptr(errno)
	case errors.As(err, &outside) && len(c.spec.paths) == 1:
		c.redirect(c.spec.paths[0], string(outside))
	case outside != "":
		c.finish(0, syscall.EXDEV)
	}
}

// refuse ends the exploration. It returns only if there is no goroutine to stop.
func (k *kernel) refuse(what, path string) {
	k.w.Misuse("simdisk: %s is not simulated, and the program used it on %s; keep that file outside the mount", what, path)
}
