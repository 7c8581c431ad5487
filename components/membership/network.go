package membership

import (
	"context"
	"log/slog"
	"sync"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/racelab/racelab/components/broker"
	"github.com/racelab/racelab/components/internal/wire"
)

// maxInFlight is one request each for finding the coordinator, heartbeating,
// committing and naming topics.
const maxInFlight = 4

// A call is one request on its way to a broker and back.
type call struct {
	addr     string
	request  kmsg.Request
	callback func(kmsg.Response, error)

	// The connection's goroutine sets these.
	correlationID int32
	response      kmsg.Response
	err           error
}

// networkClient is Kafka's NetworkClientDelegate: managers queue requests on it,
// and the loop sends them and runs their callbacks.
type networkClient struct {
	cfg         *Config
	unsent      []*call
	connections map[string]*connection
	completed   chan *call
	senders     sync.WaitGroup
}

type connection struct {
	client *broker.Client
	queue  chan *call
}

func newNetworkClient(cfg *Config) *networkClient {
	return &networkClient{cfg: cfg, connections: make(map[string]*connection), completed: make(chan *call, maxInFlight)}
}

func (n *networkClient) send(addr string, request kmsg.Request, callback func(kmsg.Response, error)) {
	n.unsent = append(n.unsent, &call{addr: addr, request: request, callback: callback})
}

func (n *networkClient) flush() {
	for _, c := range n.unsent {
		n.connectionTo(c.addr).queue <- c
	}
	n.unsent = nil
}

func (n *networkClient) connectionTo(addr string) *connection {
	conn := n.connections[addr]
	if conn == nil {
		conn = &connection{
			client: broker.NewClient(broker.ClientConfig{Addr: addr, ClientID: n.cfg.ClientID, Timeout: n.cfg.RequestTimeout}),
			queue:  make(chan *call, maxInFlight),
		}
		n.connections[addr] = conn
		n.senders.Go(func() { conn.sendAll(n.completed) })
	}
	return conn
}

func (conn *connection) sendAll(completed chan<- *call) {
	for c := range conn.queue {
		c.response, c.err = conn.client.Request(context.Background(), c.request)
		c.correlationID = conn.client.CorrelationID()
		completed <- c
	}
}

// dispatch runs a completed call's callback. Nobody is waiting on the callback's
// result, so this is the only place where its panic can be reported.
func (n *networkClient) dispatch(c *call) {
	cause := try(func() { c.callback(c.response, c.err) })
	if cause == nil || n.cfg.Defects.Has(SwallowedCallback) {
		return
	}
	header := wire.Header{Key: c.request.Key(), Version: c.request.GetVersion(), CorrelationID: c.correlationID, ClientID: n.cfg.ClientID}
	n.cfg.Logger.Error("response callback failed",
		slog.Int("api_key", int(header.Key)), slog.String("header", header.String()), "cause", cause, "err", cause)
}

func (n *networkClient) close() {
	for _, conn := range n.connections {
		conn.client.Close()
		close(conn.queue)
	}
	n.senders.Wait()
}
