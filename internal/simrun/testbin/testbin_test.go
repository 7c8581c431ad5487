package testbin

import (
	"bufio"
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/internal/model/protocol"
)

func TestEventsWaitForTheirLineToEnd(t *testing.T) {
	var file bytes.Buffer
	var tests []string
	events := eventReader{reader: bufio.NewReader(&file)}
	drain := func(more string) error {
		file.WriteString(more)
		return events.drain(func(e protocol.Event) { tests = append(tests, e.Test) })
	}
	require.NoError(t, drain(`{"Test":"A"}`+"\n"+`{"Test":`))
	require.Equal(t, []string{"A"}, tests)
	require.NoError(t, drain(`"B"}`+"\n"))
	require.Equal(t, []string{"A", "B"}, tests)
	require.ErrorContains(t, drain(`{"Test":7}`+"\n"), "racelab version")
}

func TestOutputKeepsBothEnds(t *testing.T) {
	var out output
	write := func(text string) {
		_, err := out.Write([]byte(text))
		require.NoError(t, err)
	}
	write("=== RUN   TestA\r\n=== RUN   Te")
	write("stA/b\n" + strings.Repeat("x", 1<<20) + "\n")
	for i := range 10_000 {
		write(fmt.Sprintln("line", i))
	}
	write("    --- SKIP: TestA/b (0.00s)\nPASS\n")
	exit := out.finish()
	require.Equal(t, []string{"TestA", "TestA/b"}, exit.Started)
	require.True(t, exit.Skipped)
	require.False(t, exit.Crashed)
	require.Less(t, len(exit.Output), 10_000)
	require.Regexp(t, `(?s)^x+\nline 0\n.*\.\.\. 9701 lines\n.*line 9999$`, exit.Output)
}

func TestAPanicIsACrash(t *testing.T) {
	var out output
	_, err := out.Write([]byte("=== RUN   TestA\n--- FAIL: TestA (0.00s)\npanic: oops"))
	require.NoError(t, err)
	require.Equal(t, Exit{Crashed: true, Started: []string{"TestA"}, FailedTests: []string{"TestA"}, Output: "panic: oops"}, out.finish())
}

func TestAnInheritedSeedIsDropped(t *testing.T) {
	t.Setenv(protocol.EnvSeed, "1f")
	t.Setenv(protocol.EnvRuns, "7")
	env := Call{Mode: protocol.ModeAll}.Environ()
	require.NotContains(t, env, protocol.EnvSeed+"=1f")
	require.Contains(t, env, protocol.EnvRuns+"=7")
}

func TestNoBinarySleepsAtItsExit(t *testing.T) {
	t.Setenv("GORACE", "history_size=2")
	require.Contains(t, Call{}.Environ(), "GORACE=atexit_sleep_ms=0 history_size=2")
}
