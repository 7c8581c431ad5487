package main

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/examples/internal/determinism"
	"github.com/racelab/racelab/sim"
	"github.com/racelab/racelab/sim/probe"
	"github.com/racelab/racelab/simnet"
)

var hosts = []string{"a", "b", "c"}

// rollingRestart requires that every event which was accepted is in some node's file.
func rollingRestart(args ...string) func(*sim.T) {
	return func(t *sim.T) {
		simnet.New(t, simnet.Latency(time.Millisecond, time.Millisecond))
		dir := t.TempDir()
		var nodes []*sim.Node
		for _, host := range hosts {
			nodes = append(nodes, t.Start(host, sim.Program{Main: main, Dir: dir, Args: append([]string{"-out", host + ".log"}, args...)}))
		}
		stop := func(node *sim.Node) {
			node.Signal(syscall.SIGTERM)
			require.Zero(t, node.Wait())
		}

		acknowledged := make(chan []string)
		go func() { acknowledged <- sendEvents(20) }()
		for i, node := range nodes {
			time.Sleep(11 * time.Millisecond)
			stop(node)
			node.Restart()
			t.Settle()
			require.Contains(t, scrape(t, hosts[i]), "events_accepted_total", "each life registers its metrics anew")
		}
		events, stored := <-acknowledged, ""
		for i, node := range nodes {
			stop(node)
			text, err := os.ReadFile(filepath.Join(dir, hosts[i]+".log"))
			require.NoError(t, err)
			stored += string(text)
		}
		for _, event := range events {
			require.True(t, strings.Contains(stored, event+"\n"), "%s was accepted, and is lost", event)
		}
	}
}

// sendEvents tries the nodes in turn, as a load balancer would.
func sendEvents(n int) (acknowledged []string) {
	for try := 0; len(acknowledged) < n; try++ {
		event := fmt.Sprint("event-", len(acknowledged))
		resp, err := http.Post("http://"+hosts[try%len(hosts)]+":8080/events/"+event, "", nil)
		probe.Sometimes("a request met a restart", err != nil)
		if err == nil && resp.Body.Close() == nil && resp.StatusCode == http.StatusAccepted {
			acknowledged = append(acknowledged, event)
		}
	}
	return acknowledged
}

func scrape(t *sim.T, host string) string {
	resp, err := http.Get("http://" + host + ":8080/metrics")
	require.NoError(t, err)
	text, err := io.ReadAll(resp.Body)
	require.NoError(t, err)
	require.NoError(t, resp.Body.Close())
	return string(text)
}

var options = []sim.Option{sim.FreshGlobals(), sim.AllowLeaks(), sim.Base(1)} // the client keeps its idle connections

func TestRollingRestart(t *testing.T) {
	sim.Check(t, rollingRestart(), append(options, sim.Runs(60), sim.MustReach("a request met a restart"))...)
}

func TestTheShutdownRaceIsFound(t *testing.T) {
	report := sim.Explore(t, rollingRestart("-flush-early"), append(options, sim.ShrinkTime(2*time.Second))...)
	require.NotNil(t, report.Failure)
	require.Contains(t, report.Failure.Message, "was accepted, and is lost")
	t.Logf("found in %d runs: %s", report.Runs, report.Failure.Report)
}

func TestDeterministic(t *testing.T) { determinism.Check(t, rollingRestart(), options...) }
