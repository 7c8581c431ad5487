package process

import (
	"os"

	"github.com/racelab/racelab/internal/build/rt"
)

// files holds what the processes of a run have open. Its maps are nil until they are needed.
type files struct {
	open     map[uintptr]*descriptor // by the machine's number
	mappings []mapping
	locks    int  // calls of flock
	lockWait bool // a goroutine has had to wait for a file lock
}

// descriptor has a file or a root, or neither if a system call made it.
type descriptor struct {
	owner *Process // nil once that has ended
	file  *os.File
	root  *os.Root
	id    fileID // of a bare descriptor, to notice that it was closed unseen
	pipe  bool   // both ends were made in the world

	lockedAt int // which of the run's calls of flock was its last, from 1

	stream Stream // what it is a duplicate of, if anything
	hidden bool   // the engine holds it for its owner, who does not know its number

	// A sync.Once opened it, perhaps for later runs too. It loses its locks with
	// its owner, but only the collector closes it.
	lasting bool
}

// mapping is of a file, or under fresh globals of anonymous memory too.
type mapping struct {
	owner        *Process
	addr, length uintptr
}

func (fs *files) add(fd uintptr, d *descriptor) {
	if fs.open == nil {
		fs.open = map[uintptr]*descriptor{}
	}
	fs.open[fd] = d
}

// Opened hears of a file that package os has opened.
func (osHooks) Opened(fd uintptr, f *os.File, pipe bool) {
	ps, p := enter()
	d := &descriptor{owner: p, file: f, pipe: pipe, lasting: callers().inOnce}
	if earlier := ps.files.open[fd]; earlier != nil {
		d.stream = earlier.stream // it is /dev/stdout, or the like
	}
	ps.files.add(fd, d)
	rt.Leave()
}

// OpenedRoot is Opened for an os.Root.
func (osHooks) OpenedRoot(fd uintptr, r *os.Root) {
	ps, p := enter()
	ps.files.add(fd, &descriptor{owner: p, root: r, lasting: callers().inOnce})
	rt.Leave()
}

// Wrapped hears of os.NewFile. Only a descriptor that the world opened is the world's to close.
func (osHooks) Wrapped(fd uintptr, f *os.File) {
	if ps, _ := look(); ps != nil {
		if d := ps.files.open[fd]; d != nil && d.bare() {
			d.file = f
		}
	}
	rt.Leave()
}

// Closed hears that a file is being closed.
func (osHooks) Closed(fd uintptr) {
	if ps, _ := look(); ps != nil {
		ps.pipes.forgetDead(ps.w) // a failed run's cleanup would wait for them
		ps.closed(fd)
	}
	rt.Leave()
}

func (ps *processes) closed(fd uintptr) {
	delete(ps.files.open, fd)
	delete(ps.pipes.deadlines, fd)
	if ps.files.lockWait {
		ps.w.FileUsed()
	}
}

func (d *descriptor) bare() bool { return d.file == nil && d.root == nil }

// release lets go of what a process held. The test may still have its addresses
// and bare descriptors, so those stay taken, by nothing, until the run ends.
func (fs *files) release(p *Process) {
	for _, m := range fs.mappings {
		if m.owner == p {
			m.blank()
		}
	}
	for fd, d := range fs.open {
		if d.owner != p {
			continue
		}
		if d.bare() && !d.lasting {
			d.owner = nil
			d.blank(fd)
			continue
		}
		delete(fs.open, fd)
		d.close(fd)
	}
}

func (fs *files) closeAll() {
	for _, m := range fs.mappings {
		m.unmap()
	}
	for fd, d := range fs.open {
		d.close(fd)
	}
}

// close has nobody to tell of an error.
func (d *descriptor) close(fd uintptr) {
	switch {
	case d.lasting:
		d.unlock(fd)
	case d.file != nil:
		drop(d.file)
	case d.root != nil:
		_ = d.root.Close()
	default:
		d.closeBare(fd)
	}
}
