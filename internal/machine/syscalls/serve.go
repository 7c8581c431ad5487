//go:build linux && (amd64 || arm64)

package syscalls

import (
	"fmt"
	"os"
	"syscall"
	"unsafe"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/machine/layer"
	"github.com/racelab/racelab/internal/machine/process"
	"github.com/racelab/racelab/internal/model/trace"
)

// hooks is what the patched package syscall calls.
type hooks struct{}

func init() {
	process.NameFolder = nameFolder
	install()
}

// InWorld hears of each call that a goroutine of a world makes. frame is that of its caller in package syscall.
func (hooks) InWorld(raw rt.Syscall, frame unsafe.Pointer) rt.Syscall {
	w, r := sched.Current(), rowOf(&raw)
	w.BeforeSystemCall([...]trace.Op{reads: trace.OpSystemRead, acts: trace.OpSystem}[r.point], r.point != noPoint, frame)
	k, _ := sched.Attached[*kernel](w)
	if r == &unknown && k != nil && k.fileOf(raw.Args[0]) != nil {
		k.refuse(fmt.Sprint("system call ", raw.Trap), k.fileOf(raw.Args[0]).path())
	}
	if r == &unknown {
		return raw
	}
	c := &call{Syscall: raw, row: r, w: w, k: k}
	c.catchFaults((*call).passStages)
	return c.Syscall
}

func (c *call) passStages() {
	if c.Trap == syscall.SYS_FLOCK && c.int(1)&syscall.LOCK_UN == 0 {
		process.BeforeLock(c.Args[0])
	}
	followStreams(c)
	if !c.Done && c.k != nil {
		c.k.serve(c)
	}
	if !c.Done {
		reachRealFiles(c)
	}
	if !c.Done && c.row.process != nil {
		c.row.process(c)
	}
}

// Outside hears of the calls of other goroutines, in a confined process.
func (hooks) Outside(raw rt.Syscall) rt.Syscall {
	r := rowOf(&raw)
	if r.paths == nil && r.layer == nil && r.use&^layer.Writes == 0 || !isProgramCalling() {
		return raw
	}
	c := &call{Syscall: raw, row: r}
	c.catchFaults(reachRealFiles)
	return c.Syscall
}

// refuse ends a run that needs what a world cannot give. Outside one, the call can only fail.
func refuse(w *sched.World, why string) {
	if w != nil {
		w.Refuse(why)
		return
	}
	fmt.Fprintln(os.Stderr, "racelab: a call of this adopted test fails, because", why)
}

// syncsRealFile spares a call that would only wait for the machine's own disk.
// No program can see whether it did, and it takes longer than most runs.
func syncsRealFile(c *call) {
	var stat syscall.Stat_t
	if syscall.Fstat(c.int(0), &stat) != nil {
		return
	}
	if kind := stat.Mode & syscall.S_IFMT; kind == syscall.S_IFREG || kind == syscall.S_IFDIR {
		c.finish(0, nil)
	}
}
