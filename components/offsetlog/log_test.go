package offsetlog_test

import (
	"context"
	"crypto/tls"
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/components/broker"
	"github.com/racelab/racelab/components/defect"
	"github.com/racelab/racelab/components/internal/testcert"
	"github.com/racelab/racelab/components/offsetlog"
)

// onLoopback starts a broker with TLS, and returns a way to start logs on it.
func onLoopback(t *testing.T, certificateExpires time.Time) func() *offsetlog.Log {
	server, client := testcert.Loopback(t, certificateExpires)
	ln, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	b := broker.New(broker.Config{Topics: map[string]int32{"offsets": 3}, TLS: server})
	served := make(chan error, 1)
	go func() { served <- b.Serve(t.Context(), ln) }()
	t.Cleanup(func() { assert.NoError(t, <-served) })
	return func() *offsetlog.Log {
		log, err := offsetlog.Start(offsetlog.Config{
			Broker: broker.ClientConfig{Addr: ln.Addr().String(), TLS: client}, Topic: "offsets", Partitions: 3,
		})
		require.NoError(t, err)
		t.Cleanup(log.Stop)
		return log
	}
}

func TestReadsSeeAnotherLogsWrites(t *testing.T) {
	start := onLoopback(t, time.Now().Add(time.Hour))
	writer, reader := start(), start()
	for _, value := range [][]byte{[]byte("1"), []byte("2"), {}, nil} {
		for _, key := range []string{"a", "b", "c"} {
			require.NoError(t, writer.Write(t.Context(), key, value))
			got, err := reader.Read(t.Context(), key)
			require.NoError(t, err)
			require.Equal(t, value, got)
		}
	}
	reader.Stop()
	_, err := reader.Read(t.Context(), "a")
	require.ErrorIs(t, err, offsetlog.ErrStopped)
}

func TestExpiredCertificateFailsReads(t *testing.T) {
	log := onLoopback(t, time.Now().Add(-time.Hour))()
	for range 2 {
		_, err := log.Read(t.Context(), "a")
		require.ErrorAs(t, err, new(*tls.CertificateVerificationError))
	}
	require.ErrorContains(t, log.Err(), "expired")
}

func TestPanickingCallbackSparesOtherReads(t *testing.T) {
	log := onLoopback(t, time.Now().Add(time.Hour))()
	log.ReadToEnd(func(error) { panic("broken task") })
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	_, err := log.Read(ctx, "a")
	require.NoError(t, err)
}

func TestBadConfig(t *testing.T) {
	for want, spoil := range map[string]func(*offsetlog.Config){
		"set all of":             func(c *offsetlog.Config) { c.Partitions = 0 },
		"a millisecond or more":  func(c *offsetlog.Config) { c.PollWait = -1 },
		"Broker.Timeout above":   func(c *offsetlog.Config) { c.Broker.Timeout = time.Millisecond },
		`unknown defect "quiet"`: func(c *offsetlog.Config) { c.Defects = defect.Set{"quiet"} },
	} {
		cfg := offsetlog.Config{Broker: broker.ClientConfig{Addr: "127.0.0.1:0"}, Topic: "offsets", Partitions: 1}
		spoil(&cfg)
		_, err := offsetlog.Start(cfg)
		require.ErrorContains(t, err, want)
	}
}
