package report

import (
	"fmt"
	"strings"

	"github.com/racelab/racelab/internal/build/layout"
	"github.com/racelab/racelab/internal/model/trace"
)

// Access is one side of a data race.
type Access struct {
	What  string       // such as "previous write"
	Stack []trace.Site // innermost first; empty if no frame is the program's
}

// Place returns the line to blame: the innermost of the user's, else of a dependency's, else of any.
func (a Access) Place() trace.Site {
	for _, wanted := range []layout.Role{layout.User, layout.Dependency, layout.Standard} {
		for _, site := range a.Stack {
			if role, _ := layout.OfFile(site.File); role == wanted {
				return site
			}
		}
	}
	return trace.Site{}
}

// DataRace is the message for a race between accesses. It is empty if none has a place.
func DataRace(accesses []Access) string {
	var sides []string
	var stacks strings.Builder
	for _, access := range accesses {
		switch place := access.Place(); {
		case place.File == "":
		case place == access.Stack[0]:
			sides = append(sides, fmt.Sprintf("%s at %s", access.What, place))
		default:
			sides = append(sides, fmt.Sprintf("%s at %s (inside %s, %s)", access.What, place, ShortFunc(access.Stack[0].Func), access.Stack[0]))
		}
		fmt.Fprintf(&stacks, "\n  %s:", access.What)
		for _, site := range access.Stack {
			fmt.Fprintf(&stacks, "\n    %s  %s", site, site.Func)
		}
	}
	if len(sides) == 0 {
		return ""
	}
	return "data race: " + strings.Join(sides, ", ") + stacks.String()
}

// NeedsDetector is the note for a saved race in a build that cannot see one.
func NeedsDetector(file string) string {
	return file + " records a data race, so only a build with the race detector replays it: go test -race, or simrun"
}
