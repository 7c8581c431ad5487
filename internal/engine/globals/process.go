package globals

import (
	"math"
	"unsafe"

	"github.com/racelab/racelab/internal/build/rt"
)

const (
	// The first runs find most of what runs change, and each quick one among them would have to be repeated.
	exactRuns = 4

	// A quick run may compare so many pages at its exchanges, and one more for every so many
	// steps. Those grow with each run that finds nothing new, since a find holds for all later runs.
	pagesPerRun                         = 256
	leastStepsPerPage, mostStepsPerPage = 16, 128

	// Asking which pages were written takes as long as comparing so many.
	pagesPerQuestion = 8

	// Runs that each change other pieces would make exchanges ever slower. So all
	// cool once there are this many more than twice what the exact runs found.
	sparePieces = 512
)

// Process is the body's goroutines, or one life of a node. Later runs reuse its memory.
type Process struct {
	ID int // from 1 in each run

	// StandIns are the process's own timers and semaphores, by the address in the image that they stand for.
	StandIns map[unsafe.Pointer]unsafe.Pointer

	values values

	aliases *byte // see alias.go
	booted  bool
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

// exchange is the state of the runs.
//
// An exact run compares all memory at every exchange. A quick one does so as
// often as it can afford, and whenever there is a reason to: the user's own code has
// written there, or a goroutine has stopped at a line where few have before.
type exchange struct {
	processes      []*Process // of this run; the spare capacity holds those of earlier ones
	pristineValues values
	current        *Process // whose variables are in memory
	runs           int      // since the pieces last cooled
	mostHot        int
	quietRuns      int            // since a piece last became hot
	stops          [1 << 14]uint8 // how often goroutines have stopped at a site, by its hash

	quick     bool
	spent     int     // pages that this run has compared
	due       bool    // there is a reason to compare at the next exchange
	coldWrite uintptr // the last address that was one
	unchecked bool    // the token has changed processes since all memory was last compared
	skipped   bool    // that has been so in this run
	mixed     bool    // a process may have seen another's change
}

// BeginRun returns the first process. If it may be quick, the run may have to be repeated; see EndRun.
func (im *Image) BeginRun(mayBeQuick bool) *Process {
	if im.runs == exactRuns {
		im.mostHot = 2*len(im.hot.all) + sparePieces
	} else if im.runs > exactRuns && len(im.hot.all) > im.mostHot {
		im.cool()
		im.runs, im.processes, im.pristineValues = 0, nil, values{}
	}
	im.runs++
	im.quietRuns++
	im.quick = mayBeQuick && im.runs > exactRuns && !rt.RaceEnabled
	im.spent, im.unchecked, im.skipped, im.mixed = 0, false, false, false
	im.current, inUse = im.NewProcess(), im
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
	if n > 0 {
		rt.Shared().Heed = heed
	}
	return im.processes[n]
}

// Stopped tells of a goroutine that has lost the token at a site.
func (im *Image) Stopped(site uint64) {
	if n := &im.stops[site%uint64(len(im.stops))]; *n < math.MaxUint8 {
		*n++
		im.due = im.due || *n&(*n-1) == 0
	}
}

// Enter puts a process's variables in memory, in place of another's, after so many steps of the run.
func (im *Image) Enter(to *Process, steps int) {
	stepsPerPage := min(leastStepsPerPage*(1+im.quietRuns/2), mostStepsPerPage)
	// The first exchange follows writes that nobody heeded.
	im.leave(&to.values, !im.quick || im.due || im.spent == 0 || im.spent+len(im.suspects) < pagesPerRun+steps/stepsPerPage)
	im.current = to
	im.takeAliases(to)
}

// leave ends the turn of the current process, and puts the given values in memory.
// If thorough, it also looks for changes of which there was no sign.
func (im *Image) leave(to *values, thorough bool) {
	if thorough {
		im.WillChange(im.coldWrite) // even if it has the same value as before
		im.spent += im.heatChanged() + pagesPerQuestion
	}
	im.judgeTouches()
	from := &im.current.values
	if thorough {
		im.swap(from, &im.pristineValues)
		before := im.finds
		for i := range im.hot.all {
			if im.hot.all[i].isChanged() {
				im.addCells(pieceID(i+1), from)
			}
		}
		im.mixed = im.mixed || im.unchecked && im.finds > before
		from, im.due = &im.pristineValues, false
	}
	im.swap(from, to)
	im.unchecked, im.skipped = !thorough, im.skipped || !thorough
}

// DropStaleValues forgets what the running process's variables held when it last lost the token.
func (im *Image) DropStaleValues() { im.current.values.reset() }

// Fidelity says how far a run kept its processes apart.
type Fidelity uint8

const (
	Exact    Fidelity = iota
	Probable          // a quick run, which would miss a change that gave no sign, and was undone again
	Mixed             // a quick run that made such a change
)

// Finds grows whenever a run is seen to change memory that none had.
func (im *Image) Finds() int {
	if im == nil {
		return 0
	}
	return im.finds
}

// EndRun puts the image back, unless the body's variables are to stay as they are. No run may then follow.
func (im *Image) EndRun(stay bool) Fidelity {
	to := &im.pristineValues
	if stay {
		to = &im.current.values
	}
	im.leave(to, true)
	im.endLooks()
	im.compareShared()
	for _, p := range im.processes {
		clear(p.StandIns)
		p.booted = false
		p.values.reset()
	}
	im.processes, im.current = im.processes[:0], nil
	rt.Shared().Heed, rt.Shared().Alias, inUse = nil, nil, nil
	switch {
	case im.mixed:
		return Mixed
	case im.skipped:
		return Probable
	}
	return Exact
}
