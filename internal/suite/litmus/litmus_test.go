package litmus

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/sim"
)

// A litmus is a program that returns its outcome. A run that fails has its kind
// of failure as its outcome.
type litmus struct {
	name    string
	allowed string // separated by spaces
	run     func() string
}

func TestOutcomes(t *testing.T) {
	for _, l := range slices.Concat(atomics, channels, locks, timers, libraryCalls, runtimeHabits) {
		t.Run(l.name, func(t *testing.T) {
			require.Equal(t, slices.Sorted(strings.FieldsSeq(l.allowed)), l.outcomes(t))
		})
	}
}

func (l litmus) outcomes(t *testing.T) []string {
	reached := make(map[string]bool)
	body := func(*sim.T) { reached[l.run()] = true }
	note := func(failure *sim.Failure) {
		if failure != nil {
			reached[failure.Kind.String()] = true
		}
	}
	if strings.Contains(l.allowed, "deadlock") || strings.Contains(l.allowed, "panic") {
		// An exploration would stop at the first failure.
		for seed := range 300 {
			note(sim.Replay(t, fmt.Sprintf("%x", seed), body).Failure)
		}
	} else {
		note(sim.Explore(t, body, sim.Base(1), sim.Runs(2000), sim.Workers(1), sim.NoShrink()).Failure)
	}
	return slices.Sorted(maps.Keys(reached))
}

// parallel runs the threads at once, and joins what they return.
func parallel(threads ...func() string) string {
	results := make([]string, len(threads))
	var wg sync.WaitGroup
	for i, thread := range threads {
		wg.Go(func() { results[i] = thread() })
	}
	wg.Wait()
	return strings.Join(results, "")
}

func digits[T int | int32 | int64 | uint32](values ...T) (text string) {
	for _, v := range values {
		text += fmt.Sprint(v)
	}
	return text
}

func yesNo(ok bool) string {
	if ok {
		return "y"
	}
	return "n"
}
