// Package membership is the part of a Kafka consumer that keeps it in a
// consumer, share or streams group, as rebuilt after KAFKA-20860.
//
// One background goroutine polls four request managers (coordinator, heartbeat,
// commit and membership), pumps the network and reaps expired application
// events. A panic anywhere in that must be logged, and must cost no more than
// the step that it interrupted.
package membership

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"
)

var (
	// ErrTimeout is the error of a call that outlived its timeout.
	ErrTimeout = errors.New("timed out")
	// ErrClosed is the error of a call on a member that has been closed.
	ErrClosed = errors.New("member is closed")
	// ErrNotOwner is the error of a commit that a rebalance has overtaken.
	ErrNotOwner = errors.New("member no longer owns the partitions")
)

// Status is a snapshot of a member.
type Status struct {
	// Epoch is the member epoch, and 0 while it is not in the group.
	Epoch int32
	// Reconciling is the in-progress flag.
	Reconciling bool
}

// A Member belongs to one group. It is safe for concurrent use.
type Member struct {
	membership *membershipManager
	events     chan *event
	done       chan struct{}
}

// Join starts a member, which joins its group in the background and stays in it
// until Close.
func Join(cfg Config) (*Member, error) {
	if err := cfg.validate(); err != nil {
		return nil, fmt.Errorf("membership: %w", err)
	}
	cfg.setDefaults()
	cfg.Topics, cfg.Topology.Sources = slices.Clone(cfg.Topics), maps.Clone(cfg.Topology.Sources)

	network := newNetworkClient(&cfg)
	membership := newMembershipManager(&cfg)
	coordinator := &coordinatorManager{cfg: &cfg, network: network, fail: membership.stop}
	protocol := newProtocol(&cfg, coordinator)
	commits := &commitManager{group: cfg.Group, coordinator: coordinator, membership: membership}
	heartbeats := &heartbeatManager{coordinator: coordinator, membership: membership, protocol: protocol}
	membership.commits, membership.protocol = commits, protocol

	m := &Member{membership: membership, events: make(chan *event), done: make(chan struct{})}
	l := &loop{
		log: cfg.Logger, defects: cfg.Defects, events: m.events, network: network, membership: membership,
		managers: []requestManager{coordinator, heartbeats, commits, membership},
	}
	go m.run(l)
	return m, nil
}

func (m *Member) run(l *loop) {
	defer close(m.done)
	l.run()
}

// ID returns the member ID, which lasts as long as the Member.
func (m *Member) ID() string { return m.membership.id }

// Status returns the state in which the background loop last went to wait.
func (m *Member) Status() Status { return *m.membership.status.Load() }

// AwaitStable waits until the member is in the group and owns just what the
// coordinator has assigned to it so far.
func (m *Member) AwaitStable(timeout time.Duration) error {
	return m.call(timeout, &event{process: m.membership.awaitStable})
}

// Commit commits the Listener's position in each owned partition. In a share
// group it does nothing.
func (m *Member) Commit(timeout time.Duration) error {
	return m.call(timeout, &event{process: func(e *event) { m.membership.commitOwned(e.deadline, e.complete) }})
}

// Close commits, revokes all partitions and leaves the group. If that takes too
// long they are lost instead, and it returns ErrTimeout. The member has stopped
// either way.
func (m *Member) Close(timeout time.Duration) error {
	err := m.call(timeout, &event{
		process: func(*event) { m.membership.leave() },
		expired: func() { m.membership.stop(ErrClosed) },
	})
	<-m.done
	if errors.Is(err, ErrClosed) {
		return nil
	}
	return err
}

func (m *Member) call(timeout time.Duration, e *event) error {
	e.deadline, e.result = time.Now().Add(timeout), make(chan error, 1)
	select {
	case m.events <- e:
		return <-e.result
	case <-m.done:
		return m.membership.stopped
	}
}

// New is Join, under the name that every component's constructor has.
func New(cfg Config) (*Member, error) { return Join(cfg) }
