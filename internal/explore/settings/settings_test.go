package settings

import (
	"flag"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/internal/model/protocol"
)

// resolveWith resolves opts with only the given variables set.
func resolveWith(t *testing.T, opts Options, env map[string]string) (Settings, error) {
	for _, f := range simFlags {
		t.Setenv(f.variable, env[f.variable])
	}
	for _, name := range []string{protocol.EnvMode, protocol.EnvBreak} {
		t.Setenv(name, env[name])
	}
	return Resolve(opts)
}

func TestRunsComeFromTheLastToSpeak(t *testing.T) {
	for name, c := range map[string]struct {
		opts Options
		env  map[string]string
		runs int
		long bool
	}{
		"default":       {runs: 1000},
		"exhaustive":    {opts: Options{Exhaustive: true}, runs: 1_000_000},
		"option":        {opts: Options{Runs: 7}, runs: 7},
		"variable":      {opts: Options{Runs: 7}, env: map[string]string{protocol.EnvRuns: " 9\r\n"}, runs: 9, long: true},
		"time":          {opts: Options{Runs: 7}, env: map[string]string{protocol.EnvTime: "1s"}, runs: unlimitedRuns, long: true},
		"time and runs": {env: map[string]string{protocol.EnvTime: "1s", protocol.EnvRuns: "9"}, runs: 9, long: true},
	} {
		s, err := resolveWith(t, c.opts, c.env)
		require.NoError(t, err, name)
		require.Equal(t, c.runs, s.Runs, name)
		require.Equal(t, c.long, s.Long, name)
	}
}

func TestFlagOverridesVariable(t *testing.T) {
	require.NoError(t, flag.Set("sim.base", "ff"))
	defer func() { require.NoError(t, flag.Set("sim.base", "")) }()
	s, err := resolveWith(t, Options{Base: 1, HasBase: true}, map[string]string{protocol.EnvBase: "2"})
	require.NoError(t, err)
	require.EqualValues(t, 0xff, s.Base)
}

func TestBadValueNamesItsVariable(t *testing.T) {
	for variable, text := range map[string]string{
		protocol.EnvRuns: "0", protocol.EnvTime: "-1s", protocol.EnvBase: "xyz", protocol.EnvShard: "2/2",
	} {
		_, err := resolveWith(t, Options{}, map[string]string{variable: text})
		require.ErrorContains(t, err, variable+": ")
	}
}

func TestBreakpointTurnsOffTheWatchdog(t *testing.T) {
	s, err := resolveWith(t, Options{}, map[string]string{protocol.EnvBreak: "12"})
	require.NoError(t, err)
	require.Equal(t, 12, s.Break)
	require.Zero(t, s.Stuck)
}
