package shrinking

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/bench/zoo"
	"github.com/racelab/racelab/clock"
	"github.com/racelab/racelab/sim"
)

// bases returns how many base seeds a test should use.
func bases(quick, full int) int {
	if os.Getenv("RACELAB_FULL") != "" {
		return full
	}
	return quick
}

// saved returns the text of a failure's seed file.
func saved(t *testing.T, f *sim.Failure) string {
	path := filepath.Join(t.TempDir(), "failure.seed")
	require.NoError(t, f.Save(path))
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

func TestZooShrinksToFewestPreemptions(t *testing.T) {
	fewest, all := 0, 0
	for _, bug := range zoo.All() {
		t.Run(bug.Name, func(t *testing.T) {
			var opts []sim.Option
			if bug.Stalls > 0 {
				opts = append(opts, clock.Stalls(bug.Stalls))
			}
			for base := range uint64(bases(1, 5)) {
				f := find(t, base+1, func(t *sim.T) { bug.Program(t, false) }, opts...)
				all++
				if f.Preemptions <= bug.Preemptions {
					fewest++
				}
				if f.Preemptions != bug.Preemptions {
					t.Logf("base %d: %d preemptions, and the fewest known is %d", base+1, f.Preemptions, bug.Preemptions)
				}
			}
		})
	}
	t.Logf("%d of %d failures shrank to the fewest preemptions", fewest, all)
	require.GreaterOrEqual(t, fewest*100, all*95)
}
