package viewer

import (
	"cmp"
	"regexp"
	"slices"
	"time"

	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/present/report"
)

// A row's flags. web/run.js has the same.
const (
	flagBlocked = 1 << iota
	flagPreempted
	flagSwitched
	flagCause
	flagDisk
)

// diskCall matches the calls that decide what a power loss leaves.
var diskCall = regexp.MustCompile(`(?i)(sync|rename|pwrite|writeat|writefile|truncate)\w*$`)

// run is a trace by column, which is a third of the size and parses faster.
// A row is a place in the trace: a step or an annotation.
type run struct {
	Goroutines []trace.Goroutine
	Sites      []trace.Site
	Messages   []message
	Outages    []outage

	N, Goroutine, Op, Site, Object, Flags []int

	// These are by row, where set. Site and Before are the program's own lines; Inside is the library's, below Site.
	Before, Inside                  map[int]int
	Waker                           map[int]int // the row that started or woke the goroutine
	Text, Name, Value, Node, Awaits map[int]string
	Subjects                        map[int][]string      // the nodes that a fault befell
	Time                            map[int]time.Duration // where it changes
}

// message holds the rows at which one was sent, delivered and read, or -1.
type message struct{ Sent, Delivered, Read int }

func newRun(t *trace.Trace) *run {
	r := &run{Goroutines: t.Goroutines, Sites: t.Sites, Time: map[int]time.Duration{}}
	names := operandNames{}
	for i, s := range t.Steps {
		r.N = append(r.N, s.N)
		r.Goroutine = append(r.Goroutine, s.Goroutine)
		r.Op = append(r.Op, int(s.Op))
		r.Site = append(r.Site, cmp.Or(s.From, s.Site))
		r.Object = append(r.Object, s.Object)
		r.Flags = append(r.Flags, flagsOf(s))
		if s.From != 0 {
			setUnlessZero(&r.Inside, i, s.Site)
		}
		setUnlessZero(&r.Before, i, cmp.Or(s.BeforeFrom, s.Before))
		setUnlessZero(&r.Text, i, report.Text(s.Text))
		setUnlessZero(&r.Name, i, names.of(t, s))
		setUnlessZero(&r.Value, i, s.Value)
		setUnlessZero(&r.Node, i, s.Node)
		setUnlessZero(&r.Awaits, i, s.Awaits)
		if i == 0 || s.Time != t.Steps[i-1].Time {
			r.Time[i] = s.Time
		}
	}
	r.link(t)
	r.Subjects = faultSubjects(t)
	r.Outages = outages(t, r.Subjects)
	return r
}

func flagsOf(s trace.Step) int {
	flag := func(bit int, set bool) int {
		if set {
			return bit
		}
		return 0
	}
	return flag(flagBlocked, s.Blocked) | flag(flagPreempted, s.Preempted) | flag(flagSwitched, s.Switched) |
		flag(flagDisk, s.Op.Is(trace.Calls) && diskCall.MatchString(s.Text))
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

// rowOf returns the row of step n, or -1 if the trace lacks it.
func (r *run) rowOf(n int) int {
	if row, found := slices.BinarySearch(r.N, n); found && !trace.Op(r.Op[row]).Is(trace.Annotates) {
		return row
	}
	return -1
}

// link joins the rows of each message, and each goroutine's waking to its cause.
func (r *run) link(t *trace.Trace) {
	r.Waker = map[int]int{}
	index := map[int]int{} // into Messages, by Link
	of := func(link int) *message {
		if _, known := index[link]; !known {
			index[link] = len(r.Messages)
			r.Messages = append(r.Messages, message{-1, -1, -1})
		}
		return &r.Messages[index[link]]
	}
	for i, s := range t.Steps {
		waker := -1
		switch {
		case s.Op == trace.OpMessage:
			of(s.Link).Sent = i
		case s.Op == trace.OpDelivery:
			m := of(s.Link)
			m.Delivered, m.Read = i, r.rowOf(s.ReadBy)
		case s.Link != 0:
			waker = of(s.Link).Delivered
		case s.Cause != 0:
			waker = r.rowOf(s.Cause)
		}
		if waker >= 0 {
			r.Waker[i] = waker
		}
	}
}

// markCauses flags the steps with these numbers, and the messages that pass between them.
func (r *run) markCauses(numbers []int) {
	causes := map[int]bool{}
	for _, n := range numbers {
		if row := r.rowOf(n); row >= 0 {
			causes[n] = true
			r.Flags[row] |= flagCause
		}
	}
	for _, m := range r.Messages {
		if m.Sent >= 0 && m.Read >= 0 && causes[r.N[m.Sent]] && causes[r.N[m.Read]] {
			r.Flags[m.Sent] |= flagCause
			r.Flags[m.Delivered] |= flagCause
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
	if s.Object == 0 || s.Op.Is(trace.Calls) {
		return ""
	}
	within := scopedObject{s.Object, report.SiteOf(t, s.Site).Func}
	if name := report.Operand(t, s); name != "" {
		known[within] = report.Line(name)
	}
	return known[within]
}
