// Package racelog stands in for standard error, where the race detector writes.
// Its reports then become a failure's message, and shrinking does not print hundreds.
package racelog

import (
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/racelab/racelab/internal/build/layout"
	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/present/report"
)

// maxText bounds what is read of one run's output. A report takes a few kilobytes.
const maxText = 1 << 20

// Log is a diverted standard error.
type Log struct {
	file    *os.File
	restore func()
}

// Open diverts standard error until Close.
func Open() (*Log, error) {
	file, err := os.CreateTemp("", "racelab-races-")
	if err != nil {
		return nil, err
	}
	restore, err := divertStderr(file)
	if err != nil {
		discard(file)
		return nil, err
	}
	return &Log{file: file, restore: restore}, nil
}

// Close gives standard error back.
func (l *Log) Close() {
	l.restore()
	discard(l.file)
}

func discard(file *os.File) {
	_ = file.Close()
	_ = os.Remove(file.Name())
}

// Describe consumes what the last run wrote. If f is a race, it gets its site and both stacks.
func (l *Log) Describe(f *trace.Failure) {
	text := l.take()
	if f == nil || f.Kind != trace.Race {
		return
	}
	accesses := parse(text)
	for _, access := range accesses {
		if len(access.Stack) > 0 {
			f.Site = access.Stack[0]
			f.Message = report.DataRace(accesses)
			return
		}
	}
}

// take returns what was written since the last call. After an error, a race keeps its plain message.
func (l *Log) take() string {
	size, _ := l.file.Seek(0, io.SeekCurrent)
	if size == 0 {
		return ""
	}
	text := make([]byte, min(size, maxText))
	_, _ = l.file.ReadAt(text, size-int64(len(text)))
	_, _ = l.file.Seek(0, io.SeekStart)
	return string(text)
}

var (
	accessPattern = regexp.MustCompile(`(?m)^((?:Previous )?(?:[Aa]tomic )?(?:[Rr]ead|[Ww]rite)) at \S+ by .*:\n((?:  .*\n)+)`)
	framePattern  = regexp.MustCompile(`(?m)^  (\S+)\(\)\n\s+(.*):(\d+)`)
)

// parse returns the two sides of the first race in the detector's text.
func parse(text string) (accesses []report.Access) {
	for _, match := range accessPattern.FindAllStringSubmatch(text, 2) {
		accesses = append(accesses, report.Access{What: strings.ToLower(match[1]), Stack: parseStack(match[2])})
	}
	return accesses
}

// parseStack leaves out the frames of the engine and the runtime.
func parseStack(text string) (stack []trace.Site) {
	for _, match := range framePattern.FindAllStringSubmatch(text, -1) {
		function, file := match[1], match[2]
		if role, _ := layout.OfFile(file); role == layout.Engine || strings.HasPrefix(function, "runtime.") {
			continue
		}
		line, _ := strconv.Atoi(match[3]) // the pattern admits only digits
		stack = append(stack, trace.Site{File: file, Line: line, Func: function})
	}
	return stack
}
