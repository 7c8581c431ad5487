package linear

import (
	"fmt"
	"slices"

	"github.com/racelab/racelab/internal/explore/bridge"
	"github.com/racelab/racelab/sim"
)

// Log records what clients ask of a list that starts empty and only grows. Nothing
// acknowledged may be lost, repeated or reordered. End the test with a Read, so that a loss shows.
type Log struct{ recorder[logCall] }

// NewLog returns an empty history.
func NewLog(t *sim.T) *Log {
	h := new(Log)
	h.begin("the log", judgeLog)
	return h
}

// Append records do, which adds an entry at the end.
func (h *Log) Append(entry string, do func() error) error {
	return h.record("", logCall{appends: true, entry: entry}, func(*logCall) error { return do() })
}

// Read records do, which returns all the entries from an index on. The first has the index 0.
func (h *Log) Read(from int, do func() ([]string, error)) (entries []string, err error) {
	if from < 0 {
		bridge.World().Misuse("linear.Log.Read(%d, …): the first entry has the index 0", from)
	}
	err = h.record("", logCall{from: from}, func(c *logCall) error {
		entries, err = do()
		c.entries = slices.Clone(entries)
		return err
	})
	return entries, err
}

type logCall struct {
	appends bool
	entry   string
	from    int
	entries []string
}

func (c logCall) likeness() string { return "+" + c.entry }

func (c logCall) writes() bool { return c.appends }

func (c logCall) describe() (call, result string) {
	if c.appends {
		return fmt.Sprintf("Append(%q)", c.entry), ""
	}
	return fmt.Sprintf("Read(%d)", c.from), fmt.Sprintf("= %q", c.entries)
}

// judgeLog takes the entries from the reads, so that the state is only the log's length.
func judgeLog(calls []call[logCall], b *budget) verdict {
	at, seen, length := map[int]string{}, map[string]bool{}, 0
	for _, c := range calls {
		for i, entry := range c.asked.entries {
			i += c.asked.from
			if earlier, ok := at[i]; ok && earlier != entry {
				return illegal
			}
			at[i], seen[entry], length = entry, true, max(length, i+1)
		}
	}
	var ops []operation[int]
	for _, c := range calls {
		q := c.asked
		unseen := !c.sure && !seen[q.entry]
		if unseen && len(at) == length {
			continue // it could only fill a gap between the reads
		}
		o := operationOf(&c, func(n int) (int, bool) {
			if q.appends {
				entry, known := at[n]
				return n + 1, !known || entry == q.entry
			}
			return n, max(n-q.from, 0) == len(q.entries)
		})
		if unseen {
			o.likeness = "unseen"
		}
		ops = append(ops, o)
	}
	return decide(0, ops, b)
}
