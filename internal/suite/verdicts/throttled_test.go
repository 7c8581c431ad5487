//go:build unix

package verdicts

import (
	"bytes"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/sim"
)

const (
	envThrottled = "VERDICTS_THROTTLED"

	throttledLimit = time.Second
	throttledWork  = throttledLimit * 2 / 5
)

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only for a bad argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

//go:noinline
func churn(rounds int) (x int) {
	for range rounds {
		x = x*31 + 7
	}
	return x
}

// roundsFor returns how many rounds of churn take about so much CPU time.
func roundsFor(work time.Duration) int {
	const sample = 1 << 20
	rounds := 0
	for start := cpuTime(); cpuTime()-start < work/8; rounds += sample {
		sink = churn(sample)
	}
	return 8 * rounds
}

// throttle gives a process at most a fifth of a core, as a CPU quota does, until it has ended.
func throttle(p *os.Process) {
	for p.Signal(syscall.SIGSTOP) == nil {
		time.Sleep(80 * time.Millisecond)
		_ = p.Signal(syscall.SIGCONT) // if it has ended, the next signal says so
		time.Sleep(20 * time.Millisecond)
	}
}

func TestThrottledWorkIsNoLivelock(t *testing.T) {
	if os.Getenv(envThrottled) != "" {
		rounds, start := roundsFor(throttledWork), time.Now()
		r := sim.Replay(t, "1", func(*sim.T) { sink = churn(rounds) })
		require.Nil(t, r.Failure)
		assert.Greater(t, time.Since(start), throttledLimit, "the process was not held up")
		return
	}
	var out bytes.Buffer
	cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$", "-sim.stuck="+throttledLimit.String())
	cmd.Env = append(os.Environ(), envThrottled+"=1")
	cmd.Stdout, cmd.Stderr = &out, &out
	require.NoError(t, cmd.Start())
	go throttle(cmd.Process)
	assert.NoError(t, cmd.Wait(), "%s", &out)
}
