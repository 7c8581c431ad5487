package explore

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/present/report"
)

const likelyCauses = `likely causes: something real (a file, the process id, /dev/urandom, cgo); a generator or a time taken before the body;
ordering by address or goroutine id; or a goroutine outside the simulation that shares memory with it`

// repeats is how often a suspect seed is run. A cause that shows half the time escapes once in 4,096.
const repeats = 12

// checkDeterminism looks into a seed that gave two different runs. State that
// outlives a run does that too, but in the same way in every process, and is no
// failure. It returns nil for that.
func (s *session) checkDeterminism(f finding) *protocol.Outcome {
	twice := job{Seed: &f.Seed, Repeats: repeats}
	a, b := s.ask(twice), s.ask(twice)
	var first, second *trace.Trace
	switch {
	case a != nil && b != nil && slices.Equal(a.Hashes, b.Hashes):
		s.note("runs depend on state that earlier runs leave behind: seed %s took different steps the second time. %s", hex(f.Seed), stateAdvice)
		return nil
	case a != nil && b != nil:
		for i := len(a.Traces) - 1; i >= 0; i-- {
			if a.Hashes[i] != b.Hashes[i] {
				first, second = a.Traces[i], b.Traces[i]
			}
		}
	default:
		// Without fresh processes to compare, a cache filling up may change a run once, but no more.
		changes, last := 0, s.recordSeed(f.Seed)
		for range repeats {
			if next := s.recordSeed(f.Seed); next.Hash != last.Hash {
				changes, first, second, last = changes+1, last.Trace, next.Trace, next
			}
		}
		if changes < 2 {
			return nil
		}
	}
	failure := &trace.Failure{Kind: trace.Nondeterminism, Cause: string(trace.Nondeterminism)}
	failure.Message = fmt.Sprintf("seed %s gave different runs: %s\n%s", hex(f.Seed),
		cmp.Or(report.FirstDifference(first, second), "they differ in a part of the trace that was not kept"), likelyCauses)
	return &protocol.Outcome{
		Identity: s.id, Dir: packageDir, Seed: hex(f.Seed), Base: hex(s.Base), Run: f.Run + 1,
		Failure: failure, Notes: s.features.Notes(),
	}
}
