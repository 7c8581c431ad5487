package simnet_test

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/sim"
	"github.com/racelab/racelab/simnet"
)

// t stands for the argument of the test that an example would be part of.
var t *testing.T

func TestExamples(outer *testing.T) {
	outer.Setenv("SIM_BASE", "1")
	outer.Setenv("SIM_RUNS", "20")
	for name, example := range map[string]func(){
		"package": Example, "Of": ExampleOf, "Link": ExampleNetwork_Link, "Reset": ExampleNetwork_Reset,
		"Chaos": ExampleNetwork_Chaos, "Host": ExampleNetwork_Host, "ServerTLS": ExampleServerTLS,
	} {
		outer.Run(name, func(inner *testing.T) {
			t = inner
			example()
		})
	}
}

// Neither the server nor the client knows that its network is simulated.
func Example() {
	sim.Check(t, func(t *sim.T) {
		network := simnet.New(t)
		t.Node("web", func() { _ = http.ListenAndServe(":80", http.NotFoundHandler()) })
		t.Settle()
		client := &http.Client{Timeout: 5 * time.Second}

		network.Partition("web")
		_, err := client.Get("http://web/")
		require.ErrorIs(t, err, context.DeadlineExceeded)

		network.Heal()
		resp, err := client.Get("http://web/")
		require.NoError(t, err)
		require.NoError(t, resp.Body.Close())
	})
}

// A helper needs only t, whether or not its test has configured the network.
func ExampleOf() {
	isolate := func(t *sim.T, host string) { simnet.Of(t).Partition(host) }

	sim.Check(t, func(t *sim.T) {
		simnet.New(t, simnet.Latency(time.Millisecond, 5*time.Millisecond))
		t.Node("web", func() { _ = http.ListenAndServe(":80", http.NotFoundHandler()) })

		isolate(t, "web")
		_, err := net.DialTimeout("tcp", "web:80", time.Second)
		require.ErrorContains(t, err, "timeout")
	})
}

func ExampleNetwork_Link() {
	sim.Check(t, func(t *sim.T) {
		network := simnet.New(t)
		_, err := network.Host("moon").Listen("tcp", ":80")
		require.NoError(t, err)
		far := simnet.Latency(1250*time.Millisecond, 1350*time.Millisecond)
		network.Link(simnet.TestHost, "moon", far)
		network.Link("moon", simnet.TestHost, far)

		_, err = net.DialTimeout("tcp", "moon:80", 2*time.Second)
		require.ErrorContains(t, err, "timeout")
	})
}

func ExampleNetwork_Reset() {
	sim.Check(t, func(t *sim.T) {
		network := simnet.New(t)
		_, err := network.Host("db").Listen("tcp", ":5432")
		require.NoError(t, err)
		conn, err := net.Dial("tcp", "db:5432")
		require.NoError(t, err)

		require.Equal(t, 1, network.Reset(simnet.TestHost, "db"))
		_, err = io.ReadAll(conn)
		require.ErrorIs(t, err, syscall.ECONNRESET)
	})
}

func ExampleNetwork_Chaos() {
	sim.Check(t, func(t *sim.T) {
		network := simnet.New(t)
		t.Node("web", func() { _ = http.ListenAndServe(":80", http.NotFoundHandler()) })

		struck := network.Chaos(time.Minute, simnet.Only(simnet.Crashes, simnet.Partitions))
		t.Logf("%d crashes", struck[simnet.Crashes])

		t.Settle()
		resp, err := http.Get("http://web/")
		require.NoError(t, err, "the server is back")
		require.NoError(t, resp.Body.Close())
	}, sim.MustReach(simnet.Crashes.String()))
}

func ExampleNetwork_Host() {
	sim.Check(t, func(t *sim.T) {
		network := simnet.New(t, simnet.Duplication(0.5))
		collector, err := network.Host("collector").ListenPacket("udp", ":8125")
		require.NoError(t, err)
		agent, err := network.Host("agent").Dial("udp", "collector:8125")
		require.NoError(t, err)

		_, err = io.WriteString(agent, "requests:1|c")
		require.NoError(t, err)
		_, from, err := collector.ReadFrom(make([]byte, 100))
		require.NoError(t, err)
		require.Equal(t, network.Host("agent").Addr(), from.(*net.UDPAddr).AddrPort().Addr())
	})
}

func ExampleServerTLS() {
	sim.Check(t, func(t *sim.T) {
		t.Node("web", func() {
			server := &http.Server{TLSConfig: simnet.ServerTLS("web")}
			_ = server.ListenAndServeTLS("", "")
		})
		t.Settle()
		conn, err := tls.Dial("tcp", "web:443", simnet.ClientTLS())
		require.NoError(t, err)
		require.NoError(t, conn.Close())
	})
}

func ExampleCertificateBetween() {
	start := time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC) // time.Now() as a run begins
	cert := simnet.CertificateBetween(start, start.Add(time.Hour), "db", "10.0.0.2")
	fmt.Println(cert.Leaf.DNSNames, cert.Leaf.IPAddresses, cert.Leaf.NotAfter)
	// Output: [db] [10.0.0.2] 2000-01-01 01:00:00 +0000 UTC
}
