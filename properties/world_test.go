package properties

import (
	"context"
	"log/slog"
	"net"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/components/broker"
	"github.com/racelab/racelab/sim"
	"github.com/racelab/racelab/simnet"
)

// newNetwork returns a network whose trace shows Kafka requests by name.
func newNetwork(t *sim.T, opts ...simnet.Option) *simnet.Network {
	return simnet.New(t, append(opts, simnet.Describe(broker.Describe))...)
}

// serveBroker starts a node with a broker, and returns once host:9092 listens.
func serveBroker(t *sim.T, host string, cfg broker.Config) *broker.Broker {
	b := broker.New(cfg)
	listening := make(chan struct{})
	t.Node(host, func() {
		ln, err := net.Listen("tcp", ":9092")
		require.NoError(t, err)
		close(listening)
		_ = b.Serve(context.Background(), ln) // it ends with its node
	})
	<-listening
	return b
}

// testLogger puts a component's log lines in the trace.
func testLogger(t *sim.T) *slog.Logger {
	dropTime := func(groups []string, a slog.Attr) slog.Attr {
		if a.Key == slog.TimeKey && len(groups) == 0 {
			return slog.Attr{}
		}
		return a
	}
	return slog.New(slog.NewTextHandler(traceWriter{t}, &slog.HandlerOptions{ReplaceAttr: dropTime}))
}

type traceWriter struct{ t *sim.T }

func (w traceWriter) Write(line []byte) (int, error) {
	w.t.Logf("%s", strings.TrimSuffix(string(line), "\n"))
	return len(line), nil
}
