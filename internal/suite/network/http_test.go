package network

import (
	cryptorand "crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/sim"
	"github.com/racelab/racelab/simnet"
)

var whoCalls = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.RemoteAddr) })

func get(t require.TestingT, client *http.Client, url string) string {
	resp, err := client.Get(url)
	require.NoError(t, err)
	body, err := io.ReadAll(resp.Body)
	require.NoError(t, err)
	require.NoError(t, resp.Body.Close())
	return string(body)
}

func serveHTTP(t *sim.T, handler http.Handler) {
	t.Node("web", func() { require.NoError(t, http.ListenAndServe(":80", handler)) })
	t.Settle()
}

func TestPoolsBelongToOneProcess(t *testing.T) {
	for name, client := range map[string]*http.Client{
		"default": http.DefaultClient,
		"global":  {Transport: &http.Transport{}},
	} {
		t.Run(name, func(t *testing.T) {
			body := func(t *sim.T) {
				serveHTTP(t, whoCalls)
				node, on := remote(t, "app")
				for range 2 {
					require.Equal(t, "10.0.0.1:32768", get(t, client, "http://web/"), "one connection, reused")
					t.Settle()
				}
				on(func() { require.Equal(t, "10.0.0.3:32768", get(t, client, "http://web/")) })
				node.Crash()
				node.Restart()
				on(func() { require.Equal(t, "10.0.0.3:32769", get(t, client, "http://web/")) })
			}
			first := sim.Replay(t, "7", body)
			require.Nil(t, first.Failure)
			check(t, body)
			require.Equal(t, first.Hash, sim.Replay(t, "7", body).Hash)

			real := httptest.NewServer(whoCalls)
			defer real.Close()
			defer client.CloseIdleConnections()
			require.Contains(t, get(t, client, real.URL), "127.0.0.1:")
		})
	}
}

func TestConcurrentFirstRequests(t *testing.T) {
	check(t, func(t *sim.T) {
		serveHTTP(t, whoCalls)
		var clients sync.WaitGroup
		for range 3 {
			clients.Go(func() { require.Contains(t, get(t, http.DefaultClient, "http://web/"), "10.0.0.1:") })
		}
		clients.Wait()
	})
}

func TestHTTPTestServers(t *testing.T) {
	check(t, func(t *sim.T) {
		plain := httptest.NewServer(whoCalls)
		defer plain.Close()
		require.Contains(t, get(t, http.DefaultClient, plain.URL), "127.0.0.1:")

		secure := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.WriteString(w, r.Proto)
		}))
		secure.EnableHTTP2 = true
		secure.StartTLS()
		defer secure.Close()
		require.Equal(t, "HTTP/2.0", get(t, secure.Client(), secure.URL))
	}, sim.Runs(10))
}

// A file server would use sendfile on a real socket.
func TestServingAFile(t *testing.T) {
	dir := t.TempDir()
	want := fmt.Sprintf("%0100000d", 7)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "f.txt"), []byte(want), 0o600))
	check(t, func(t *sim.T) {
		serveHTTP(t, http.FileServer(http.Dir(dir)))
		require.True(t, want == get(t, http.DefaultClient, "http://web/f.txt"))
	}, sim.Runs(3))
}

func serveTLS(t *sim.T, config *tls.Config) {
	serve(t, "server", func(conn net.Conn) { echo(tls.Server(conn, config)) })
}

func TestCertificateExpires(t *testing.T) {
	check(t, func(t *sim.T) {
		cert := simnet.CertificateBetween(time.Now(), time.Now().Add(time.Hour), "server")
		serveTLS(t, &tls.Config{Certificates: []tls.Certificate{cert}})
		conn, err := tls.Dial("tcp", "server:80", simnet.ClientTLS())
		require.NoError(t, err)
		ping(t, conn)

		time.Sleep(time.Hour + time.Second)
		_, err = tls.Dial("tcp", "server:80", simnet.ClientTLS())
		var invalid x509.CertificateInvalidError
		require.ErrorAs(t, err, &invalid)
		require.Equal(t, x509.Expired, invalid.Reason)
	}, sim.Runs(5))
}

func TestMutualTLSAndWrongName(t *testing.T) {
	check(t, func(t *sim.T) {
		server, client := simnet.ServerTLS("10.0.0.2"), simnet.ClientTLS()
		server.ClientAuth = tls.RequireAndVerifyClientCert
		client.Certificates = []tls.Certificate{simnet.Certificate("client")}
		serveTLS(t, server)
		conn, err := tls.Dial("tcp", "10.0.0.2:80", client)
		require.NoError(t, err)
		ping(t, conn)
		_, err = tls.Dial("tcp", "server:80", client)
		require.ErrorAs(t, err, new(x509.HostnameError))
	}, sim.Runs(5))
}

func TestCertificateCacheLeavesRunsAlone(t *testing.T) {
	name := fmt.Sprintf("unseen-%d", time.Now().UnixNano()) // never cached, even with -count
	var draws []string
	body := func(t *sim.T) {
		cert := simnet.Certificate(name)
		order := map[int]bool{1: true, 2: true, 3: true, 4: true, 5: true}
		text := fmt.Sprintf("%x %s %d", cert.Certificate[0], cryptorand.Text(), rand.Uint64())
		for k := range order {
			text += fmt.Sprint(k)
		}
		draws = append(draws, text)
	}
	for _, seed := range []string{"1", "1"} {
		draws = append(draws, sim.Replay(t, seed, body).Hash)
	}
	half := len(draws) / 2
	require.Equal(t, draws[:half], draws[half:])
}

func TestTLSHelpersWorkOutsideAWorld(t *testing.T) {
	real := httptest.NewUnstartedServer(whoCalls)
	real.TLS = simnet.ServerTLS("127.0.0.1")
	real.Config.ErrorLog = log.New(io.Discard, "", 0)
	real.StartTLS()
	defer real.Close()
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: simnet.ClientTLS()}}
	require.Contains(t, get(t, client, real.URL), "127.0.0.1:")
}
