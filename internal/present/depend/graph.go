// Package depend works out which rows of a trace depend on which. A row is an
// index into its Steps.
//
// A trace does not say what a goroutine did with a value, so a row depends on all
// that its goroutine did before. Where the trace is silent, the answer errs
// towards keeping a row.
package depend

import (
	"cmp"
	"path"
	"slices"

	"github.com/racelab/racelab/internal/model/trace"
)

// None stands for a row that the trace lacks.
const None = -1

// Graph gives each row the earlier ones that it depends on directly.
type Graph struct {
	steps  []trace.Step
	causes []int32 // those of row i are causes[starts[i]:starts[i+1]]
	starts []int32

	failure int // or the number of rows, if there is none

	// These are by a message's Link.
	sent, delivered map[int]int
}

// Of returns the graph of a trace.
func Of(t *trace.Trace) *Graph {
	g := &Graph{steps: t.Steps, starts: make([]int32, 1, len(t.Steps)+1), sent: map[int]int{}, delivered: map[int]int{}}
	if g.failure = slices.IndexFunc(t.Steps, func(s trace.Step) bool { return s.Op == trace.OpFail }); g.failure < 0 {
		g.failure = len(t.Steps)
	}
	b := newBuilder(g, t)
	for row := range t.Steps {
		b.add(row)
		g.starts = append(g.starts, int32(len(g.causes)))
	}
	return g
}

func (g *Graph) causesOf(row int) []int32 { return g.causes[g.starts[row]:g.starts[row+1]] }

// Row returns that of step n, or None.
func (g *Graph) Row(n int) int {
	row, found := slices.BinarySearchFunc(g.steps, n, func(s trace.Step, n int) int { return cmp.Compare(s.N, n) })
	if !found || g.steps[row].Op.Is(trace.Annotates) {
		return None
	}
	return row
}

// Request returns the row that sent the request which a message replies to, or None.
func (g *Graph) Request(reply int) int { return lookUp(g.sent, g.steps[reply].Answers) }

func lookUp[K comparable](rows map[K]int, key K) int {
	if row, ok := rows[key]; ok {
		return row
	}
	return None
}

// file names a file, or with listing set, the entries of a folder. The zero file stands for all real ones.
type file struct {
	host, path string
	listing    bool
}

// builder remembers, for each thing that a row may depend on, the last row that changed it.
type builder struct {
	*Graph
	buffered map[int]bool

	latest  []int // by goroutine
	settled []int // by goroutine: its last Settle
	objects map[int]int
	files   map[file]int
	read    map[int][]int // deliveries, by the N of the step that reads them
	met     map[int]int   // the wait that a row ended by sending or receiving

	clock, cancel int
	sleeper       int // the goroutine whose sleeps stand in for reads of plain memory, if any
}

func newBuilder(g *Graph, t *trace.Trace) *builder {
	noRows := func() []int { return slices.Repeat([]int{None}, len(t.Goroutines)) }
	b := &builder{
		Graph: g, buffered: t.Buffered, latest: noRows(), settled: noRows(),
		objects: map[int]int{}, files: map[file]int{}, read: map[int][]int{}, met: map[int]int{},
		clock: None, cancel: None, sleeper: trace.World,
	}
	hasAccesses := slices.ContainsFunc(t.Steps, func(s trace.Step) bool { return s.Op.Is(trace.Accesses) })
	if g.failure < len(t.Steps) && !hasAccesses {
		b.sleeper = t.Steps[g.failure].Goroutine
	}
	b.findMeetings(noRows())
	return b
}

// findMeetings looks ahead, since a trace names a waker only once the woken goroutine runs.
func (b *builder) findMeetings(waits []int) {
	for row, s := range b.steps {
		switch {
		case s.Goroutine == trace.World:
		case s.Blocked && s.Op.Is(trace.Transfers|trace.Selects):
			waits[s.Goroutine] = row
		case s.Op == trace.OpResume:
			if wait, waker := waits[s.Goroutine], b.Row(s.Cause); wait != None && waker > wait {
				if op := b.steps[waker].Op; op != trace.OpClose && op != trace.OpCancel {
					b.met[waker] = wait
				}
			}
			waits[s.Goroutine] = None
		}
	}
}

func (b *builder) dependOn(rows ...int) {
	for _, row := range rows {
		if row != None && row < len(b.starts)-1 {
			b.causes = append(b.causes, int32(row))
		}
	}
}

func (b *builder) add(row int) {
	s := &b.steps[row]
	switch s.Op {
	case trace.OpDelivery: // which is the host's doing, even where the sender's goroutine makes it
		b.dependOn(lookUp(b.sent, s.Link))
		b.delivered[s.Link] = row
		b.read[s.ReadBy] = append(b.read[s.ReadBy], row)
		return
	case trace.OpMessage:
		b.sent[s.Link] = row
		if row > 0 && b.steps[row-1].Op == trace.OpDelivery { // a host's answer, such as "connected"
			b.dependOn(row - 1)
		}
	case trace.OpTime, trace.OpStall:
		b.clock = row
	}
	if s.Op.Is(trace.Resumes) && s.Goroutine != trace.World {
		b.addWaking(row)
	}
	if !s.Op.Is(trace.Annotates) {
		b.dependOn(b.read[s.N]...)
		b.dependOn(lookUp(b.met, row))
	}
	if s.Goroutine != trace.World {
		b.dependOn(b.latest[s.Goroutine])
		b.latest[s.Goroutine] = row
	}
	b.addObject(row, s.Object)
	for _, channel := range s.Cases {
		b.addObject(row, channel)
	}
	b.addFiles(row)
	for _, n := range s.Lost {
		b.dependOn(b.Row(n))
	}
}

func (b *builder) addWaking(row int) {
	s := &b.steps[row]
	switch {
	case s.Link != 0:
		b.dependOn(lookUp(b.delivered, s.Link))
	case s.Cause != 0:
		b.dependOn(b.Row(s.Cause))
	default:
		b.dependOn(b.clock)
	}
	// A test waits like this for what others do to its variables, which most runs do not record.
	switch wait := b.latest[s.Goroutine]; {
	case wait == None:
	case b.steps[wait].Op == trace.OpSettle:
		b.dependOnAllSince(b.settled[s.Goroutine])
		b.settled[s.Goroutine] = row
	case b.steps[wait].Op == trace.OpSleep && s.Goroutine == b.sleeper:
		b.dependOnAllSince(wait)
	}
}

func (b *builder) dependOnAllSince(since int) {
	for _, row := range b.latest {
		if row > since {
			b.dependOn(row)
		}
	}
}

func (b *builder) addObject(row, object int) {
	if object == 0 {
		return
	}
	s := &b.steps[row]
	changed := lookUp(b.objects, object)
	if overwrites := s.Op == trace.OpWrite || s.Op == trace.OpStore; !overwrites && !s.Op.Is(trace.Releases) {
		b.dependOn(changed)
	}
	// Only closing changes a channel with no buffer. A context closes its own, and its children's, with no step.
	handsOver := s.Op.Is(trace.Transfers|trace.Selects) && !b.buffered[object]
	if _, met := b.met[row]; changed == None && !met && !s.Blocked && (handsOver || s.Op == trace.OpContextErr) {
		b.dependOn(b.cancel)
	}
	if s.Op == trace.OpCancel {
		b.cancel = row
	}
	if !handsOver && !s.Op.Is(trace.Reads) {
		b.objects[object] = row
	}
}

func (b *builder) addFiles(row int) {
	switch s := &b.steps[row]; {
	case s.File != nil:
		changes := s.File.Changes || s.File.Syncs || s.Op == trace.OpFault
		b.addFile(row, file{host: s.File.Host, path: s.File.Path}, changes)
		if s.File.To != "" {
			b.addFile(row, file{host: s.File.Host, path: s.File.To}, changes)
		}
	case s.Op == trace.OpDiskRead: // the test looks at a whole disk
		for _, changed := range b.files {
			b.dependOn(changed)
		}
	case s.Op == trace.OpSystem, s.Op == trace.OpSystemRead:
		b.dependOn(lookUp(b.files, file{}))
		if s.Op == trace.OpSystem {
			b.files[file{}] = row
		}
	}
}

func (b *builder) addFile(row int, f file, changes bool) {
	// Each entry of a folder depends on the one before, so that a listing depends on them all.
	entries := file{f.host, path.Dir(f.path), true}
	b.dependOn(lookUp(b.files, file{f.host, f.path, true}))
	for above := f; len(above.path) > 1; above.path = path.Dir(above.path) {
		b.dependOn(lookUp(b.files, above))
	}
	if changes {
		b.files[f] = row
	}
	if name := b.steps[row].File; changes && name.Bytes == 0 && !name.Syncs {
		b.dependOn(lookUp(b.files, entries))
		b.files[entries] = row
	}
}
