package viewer

import (
	"slices"
	"strings"

	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/present/report"
)

const (
	contextLines = 12 // of source, either side of a site

	flagBlocked   = 1
	flagPreempted = 2
)

// page is the data that the page's script reads.
type page struct {
	Test       string
	Package    string
	Kind       trace.Kind // empty if the run passed
	Verdict    string
	Facts      []string
	Notes      []string
	Ops        []string
	LastPoint  trace.Op // later ops only annotate
	Run        *run
	Passing    *run
	Divergence int // the first row at which Passing differs from Run
	Waits      []trace.Wait
	Cycle      []int                     // indexes into Waits: each waits for the next
	Source     map[string]map[int]string // file, line
}

// run is a trace by column, which is a third of the size and parses faster.
type run struct {
	Goroutines []trace.Goroutine
	Sites      []trace.Site
	Omitted    int

	N, Goroutine, Op, Site, Object, Flags []int
	Link, Before                          map[int]int // by row, where set
	Text, Node                            map[int]string
	Time                                  map[int]string // by row, where it changes
}

func newPage(o *protocol.Outcome, source func(string) []string) *page {
	p := &page{
		Test: o.Test, Package: o.Package, Verdict: report.Verdict(o.Failure), Notes: o.Notes,
		LastPoint: trace.OpResume, Run: newRun(o.Trace), Divergence: -1, Source: map[string]map[int]string{},
	}
	for op := range trace.NumOps {
		p.Ops = append(p.Ops, op.String())
	}
	steps := 0
	if n := len(o.Trace.Steps); n > 0 {
		steps = o.Trace.Steps[n-1].N
	}
	p.Facts = []string{
		report.Count(steps, "step"), report.Count(len(o.Trace.Goroutines), "goroutine"),
		report.Count(o.Script.Preemptions(), "preemption"), report.Count(o.Script.Faults(), "fault"),
	}
	if o.Trace.Omitted > 0 {
		p.Facts = append(p.Facts, report.Count(o.Trace.Omitted, "step")+" not recorded")
	}
	if o.Failure != nil {
		p.Kind, p.Waits, p.Cycle = o.Failure.Kind, o.Failure.Waits, waitCycle(o.Failure.Waits)
	}
	p.embed(o.Trace.Sites, source)
	if o.Passing != nil {
		p.Passing, p.Divergence = newRun(o.Passing), report.Divergence(o.Trace, o.Passing)
		p.embed(o.Passing.Sites, source)
	}
	return p
}

func newRun(t *trace.Trace) *run {
	r := &run{
		Goroutines: t.Goroutines, Sites: t.Sites, Omitted: t.Omitted,
		Link: map[int]int{}, Before: map[int]int{}, Text: map[int]string{}, Node: map[int]string{}, Time: map[int]string{},
	}
	for i, s := range t.Steps {
		flags := 0
		if s.Blocked {
			flags |= flagBlocked
		}
		if s.Preempted {
			flags |= flagPreempted
		}
		r.N = append(r.N, s.N)
		r.Goroutine = append(r.Goroutine, s.Goroutine)
		r.Op = append(r.Op, int(s.Op))
		r.Site = append(r.Site, s.Site)
		r.Object = append(r.Object, s.Object)
		r.Flags = append(r.Flags, flags)
		setUnlessZero(r.Link, i, s.Link)
		setUnlessZero(r.Before, i, s.Before)
		setUnlessZero(r.Text, i, report.Text(s.Text))
		setUnlessZero(r.Node, i, s.Node)
		if i == 0 || s.Time != t.Steps[i-1].Time {
			r.Time[i] = s.Time.String()
		}
	}
	return r
}

func setUnlessZero[V comparable](column map[int]V, row int, value V) {
	var zero V
	if value != zero {
		column[row] = value
	}
}

func (p *page) embed(sites []trace.Site, source func(string) []string) {
	for _, site := range sites {
		if site.File == "" {
			continue
		}
		lines := source(site.File)
		for n := max(site.Line-contextLines, 1); n <= min(site.Line+contextLines, len(lines)); n++ {
			if p.Source[site.File] == nil {
				p.Source[site.File] = map[int]string{}
			}
			p.Source[site.File][n] = strings.TrimRight(report.Line(lines[n-1]), " ")
		}
	}
}

// waitCycle returns waits of which each is held up by the next, and the last by the first.
func waitCycle(waits []trace.Wait) []int {
	byGoroutine := map[int]int{}
	for i, w := range waits {
		byGoroutine[w.Goroutine] = i
	}
	var path []int
	visited, onPath := make([]bool, len(waits)), make([]bool, len(waits))
	var visit func(i int) []int
	visit = func(i int) []int {
		if onPath[i] {
			return path[slices.Index(path, i):]
		}
		if visited[i] {
			return nil
		}
		visited[i], onPath[i], path = true, true, append(path, i)
		for _, h := range waits[i].Holders {
			if next, ok := byGoroutine[h.Goroutine]; ok {
				if cycle := visit(next); cycle != nil {
					return cycle
				}
			}
		}
		onPath[i], path = false, path[:len(path)-1]
		return nil
	}
	for i := range waits {
		if cycle := visit(i); cycle != nil {
			return cycle
		}
	}
	return nil
}
