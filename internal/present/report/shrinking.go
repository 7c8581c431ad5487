package report

import (
	"fmt"
	"time"

	"github.com/racelab/racelab/internal/model/choice"
)

// ShrinkingDone says why shrinking stopped, when it was not cut short.
const ShrinkingDone = "shrinking is done: none of its passes finds a simpler run"

// TimeRanOut is the reason for ShrinkingCut when shrinking has used its own budget.
func TimeRanOut(budget time.Duration) error {
	return fmt.Errorf("its %v ran out", budget.Round(time.Millisecond))
}

// ShrinkingCut is the note for shrinking that had more to try.
func ShrinkingCut(why error) string {
	return "shrinking ended early, because " + why.Error() + "; to go on, give the seed file to simrun shrink --time 10m"
}

// ShrunkSoFar describes the best run that shrinking has found.
func ShrunkSoFar(s choice.Script, steps int) string {
	return fmt.Sprintf("down to %s, %s and %s", Count(s.Preemptions(), "preemption"), Count(s.Faults(), "fault"), Count(steps, "step"))
}
