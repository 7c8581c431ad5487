package properties

import (
	"crypto/tls"
	"errors"
	"io"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/racelab/racelab/components/defect"
	"github.com/racelab/racelab/sim"
	"github.com/racelab/racelab/sim/probe"
	"github.com/racelab/racelab/simnet"
)

// TestGoTLSAllowsThatClose makes the incident's two collisions on a bare tls.Conn. A
// quarter of the runs have points inside crypto/tls. The peer must never see a broken record.
func TestGoTLSAllowsThatClose(t *testing.T) {
	message := strings.Repeat("request ", 700)
	check(t, property{
		body: func(t *sim.T, _ defect.Set) {
			ln, err := tls.Listen("tcp", "localhost:0", simnet.ServerTLS("localhost"))
			require.NoError(t, err)
			socket, err := net.Dial("tcp", ln.Addr().String())
			require.NoError(t, err)
			config := simnet.ClientTLS()
			config.ServerName = "localhost"
			client := tls.Client(socket, config)

			var both sync.WaitGroup
			both.Go(func() {
				server, err := ln.Accept()
				require.NoError(t, err)
				got, err := io.ReadAll(server)
				require.True(t, strings.HasPrefix(message, string(got)))
				_, isSockets := errors.AsType[*net.OpError](err)
				require.True(t, err == nil || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || isSockets && !strings.Contains(err.Error(), "tls:"), err)
				_ = server.Close()
			})
			during := rapid.SampledFrom([]string{"handshake", "write"}).Draw(t.Rapid(), "close during")
			if during == "write" {
				require.NoError(t, client.Handshake())
			}
			both.Go(func() {
				n, err := io.WriteString(client, message)
				probe.Sometimes("a close cut a "+during+" short", err != nil && (n > 0 || during == "handshake"))
			})
			began := time.Now()
			_ = client.Close() // it may find the socket gone
			both.Wait()
			require.Less(t, time.Since(began), time.Second, "the close left somebody waiting")
			require.NoError(t, ln.Close())
		},
		mustReach: []string{"a close cut a handshake short", "a close cut a write short"},
	})
}
