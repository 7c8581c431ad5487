package kafka

import (
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/racelab/racelab/examples/internal/determinism"
	"github.com/racelab/racelab/sim"
	"github.com/racelab/racelab/simnet"
)

func TestKfake(t *testing.T) {
	sim.Check(t, pipelineOnKfake, sim.Base(1), sim.Runs(30), pipelineReaches)
}

func TestKfakeIsDeterministic(t *testing.T) {
	determinism.Check(t, pipelineOnKfake)
}

func pipelineOnKfake(t *sim.T) {
	network := simnet.New(t, simnet.Latency(time.Millisecond, 50*time.Millisecond))
	listening := make(chan struct{})
	t.Node("kfake", func() {
		// kfake always asks for loopback. Each of its brokers gets a host instead.
		brokers := 0
		_, err := kfake.NewCluster(kfake.NumBrokers(3), kfake.SeedTopics(partitions, topic),
			kfake.ListenFn(func(protocol, _ string) (net.Listener, error) {
				brokers++
				return network.Host(fmt.Sprint("kafka-", brokers)).Listen(protocol, ":9092")
			}))
		require.NoError(t, err)
		close(listening)
	})
	<-listening
	runPipeline(t, network, "kafka-1:9092")
}

// With fresh globals a run owes nothing to those before it, whatever kfake keeps.
func TestFreshGlobalsMakeALateFailureReplayAlone(t *testing.T) {
	planted := func(t *sim.T) {
		pipelineOnKfake(t)
		require.NotZero(t, rand.N(8), "planted failure")
	}
	var found sim.Report
	base := uint64(0)
	for found.Runs <= 2 || found.Failure.Preemptions == 0 {
		base++
		found = sim.Explore(t, planted, sim.FreshGlobals(), sim.Base(base), sim.NoShrink())
		require.NotNil(t, found.Failure)
	}
	report := sim.Explore(t, planted, sim.FreshGlobals(), sim.Base(base), sim.ShrinkTime(5*time.Second))
	require.Less(t, report.Failure.Preemptions, found.Failure.Preemptions)
	require.Contains(t, report.Failure.Message, "planted failure")

	path := filepath.Join(t.TempDir(), "late.seed")
	require.NoError(t, report.Failure.Save(path))
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	require.NotRegexp(t, "warm-ups|prelude", string(text))
	require.NotContains(t, report.Failure.Seed, ".seed", "a fresh process should have failed with the bare seed")
}

// kfake keeps global state, such as a pool of random bytes, so a late run of a
// search is not the run that its seed gives in a fresh process.
func TestLateFailureReplaysFromItsSeedFile(t *testing.T) {
	const seedFileVar = "RACELAB_EXAMPLE_SEED_FILE"
	lateRun := 8
	if os.Getenv("RACELAB_FULL") == "1" {
		lateRun = 120
	}
	runs := 0
	planted := func(t *sim.T) {
		runs++
		pipelineOnKfake(t)
		require.Less(t, runs, lateRun, "planted failure")
	}

	if path := os.Getenv(seedFileVar); path != "" {
		failure := sim.Replay(t, path, planted).Failure
		require.NotNil(t, failure)
		require.Contains(t, failure.Message, "planted failure")
		return
	}
	report := sim.Explore(t, planted, sim.Base(1), sim.Runs(lateRun), sim.NoShrink())
	require.NotNil(t, report.Failure)
	require.Contains(t, report.Failure.Message, "planted failure")
	path := filepath.Join(t.TempDir(), "late.seed")
	require.NoError(t, report.Failure.Save(path))
	determinism.Rerun(t, seedFileVar+"="+path)
}
