package protocol

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestParseShard(t *testing.T) {
	for text, want := range map[string]Shard{"0/1": Unsharded, "3/4": {Index: 3, Count: 4}} {
		got, err := ParseShard(text)
		require.NoError(t, err)
		require.Equal(t, want, got)
	}
	for _, text := range []string{"", "1", "4/4", "0/0", "-1/4", "a/4", "0/4/8", "0/99999999999"} {
		_, err := ParseShard(text)
		require.ErrorContains(t, err, "such as 0/4", text)
	}
}

func TestRaceOptionsKeepTheUsersOwn(t *testing.T) {
	both := RaceOptions("")
	require.Equal(t, "suppress_equal_stacks=0 suppress_equal_addresses=0", both)
	require.Equal(t, both, RaceOptions(both))
	require.Equal(t, "suppress_equal_stacks=1 suppress_equal_addresses=0", RaceOptions("suppress_equal_stacks=1"))
}

func TestRunPatternMatchesOnlyItsTest(t *testing.T) {
	parts := strings.Split(RunPattern("TestA/x.(y|z)*"), "/")
	require.Equal(t, "^TestA$", parts[0])
	require.Regexp(t, parts[1], "x.(y|z)*")
	require.NotRegexp(t, parts[1], "xay")
}
