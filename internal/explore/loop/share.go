package loop

import (
	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/search/corpus"
	"github.com/racelab/racelab/internal/search/searcher"
)

// Share is the runs that fall to one shard. Shards take batches in turn, and
// each numbers its own batches from 0.
type Share struct {
	Runs  int // of all shards together
	Shard protocol.Shard
}

// Stretch is consecutive batches of a share.
type Stretch struct {
	First, Batches int
	Finds          []corpus.Entry `json:",omitempty"` // of earlier batches, that the loop has not been given yet
	Brief          bool           `json:",omitempty"` // the share's first run is, if another process has performed it; see corpus.Lag
	OneRun         bool           `json:",omitempty"` // only the first is wanted
}

// FirstRun returns the run, counted from 0, with which a batch begins.
func (s Share) FirstRun(batch int) int {
	return (batch*s.Shard.Count + s.Shard.Index) * searcher.Batch
}

// Has reports whether the batch has any runs.
func (s Share) Has(batch int) bool { return s.FirstRun(batch) < s.Runs }

// BatchesLeft returns how many batches remain from this one on, perhaps less the last.
func (s Share) BatchesLeft(batch int) int {
	return (s.Runs - s.FirstRun(batch)) / (s.Shard.Count * searcher.Batch)
}

// NthRun returns the nth run of a stretch. Both count from 0.
func (s Share) NthRun(st Stretch, n int) int {
	return s.FirstRun(st.First+n/searcher.Batch) + n%searcher.Batch
}

// Size returns how many runs the share has.
func (s Share) Size() int {
	if !s.Has(0) {
		return 0
	}
	whole := s.BatchesLeft(0)
	return whole*searcher.Batch + min(max(s.Runs-s.FirstRun(whole), 0), searcher.Batch)
}
