package faults

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/racelab/racelab/internal/model/trace"
)

func TestAPatternIsARegularExpressionOrText(t *testing.T) {
	const function = "example.com/group.(*Member).revoke"
	for pattern, want := range map[string]bool{
		"(*Member).revoke": true, `Member\)\.rev(oke|ive)$`: true, "group.*revoke": true, "(*Member).assign": false,
	} {
		assert.Equal(t, want, NewThrow(pattern).matches(function), pattern)
	}
}

func TestNothingOutlivesARun(t *testing.T) {
	var cs Conditions
	counts := trace.Conditions{}

	cs.BeginRun([]string{"off"})
	cs.Named("hit").Hits = 3
	assert.False(t, cs.MayFire(cs.Named("off")))
	assert.True(t, cs.MayFire(cs.Named("hit")))
	cs.Stop(nil)
	assert.False(t, cs.MayFire(cs.Named("hit")))
	cs.Count(counts)

	cs.BeginRun(nil)
	assert.True(t, cs.MayFire(cs.Named("off")))
	assert.Zero(t, cs.Named("hit").Hits)
	cs.Count(counts)
	assert.Equal(t, trace.Conditions{"hit": {Runs: 1, IsFault: true}, "off": {IsFault: true}}, counts)
}
