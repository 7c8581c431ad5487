// Package record is the observer that keeps a run's trace and its choices.
package record

import (
	"slices"
	"unsafe"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/choices"
	"github.com/racelab/racelab/internal/engine/objects"
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/engine/site"
	"github.com/racelab/racelab/internal/engine/tasks"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
)

// Recorder is a sched.Observer that gives the run's Result its Trace and its
// Choices. It serves one run.
type Recorder struct {
	Keep Extent

	pending      pendingValue
	plain        []plainValue // in the order of the steps
	thinned      int          // the trace before this index stays as it is
	CertainAfter int          // the step that gets the note trace.Certain, or 0

	world   sched.View
	trace   trace.Trace
	choices []recordedChoice
	sites   map[*site.Site]int // indexes into trace.Sites
	objects objects.Numbers
	tasks   []recordedTask // by ID
	readBy  map[int]int    // a step's N, by the Link of the message that it read
	visits  choices.Visits
}

type recordedChoice struct {
	choice.Choice
	asker, next *sched.Task // their names are not known until the end
}

type recordedTask struct {
	function   string
	named      bool // from its stack, rather than from its entry point
	lastStep   int  // index in the trace, or -1
	stepBefore int  // what lastStep was before; thinning may have moved it since

	cause, link int // for its next step; see trace.Step
}

// New returns a Recorder for one run.
func New() *Recorder {
	return &Recorder{
		trace:  trace.Trace{Sites: []trace.Site{{}}, Steps: make([]trace.Step, 0, 64), Buffered: map[int]bool{}},
		sites:  map[*site.Site]int{site.Nowhere: 0, nil: 0},
		readBy: map[int]int{},
	}
}

// Begin implements sched.Observer.
func (r *Recorder) Begin(w sched.View) { r.world = w }

// Started implements sched.Observer.
func (r *Recorder) Started(t *sched.Task) {
	r.tasks = append(r.tasks, recordedTask{function: t.EntryName(), lastStep: -1})
}

// Arrived implements sched.Observer.
func (r *Recorder) Arrived(t *sched.Task) {
	r.finishValue()
	r.learnName(t)
	r.visits.Note(t)
}

// Step implements sched.Observer.
func (r *Recorder) Step(t *sched.Task) {
	s := trace.Step{Op: t.Op}
	if last := r.last(t); t.Op == trace.OpResume && last.Blocked {
		s.Site, s.From = last.Site, last.From
	} else {
		s.Site = r.siteIndex(t.Site)
	}
	if known := &r.tasks[t.ID]; t.Op.Is(trace.Resumes) {
		s.Cause, s.Link = known.cause, known.link
		known.cause, known.link = 0, 0
	} else {
		s.Object = r.objectNumber(t.Object())
		s.From = r.callerIndex(t)
	}
	switch {
	case t.Op.Is(trace.Transfers):
		r.channelNumber(&t.Addr)
	case t.Op.Is(trace.Selects):
		for i := range t.Chans {
			if number := r.channelNumber(&t.Chans[i]); number != 0 {
				s.Cases = append(s.Cases, number)
			}
		}
	}
	if t.Op.Is(trace.Calls) || t.Op == trace.OpDisk || t.Op == trace.OpDiskRead {
		_, s.Text = site.Boundary(rt.Frame())
	}
	if r.CertainAfter > 0 && r.world.Steps() == r.CertainAfter+1 { // only now has that step been performed
		r.add(t, trace.Step{Op: trace.OpLog, Text: trace.Certain})
		note := &r.trace.Steps[len(r.trace.Steps)-1]
		note.N, note.Goroutine = r.CertainAfter, trace.World
	}
	r.add(t, s)
	r.noteValue(t)
}

// Blocked marks the step at which t has had to wait. Library code waits without taking a step.
func (r *Recorder) Blocked(t *sched.Task) {
	r.finishValue()
	if !t.AtPoint {
		r.learnName(t)
		if at := r.siteIndex(t.Stack().UserSite()); r.last(t).Site != at {
			r.add(t, trace.Step{Op: trace.OpLibrary, Site: at, Text: t.WaitsFor()})
		}
	}
	last := r.last(t)
	last.Blocked, last.Awaits = true, t.WaitsFor()
}

// Woken notes what has just happened as the cause.
func (r *Recorder) Woken(t *sched.Task, byWorld bool) {
	if len(r.trace.Steps) == 0 || t.ID == trace.World {
		return
	}
	switch last := r.trace.Steps[len(r.trace.Steps)-1]; {
	case last.Op == trace.OpDelivery:
		r.tasks[t.ID].link = last.Link
	case byWorld:
	case t.Op == trace.OpStart && t.Entry != site.Nowhere:
		r.tasks[t.ID].cause = last.N + 1 // a go statement is counted once its goroutine exists
	case last.Goroutine != trace.World:
		r.tasks[t.ID].cause = last.N
	}
}

// Switched marks the end of a turn that the goroutine did not give up itself.
func (r *Recorder) Switched(t *sched.Task) {
	if t.Op != trace.OpYield {
		last := r.last(t)
		last.Switched, last.Before, last.BeforeFrom = true, r.siteIndex(t.Site), r.callerIndex(t)
	}
}

// Chose implements sched.Observer.
func (r *Recorder) Chose(asker *sched.Task, c choice.Choice, next *sched.Task) {
	c.Step, c.Site, c.Visit = r.world.Steps(), asker.Site.Text, r.visits.Note(asker)
	r.choices = append(r.choices, recordedChoice{c, asker, next})
	if c.Kind == choice.Preempt {
		last := r.last(asker)
		last.Preempted, last.Before = true, r.siteIndex(asker.Site)
		last.BeforeFrom = r.callerIndex(asker)
	}
}

// Noted adds an annotation. One that is an OpDisk only gives t's latest step its File.
func (r *Recorder) Noted(t *sched.Task, at *site.Site, s trace.Step) {
	if s.Op == trace.OpDisk {
		r.attachFile(t, s.File)
		return
	}
	if t.ID == trace.World { // no operation is under way, and a finalizer may be waiting for the last one's object
		r.finishValue()
	}
	s.Site = r.siteIndex(at)
	r.add(t, s)
}

// attachFile also marks the step before as the disk's, if that only began the same call, as os.Rename's first does.
func (r *Recorder) attachFile(t *sched.Task, call *trace.FileCall) {
	if t.ID == trace.World || r.last(t).File != nil {
		return
	}
	last := r.last(t)
	last.File, call.N = call, last.N
	if i := r.tasks[t.ID].stepBefore; i >= 0 && i < len(r.trace.Steps) {
		if s := &r.trace.Steps[i]; s.Goroutine == t.ID && s.Op == trace.OpSystem && s.File == nil && s.Site == last.Site && s.Text == last.Text {
			s.File = &trace.FileCall{Host: call.Host, Path: call.Path}
		}
	}
}

// Read implements sched.Observer.
func (r *Recorder) Read(link int) { r.readBy[link] = r.world.Steps() }

// End implements sched.Observer.
func (r *Recorder) End(result *sched.Result) {
	r.finishValue()
	all, f := r.world.Tasks(), result.Failure
	if f != nil {
		for _, wait := range f.Waits {
			r.learnName(all[wait.Goroutine])
		}
		t := r.world.Running()
		if t.ID != trace.World {
			r.learnName(t)
		}
		r.Noted(t, site.Intern(f.Site), trace.Step{Op: trace.OpFail, Text: string(f.Kind)})
	}
	names := tasks.Names(all, func(t *sched.Task) string { return r.tasks[t.ID].function })
	if f != nil {
		f.SetNames(names)
	}
	for _, t := range all {
		r.trace.Goroutines = append(r.trace.Goroutines, describe(t, names[t.ID]))
	}
	for _, c := range r.choices {
		if c.asker.ID != trace.World {
			c.Who = names[c.asker.ID]
		}
		if c.next != nil {
			c.Label = names[c.next.ID]
		}
		result.Choices = append(result.Choices, c.Choice)
	}
	for i := range r.trace.Steps {
		if s := &r.trace.Steps[i]; s.Op == trace.OpDelivery {
			s.ReadBy = r.readBy[s.Link]
		}
	}
	finished := r.trace // a copy, so that the result keeps none of the run's objects alive
	result.Trace = &finished
}

func describe(t *sched.Task, name string) trace.Goroutine {
	g := trace.Goroutine{Name: name, Parent: trace.World, Created: t.Entry.Site}
	if t.Parent != nil {
		g.Parent = t.Parent.ID
	}
	if t.Node != nil {
		g.Node = t.Node.Name
	}
	return g
}

func (r *Recorder) learnName(t *sched.Task) {
	known := &r.tasks[t.ID]
	if known.named {
		return
	}
	known.named = true
	if name := t.Stack().GoroutineName(); name != "" {
		known.function = name
	}
}

func (r *Recorder) siteIndex(s *site.Site) int {
	i, ok := r.sites[s]
	if !ok {
		i = len(r.trace.Sites)
		r.sites[s] = i
		r.trace.Sites = append(r.trace.Sites, s.Site)
	}
	return i
}

// callerIndex returns the program's line behind the running task's step in the library, or 0.
func (r *Recorder) callerIndex(t *sched.Task) int {
	if !t.Site.InLibrary {
		return 0
	}
	caller, _ := site.Boundary(rt.Frame())
	if caller == site.Nowhere {
		caller = t.Entry // as in "go cancel()"
	}
	return r.siteIndex(caller)
}

func (r *Recorder) objectNumber(object unsafe.Pointer) int {
	if r.objects.Len() >= r.Keep.ends() {
		return r.objects.Find(object)
	}
	return r.objects.Of(object)
}

// channelNumber is objectNumber for the address of a live channel, and notes whether that has a buffer.
func (r *Recorder) channelNumber(address *uintptr) int {
	number := r.objectNumber(*(*unsafe.Pointer)(unsafe.Pointer(address)))
	if number != 0 && cap(*(*chan struct{})(unsafe.Pointer(address))) > 0 {
		r.trace.Buffered[number] = true
	}
	return number
}

func (r *Recorder) add(t *sched.Task, s trace.Step) {
	r.finishValue()
	if ends := r.Keep.ends(); len(r.trace.Steps) == max(r.thinned, ends)+2*ends {
		r.thinMiddle()
	}
	s.N, s.Goroutine, s.Time = r.world.Steps(), t.ID, r.world.Now()
	if t.ID != trace.World && (!s.Op.Is(trace.Annotates) || s.Op == trace.OpLibrary) {
		known := &r.tasks[t.ID]
		known.stepBefore, known.lastStep = known.lastStep, len(r.trace.Steps)
	}
	if n := len(r.trace.Steps); n == cap(r.trace.Steps) { // append grows a long list by only a quarter
		r.trace.Steps = slices.Grow(r.trace.Steps, min(n, r.Keep.ends()))
	}
	r.trace.Steps = append(r.trace.Steps, s)
}

// last returns t's latest step, or a dummy if the trace has none.
func (r *Recorder) last(t *sched.Task) *trace.Step {
	if i := r.tasks[t.ID].lastStep; i >= 0 {
		return &r.trace.Steps[i]
	}
	return new(trace.Step)
}
