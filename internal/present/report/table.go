package report

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/racelab/racelab/internal/model/trace"
)

const maxCellWidth = 40

// A row is a step, or else a remark that spans the columns.
type row struct {
	step, who, where string
	what             []string
	source           string
	remark           string
}

// table lays out steps of one trace.
type table struct {
	trace        *trace.Trace
	objects      map[int]string // names for the objects worth naming
	operands     operands
	lines, width int // limits on one step's text
	rows         []row
}

func (t *table) remark(format string, args ...any) {
	t.rows = append(t.rows, row{remark: Line(fmt.Sprintf(format, args...))})
}

// add appends the step, and a mark if a preemption follows it.
func (t *table) add(s trace.Step, source string) {
	r := row{who: Who(t.trace, s.Goroutine), source: source}
	if r.who == "" {
		r.who = s.Node
	}
	r.who = clip(Line(r.who), maxCellWidth)
	width := maxCellWidth
	if s.From != 0 {
		width *= 2
	}
	r.where = clip(Line(Where(t.trace, s.Site, s.From)), width)
	if !isAnnotation(s) {
		r.step = strconv.Itoa(s.N)
	}
	if s.Op == trace.OpFail {
		s.Text = "" // the verdict has it
	}
	r.what = lines(What(s), t.lines, t.width)
	r.what[0] += t.operand(s)
	if name := t.objects[s.Object]; name != "" && s.Op != trace.OpResume {
		r.what[0] += " [" + name + "]"
	}
	if s.Blocked {
		r.what[0] += ", waits"
	}
	t.rows = append(t.rows, r)
	switch {
	case s.Preempted:
		t.remark("-- preempted --")
	case s.Switched:
		t.remark("-- %s --", forcedTurn)
	default:
		return
	}
	if next := Where(t.trace, s.Before, s.BeforeFrom); next != "" {
		t.rows[len(t.rows)-1].remark += Line(fmt.Sprintf(" %s stops before %s", r.who, next))
	}
}

// operand returns the name and the value of a step's object, where they are known.
func (t *table) operand(s trace.Step) (text string) {
	name, value := t.operands.of(t.trace, s)
	if name != "" {
		text = " " + Line(name)
	}
	if value != "" {
		text += ": " + value
	}
	return text
}

// nameObjects gives a letter to each lock, channel or variable that two
// goroutines share among the given steps, so that a reader can pair them up.
func (t *table) nameObjects(steps []trace.Step) {
	t.objects, t.operands = map[int]string{}, operands{}
	firstUser, shared := map[int]int{}, map[int]bool{}
	for _, s := range steps {
		if s.Object == 0 || s.Op == trace.OpResume {
			continue
		}
		if g, ok := firstUser[s.Object]; !ok {
			firstUser[s.Object] = s.Goroutine
		} else if g != s.Goroutine {
			shared[s.Object] = true
		}
	}
	for _, s := range steps {
		if shared[s.Object] && t.objects[s.Object] == "" {
			t.objects[s.Object] = letters(len(t.objects))
		}
	}
}

// letters counts A to Z, then AA, AB and so on.
func letters(n int) string {
	last := string(rune('A' + n%26))
	if n < 26 {
		return last
	}
	return letters(n/26-1) + last
}

func (t *table) String() string {
	if len(t.rows) == 0 {
		return ""
	}
	head := row{step: "step", who: "goroutine", where: "where", what: []string{"what"}}
	step, who, where, what := len(head.step), len(head.who), len(head.where), len("what")
	for _, r := range t.rows {
		step = max(step, len(r.step))
		who = max(who, utf8.RuneCountInString(r.who))
		where = max(where, utf8.RuneCountInString(r.where))
		if r.source != "" {
			head.source = "source"
			what = max(what, min(utf8.RuneCountInString(r.what[0]), maxCellWidth))
		}
	}
	var out []string
	line := func(format string, args ...any) {
		out = append(out, strings.TrimRight(fmt.Sprintf(format, args...), " "))
	}
	for _, r := range append([]row{head}, t.rows...) {
		if r.remark != "" {
			line("  %*s  %s", step, "", r.remark)
			continue
		}
		line("  %*s  %-*s   %-*s   %-*s   %s", step, r.step, who, r.who, where, r.where, what, r.what[0], r.source)
		for _, more := range r.what[1:] {
			line("  %*s  %*s   %*s     %s", step, "", who, "", where, "", more)
		}
	}
	return strings.Join(out, "\n")
}
