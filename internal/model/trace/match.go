package trace

import (
	"regexp"
	"strings"
)

// SameCause reports whether f, which may be nil, failed as a seed file says.
func (f *Failure) SameCause(recorded *Failure) bool {
	return f != nil && f.Kind == recorded.Kind && (f.Cause == recorded.Cause || recorded.Cause == "") // a file need not give one
}

// Repeats reports whether f is the very failure that a seed file records. One
// line can fail for several reasons, so the test's own words must agree too.
func (f *Failure) Repeats(recorded *Failure) bool {
	return f.SameCause(recorded) && f.sameWords(recorded)
}

// Resembles reports whether f is what a seed file records, allowing for an edit
// that has reworded the failure, or moved it within its files.
func (f *Failure) Resembles(recorded *Failure) bool {
	return f.SameCause(recorded) || f != nil && f.Kind == recorded.Kind && f.sameWords(recorded) &&
		lineNumber.ReplaceAllString(f.Cause, "") == lineNumber.ReplaceAllString(recorded.Cause, "")
}

var lineNumber = regexp.MustCompile(`:\d+`)

// Likeness says how close a run's verdict is to a recorded failure. Higher is closer.
type Likeness int

const (
	Passes Likeness = iota
	Unlike
	Moved // see Resembles
	Same  // see SameCause
)

// LikenessTo compares f, which may be nil, with what a seed file records.
func (f *Failure) LikenessTo(recorded *Failure) Likeness {
	switch {
	case f == nil:
		return Passes
	case f.SameCause(recorded):
		return Same
	case f.Resembles(recorded):
		return Moved
	}
	return Unlike
}

// numbered matches a word with a digit: a count, a line, an address or a temporary name.
var numbered = regexp.MustCompile(`\w*\d\w*`)

// sameWords compares the messages that a test words itself. A seed file keeps
// only their first line, and ends a long one with dots.
func (f *Failure) sameWords(recorded *Failure) bool {
	if recorded.Message == "" || f.Kind != Assertion && f.Kind != Panic {
		return true
	}
	words := func(message string) string {
		line, _, _ := strings.Cut(strings.TrimSpace(message), "\n")
		return numbered.ReplaceAllString(strings.TrimSpace(line), "0")
	}
	now, before := words(f.Message), words(recorded.Message)
	if start, isCut := strings.CutSuffix(before, "..."); isCut {
		lastSpace := max(strings.LastIndexByte(start, ' '), 0) // the cut may have split a word
		return strings.HasPrefix(now, start[:lastSpace])
	}
	return now == before
}
