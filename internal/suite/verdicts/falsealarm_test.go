package verdicts

import (
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/racelab/racelab/sim"
)

func TestPanicInSparesTheCallersDefers(t *testing.T) {
	sim.Check(t, func(t *sim.T) {
		sharedLedger = new(ledger)
		defer func() {
			sharedLedger.moved++
			if recover() != nil {
				assert.Equal(t, 1, t.Faults("revoke"))
			}
		}()
		sharedLedger.revoke()
	}, sim.PanicIn("revoke"), sim.MustReach("revoke"), sim.Base(1))
}

func TestComparingMapKeysIsNoPoint(t *testing.T) {
	type key struct {
		name  string
		index int32
	}
	body := func(*sim.T) {
		fill := func() {
			counts := make(map[key]int)
			for i := range int32(100) {
				counts[key{"k", i % 50}]++
			}
		}
		together(fill, fill)
	}
	for _, seed := range []string{"1", "2", "3", "4", "5", "6", "7", "8", "9", "a", "b", "c", "d", "e", "f"} {
		assert.Equal(t, sim.Replay(t, seed, body).Hash, sim.Replay(t, seed, body).Hash, "seed %s", seed)
	}
}

func TestACrashSparesTheOthersThatWaitForAGroup(t *testing.T) {
	sim.Check(t, func(t *sim.T) {
		var group sync.WaitGroup
		group.Go(func() { time.Sleep(time.Minute) })
		go group.Wait()
		t.Settle()
		node := t.Node("second in line", group.Wait)
		t.Settle()
		node.Crash()
		group.Wait()
	}, sim.Runs(20))
}
