package triage

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/trace"
)

func TestNoSkipHidesARealFailure(t *testing.T) {
	failure := &trace.Failure{Kind: trace.Assertion, Message: "wrong\nmore"}
	repeats := &protocol.Outcome{Failure: failure, FileReplays: true}
	flaky := &protocol.Outcome{Failure: failure}
	unavailable := sched.Result{Unavailable: true}
	triage := New(nil, nil, nil)

	dismissed, err := triage.DismissConfirmed(flaky, sched.Result{})
	require.False(t, dismissed)
	require.NoError(t, err)
	require.Contains(t, flaky.Inconclusive, "do not repeat")

	dismissed, err = triage.DismissConfirmed(flaky, unavailable)
	require.True(t, dismissed)
	require.Equal(t, Unsuited{Why: "it needs the real world: wrong"}, err)

	dismissed, err = triage.DismissConfirmed(repeats, sched.Result{})
	require.False(t, dismissed)
	require.NoError(t, err)

	dismissed, err = triage.DismissConfirmed(flaky, unavailable)
	require.True(t, dismissed)
	require.NoError(t, err)
}

func TestOnlyTheUsualFailureIsInconclusive(t *testing.T) {
	triage := &Triage{doubt: "it passes plainly", usual: "assertion a.go:1"}
	preempted := choice.Script{Choices: []choice.Choice{{Answer: 1}}}
	for cause, want := range map[string]string{"assertion a.go:1": "it passes plainly", "assertion a.go:2": ""} {
		o := &protocol.Outcome{Failure: &trace.Failure{Kind: trace.Assertion, Cause: cause}, FileReplays: true, Script: preempted}
		dismissed, err := triage.DismissConfirmed(o, sched.Result{})
		require.NoError(t, err)
		require.False(t, dismissed)
		require.Equal(t, want, o.Inconclusive, cause)
	}
}
