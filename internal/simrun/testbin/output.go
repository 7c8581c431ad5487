package testbin

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"

	"github.com/racelab/racelab/internal/model/protocol"
)

// A test may print in each of a million runs, so only both ends of its output are kept.
const (
	keptLines  = 150
	maxLineLen = 4096
)

var trackingLine = regexp.MustCompile(`^\s*(?:=== (RUN|PAUSE|CONT|NAME) +(\S*)|--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\))$`)

// output digests what a binary prints under -test.v.
type output struct {
	line       []byte
	head, tail []string
	dropped    int
	exit       Exit
	verdict    bool
	units      chan Exit // takes what a host has printed for each
}

func (o *output) Write(data []byte) (int, error) {
	for part := range bytes.Lines(data) {
		o.line = append(o.line, part[:min(len(part), maxLineLen-len(o.line))]...)
		if part[len(part)-1] == '\n' {
			o.endLine()
		}
	}
	return len(data), nil
}

func (o *output) endLine() {
	line := strings.TrimRight(string(o.line), "\r\n")
	o.line = o.line[:0]
	if rest, ok := strings.CutPrefix(line, protocol.HostMarker); ok && len(o.units) < cap(o.units) {
		exit := o.finish()
		exit.Crashed, exit.Failed, exit.goesOn = false, len(exit.FailedTests) > 0, rest == protocol.HostGoesOn
		o.head, o.tail, o.dropped, o.exit, o.verdict = nil, nil, 0, Exit{}, false
		o.units <- exit
		return
	}
	if line == "PASS" || line == "FAIL" {
		o.verdict = true
		return
	}
	if match := trackingLine.FindStringSubmatch(line); match != nil {
		if match[1] == "RUN" {
			o.exit.Started = append(o.exit.Started, match[2])
		}
		if match[3] == "FAIL" {
			o.exit.FailedTests = append(o.exit.FailedTests, match[4])
		}
		o.verdict = false
		o.exit.Skipped = o.exit.Skipped || match[3] == "SKIP"
		return
	}
	if len(o.head) < keptLines {
		o.head = append(o.head, line)
		return
	}
	if o.tail = append(o.tail, line); len(o.tail) > keptLines {
		o.tail = o.tail[1:]
		o.dropped++
	}
}

func (o *output) finish() Exit {
	if len(o.line) > 0 {
		o.endLine()
	}
	lines := o.head
	if o.dropped > 0 {
		lines = append(lines, fmt.Sprintf("... %d lines", o.dropped))
	}
	o.exit.Output = strings.TrimRight(strings.Join(append(lines, o.tail...), "\n"), "\n")
	o.exit.Crashed = !o.verdict
	return o.exit
}
