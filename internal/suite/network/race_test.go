//go:build race

package network

import (
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/sim"
	"github.com/racelab/racelab/simnet"
)

func TestAWriteHappensBeforeItsRead(t *testing.T) {
	check(t, func(t *sim.T) {
		network := simnet.New(t)
		client, server := pair(t, network)
		sender, receiver := udpPair(t, network)
		streamed, mailed := 0, 0
		go func() {
			streamed = 1
			send(t, client, "x")
			mailed = 2
			send(t, sender, "x")
		}()
		expect(t, server, "x")
		require.Equal(t, 1, streamed)
		expect(t, receiver, "x")
		require.Equal(t, 2, mailed)
	})
}

// The detector's report would fail this process, so the race runs in another.
func TestTheNetworkHidesNoRace(t *testing.T) {
	const childVar = "RACELAB_NETWORK_RACE"
	for name, racy := range map[string]func(t *sim.T){
		"after-write": func(t *sim.T) {
			client, server := pair(t, simnet.New(t))
			shared := 0
			go func() {
				send(t, client, "x")
				shared++
			}()
			expect(t, server, "x")
			shared++
		},
		"read-buffer": func(t *sim.T) {
			client, server := pair(t, simnet.New(t))
			buf := make([]byte, 1)
			send(t, client, "x")
			go func() { _, _ = server.Read(buf) }()
			buf[0] = 1
		},
	} {
		t.Run(name, func(t *testing.T) {
			if os.Getenv(childVar) != "" {
				t.Log("verdict:", failureOf(t, racy, sim.NoShrink(), sim.Runs(20)).Kind)
				return
			}
			self, err := os.Executable()
			require.NoError(t, err)
			child := exec.Command(self, "-test.v", "-test.run=^TestTheNetworkHidesNoRace$/^"+name+"$")
			child.Env = append(os.Environ(), childVar+"=1")
			out, _ := child.CombinedOutput()
			require.Contains(t, string(out), "verdict: race")
		})
	}
}
