package cli

import (
	"os"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestDebugStopsInTheUsersFrame(t *testing.T) {
	needFull(t)
	if _, err := findDelve(); err != nil {
		t.Skip(err)
	}
	enterModule(t)
	f := findOversell(t, "./shop")
	locks := regexp.MustCompile(`(\d+) +buy#\d +shop.go:22 +lock`).FindAllStringSubmatch(f.Report, -1)
	require.Len(t, locks, 2, "both buyers got past the check")

	write(t, "commands", "print s.left + 100\ntake\nnext\nprint s.left + 100\nquit\n")
	commands, err := os.Open("commands")
	require.NoError(t, err)
	stdin := os.Stdin
	os.Stdin = commands
	t.Cleanup(func() {
		os.Stdin = stdin
		require.NoError(t, commands.Close())
	})
	t.Setenv("TERM", "dumb")
	out := simrun(t, exitPassed, "debug", "--step", locks[1][1], f.SeedFile)
	require.Regexp(t, `(?s)=> +22:.*\(dlv\) 100\n.*=> +23:.*\(dlv\) 99\n`, out)

	require.Contains(t, simrun(t, exitMisuse, "debug", "--step=9999", f.SeedFile), "the run has no step 9999")
}
