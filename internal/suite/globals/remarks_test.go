package globals

import (
	"bytes"
	"context"
	"os"
	"os/signal"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/sim"
)

var (
	dropped   atomic.Int64
	refused   int
	stats     = &struct{ sent, lost int }{}
	lostKeys  = map[string]bool{}
	lostTimes sync.Map
	verbose   bool
)

func notesOf(t *testing.T, body func(*sim.T)) string {
	r := sim.Explore(t, body, sim.FreshGlobals(), sim.Base(1), sim.Runs(20))
	require.Nil(t, r.Failure)
	return strings.Join(r.Notes, "\n")
}

func afterANode(change func(), look func() bool) func(*sim.T) {
	return func(t *sim.T) {
		t.Node("shop", change)
		t.Settle()
		require.False(t, look())
	}
}

func TestALookAtWhatOnlyANodeChangedIsNamed(t *testing.T) {
	for _, c := range []struct {
		variable string
		change   func()
		look     func() bool
	}{
		{"dropped", func() { dropped.Add(1) },
			func() bool { return dropped.Load() > 0 }},
		{"refused", func() { refused++ },
			func() bool { return refused > 0 }},
		{"stats", func() { stats.lost++ },
			func() bool { all := *stats; return all.lost > 0 }},
		{"lostKeys", func() { lostKeys["a"] = true },
			func() bool { return lostKeys["a"] }},
		{"lostTimes", func() { lostTimes.Store("a", true) },
			func() bool { _, ok := lostTimes.Load("a"); return ok }},
	} {
		require.Regexp(t, `remarks_test.go:\d+ reads the body's own copy of globals\.`+c.variable+`,`, notesOf(t, afterANode(c.change, c.look)))
	}
}

//go:noinline
func isVerbose() bool { return verbose }

func TestOtherLooksAreLeftAlone(t *testing.T) {
	for name, body := range map[string]func(*sim.T){
		"no look": afterANode(func() { dropped.Add(1) },
			func() bool { return false }),
		"another field": afterANode(func() { stats.lost++ },
			func() bool { return stats.sent > 0 }),
		"the body changes it too": afterANode(func() { refused++ },
			func() bool { refused--; return refused > 0 }),
		"a lock": afterANode(func() { group.Add(1) },
			func() bool { group.Wait(); return false }),
		"code that every process runs": afterANode(func() { verbose = !isVerbose() },
			isVerbose),
	} {
		require.NotContains(t, notesOf(t, body), "own copy of globals", name)
	}
}

func TestCheckRefusesALookThatCannotFail(t *testing.T) {
	if os.Getenv("BLIND") == "1" {
		sim.Check(t, afterANode(func() { dropped.Add(1) },
			func() bool { return dropped.Load() > 0 }), sim.FreshGlobals(), sim.Runs(600), sim.Workers(2))
		return
	}
	self, err := os.Executable()
	require.NoError(t, err)
	output, err := run(t, "BLIND=1", self, "-test.run=^"+t.Name()+"$")
	require.Error(t, err)
	require.Regexp(t, `own copy of globals.dropped, .* local variable that the body captures`, output)
}

type cacheKey struct{}

var (
	interrupts = make(chan os.Signal, 1000)
	auditTrail = new(bytes.Buffer)
	sessions   = map[int]bool{}
)

func TestWhatStaysSharedIsNamed(t *testing.T) {
	signal.Notify(interrupts, os.Interrupt)
	defer signal.Stop(interrupts)
	require.Contains(t, notesOf(t, func(*sim.T) { interrupts <- os.Interrupt }), "share what globals.interrupts leads to")
	require.NotContains(t, notesOf(t, func(*sim.T) {}), "share what", "unless no run changes it")
}

func TestWhatTheTestLeadsToIsStillEachProcesssOwn(t *testing.T) {
	t.Cleanup(auditTrail.Reset)
	_, cancel := context.WithCancel(context.WithValue(t.Context(), cacheKey{}, sessions))
	defer cancel()
	check(t, func(t *sim.T) {
		onNodes(t, func(name string) {
			auditTrail.WriteString(name)
			sessions[len(sessions)] = true
			time.Sleep(time.Second)
			require.Equal(t, name, auditTrail.String())
			require.Len(t, sessions, 1)
		})
	})
}
