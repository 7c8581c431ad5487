package hraft

import (
	"io"

	"github.com/hashicorp/raft"
)

// wholeSnapshots keeps the last snapshot until the next is complete. raft's own store
// in memory does not, so a node that crashed half-way through one could not start again.
type wholeSnapshots struct{ latest *raft.InmemSnapshotStore }

func (w *wholeSnapshots) List() ([]*raft.SnapshotMeta, error) { return w.latest.List() }

func (w *wholeSnapshots) Open(id string) (*raft.SnapshotMeta, io.ReadCloser, error) {
	return w.latest.Open(id)
}

func (w *wholeSnapshots) Create(v raft.SnapshotVersion, index, term uint64, c raft.Configuration, at uint64, t raft.Transport) (raft.SnapshotSink, error) {
	next := raft.NewInmemSnapshotStore()
	sink, err := next.Create(v, index, term, c, at, t)
	return closingSink{sink, func() { w.latest = next }}, err
}

type closingSink struct {
	raft.SnapshotSink
	closed func()
}

func (s closingSink) Close() error {
	defer s.closed()
	return s.SnapshotSink.Close()
}
