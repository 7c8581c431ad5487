package startup

import (
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/internal/model/protocol"
)

// samples has what a goroutine of start-up's reads, as nats-server's does each second.
var samples = func() chan []string {
	c := make(chan []string)
	go func() {
		for range c {
			c <- cpuTime()
		}
	}()
	return c
}()

func TestStartUpsSamplerSeesAnIdleProcessAndTestsTheRealOne(t *testing.T) {
	idle := []string{"0", "0"}
	for deadline := time.Now().Add(time.Minute); slices.Equal(cpuTime(), idle); {
		require.True(t, time.Now().Before(deadline))
	}
	samples <- nil
	assert.Equal(t, idle, <-samples)
}

func TestPlaySignals(t *testing.T) {
	played(t)
	if startPid == os.Getpid() {
		t.Skip("the pid is its own")
	}
	heard := make(chan os.Signal, 1)
	signal.Notify(heard, syscall.SIGUSR1)
	require.NoError(t, syscall.Kill(startPid, syscall.SIGUSR1))
	<-heard
	process, err := os.FindProcess(startPid)
	require.NoError(t, err)
	require.NoError(t, process.Signal(syscall.SIGUSR1))
	<-heard

	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", startPid))
	require.NoError(t, err)
	assert.Equal(t, fmt.Sprint(os.Getpid()), strings.Fields(string(stat))[0])
	assert.ErrorContains(t, exec.Command("sh", "-c", fmt.Sprint("kill -USR1 ", startPid)).Run(), "no longer this process's")
}

func TestABorrowedPidSignalsNoOtherProcess(t *testing.T) {
	heard := make(chan os.Signal, 1)
	signal.Notify(heard, syscall.SIGUSR1)
	defer signal.Stop(heard)
	out, _ := play(t, []string{fmt.Sprintf("%s=1-%x-1-1-1", protocol.EnvStartUp, os.Getpid())}, "-test.run=PlaySignals", "-test.timeout=30s")
	assert.Contains(t, out, "--- PASS: TestPlaySignals")
	assert.Empty(t, heard)
}
