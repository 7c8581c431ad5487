package viewer

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/present/depend"
	"github.com/racelab/racelab/internal/present/report"
	"github.com/racelab/racelab/internal/present/source"
)

// A row's flags. web/run.js has the same.
const (
	flagBlocked = 1 << iota
	flagPreempted
	flagSwitched
	flagCause
	flagDisk
)

// realDiskCall matches the calls on real files that decide what a power loss would leave.
var realDiskCall = regexp.MustCompile(`(?i)(sync|rename|write|truncate)\w*$`)

// run is a trace by column, which is a third of the size and parses faster.
// A row is a place in the trace: a step or an annotation.
type run struct {
	Goroutines []trace.Goroutine
	Sites      []trace.Site
	Messages   []message
	Outages    []outage
	Losses     []depend.Loss
	TimedOut   int // the row of the failing goroutine's last wait, if that was in vain; or -1

	N, Goroutine, Op, Site, Object, Flags []int

	Words                     []string
	Text, Name, Value, Awaits []int // indexes into Words, of which the first is empty

	// These are by row, where set. Site and Before are the program's own lines; Inside is the library's, below Site.
	Before, Inside map[int]int
	Waker          map[int]int           // the row that started or woke the goroutine
	Node           map[int]string        // that a message reaches
	Subjects       map[int][]string      // the nodes that a fault befell
	Time           map[int]time.Duration // where it changes

	graph *depend.Graph
}

// message holds the rows at which one was sent, delivered and read, and at which its request was sent; or -1.
type message struct{ Sent, Delivered, Read, Request int }

func newRun(t *trace.Trace) *run {
	r := &run{Goroutines: t.Goroutines, Sites: t.Sites, Time: map[int]time.Duration{}, Node: map[int]string{}, graph: depend.Of(t)}
	names, hosts := operandNames{}, hostsOf(t)
	indexes := map[string]int{}
	word := func(text string) int {
		i, known := indexes[text]
		if !known {
			i = len(r.Words)
			indexes[text], r.Words = i, append(r.Words, report.Text(text))
		}
		return i
	}
	word("")
	for i, s := range t.Steps {
		r.N = append(r.N, s.N)
		r.Goroutine = append(r.Goroutine, s.Goroutine)
		r.Op = append(r.Op, int(s.Op))
		r.Site = append(r.Site, cmp.Or(s.From, s.Site))
		r.Object = append(r.Object, s.Object)
		r.Flags = append(r.Flags, flagsOf(t, i))
		r.Text = append(r.Text, word(report.Detail(s)))
		r.Name = append(r.Name, word(names.of(t, s)))
		r.Value = append(r.Value, word(s.Value))
		r.Awaits = append(r.Awaits, word(s.Awaits))
		if s.From != 0 {
			setUnlessZero(&r.Inside, i, s.Site)
		}
		setUnlessZero(&r.Before, i, cmp.Or(s.BeforeFrom, s.Before))
		if s.Node != "" && (s.Op == trace.OpDelivery || s.Goroutine == trace.World) {
			r.Node[i] = hosts.laneOf(s.Node)
		}
		if i == 0 || s.Time != t.Steps[i-1].Time {
			r.Time[i] = s.Time
		}
	}
	r.link(t)
	r.Subjects = faultSubjects(t)
	r.Outages = outages(t, r.Subjects)
	hosts.moveToLanes(r)
	r.Losses, r.TimedOut = r.graph.Losses(), r.graph.TimedOut()
	for _, loss := range slices.Backward(r.Losses) { // a loss points at the first line that it undid
		r.Site[loss.Fault] = r.Site[loss.Change]
	}
	return r
}

func flagsOf(t *trace.Trace, row int) int {
	flag := func(bit int, set bool) int {
		if set {
			return bit
		}
		return 0
	}
	s := &t.Steps[row]
	return flag(flagBlocked, s.Blocked) | flag(flagPreempted, s.Preempted) | flag(flagSwitched, s.Switched) | flag(flagDisk, isDiskEvent(t, row))
}

func isDiskEvent(t *trace.Trace, row int) bool {
	s := &t.Steps[row]
	if s.File != nil {
		return s.File.Changes || s.File.Syncs
	}
	continuesCall := row > 0 && t.Steps[row-1].Goroutine == s.Goroutine && t.Steps[row-1].Site == s.Site && t.Steps[row-1].Text == s.Text
	return s.Op == trace.OpSystem && !continuesCall && realDiskCall.MatchString(s.Text)
}

func setUnlessZero[V comparable](column *map[int]V, row int, value V) {
	var zero V
	if value == zero {
		return
	}
	if *column == nil {
		*column = map[int]V{}
	}
	(*column)[row] = value
}

// link joins the rows of each message, and each goroutine's waking to its cause.
func (r *run) link(t *trace.Trace) {
	r.Waker = map[int]int{}
	index := map[int]int{} // into Messages, by Link
	of := func(link int) *message {
		if _, known := index[link]; !known {
			index[link] = len(r.Messages)
			r.Messages = append(r.Messages, message{-1, -1, -1, -1})
		}
		return &r.Messages[index[link]]
	}
	for i, s := range t.Steps {
		waker := -1
		switch {
		case s.Op == trace.OpMessage:
			m := of(s.Link)
			m.Sent, m.Request = i, r.graph.Request(i)
		case s.Op == trace.OpDelivery:
			m := of(s.Link)
			m.Delivered, m.Read = i, r.graph.Row(s.ReadBy)
		case s.Link != 0:
			waker = of(s.Link).Delivered
		case s.Cause != 0:
			waker = r.graph.Row(s.Cause)
		}
		if waker >= 0 {
			r.Waker[i] = waker
		}
	}
}

// markCauses leaves out the rows that only join others: a goroutine's going on, and the library's own steps.
func (r *run) markCauses(t *trace.Trace, f *trace.Failure) {
	for row, isCause := range r.graph.Causes(f) {
		s := &t.Steps[row]
		onlyJoins := s.Op == trace.OpResume && !s.Blocked || r.Site[row] == 0 && !s.Op.Is(trace.Annotates) && s.File == nil
		if isCause && !onlyJoins {
			r.Flags[row] |= flagCause
		}
	}
}

// operandNames remembers what each function calls an object, since the line of a deferred call does not say.
type operandNames map[scopedObject]string

type scopedObject struct {
	object   int
	function string
}

func (known operandNames) of(t *trace.Trace, s trace.Step) string {
	if s.Op == trace.OpSelect && s.From == 0 {
		return report.Line(strings.Join(source.Channels(report.SiteOf(t, s.Site)), ", "))
	}
	if s.Object == 0 || s.Op.Is(trace.Calls) {
		return ""
	}
	within := scopedObject{s.Object, report.SiteOf(t, s.Site).Func}
	if name := report.Operand(t, s); name != "" {
		known[within] = report.Line(name)
	}
	return known[within]
}
