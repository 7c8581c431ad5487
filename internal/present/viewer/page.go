package viewer

import (
	"slices"
	"strings"

	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/present/report"
)

const contextLines = 12 // of source, either side of a site

// page is the data that the page's script reads.
type page struct {
	Test       string
	Package    string
	Kind       trace.Kind // empty if the run passed
	Verdict    string
	Facts      []string
	Notes      []string
	Ops        []operation
	Run        *run
	Passing    *run
	Divergence int // the first row at which Passing differs from Run, or -1
	History    []span
	Waits      []trace.Wait
	Cycle      []int                     // indexes into Waits: each waits for the next
	Source     map[string]map[int]string // file, line
}

// operation is a row of the table of operations, with the traits that the script asks about.
type operation struct {
	Name                                              string
	Annotates, Resumes, Calls, Locks, Tries, Releases bool `json:",omitempty"`
}

func operations() (all []operation) {
	for op := range trace.NumOps {
		all = append(all, operation{
			Name: op.String(), Annotates: op.Is(trace.Annotates), Resumes: op.Is(trace.Resumes), Calls: op.Is(trace.Calls),
			Locks: op.Is(trace.Locks), Tries: op.Is(trace.Tries), Releases: op.Is(trace.Releases),
		})
	}
	return all
}

func newPage(o *protocol.Outcome, source func(string) []string) *page {
	p := &page{
		Test: o.Test, Package: o.Package, Verdict: report.Verdict(o.Failure), Facts: facts(o), Notes: o.Notes,
		Ops: operations(), Run: newRun(o.Trace), History: spansOf(o.Trace), Divergence: -1, Source: map[string]map[int]string{},
	}
	if o.Failure != nil {
		p.Kind, p.Waits, p.Cycle = o.Failure.Kind, o.Failure.Waits, waitCycle(o.Failure.Waits)
		p.Run.markCauses(o.Trace, o.Failure)
	}
	p.embed(o.Trace.Sites, source)
	if o.Passing != nil {
		p.Passing, p.Divergence = newRun(o.Passing), report.Divergence(o.Trace, o.Passing)
		p.embed(o.Passing.Sites, source)
	}
	return p
}

// facts counts the faults that the page shows. The script lacks those that the test itself caused.
func facts(o *protocol.Outcome) []string {
	steps, faults := 0, 0
	for _, s := range o.Trace.Steps {
		steps = s.N
		if s.Op == trace.OpFault || s.Op == trace.OpStall {
			faults++
		}
	}
	all := []string{
		report.Count(steps, "step"), report.Count(len(o.Trace.Goroutines), "goroutine"),
		report.Count(o.Script.Preemptions(), "preemption"), report.Count(faults, "fault"),
	}
	if o.Trace.Omitted > 0 {
		all = append(all, report.Count(o.Trace.Omitted, "step")+" not recorded")
	}
	return all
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
