package corpus

import (
	"slices"
)

// Log gathers the finds of all of an exploration's processes, so that each can be told of the others'.
type Log struct {
	records records
	finds   []Entry // only appended to
	lastRun int     // of the latest to reach a new level
}

// Add takes the finds of the next batches.
func (l *Log) Add(finds []Entry) {
	for _, e := range finds {
		kept, grew := l.records.merge(e)
		if kept {
			l.finds = append(l.finds, e)
		}
		if grew {
			l.lastRun = e.Run
		}
	}
}

// Finds returns those that set a record, in order. Later calls only add to its end.
func (l *Log) Finds() []Entry { return slices.Clip(l.finds) }

// Coverage returns in how many respects some run has a record, and the number of the last run to raise one.
func (l *Log) Coverage() (features, lastRun int) { return l.records.known, l.lastRun }

// Holders returns the entries that hold a record now, newest first.
func (l *Log) Holders() (holders []Entry) {
	for _, e := range slices.Backward(l.records.entries) {
		if l.records.holdsAny(e) {
			holders = append(holders, *e)
		}
	}
	return holders
}
