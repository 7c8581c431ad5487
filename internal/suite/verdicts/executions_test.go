package verdicts

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/sim"
)

func TestAFailureInAnyExecutionIsReported(t *testing.T) {
	for _, failing := range []int{2, 3, 5, 8} { // runs 2, 3 and 5 are repeated
		t.Run(fmt.Sprint(failing), func(t *testing.T) {
			executions := 0
			f := sim.Explore(t, func(t *sim.T) {
				if executions++; executions == failing {
					t.Fatal("refused")
				}
			}, sim.Runs(10), sim.Base(1)).Failure
			require.NotNil(t, f)
			assert.Contains(t, f.Message, "refused")
		})
	}
}

func TestAFailureInAQuickRunIsReported(t *testing.T) {
	executions := 0
	f := sim.Explore(t, func(t *sim.T) {
		t.Node("a", func() { sink++ })
		t.Node("b", func() { sink++ })
		t.Settle()
		if executions++; executions == 10 {
			t.Fatal("refused")
		}
	}, sim.Runs(10), sim.Base(1), sim.FreshGlobals()).Failure
	require.NotNil(t, f)
	assert.Contains(t, f.Message, "refused")
}

func TestAFailureThatOnlyAConfirmerMeetsIsReported(t *testing.T) {
	var executions atomic.Int64
	f := sim.Explore(t, func(t *sim.T) {
		n := executions.Add(1)
		for range n { // so that a repeat differs, and is looked into
			executions.Load()
		}
		if n == 10 {
			t.Fatal("refused")
		}
	}, sim.Runs(2), sim.Base(1)).Failure
	require.NotNil(t, f)
	assert.Contains(t, f.Message, "refused")
}

func TestAFailureInAWarmUpIsReported(t *testing.T) {
	saved := sim.Explore(t, func(t *sim.T) { t.Fatal("always") }, sim.Runs(1)).Failure.ShrunkSeed
	executions := 0
	f := sim.Replay(t, strings.Replace(saved, "\nnoise", "\nwarm-ups 1\nnoise", 1), func(t *sim.T) {
		if executions++; executions == 1 {
			t.Fatal("cold")
		}
	}).Failure
	require.NotNil(t, f)
	assert.Contains(t, f.Message, "cold")
}

func TestAnotherCauseThatShrinkingMeetsIsNamed(t *testing.T) {
	r := sim.Explore(t, func(t *sim.T) {
		var started atomic.Int64
		for range 2 {
			go started.Add(1)
		}
		for range 20 {
			if started.Load() == 2 {
				t.Fatal("both")
			}
		}
		if started.Load() == 0 {
			t.Fatal("neither")
		}
	}, sim.Base(1))
	require.NotNil(t, r.Failure)
	require.Contains(t, r.Failure.Message, "both")
	assert.Regexp(t, "failed differently: .*neither", r.Notes)
}

func TestAWorkerThatCrashesOnlyOnceIsAFailure(t *testing.T) {
	const variable = "VERDICTS_TOKEN"
	token := os.Getenv(variable)
	inChild := token != ""
	if !inChild {
		token = filepath.Join(t.TempDir(), "token")
		require.NoError(t, os.WriteFile(token, nil, 0o666))
		t.Setenv(variable, token)
	}
	crashes := inChild && os.Remove(token) == nil
	var running atomic.Bool
	if crashes {
		go func() {
			for !running.Load() {
				time.Sleep(time.Millisecond)
			}
			os.Exit(3)
		}()
	}
	f := sim.Explore(t, func(*sim.T) {
		for running.Store(true); crashes; {
			running.Load()
		}
	}, sim.Runs(1000), sim.Workers(2)).Failure
	require.NotNil(t, f)
	assert.Contains(t, f.Message, "exit status 3")
}
