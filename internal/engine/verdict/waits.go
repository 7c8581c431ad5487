package verdict

import (
	"strings"

	"github.com/racelab/racelab/internal/build/layout"
	"github.com/racelab/racelab/internal/model/trace"
)

// Waits lists goroutines without judging them, and says how many it left out.
func Waits(all []Goroutine) ([]trace.Wait, int) {
	f := describe(trace.Assertion, trace.Asserted, all, nil)
	return f.Waits, f.Unlisted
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
