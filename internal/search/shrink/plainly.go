package shrink

import (
	"context"
	"slices"

	"github.com/racelab/racelab/internal/model/choice"
)

// Plainly is Shrink for a runner that can only replay scripts. It deletes choices
// and zeroes words, in stretches that get ever shorter.
func Plainly(ctx context.Context, r Runner, failing Attempt) Attempt {
	s := &shrinker{best: failing}
	try := func(script choice.Script) bool {
		if ctx.Err() != nil {
			return false
		}
		a := r.Script(script)
		simpler := s.sameFailure(a.Failure) && compare(a, s.best) < 0
		if simpler {
			s.best = a
		}
		return simpler
	}
	for size := max(len(failing.Script.Choices), len(failing.Script.Words)); size > 0; size /= 2 {
		for from := 0; from < len(s.best.Script.Choices); {
			fewer := s.best.Script
			fewer.Choices = slices.Delete(slices.Clone(fewer.Choices), from, min(from+size, len(fewer.Choices)))
			if !try(fewer) {
				from += size
			}
		}
		for from := 0; from < len(s.best.Script.Words); from += size {
			zeroed := s.best.Script
			zeroed.Words = slices.Clone(zeroed.Words)
			if clear(zeroed.Words[from:min(from+size, len(zeroed.Words))]); !slices.Equal(zeroed.Words, s.best.Script.Words) {
				try(zeroed)
			}
		}
	}
	return s.best
}
