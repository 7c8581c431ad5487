package globals

import (
	"unsafe"

	"github.com/racelab/racelab/internal/build/rt"
)

const (
	// An image up to this size is compared in less time than a few steps take, so every run is exact.
	smallImage = 32 << 10

	// The first runs find most of what runs change, and each quick one among them would have to be repeated.
	exactRuns = 4
)

// Process is the body's goroutines, or one life of a node. Later runs reuse its memory.
type Process struct {
	ID int // from 1 in each run

	// StandIns are the process's own timers and semaphores, by the address in the image that they stand for.
	StandIns map[unsafe.Pointer]unsafe.Pointer

	// versions[i] is its version of Image.hot[i] while another process runs. The list may be shorter.
	versions []version

	booted bool
}

// Boot reports whether this is its first call in a run.
func (p *Process) Boot() (first bool) {
	first, p.booted = !p.booted, true
	return first
}

// StandIn returns the process's own timer or semaphore for one in the image, and else nil.
func (im *Image) StandIn(p *Process, object unsafe.Pointer) unsafe.Pointer {
	own := p.StandIns[object]
	if own == nil && im.Holds(uintptr(object)) { // timers are there from the start, so this is a semaphore
		own = unsafe.Pointer(new(uint32))
		p.StandIns[object] = own
	}
	return own
}

type version struct {
	contents
	changed bool // or else the chunk is pristine, whatever contents holds
}

func (v *version) of(c *chunk) *contents {
	if v.changed {
		return &v.contents
	}
	return &c.pristine
}

// exchange is the state of one run.
type exchange struct {
	processes []*Process // the spare capacity holds those of earlier runs
	current   *Process   // whose variables are in memory
	runs      int
	quick     bool
	unchecked bool // the token has changed processes since the cold chunks were last compared
	mixed     bool // a process may have seen another's change
}

// BeginRun returns the first process. If it may be quick, the run may have to be repeated; see EndRun.
func (im *Image) BeginRun(mayBeQuick bool) *Process {
	im.runs++
	im.quick = mayBeQuick && im.runs > exactRuns && len(im.pristine) > smallImage && !rt.RaceEnabled
	im.mixed = false
	im.current = im.NewProcess()
	im.forgetAccesses()
	return im.current
}

// NewProcess returns one whose variables are pristine.
func (im *Image) NewProcess() *Process {
	n := len(im.processes)
	if n == cap(im.processes) {
		im.processes = append(im.processes, nil)
	}
	im.processes = im.processes[:n+1]
	if im.processes[n] == nil {
		im.processes[n] = &Process{ID: n + 1, StandIns: map[unsafe.Pointer]unsafe.Pointer{}}
	}
	return im.processes[n]
}

// Enter puts a process's variables in memory, in place of another's.
func (im *Image) Enter(to *Process) {
	if im.quick {
		im.unchecked = true
	} else {
		im.heatChanged()
	}
	mine, theirs := im.versionsOf(im.current), im.versionsOf(to)
	for i, c := range im.hot {
		old, next := &mine[i], &theirs[i]
		if c.differsFrom(old.of(c)) {
			old.changed = true
			c.save(&old.contents)
		}
		if old.changed || next.changed {
			c.load(next.of(c))
		}
	}
	im.current = to
	im.forgetAccesses()
}

func (im *Image) versionsOf(p *Process) []version {
	if missing := len(im.hot) - len(p.versions); missing > 0 {
		p.versions = append(p.versions, make([]version, missing)...)
	}
	return p.versions
}

// Fidelity says how far a run kept its processes apart.
type Fidelity uint8

const (
	Exact    Fidelity = iota
	Probable          // a quick run, which would miss a change to a cold chunk that was undone again
	Mixed             // a quick run that changed a cold chunk
)

// EndRun puts the image back.
func (im *Image) EndRun() Fidelity {
	im.heatChanged()
	for _, c := range im.hot {
		if c.changed() {
			c.load(&c.pristine)
		}
	}
	several := len(im.processes) > 1
	for _, p := range im.processes {
		clear(p.StandIns)
		p.booted = false
		for i := range p.versions {
			v := &p.versions[i]
			v.changed = false
			clear(v.pointers) // for the collector
		}
	}
	im.processes, im.current = im.processes[:0], nil
	switch {
	case im.mixed:
		return Mixed
	case im.quick && several:
		return Probable
	}
	return Exact
}
