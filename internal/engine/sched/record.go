package sched

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unsafe"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
)

// keptSteps is how much of each end of a very long trace is kept, at least.
const keptSteps = 100_000

type recorder struct {
	trace   trace.Trace
	choices []choice.Choice
	parties [][2]*Task // of each choice: the asker, and the task switched to
	sites   map[*Site]int
	objects map[unsafe.Pointer]int
	tasks   []recordedTask
}

type recordedTask struct {
	name     string
	named    bool // from its stack, rather than from its entry point
	lastStep int  // index in the trace, or -1
}

func newRecorder() *recorder {
	return &recorder{
		trace:   trace.Trace{Sites: []trace.Site{{}}, Steps: make([]trace.Step, 0, 64)},
		sites:   map[*Site]int{nowhere: 0, nil: 0},
		objects: map[unsafe.Pointer]int{nil: 0},
	}
}

// Recording reports whether the run keeps a trace, so that describing things is worth it.
func (w *World) Recording() bool { return w.rec != nil }

// Note adds an annotation to the trace. The caller sets Op, Text, Link and Node.
func (w *World) Note(s trace.Step) {
	if w.rec != nil {
		rt.Enter()
		w.rec.add(w, w.running, w.running.Site, s)
		rt.Leave()
	}
}

func (w *World) annotate(t *Task, op trace.Op, site *Site, text string) {
	if w.rec != nil {
		w.rec.add(w, t, site, trace.Step{Op: op, Text: text})
	}
}

func (r *recorder) site(s *Site) int {
	i, ok := r.sites[s]
	if !ok {
		i = len(r.trace.Sites)
		r.sites[s], r.trace.Sites = i, append(r.trace.Sites, s.Site)
	}
	return i
}

func (r *recorder) add(w *World, t *Task, site *Site, s trace.Step) {
	if len(r.trace.Steps) == 3*keptSteps {
		r.trace.Steps = append(r.trace.Steps[:keptSteps], r.trace.Steps[2*keptSteps:]...)
		r.trace.Omitted += keptSteps
		for i := range r.tasks {
			if last := &r.tasks[i].lastStep; *last >= 2*keptSteps {
				*last -= keptSteps
			} else if *last >= keptSteps {
				*last = -1
			}
		}
	}
	s.N, s.Goroutine, s.Site, s.Time = w.steps, t.ID, r.site(site), w.Now()
	if t.ID != trace.World && (!s.Op.Is(trace.Annotates) || s.Op == trace.OpLibrary) {
		r.tasks[t.ID].lastStep = len(r.trace.Steps)
	}
	r.trace.Steps = append(r.trace.Steps, s)
}

func (r *recorder) last(t *Task) *trace.Step {
	if i := r.tasks[t.ID].lastStep; i >= 0 {
		return &r.trace.Steps[i]
	}
	return new(trace.Step)
}

func (r *recorder) newTask(t *Task) {
	r.tasks = append(r.tasks, recordedTask{name: entryName(t), lastStep: -1})
}

func (r *recorder) step(w *World, t *Task) {
	site, s := t.Site, trace.Step{Op: t.Op}
	switch t.Op {
	case trace.OpStart:
	case trace.OpResume:
		if last := r.last(t); last.Blocked {
			r.add(w, t, nowhere, s)
			r.last(t).Site = last.Site
			return
		}
	default:
		object := *(*unsafe.Pointer)(unsafe.Pointer(&t.Addr))
		if _, ok := r.objects[object]; !ok && len(r.objects) < keptSteps {
			r.objects[object] = len(r.objects)
		}
		s.Object = r.objects[object]
	}
	r.add(w, t, site, s)
}

// blocked marks the step at which t has had to wait. Library code waits without taking a step.
func (r *recorder) blocked(w *World, t *Task) {
	if !t.atPoint {
		stack := callers()
		if t != w.running {
			stack = callersOf(t)
		}
		r.nameFrom(t, stack)
		if site := userSite(stack, nil); r.last(t).Site != r.site(site) {
			r.add(w, t, site, trace.Step{Op: trace.OpLibrary, Text: waitsFor(t)})
		}
	}
	r.last(t).Blocked = true
}

func (r *recorder) answered(w *World, t *Task, at choice.Position, answer uint64, label string) {
	c := choice.Choice{Position: at, Answer: answer, Step: w.steps, Site: t.Site.text, Label: label}
	r.choices, r.parties = append(r.choices, c), append(r.parties, [2]*Task{t})
}

func (r *recorder) switched(w *World, from *Task, kind choice.Kind, to *Task) {
	r.answered(w, from, from.Position(kind), uint64(to.Key), "")
	r.parties[len(r.parties)-1][1] = to
	if kind == choice.Preempt {
		last := r.last(from)
		last.Preempted, last.Before = true, r.site(from.Site)
	}
}

func (r *recorder) learnName(t *Task) {
	if !r.tasks[t.ID].named {
		r.nameFrom(t, callers())
	}
}

// nameFrom names t after the outermost function of the user's that has a name.
// That sees through wrappers such as WaitGroup.Go and errgroup.
func (r *recorder) nameFrom(t *Task, stack []uintptr) {
	known := &r.tasks[t.ID]
	if known.named {
		return
	}
	known.named = true
	best := 0
	for _, pc := range stack {
		f, rank := frameAt(pc), 1
		if f.origin != user {
			continue
		}
		if !f.closure {
			rank++
		}
		if f.site.Own {
			rank += 2
		}
		if rank >= best {
			best, known.name = rank, f.name
		}
	}
}

func entryName(t *Task) string {
	entry := frameAt(rt.Entry(&t.Task) + 1)
	if entry.origin == user || t.Entry == nowhere {
		return entry.name
	}
	return t.Entry.starts
}

var closureSuffix = regexp.MustCompile(`((\.(func|gowrap|deferwrap)?\d+)|-range\d+)+$`)

// shortName turns "pkg.(*Record).Ack" into "ack", and "pkg.Start.func1" into "Start.func".
func shortName(function string) (name string, closure bool) {
	function = strings.TrimSuffix(strings.ReplaceAll(function, "[...]", ""), "-fm")
	outer := closureSuffix.ReplaceAllString(function, "")
	name = outer[strings.LastIndexByte(outer, '.')+1:]
	if outer != function || name == "" {
		return name + ".func", true
	}
	letters := []rune(name)
	if len(letters) == 1 || !unicode.IsUpper(letters[1]) {
		letters[0] = unicode.ToLower(letters[0])
	}
	return string(letters), false
}

// names gives each task a unique name.
func (w *World) names() []string {
	names, counts := make([]string, len(w.tasks)), map[string]int{}
	for i, t := range w.tasks {
		name := cmp.Or(t.name, "goroutine")
		if t.name == "" && w.rec != nil {
			name = w.rec.tasks[i].name
		}
		if counts[name]++; t.name == "" || counts[name] > 1 {
			name = fmt.Sprintf("%s#%d", name, counts[name])
		}
		names[i] = name
	}
	return names
}

func (r *recorder) finish(w *World) {
	if f := w.result.Failure; f != nil {
		t := w.running
		if t == w.checker.task {
			t = &w.root
		} else if t != &w.root {
			r.learnName(t)
		}
		r.add(w, t, intern(f.Site), trace.Step{Op: trace.OpFail, Text: string(f.Kind)})
	}
	names := w.names()
	for i, t := range w.tasks {
		g := trace.Goroutine{Name: names[i], Parent: trace.World, Created: t.Entry.Site}
		if t.Parent != nil {
			g.Parent = t.Parent.ID
		}
		if t.Node != nil {
			g.Node = t.Node.Name
		}
		r.trace.Goroutines = append(r.trace.Goroutines, g)
	}
	for i, parties := range r.parties {
		if asker := parties[0]; asker.ID != trace.World {
			r.choices[i].Who = names[asker.ID]
		}
		if target := parties[1]; target != nil {
			r.choices[i].Label = names[target.ID]
		}
	}
	w.result.Trace, w.result.Choices = &r.trace, r.choices
}
