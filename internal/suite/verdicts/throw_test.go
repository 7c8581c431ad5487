package verdicts

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/sim"
)

type ledger struct {
	mu          sync.Mutex
	held, moved int
}

func (l *ledger) revoke() { l.held-- } // small enough to be inlined

func (l *ledger) transfer() {
	l.mu.Lock()
	l.held++
	l.moved++
	l.mu.Unlock()
}

var sharedLedger *ledger

func TestPanicIn(t *testing.T) {
	for _, pattern := range []string{"revoke", `\.revoke$`, "(*ledger).revoke", "verdicts.*.rev*"} {
		t.Run(pattern, func(t *testing.T) {
			f := sim.Explore(t, func(*sim.T) {
				sharedLedger = new(ledger)
				sharedLedger.revoke()
			}, sim.PanicIn(pattern), sim.Base(1)).Failure
			require.NotNil(t, f)
			assert.Equal(t, "panic: injected by sim.PanicIn in verdicts.(*ledger).revoke", f.Message)
			assert.Equal(t, 1, f.Faults)
		})
	}
}

func TestPanicInThrowsAtTheStartOfEachCall(t *testing.T) {
	thrownIn := map[int]bool{}
	sim.Check(t, func(t *sim.T) {
		l, thrown := new(ledger), 0
		for call := range 3 {
			func() {
				defer func() {
					if recover() != nil {
						thrownIn[call] = true
						thrown++
					}
				}()
				l.transfer()
			}()
		}
		assert.Equal(t, thrown, t.Faults("transfer"))
		assert.Equal(t, [2]int{3 - thrown, 3 - thrown}, [2]int{l.held, l.moved})
		t.StopFaults()
		l.transfer()
	}, sim.PanicIn("transfer"), sim.MustReach("transfer"), sim.Base(1))
	assert.Len(t, thrownIn, 3)
}

func TestPlainMemory(t *testing.T) {
	lostUpdate := func(t *sim.T) {
		n := 0
		together(func() { n++ }, func() { n++ })
		assert.Equal(t, 2, n)
	}
	f := sim.Explore(t, lostUpdate, sim.Base(1)).Failure
	require.NotNil(t, f)
	assert.Equal(t, 1, f.Preemptions)
	assert.NotNil(t, sim.Replay(t, f.Seed, lostUpdate).Failure)
	assert.Nil(t, sim.Explore(t, lostUpdate, sim.Base(1), sim.NoAccessPoints()).Failure)
}
