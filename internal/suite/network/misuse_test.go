package network

import (
	"math"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/clock"
	"github.com/racelab/racelab/sim"
	"github.com/racelab/racelab/simnet"
)

func TestSenselessOptionsPanic(t *testing.T) {
	now := time.Now()
	for want, call := range map[string]func(){
		"Latency(2s, 1s)":    func() { simnet.Latency(2*time.Second, time.Second) },
		"LatencyCurve":       func() { simnet.LatencyCurve(func(q float64) time.Duration { return time.Duration(100 - q*100) }) },
		"Bandwidth(-1)":      func() { simnet.Bandwidth(-1) },
		"Loss(5)":            func() { simnet.Loss(5) },
		"Splits(NaN)":        func() { simnet.Splits(math.NaN()) },
		"Buffers(0)":         func() { simnet.Buffers(0) },
		"Backlog(0)":         func() { simnet.Backlog(0) },
		"Only":               func() { simnet.Only(99) },
		"Among":              func() { simnet.Among() },
		"Every(0s)":          func() { simnet.Every(0) },
		"MaxDown(0)":         func() { simnet.MaxDown(0) },
		"Certificate:":       func() { simnet.Certificate() },
		`Certificate(["é"])`: func() { simnet.Certificate("é") },
		"CertificateBetween": func() { simnet.CertificateBetween(now, now.Add(-time.Hour), "a") },
	} {
		t.Run(want, func(t *testing.T) {
			defer func() { require.Contains(t, recover(), "simnet."+want) }()
			call()
		})
	}
}

// Misuse stops the test that commits it, so each case runs in a process of its own.
func TestMisuse(t *testing.T) {
	const childVar = "RACELAB_NETWORK_MISUSE"
	var stale *simnet.Network
	for _, c := range []struct {
		name, want string
		body       func(*sim.T)
		options    []sim.Option
	}{
		{"typo", `no host is named "bd"; the run's hosts are test, db`, func(t *sim.T) {
			t.Node("db", func() {})
			simnet.New(t).Partition("bd")
		}, nil},
		{"twice", "New was called twice", func(t *sim.T) { simnet.New(t); simnet.New(t) }, nil},
		{"port", `"db:80" cannot name a host`, func(t *sim.T) { simnet.New(t).Host("db:80") }, nil},
		{"same-host", `nodes "db" and "DB" have the same host name`, func(t *sim.T) {
			t.Node("db", func() {})
			t.Node("DB", func() {})
			simnet.New(t).Heal()
		}, nil},
		{"test-host", "the host of the test's body", func(t *sim.T) { t.Node(me, func() {}); simnet.New(t) }, nil},
		{"self", "a host always reaches itself", func(t *sim.T) { simnet.New(t).Cut(me, me) }, nil},
		{"link", "pass them to simnet.New", func(t *sim.T) {
			t.Node("db", func() {})
			simnet.New(t).Link(me, "db", simnet.Buffers(5))
		}, nil},
		{"no-nodes", "Chaos has nothing to act on", func(t *sim.T) { simnet.New(t).Chaos(time.Second) }, nil},
		{"rounds", "Chaos cannot last 1h0m0s in rounds of 1ns", func(t *sim.T) { simnet.New(t).Chaos(time.Hour, simnet.Every(1)) }, nil},
		{"stale", "used outside the run that made it", func(t *sim.T) {
			if stale == nil {
				stale = simnet.New(t)
			}
			stale.Heal()
		}, nil},
		{"drift", "the gain must be from", func(t *sim.T) { clock.Of(t.Node("a", func() {})).Drift(-1) }, nil},
		{"stalls", "clock.Stalls(-1s)", func(*sim.T) {}, []sim.Option{clock.Stalls(-time.Second)}},
	} {
		t.Run(c.name, func(t *testing.T) {
			if os.Getenv(childVar) != "" {
				sim.Explore(t, c.body, append(c.options, sim.Base(1), sim.Runs(3))...)
				return
			}
			self, err := os.Executable()
			require.NoError(t, err)
			child := exec.Command(self, "-test.run=^TestMisuse$/^"+c.name+"$")
			child.Env = append(os.Environ(), childVar+"=1")
			out, err := child.CombinedOutput()
			require.Error(t, err, "%s", out)
			require.Equal(t, 1, strings.Count(string(out), c.want), "%s", out)
		})
	}
}
