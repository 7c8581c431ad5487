package pebble

import (
	"errors"
	"testing"

	"github.com/cockroachdb/pebble"
	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/examples/internal/durable"
	"github.com/racelab/racelab/sim"
)

// logger puts Pebble's remarks in the trace.
type logger struct{ *sim.T }

func (l logger) Infof(format string, args ...any) { l.Logf(format, args...) }

func open(t *sim.T, sync bool) durable.Store {
	const smallTable = 16 << 10 // so that a run has flushes
	db, err := pebble.Open(durable.Dir, &pebble.Options{Logger: logger{t}, MemTableSize: smallTable})
	require.NoError(t, err)
	return durable.Store{
		Put: func(key, value string) error {
			return db.Set([]byte(key), []byte(value), &pebble.WriteOptions{Sync: sync})
		},
		Get: func(key string) (string, error) {
			value, closer, err := db.Get([]byte(key))
			if errors.Is(err, pebble.ErrNotFound) {
				return "", nil
			} else if err != nil {
				return "", err
			}
			return string(value), closer.Close()
		},
	}
}

func TestPebble(t *testing.T) { durable.Check(t, open) }
