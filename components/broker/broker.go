// Package broker is a one-node, in-memory Kafka broker that speaks the real wire
// protocol, and the small client that the other components share.
//
// It serves versions, metadata, produce (idempotent too), fetch, list offsets,
// find coordinator, offset commit and fetch, and the heartbeats of consumer, share
// and streams groups. [Handle] adds further requests.
// There is no replication, retention, SASL or transaction.
package broker

import (
	"context"
	"crypto/tls"
	"log/slog"
	"sync"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/racelab/racelab/components/internal/wire"
)

// Config sets up a Broker. The zero value is a broker with no topics.
type Config struct {
	// ID is the node ID.
	ID int32
	// Topics gives the number of partitions of each topic.
	Topics map[string]int32
	// Groups sets up the group coordinator.
	Groups GroupConfig
	// Advertise is the host:port that clients are told to use. The default is
	// the address at which the asking client reached the broker.
	Advertise string
	// TLS, if set, is required of every connection.
	TLS *tls.Config
	// MaxFrame limits a request's size in bytes. The default is 8 MiB.
	MaxFrame int
	// Intercept, if set, gets each request in place of its handler, which is
	// next. Tests use it to watch, delay and fail requests.
	Intercept func(ctx context.Context, req kmsg.Request, next Handler) (kmsg.Response, error)
	// Logger receives the reason for each dropped connection. Nil discards it.
	Logger *slog.Logger
}

// Handler answers one request. An error closes the connection, and a nil
// response sends nothing. ctx ends when the broker stops serving.
type Handler func(ctx context.Context, req kmsg.Request) (kmsg.Response, error)

type api struct {
	minVersion, maxVersion int16
	handle                 Handler
}

// Broker holds the logs and committed offsets. They outlive a call to Serve.
type Broker struct {
	cfg    Config
	apis   map[int16]api     // fixed once serving starts
	topics map[string]*topic // the set is fixed by New

	coordinator *coordinator

	mu        sync.Mutex // guards the fields below and every partition
	appended  chan struct{}
	producers int64
	committed map[string]map[topicPartition]committedOffset
}

// New returns a broker with empty logs.
func New(cfg Config) *Broker {
	if cfg.MaxFrame <= 0 {
		cfg.MaxFrame = wire.MaxFrame
	}
	if cfg.Logger == nil {
		cfg.Logger = slog.New(slog.DiscardHandler)
	}
	b := &Broker{
		cfg:       cfg,
		apis:      make(map[int16]api, 16),
		topics:    make(map[string]*topic, len(cfg.Topics)),
		committed: make(map[string]map[topicPartition]committedOffset),
	}
	for name, partitions := range cfg.Topics {
		b.topics[name] = newTopic(name, partitions)
	}
	// The ranges stop short of the versions that replace topic names with IDs.
	Handle(b, 0, 4, b.apiVersions)
	Handle(b, 1, 12, b.metadata)
	Handle(b, 0, 4, b.findCoordinator)
	Handle(b, 0, 4, b.initProducerID)
	Handle(b, 3, 11, b.produce)
	Handle(b, 4, 12, b.fetch)
	Handle(b, 1, 6, b.listOffsets)
	Handle(b, 2, 9, b.offsetFetch)
	b.coordinator = newCoordinator(b)
	return b
}

// Handle makes fn the [Handler] for requests of type Req within a range of
// versions, in place of any earlier one. Call it before Serve. The broker sets
// the response's version.
func Handle[Req kmsg.Request](b *Broker, minVersion, maxVersion int16, fn func(context.Context, Req) (kmsg.Response, error)) {
	var zero Req
	b.apis[zero.Key()] = api{minVersion, maxVersion, func(ctx context.Context, req kmsg.Request) (kmsg.Response, error) {
		return fn(ctx, req.(Req))
	}}
}
