package raftkv

import (
	"errors"
	"io"
	"log"
	"slices"
	"sync/atomic"

	"go.etcd.io/raft/v3"
	"go.etcd.io/raft/v3/raftpb"
)

// firstIndex is where the log begins. The index before it stands for the fixed membership.
const firstIndex = 2

// Disk is what a replica has saved, in memory. A save is all or nothing. The zero value is empty.
type Disk struct{ state atomic.Pointer[diskState] }

type diskState struct {
	hard    *raftpb.HardState
	entries []*raftpb.Entry
}

func (d *Disk) saved() *diskState {
	d.state.CompareAndSwap(nil, &diskState{hard: &raftpb.HardState{Term: new(uint64(1)), Commit: new(uint64(firstIndex - 1))}})
	return d.state.Load()
}

// load returns raft's view of what was saved.
func (d *Disk) load(replicas int) (*raft.MemoryStorage, error) {
	members := new(raftpb.ConfState)
	for id := range uint64(replicas) {
		members.Voters = append(members.Voters, id+1)
	}
	storage := raft.NewMemoryStorage()
	err := storage.ApplySnapshot(&raftpb.Snapshot{
		Metadata: &raftpb.SnapshotMetadata{ConfState: members, Index: new(uint64(firstIndex - 1)), Term: new(uint64(1))},
	})
	saved := d.saved()
	return storage, errors.Join(err, storage.SetHardState(saved.hard), storage.Append(saved.entries))
}

// save keeps a change, and then shows it to raft.
func (d *Disk) save(storage *raft.MemoryStorage, hard *raftpb.HardState, entries []*raftpb.Entry) error {
	if raft.IsEmptyHardState(hard) && len(entries) == 0 {
		return nil
	}
	d.keep(hard, entries)
	return errors.Join(storage.SetHardState(d.state.Load().hard), storage.Append(entries))
}

func (d *Disk) keep(hard *raftpb.HardState, entries []*raftpb.Entry) {
	next := *d.saved()
	if !raft.IsEmptyHardState(hard) {
		next.hard = hard
	}
	if len(entries) > 0 {
		// Overwriting in place would tear the saved log if a crash came now.
		if keep := int(entries[0].GetIndex() - firstIndex); keep < len(next.entries) {
			next.entries = slices.Clone(next.entries[:keep])
		}
		next.entries = append(next.entries, entries...)
	}
	d.state.Store(&next)
}

// quietLogger drops raft's commentary. Its panics, which mark broken invariants, remain.
func quietLogger() raft.Logger { return &raft.DefaultLogger{Logger: log.New(io.Discard, "", 0)} }
