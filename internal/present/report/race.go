package report

import (
	"fmt"
	"strings"

	"github.com/racelab/racelab/internal/model/trace"
)

// Access is one side of a data race.
type Access struct {
	What  string       // such as "previous write"
	Stack []trace.Site // innermost first; empty if no frame is the program's
}

// DataRace is the message for a race between accesses. It is empty if none has a place.
func DataRace(accesses []Access) string {
	var sides []string
	var stacks strings.Builder
	for _, access := range accesses {
		if len(access.Stack) > 0 {
			sides = append(sides, access.What+" at "+access.Stack[0].String())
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
