package controller

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"
	"sync"
)

// maxCommand bounds a line that a broker sends to the coordinator.
const maxCommand = 4 << 10

// registration is a broker's ephemeral entry.
type registration struct {
	ID      int32
	Host    string
	Port    int32
	Session int64 // grows with each session; Kafka's broker epoch
}

// clusterState is all that the coordinator holds. Each broker gets a copy, as a
// line of JSON, whenever it changes.
type clusterState struct {
	Version    int32
	Controller int64 // the session that holds the controller entry, or 0
	Epoch      int32 // how many times that entry has been created
	Brokers    []registration
	Topics     map[string][][]int32 // the replicas of each partition
}

func (s clusterState) broker(id int32) (registration, bool) {
	i := slices.IndexFunc(s.Brokers, func(r registration) bool { return r.ID == id })
	if i < 0 {
		return registration{}, false
	}
	return s.Brokers[i], true
}

// command is what a broker asks for after it has sent its registration.
type command struct {
	Op    string
	Epoch int32 // the command is void if the epoch has moved on
}

const (
	opElect    = "elect"    // create the controller entry, unless it exists
	opAbdicate = "abdicate" // delete the controller entry, if it is ours
)

// Coordinator is the coordination service, in ZooKeeper's role. A session lasts
// as long as its connection, and the broker's registration and the controller
// entry go with it. The zero value is ready to serve.
type Coordinator struct {
	mu          sync.Mutex
	sessions    map[int32]*serverSession
	lastSession int64
	version     int32
	controller  *serverSession
	epoch       int32
	topics      map[string][][]int32
}

type serverSession struct {
	registration
	updates chan []byte // holds the latest unsent state; closed when the session ends
}

// Serve accepts brokers on ln until ctx is done, and closes ln.
func (c *Coordinator) Serve(ctx context.Context, ln net.Listener) error {
	return serve(ctx, ln, c.serveSession)
}

// Expire ends a broker's session, as a long pause would. The broker learns of it
// over the network, and then opens a new one.
func (c *Coordinator) Expire(broker int32) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if s := c.sessions[broker]; s != nil {
		c.end(s)
	}
}

// Controller returns the broker that holds the controller entry, or -1, and the
// controller epoch.
func (c *Coordinator) Controller() (broker, epoch int32) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.controller == nil {
		return -1, c.epoch
	}
	return c.controller.ID, c.epoch
}

// CreateTopic adds a topic with one partition for each list of replicas. The
// first live replica of a list leads.
func (c *Coordinator) CreateTopic(name string, replicas ...[]int32) error {
	if name == "" || len(replicas) == 0 || slices.ContainsFunc(replicas, func(r []int32) bool { return len(r) == 0 }) {
		return fmt.Errorf("topic %q needs a name, and at least one partition with at least one replica each", name)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.topics[name] != nil {
		return fmt.Errorf("topic %q already exists", name)
	}
	if c.topics == nil {
		c.topics = make(map[string][][]int32)
	}
	for _, r := range replicas {
		c.topics[name] = append(c.topics[name], slices.Clone(r))
	}
	c.publish()
	return nil
}

// DeleteTopic removes a topic.
func (c *Coordinator) DeleteTopic(name string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.topics[name] == nil {
		return fmt.Errorf("topic %q does not exist", name)
	}
	delete(c.topics, name)
	c.publish()
	return nil
}

func (c *Coordinator) serveSession(conn net.Conn) {
	lines := bufio.NewScanner(conn)
	lines.Buffer(make([]byte, 256), maxCommand)
	s := &serverSession{updates: make(chan []byte, 1)}
	if !lines.Scan() || json.Unmarshal(lines.Bytes(), &s.registration) != nil {
		return
	}
	c.begin(s)

	var writer sync.WaitGroup
	writer.Go(func() { s.sendUpdates(conn) })
	for lines.Scan() {
		var cmd command
		if json.Unmarshal(lines.Bytes(), &cmd) != nil {
			break
		}
		c.execute(s, cmd)
	}
	c.mu.Lock()
	c.end(s)
	c.mu.Unlock()
	_ = conn.Close()
	writer.Wait()
}

func (s *serverSession) sendUpdates(conn net.Conn) {
	defer func() { _ = conn.Close() }()
	for state := range s.updates {
		if _, err := conn.Write(state); err != nil {
			return
		}
	}
}

func (c *Coordinator) begin(s *serverSession) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if old := c.sessions[s.ID]; old != nil {
		c.end(old)
	}
	if c.sessions == nil {
		c.sessions = make(map[int32]*serverSession)
	}
	c.lastSession++
	s.Session = c.lastSession
	c.sessions[s.ID] = s
	c.publish()
}

func (c *Coordinator) execute(s *serverSession, cmd command) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.sessions[s.ID] != s || cmd.Epoch != c.epoch {
		return
	}
	switch {
	case cmd.Op == opElect && c.controller == nil:
		c.controller = s
		c.epoch++
		c.publish()
	case cmd.Op == opAbdicate && c.controller == s:
		c.controller = nil
		c.publish()
	}
}

// end deletes a session's entries. The caller holds c.mu.
func (c *Coordinator) end(s *serverSession) {
	if c.sessions[s.ID] != s {
		return
	}
	delete(c.sessions, s.ID)
	close(s.updates)
	if c.controller == s {
		c.controller = nil
	}
	c.publish()
}

// publish offers the new state to each session, in place of one that is still
// unsent, so that a slow broker holds up no other. The caller holds c.mu.
func (c *Coordinator) publish() {
	c.version++
	state := clusterState{Version: c.version, Epoch: c.epoch, Topics: c.topics}
	if c.controller != nil {
		state.Controller = c.controller.Session
	}
	sessions := slices.SortedFunc(maps.Values(c.sessions), func(a, b *serverSession) int { return cmp.Compare(a.ID, b.ID) })
	for _, s := range sessions {
		state.Brokers = append(state.Brokers, s.registration)
	}
	line, _ := json.Marshal(state) // it holds only numbers and strings
	line = append(line, '\n')
	for _, s := range sessions {
		select {
		case <-s.updates:
		default:
		}
		s.updates <- line
	}
}

// session is a broker's connection to the coordinator.
type session struct {
	conn   net.Conn
	states *json.Decoder
}

func openSession(ctx context.Context, addr string, self registration) (*session, error) {
	dialer := net.Dialer{Timeout: requestTimeout}
	conn, err := dialer.DialContext(ctx, "tcp", addr)
	if err != nil {
		return nil, err
	}
	if err := json.NewEncoder(conn).Encode(self); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return &session{conn: conn, states: json.NewDecoder(conn)}, nil
}

// next waits for the cluster's state to change. An error ends the session.
func (s *session) next() (clusterState, error) {
	var state clusterState
	err := s.states.Decode(&state)
	return state, err
}

func (s *session) send(op string, epoch int32) error {
	return json.NewEncoder(s.conn).Encode(command{Op: op, Epoch: epoch})
}

func (s *session) close() { _ = s.conn.Close() }
