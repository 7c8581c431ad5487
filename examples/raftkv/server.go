// Package raftkv is a replicated key-value store on go.etcd.io/raft/v3.
//
// It is ordinary Go that talks TCP, and knows nothing of the simulator. Its tests
// run three replicas through crashes and partitions, and have package linear judge
// what the clients saw.
package raftkv

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"net"
	"slices"
	"sync"
	"time"

	"go.etcd.io/raft/v3"
	"go.etcd.io/raft/v3/raftpb"
	"google.golang.org/protobuf/proto"
)

// etcd's own defaults: a heartbeat each tick, and elections after one to two seconds.
const (
	tick          = 100 * time.Millisecond
	electionTicks = 10
	requestTicks  = 20
)

// Config describes one replica.
type Config struct {
	ID    uint64   // from 1
	Peers []string // the address of each replica, by ID-1

	// The replica's state is kept in the file Log, or if that is "" in Disk.
	Log  string
	Disk *Disk

	// Each of the rest plants a bug.
	LeaderReads bool // a replica that believes it leads answers reads without asking a quorum whether it still does
	EarlyReads  bool // a read that a quorum has confirmed is answered before the replica has caught up
	SendsFirst  bool // messages go out before what they vouch for is saved
	NoSync      bool // the log is never synced
}

// request is a client's command that awaits its answer.
type request struct {
	command
	answer    chan answer
	age       int    // in ticks
	readIndex uint64 // for a read that a quorum has confirmed: what must be applied first
}

// replica is owned by the goroutine in run, but for its channels.
type replica struct {
	Config
	node     *raft.RawNode
	storage  *raft.MemoryStorage
	log      *wal
	peers    []*peer
	messages chan *raftpb.Message
	requests chan *request

	values  map[string]string
	applied uint64
	waiting []*request
}

// Serve runs a replica on ln until ctx ends or something fails. It closes ln.
func Serve(ctx context.Context, ln net.Listener, c Config) error {
	ctx, stop := context.WithCancelCause(ctx)
	var workers sync.WaitGroup
	context.AfterFunc(ctx, func() { _ = ln.Close() })
	r, err := newReplica(c)
	if err == nil {
		for _, p := range r.peers {
			if p != nil {
				workers.Go(func() { p.run(ctx) })
			}
		}
		workers.Go(func() { stop(r.accept(ctx, ln, &workers)) })
		err = errors.Join(r.run(ctx), r.log.close())
	}
	stop(err)
	workers.Wait()
	return context.Cause(ctx)
}

func newReplica(c Config) (*replica, error) {
	if c.ID < 1 || c.ID > uint64(len(c.Peers)) || c.Disk == nil && c.Log == "" {
		return nil, errors.New("raftkv: Config needs a Log or a Disk, and an ID from 1 to len(Peers)")
	}
	var log *wal
	if c.Log != "" {
		var err error
		c.Disk = new(Disk)
		if log, err = openWAL(c.Log, c.NoSync, c.Disk.keep); err != nil {
			return nil, err
		}
	}
	storage, err := c.Disk.load(len(c.Peers))
	if err != nil {
		return nil, err
	}
	node, err := raft.NewRawNode(&raft.Config{
		ID: c.ID, Storage: storage, Logger: quietLogger(),
		HeartbeatTick: 1, ElectionTick: electionTicks, CheckQuorum: true, PreVote: true,
		MaxSizePerMsg: maxFrame / 4, MaxInflightMsgs: 64,
	})
	if err != nil {
		return nil, err
	}
	r := &replica{
		Config: c, node: node, storage: storage, log: log, values: map[string]string{},
		peers:    make([]*peer, len(c.Peers)),
		messages: make(chan *raftpb.Message, 64),
		requests: make(chan *request),
	}
	for i, addr := range c.Peers {
		if uint64(i+1) != c.ID {
			r.peers[i] = newPeer(addr)
		}
	}
	return r, nil
}

func (r *replica) run(ctx context.Context) error {
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	done := ctx.Done()
	for {
		select {
		case <-done:
			return ctx.Err()
		case <-ticker.C:
			r.node.Tick()
			r.expire()
		case m := <-r.messages:
			_ = r.node.Step(m) // raft refuses what it cannot use, and the sender tries again
		case req := <-r.requests:
			r.begin(req)
		}
		for r.node.HasReady() {
			if err := r.handle(r.node.Ready()); err != nil {
				return err
			}
		}
	}
}

func (r *replica) begin(req *request) {
	req.id = rand.Uint64()
	switch {
	case req.kind == putFrame:
		if r.node.Propose(req.encode(nil)) != nil {
			req.answer <- answer{}
			return
		}
	case r.LeaderReads && r.node.BasicStatus().RaftState == raft.StateLeader:
		req.answer <- answer{ok: true, value: r.values[req.key]}
		return
	default:
		r.node.ReadIndex(binary.BigEndian.AppendUint64(nil, req.id))
	}
	r.waiting = append(r.waiting, req)
}

// handle does what raft asks, in the order that it requires: save, send, apply.
func (r *replica) handle(ready raft.Ready) error {
	steps := []func(raft.Ready) error{r.save, r.send}
	if r.SendsFirst {
		slices.Reverse(steps)
	}
	for _, step := range steps {
		if err := step(ready); err != nil {
			return err
		}
	}
	for _, entry := range ready.CommittedEntries {
		r.applied = entry.GetIndex()
		// A new leader's first entry is empty.
		if put, ok := decodeCommand(entry.GetData()); ok {
			r.values[put.key] = put.value
			r.finish(func(req *request) (answer, bool) { return answer{ok: true}, req.id == put.id })
		}
	}
	for _, state := range ready.ReadStates {
		for _, req := range r.waiting {
			if req.id == binary.BigEndian.Uint64(state.RequestCtx) {
				req.readIndex = state.Index
			}
		}
	}
	r.finish(func(req *request) (answer, bool) {
		return answer{ok: true, value: r.values[req.key]}, req.readIndex != 0 && (req.readIndex <= r.applied || r.EarlyReads)
	})
	r.node.Advance(ready)
	return nil
}

func (r *replica) save(ready raft.Ready) error {
	if err := r.log.save(ready.HardState, ready.Entries); err != nil {
		return err
	}
	return r.Disk.save(r.storage, ready.HardState, ready.Entries)
}

func (r *replica) send(ready raft.Ready) error {
	for _, m := range ready.Messages {
		if err := r.peers[m.GetTo()-1].send(m); err != nil {
			return err
		}
	}
	return nil
}

// expire gives up on requests that raft has dropped without a word.
func (r *replica) expire() {
	r.finish(func(req *request) (answer, bool) {
		req.age++
		return answer{}, req.age > requestTicks
	})
}

// finish answers the waiting requests for which judge has an answer.
func (r *replica) finish(judge func(*request) (answer, bool)) {
	if len(r.waiting) == 0 {
		return
	}
	left := r.waiting[:0]
	for _, req := range r.waiting {
		if a, done := judge(req); done {
			req.answer <- a
		} else {
			left = append(left, req)
		}
	}
	r.waiting = left
}

func (r *replica) accept(ctx context.Context, ln net.Listener, workers *sync.WaitGroup) error {
	for {
		conn, err := ln.Accept()
		if err != nil {
			return err
		}
		workers.Go(func() {
			defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
			_ = r.serveConn(ctx, conn) // whatever went wrong, the other side dials again
			_ = conn.Close()
		})
	}
}

// serveConn reads frames from a peer or a client.
func (r *replica) serveConn(ctx context.Context, conn net.Conn) error {
	frames, done := bufio.NewReaderSize(conn, 1024), ctx.Done()
	for {
		kind, body, err := readFrame(frames)
		if err != nil {
			return err
		}
		if kind == raftFrame {
			m := new(raftpb.Message)
			if err := proto.Unmarshal(body, m); err != nil {
				return err
			}
			if m.GetFrom() < 1 || m.GetFrom() > uint64(len(r.Peers)) {
				return errMalformed
			}
			select {
			case r.messages <- m:
				continue
			case <-done:
				return ctx.Err()
			}
		}
		cmd, ok := decodeCommand(body)
		if !ok || kind != putFrame && kind != getFrame {
			return errMalformed
		}
		cmd.kind = kind
		a, err := r.submit(ctx, cmd)
		if err == nil {
			_, err = conn.Write(a.frame())
		}
		if err != nil {
			return err
		}
	}
}

func (r *replica) submit(ctx context.Context, cmd command) (answer, error) {
	req := &request{command: cmd, answer: make(chan answer, 1)}
	select {
	case r.requests <- req:
	case <-ctx.Done():
	}
	select {
	case a := <-req.answer:
		return a, nil
	case <-ctx.Done():
		return answer{}, ctx.Err()
	}
}
