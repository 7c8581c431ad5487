package native

import (
	"testing"

	"example.test/app/native/asm"

	"github.com/racelab/racelab/sim"
)

func TestNative(t *testing.T) {
	sim.Check(t, func(t *sim.T) {
		asm.Nothing()
		if Twice(21) != 42 {
			t.Errorf("wrong answer from C")
		}
	}, sim.Runs(20))
}
