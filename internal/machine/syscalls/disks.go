//go:build linux && (amd64 || arm64)

package syscalls

import (
	"errors"
	"os"
	"path"
	"slices"
	"syscall"

	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/machine/disk"
	"github.com/racelab/racelab/internal/machine/disk/filelock"
	"github.com/racelab/racelab/internal/machine/hosts"
	"github.com/racelab/racelab/internal/model/trace"
)

// Supported reports whether disks can be simulated on this platform.
const Supported = true

// kernel is the sched.Device that holds the descriptors, locks and mappings of a run's disks.
type kernel struct {
	w      *sched.World
	mounts *disk.Mounts
	hosts  *hosts.Hosts

	descriptors []descriptor   // by number, less firstDescriptor; no number is used twice
	owners      filelock.Owner // of open files, handed out so far
	lockWaiters []*sched.Task
	mappings    []*mapping
	shared      []*os.File // behind mappings

	stores         *storeWatch // nil until a file is mapped for writing
	writebacks     int
	stopWritebacks func()

	machine hosts.Host // has the empty disks that stand for missing folders above a mount
}

// Install lets the run's disks serve its system calls, from now on.
func Install(w *sched.World) {
	sched.Attach(w, func(w *sched.World) *kernel {
		return &kernel{w: w, mounts: disk.Of(w), hosts: hosts.Of(w), machine: hosts.Host{Index: 1 << 20, Name: "machine"}}
	})
}

// Crash implements sched.Device.
func (k *kernel) Crash(n *sched.Node) {
	k.revokeMappings(n.Life())
	for i := range k.descriptors {
		if k.descriptors[i].life == n.Life() {
			k.close(i)
		}
	}
}

// EndRun implements sched.Device.
func (k *kernel) EndRun() { k.freeMappings() }

func (k *kernel) newOwner() filelock.Owner {
	k.owners++
	return k.owners
}

// lockOwner stands for a process, and is no open file's.
func lockOwner(life *sched.Life) filelock.Owner {
	if life == nil {
		return -1
	}
	return filelock.Owner(-1 - life.Serial)
}

func (k *kernel) caller() *sched.Life { return k.w.Running().Life() }

// errReal is how a call says that the real kernel is to perform it after all.
var errReal = errors.New("the call is the real kernel's")

// serve performs a call that concerns a disk, unless that is the real kernel's after all.
func (k *kernel) serve(c *call) {
	r := c.row
	if !c.concernsDisk() {
		return
	}
	if r.effect != none {
		k.w.BeginDiskCall([...]trace.Op{looks: trace.OpDiskRead, locks: trace.OpDisk, changes: trace.OpDisk}[r.effect])
		defer k.w.EndDiskCall()
		k.w.Enter() // tells exhaustive search that the step after the point has effects
		k.w.Leave()
		if k.w.Observed() {
			defer c.noteFile()()
		}
	}
	if r.paths != nil && !c.endsOnDisk() { // only now, since others may have changed the links meanwhile
		return
	}
	if r.disk == nil {
		k.refuse(r.name, c.path())
		c.finish(0, syscall.ENOSYS)
		return
	}
	if r.effect == changes {
		k.mounts.BeforeChange()
	}
	if len(r.descriptors) > 0 {
		if c.file = k.fileOf(c.Args[r.descriptors[0]]); c.file == nil && len(r.descriptors) == 1 {
			c.finish(0, syscall.EBADF)
			return
		}
	}
	if result, err := r.disk(c); err != errReal {
		c.finish(result, err)
	}
}

func (c *call) concernsDisk() bool {
	if c.row.concerns != nil {
		return c.row.concerns(c)
	}
	ours := slices.ContainsFunc(c.row.descriptors, func(i int) bool { return isSimulated(c.Args[i]) })
	for i, arg := range c.row.paths {
		c.targets[i] = c.route(arg)
		ours = ours || c.targets[i] != target{}
	}
	return ours
}

// path names what a call is about, for a message.
func (c *call) path() string {
	for _, i := range c.row.descriptors {
		if f := c.k.fileOf(c.Args[i]); f != nil {
			return f.path()
		}
	}
	if t := c.targets[0]; t.disk != nil {
		return path.Join(t.disk.Tree.Dir, t.from.Path(), t.rest)
	}
	return "a closed descriptor"
}

// refuse ends the exploration. It returns only if there is no goroutine to stop.
func (k *kernel) refuse(what, path string) {
	k.w.Misuse("simdisk: %s is not simulated, and the program used it on %s; keep that file outside the mount", what, path)
}
