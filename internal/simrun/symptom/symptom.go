// Package symptom reads a failure out of a log: a panic, a race report, a
// goroutine dump, or a failed test's messages.
package symptom

import (
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/racelab/racelab/internal/model/trace"
)

const (
	maxSize = 256 << 20

	// mostLines keeps the aim within what a variable can hold.
	mostLines = 500
)

// Symptom is what a log shows.
type Symptom struct {
	Kind trace.Kind // Deadlock for any goroutine dump
	Aim  trace.Aim
}

// Read reads the log at a path.
func Read(name string) (*Symptom, error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	if info, err := f.Stat(); err == nil && info.Size() > maxSize {
		return nil, fmt.Errorf("%s is over %d MiB; cut it down to the failure", name, maxSize>>20)
	}
	text, err := io.ReadAll(io.LimitReader(f, maxSize))
	if err != nil {
		return nil, err
	}
	s := Parse(string(text))
	if len(s.Aim) == 0 {
		return nil, fmt.Errorf("%s names no line of a program; it should hold a panic, a race report, a goroutine dump or a failed test's output", name)
	}
	return s, nil
}

func (s *Symptom) add(file string, line int, innermost bool) {
	l := trace.AimedLine{File: path.Base(strings.ReplaceAll(file, `\`, "/")), Line: line, Innermost: innermost}
	if len(s.Aim) < mostLines && !slices.Contains(s.Aim, l) {
		s.Aim = append(s.Aim, l)
	}
}

// Matches reports whether a failure is of the same kind, and at the same lines.
func (s *Symptom) Matches(f *trace.Failure) bool {
	switch s.Kind {
	case trace.Race: // its cause names the program's line behind each access
		lines := strings.Fields(f.Cause)[1:]
		return f.Kind == trace.Race && len(lines) > 0 && !slices.ContainsFunc(lines, func(line string) bool { return !s.names(line) })
	case trace.Deadlock:
		hangs := f.Kind == trace.Deadlock || f.Kind == trace.Leak || f.Kind == trace.Livelock
		return hangs && len(f.Waits) > 0 && s.names(f.Waits[0].Site.String())
	case trace.Panic:
		return f.Kind == trace.Panic && (s.Aim.Hits(f.Site) || slices.ContainsFunc(f.Stack, s.Aim.Hits))
	}
	return f.Kind == trace.Assertion && s.Aim.Hits(f.Site)
}

func (s *Symptom) names(line string) bool {
	return slices.ContainsFunc(s.Aim, func(l trace.AimedLine) bool { return fmt.Sprint(l.File, ":", l.Line) == line })
}
