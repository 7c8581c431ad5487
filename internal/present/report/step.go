package report

import (
	"cmp"
	"fmt"

	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/present/source"
)

// SiteOf returns the site with this index, or nowhere.
func SiteOf(t *trace.Trace, index int) trace.Site {
	if index <= 0 || index >= len(t.Sites) {
		return trace.Site{}
	}
	return t.Sites[index]
}

// Where names a site, and beside a line of the standard library, the program's line that called it.
func Where(t *trace.Trace, site, from int) string {
	if from == 0 {
		return SiteOf(t, site).String()
	}
	return SiteOf(t, from).String() + " > " + SiteOf(t, site).String()
}

// Who names a goroutine, with its node if it has one. The world has no name.
func Who(t *trace.Trace, index int) string {
	if index < 0 || index >= len(t.Goroutines) {
		return ""
	}
	g := t.Goroutines[index]
	if g.Node != "" && g.Node != g.Name {
		return g.Node + "/" + g.Name
	}
	return g.Name
}

// What says what a step did. The result may hold a user's text, unescaped.
func What(s trace.Step) string {
	var what string
	s.Text = Detail(s)
	switch {
	case s.Op >= trace.NumOps:
		what = fmt.Sprint("operation ", uint8(s.Op))
	case isCall(s) && s.Text != "":
		return s.Text
	case s.Op == trace.OpTime:
		what = fmt.Sprint("the clock reaches ", s.Time)
	case s.Op == trace.OpStall:
		what = fmt.Sprint("stall: the clock reaches ", s.Time)
	case s.Op == trace.OpMessage:
		what = "sent"
	case s.Op == trace.OpDelivery:
		what = "delivered"
	case s.Op == trace.OpFail:
		what = "FAIL"
	default:
		what = s.Op.String()
	}
	if s.Text != "" {
		what += ": " + s.Text
	}
	return what
}

// Detail returns a step's text, with what it did to a simulated disk.
func Detail(s trace.Step) string {
	f := s.File
	if f == nil || f.Name == "" {
		return s.Text
	}
	text := f.Name + " " + f.Path
	switch {
	case f.Folder:
		text = f.Name + " the folder " + f.Path
	case f.To != "":
		text += " to " + f.To
	case f.Bytes > 0:
		text += " (" + Count(f.Bytes, "byte") + ")"
	}
	if f.Error != "" {
		text += " fails: " + f.Error
	}
	if s.Text == "" {
		return text
	}
	return s.Text + ": " + text
}

// Operand returns what the source calls the object of a step, or "".
func Operand(t *trace.Trace, s trace.Step) string {
	if s.Object == 0 || s.From != 0 {
		return ""
	}
	return source.Name(SiteOf(t, s.Site), s.Op)
}

// operands holds the names that the source has given to objects so far.
type operands map[scoped]string

// scoped is an object as one function sees it.
type scoped struct {
	object   int
	function string
}

// of returns the name and the value of a step's object, or "". Give it the steps in order.
func (known operands) of(t *trace.Trace, s trace.Step) (name, value string) {
	if s.Op.Is(trace.Calls) {
		return "", ""
	}
	// A deferred call is made from the line of the return, which does not name it.
	within := scoped{s.Object, SiteOf(t, s.Site).Func}
	name = cmp.Or(Operand(t, s), known[within])
	if name != "" {
		known[within] = name
	}
	return name, s.Value
}

// isCall reports whether the text of s names a function that the program called.
func isCall(s trace.Step) bool {
	return s.Op.Is(trace.Calls) || s.Op == trace.OpDisk || s.Op == trace.OpDiskRead
}

// isAnnotation reports whether s has no step number of its own.
func isAnnotation(s trace.Step) bool { return s.Op.Is(trace.Annotates) }
