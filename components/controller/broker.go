// Package controller is Kafka's ZooKeeper-era controller, cut down to the part
// that once moved from broker to broker without end (see KAFKA-4900).
//
// One [Broker] is controller, by holding an ephemeral entry in the [Coordinator].
// For each live broker it keeps a queue, a sender goroutine, a TLS connection and
// some sensors, and sends LeaderAndISR, UpdateMetadata and StopReplica requests.
// When it resigns it must take all of that down again.
package controller

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/racelab/racelab/components/broker"
	"github.com/racelab/racelab/components/defect"
)

const (
	// CloseBeforeStop closes a broker's connection while its sender may still be
	// writing or shaking hands.
	CloseBeforeStop defect.Name = "close-before-stop"
	// SkipCleanup logs a failed close, and skips the rest of that broker's clean-up.
	SkipCleanup defect.Name = "skip-cleanup"
)

// Config sets up a Broker.
type Config struct {
	// ID is unique in the cluster, and not negative.
	ID int32
	// Advertise is the host:port at which the controller reaches this broker.
	Advertise string
	// Coordinator is the host:port of the coordination service.
	Coordinator string
	// TLS serves both ends of the controller's connections, so it needs this
	// broker's certificate and the roots that vouch for the others.
	TLS *tls.Config
	// Logger receives elections, resignations and errors. Nil discards them.
	Logger *slog.Logger
	// Defects are the mistakes to make. The empty set is the correct broker.
	Defects defect.Set
}

// Broker obeys the controller, and stands for election when there is none.
type Broker struct {
	config Config
	self   registration
	log    *slog.Logger

	replicas replicaManager
	metrics  metrics
	senders  atomic.Int32
	running  sync.WaitGroup
}

// NewBroker returns a broker that has not joined the cluster yet.
func NewBroker(config Config) (*Broker, error) {
	if err := config.Defects.Validate(CloseBeforeStop, SkipCleanup); err != nil {
		return nil, err
	}
	host, portText, addrErr := net.SplitHostPort(config.Advertise)
	port, portErr := strconv.ParseUint(portText, 10, 16)
	switch {
	case config.ID < 0:
		return nil, fmt.Errorf("broker ID %d is negative", config.ID)
	case addrErr != nil || portErr != nil:
		return nil, fmt.Errorf("advertised address %q is not host:port", config.Advertise)
	case config.Coordinator == "":
		return nil, errors.New("no coordinator: set Config.Coordinator to its host:port")
	case config.TLS == nil:
		return nil, errors.New("the controller's connections need TLS: set Config.TLS")
	}
	if config.Logger == nil {
		config.Logger = slog.New(slog.DiscardHandler)
	}
	b := &Broker{config: config, self: registration{ID: config.ID, Host: host, Port: int32(port)}, log: config.Logger}
	b.replicas.log = b.log
	b.replicas.metadata.Controller = -1
	return b, nil
}

// Run serves the controller's requests on ln, and takes part in elections, until
// ctx is done or ln fails. By the time it returns it has resigned and closed ln.
func (b *Broker) Run(ctx context.Context, ln net.Listener) error {
	server := broker.New(broker.Config{ID: b.config.ID, Advertise: b.config.Advertise, TLS: b.config.TLS})
	broker.Handle(server, leaderAndISRVersion, leaderAndISRVersion, b.replicas.leaderAndISR)
	broker.Handle(server, stopReplicaVersion, stopReplicaVersion, b.replicas.stopReplica)
	broker.Handle(server, updateMetadataVersion, updateMetadataVersion, b.replicas.updateMetadata)

	defer b.running.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	events := &controller{broker: b}
	b.running.Go(func() { events.run(ctx) })
	return server.Serve(ctx, ln)
}

// Partition names one partition of a topic.
type Partition struct {
	Topic string
	Index int32
}

// Metadata is what the controller last told a broker about the cluster.
type Metadata struct {
	Controller int32 // -1 before the first update
	Epoch      int32
	Brokers    []int32             // the live ones, in order
	Leaders    map[Partition]int32 // -1 where no replica is live
}

// Status is a snapshot of a broker, for monitoring.
type Status struct {
	Metadata Metadata
	// Replicas gives the leader of each partition that this broker holds.
	Replicas map[Partition]int32
	// Sensors gives each registered sensor's value.
	Sensors map[string]int
	// Senders counts the running sender goroutines.
	Senders int
}

// Status may be called at any time, from any goroutine.
func (b *Broker) Status() Status {
	metadata, replicas := b.replicas.snapshot()
	return Status{Metadata: metadata, Replicas: replicas, Sensors: b.metrics.read(), Senders: int(b.senders.Load())}
}

// New is NewBroker, under the name that every component's constructor has.
func New(config Config) (*Broker, error) { return NewBroker(config) }
