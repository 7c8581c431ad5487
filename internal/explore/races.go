package explore

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/racelab/racelab/internal/build/layout"
	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/model/trace"
)

// raceLog stands in for standard error, where the race detector writes. Its
// reports then become the failure's message, and shrinking does not print hundreds.
type raceLog struct{ file *os.File }

// keepRaces diverts standard error until restore is called.
func (r *runner) keepRaces() (restore func()) {
	if !rt.RaceEnabled || r.races != nil {
		return func() {}
	}
	file, err := os.CreateTemp("", "racelab-races-")
	if err != nil {
		return func() {}
	}
	undo, err := divertStderr(file)
	if err == nil {
		r.races = &raceLog{file}
	}
	return func() {
		if r.races = nil; undo != nil {
			undo()
		}
		_ = file.Close()
		_ = os.Remove(file.Name())
	}
}

var (
	raceAccess = regexp.MustCompile(`(?m)^((?:Previous )?(?:[Aa]tomic )?(?:[Rr]ead|[Ww]rite)) at \S+ by .*:\n((?:  .*\n)+)`)
	raceFrame  = regexp.MustCompile(`(?m)^  (\S+)\(\)\n\s+(.*):(\d+)`)
)

// describe consumes what the last run wrote, and gives a race its two stacks.
func (l *raceLog) describe(f *trace.Failure) {
	size, _ := l.file.Seek(0, io.SeekCurrent)
	if size == 0 {
		return
	}
	text := make([]byte, min(size, 1<<20))
	_, _ = l.file.ReadAt(text, size-int64(len(text)))
	_, _ = l.file.Seek(0, io.SeekStart)
	if f == nil || f.Kind != trace.Race {
		return
	}
	var sides, stacks []string
	for _, access := range raceAccess.FindAllStringSubmatch(string(text), 2) {
		what, stack := strings.ToLower(access[1]), ""
		for _, frame := range raceFrame.FindAllStringSubmatch(access[2], -1) {
			if role, _ := layout.OfFile(frame[2]); role == layout.Engine || strings.HasPrefix(frame[1], "runtime.") {
				continue
			}
			site := trace.Site{File: frame[2], Func: frame[1]}
			if site.Line, _ = strconv.Atoi(frame[3]); stack == "" {
				if sides = append(sides, what+" at "+site.String()); len(sides) == 1 {
					f.Site = site
				}
			}
			stack += fmt.Sprintf("\n    %s  %s", site, site.Func)
		}
		stacks = append(stacks, "\n  "+what+":"+stack)
	}
	if len(sides) > 0 {
		f.Message = "data race: " + strings.Join(sides, ", ") + strings.Join(stacks, "")
	}
}
