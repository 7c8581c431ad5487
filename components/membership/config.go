package membership

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"net"
	"time"

	"github.com/racelab/racelab/components/defect"
)

// The mistakes that a Member can be built with. All four shipped in Kafka.
const (
	// LatchPrologue leaves the in-progress flag set after a panic in the
	// preparation of a reconciliation.
	LatchPrologue defect.Name = "latch-prologue"
	// LatchCallback leaves the flag set after a panic in the commit's callback.
	LatchCallback defect.Name = "latch-callback"
	// SwallowedCallback drops a panic in a response callback.
	SwallowedCallback defect.Name = "swallowed-callback"
	// SharedPoll lets a panic in one manager's poll end the loop's turn.
	SharedPoll defect.Name = "shared-poll"
)

// GroupType says which protocol a group speaks.
type GroupType uint8

const (
	// Consumer groups give each partition to one member (KIP-848).
	Consumer GroupType = iota
	// Share groups may give a partition to several, and commit nothing (KIP-932).
	Share
	// Streams groups give each task of a topology to one member (KIP-1071).
	Streams
)

func (t GroupType) String() string {
	switch t {
	case Consumer:
		return "consumer"
	case Share:
		return "share"
	case Streams:
		return "streams"
	}
	return fmt.Sprintf("GroupType(%d)", t)
}

// Topology describes a streams application. A task is one partition of one
// subtopology's source topic.
type Topology struct {
	// Epoch is higher in each newer version of the application.
	Epoch int32
	// Sources gives the source topic of each subtopology, by its ID.
	Sources map[string]string
}

// A Partition is one partition of a topic.
type Partition struct {
	Topic string
	Index int32
}

func (p Partition) String() string { return fmt.Sprintf("%s-%d", p.Topic, p.Index) }

func comparePartitions(a, b Partition) int {
	return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Index, b.Index))
}

// A Listener is the application's side of a rebalance. Its methods run on the
// member's background goroutine, so they must be quick and must not call the
// Member. If Assigned or Revoked panics, the call is made again later.
type Listener interface {
	// Assigned says that the application may start on these partitions.
	Assigned([]Partition)
	// Revoked says that it must stop, so that they can be handed over.
	Revoked([]Partition)
	// Lost says that it must stop, and that they may have a new owner already.
	Lost([]Partition)
	// Position returns the offset to commit for a partition that it owns.
	Position(Partition) int64
}

// Config sets up a Member.
type Config struct {
	// Bootstrap is the host:port of a broker.
	Bootstrap string
	// ClientID names the member in request headers, and begins its member ID.
	ClientID string
	// Group is the group's ID.
	Group string
	// Type is the group's protocol.
	Type GroupType
	// Topics is the subscription, in a consumer or share group.
	Topics []string
	// Topology is the application, in a streams group.
	Topology Topology
	// Listener is told what the member owns.
	Listener Listener
	// RequestTimeout bounds one request. The default is 30 seconds.
	RequestTimeout time.Duration
	// RebalanceTimeout is how long the coordinator waits for a revocation before
	// it fences the member. The default is the longest that the protocol allows.
	RebalanceTimeout time.Duration
	// Logger receives the member's log. The default is slog.Default.
	Logger *slog.Logger
	// Defects lists the mistakes to put in.
	Defects defect.Set
}

const longestTimeout = math.MaxInt32 * time.Millisecond

func (c *Config) validate() error {
	if _, _, err := net.SplitHostPort(c.Bootstrap); err != nil {
		return fmt.Errorf("set Config.Bootstrap to a broker's host:port: %w", err)
	}
	switch {
	case c.Group == "":
		return errors.New("set Config.Group to the group's ID")
	case c.Listener == nil:
		return errors.New("set Config.Listener")
	case c.Type > Streams:
		return fmt.Errorf("unknown %v: choose Consumer, Share or Streams", c.Type)
	case c.Type == Streams && len(c.Topology.Sources) == 0:
		return errors.New("a streams group needs Config.Topology")
	case c.Type != Streams && len(c.Topics) == 0:
		return fmt.Errorf("a %v group needs Config.Topics", c.Type)
	}
	return c.Defects.Validate(LatchPrologue, LatchCallback, SwallowedCallback, SharedPoll)
}

func (c *Config) setDefaults() {
	c.ClientID = cmp.Or(c.ClientID, c.Type.String())
	if c.RebalanceTimeout <= 0 {
		c.RebalanceTimeout = longestTimeout
	}
	c.RebalanceTimeout = min(max(c.RebalanceTimeout, time.Millisecond), longestTimeout)
	if c.Logger == nil {
		c.Logger = slog.Default()
	}
}
