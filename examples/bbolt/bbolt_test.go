package bbolt

import (
	"testing"

	"github.com/stretchr/testify/require"
	bolt "go.etcd.io/bbolt"

	"github.com/racelab/racelab/examples/internal/durable"
	"github.com/racelab/racelab/sim"
)

var bucket = []byte("values")

func open(t *sim.T, sync bool) durable.Store {
	db, err := bolt.Open(durable.Dir+"/db", 0o600, &bolt.Options{NoSync: !sync})
	require.NoError(t, err)
	durable.SyncDir(t) // bbolt leaves its file's name to the caller
	return durable.Store{
		Put: func(key, value string) error {
			return db.Update(func(tx *bolt.Tx) error {
				values, err := tx.CreateBucketIfNotExists(bucket)
				if err != nil {
					return err
				}
				return values.Put([]byte(key), []byte(value))
			})
		},
		Get: func(key string) (value string, _ error) {
			err := db.View(func(tx *bolt.Tx) error {
				if values := tx.Bucket(bucket); values != nil {
					value = string(values.Get([]byte(key)))
				}
				return nil
			})
			return value, err
		},
	}
}

func TestBbolt(t *testing.T) { durable.Check(t, open) }
