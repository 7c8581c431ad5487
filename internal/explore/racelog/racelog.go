// Package racelog takes the race detector's reports in place of standard error.
// Each then becomes a failure with a cause of its own, and a search does not print thousands.
package racelog

import (
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/racelab/racelab/internal/build/layout"
	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/present/report"
)

const (
	// maxText bounds what is read at once. A report takes a few kilobytes.
	maxText = 1 << 20

	heading = "WARNING: DATA RACE"
)

var (
	stderr = os.Stderr // before a test can replace it

	// ownOutput matches the options with which the user wants the detector's output left alone.
	ownOutput = regexp.MustCompile(`log_path=|halt_on_error=(1|true|yes)`).MatchString(os.Getenv(protocol.EnvRace))
)

// Log is where the detector writes. A nil Log has nothing in it.
type Log struct{ file *os.File }

// Open takes the detector's reports until Close. It returns nil if it cannot,
// and races then have neither stacks nor causes of their own.
func Open() *Log {
	if !rt.RaceEnabled || ownOutput {
		return nil
	}
	file, err := os.CreateTemp("", "racelab-races-")
	if err != nil {
		return nil
	}
	_ = os.Remove(file.Name()) // where that works, not even a crash leaves it behind
	rt.ReportRacesTo(file.Fd())
	return &Log{file: file}
}

// Close sends reports to standard error again.
func (l *Log) Close() {
	if l == nil {
		return
	}
	rt.ReportRacesTo(stderr.Fd())
	l.PassOn()
	_ = l.file.Close()
	_ = os.Remove(l.file.Name())
}

// PassOn prints the unread reports. Between runs, those are of other tests.
func (l *Log) PassOn() {
	if l == nil {
		return
	}
	if text := l.read(); text != "" {
		_, _ = stderr.WriteString(text)
	}
}

// Drop discards the unread reports.
func (l *Log) Drop() {
	if l != nil {
		_, _ = l.file.Seek(0, io.SeekStart)
	}
}

// Take returns a failure for each unread report.
func (l *Log) Take() (races []*trace.Failure) {
	if l == nil {
		return nil
	}
	for _, text := range strings.Split(l.read(), heading)[1:] {
		races = append(races, describe(parse(text)))
	}
	return races
}

// describe makes the cause of the two lines to blame, in an order that no schedule changes.
func describe(accesses []report.Access) *trace.Failure {
	f := &trace.Failure{Kind: trace.Race, Reason: trace.DataRace, Detail: report.DataRace(accesses)}
	var places []string
	for _, access := range slices.Backward(accesses) {
		if place := access.Place(); place.File != "" {
			f.Site, f.Accesses = place, append(f.Accesses, place)
			places = append(places, place.String())
		}
	}
	slices.Sort(places)
	f.Cause = strings.Join(append([]string{string(trace.Race)}, places...), " ")
	return f
}

// read returns what was written since the last call. After an error, a race keeps its plain message.
func (l *Log) read() string {
	size, _ := l.file.Seek(0, io.SeekCurrent)
	if size == 0 {
		return ""
	}
	text := make([]byte, min(size, maxText))
	_, _ = l.file.ReadAt(text, 0)
	l.Drop()
	return string(text)
}

var (
	accessPattern = regexp.MustCompile(`(?m)^((?:Previous )?(?:[Aa]tomic )?(?:[Rr]ead|[Ww]rite)) at \S+ by .*:\n((?:  .*\n)+)`)
	framePattern  = regexp.MustCompile(`(?m)^  (\S+)\(\)\n\s+(.*):(\d+)`)
)

// parse returns the two sides of one report.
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
