package verdict

import (
	"strings"

	"github.com/racelab/racelab/internal/build/layout"
	"github.com/racelab/racelab/internal/model/trace"
)

// Waits lists goroutines without judging them, and says how many it left out.
// One stands for all that are alike, since a cluster has many of each kind.
func Waits(all []Goroutine) (waits []trace.Wait, unlisted int) {
	type kind struct {
		started  trace.Site
		waitsFor string
	}
	var distinct []Goroutine
	first, alike := map[kind]int{}, map[int]int{}
	for _, g := range all {
		k := kind{g.Started, g.For}
		if id, seen := first[k]; seen && g.Holders == nil && g.Started.File != "" {
			alike[id]++
			continue
		}
		first[k] = g.ID
		distinct = append(distinct, g)
	}
	waits, unlisted = describe(trace.Assertion, trace.Asserted, distinct, nil).Waits, len(all)
	for i := range waits {
		waits[i].Alike = alike[waits[i].Goroutine]
		unlisted -= 1 + waits[i].Alike
	}
	return waits, unlisted
}

// libraryLine returns the innermost frame of a library inside the user's line, if
// there is one. Packages that only do the waiting say no more than the wait's name does.
func libraryLine(stack []trace.Site, user trace.Site) trace.Site {
	for _, frame := range stack {
		role, pkg := layout.OfFile(frame.File)
		plain := pkg == "sync" || pkg == "time" || pkg == "net" || pkg == "os" || strings.HasPrefix(pkg, "internal/")
		switch {
		case frame == user:
			return trace.Site{}
		case role == layout.Dependency, role == layout.Standard && !plain:
			return frame
		}
	}
	return trace.Site{}
}
