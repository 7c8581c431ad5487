package determinism

import (
	"testing"

	"github.com/racelab/racelab/internal/suite/golden"
)

func TestHashes(t *testing.T) {
	for _, p := range programs {
		t.Run(p.name, func(t *testing.T) {
			golden.Check(t, p.name, 40, p.body(new(uint64)), p.options...)
		})
	}
}
