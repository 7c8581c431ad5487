package sqlite

import (
	"database/sql"
	"errors"
	"testing"

	"github.com/stretchr/testify/require"
	_ "modernc.org/sqlite"

	"github.com/racelab/racelab/examples/internal/durable"
	"github.com/racelab/racelab/sim"
)

func open(t *sim.T, sync bool) durable.Store {
	synchronous := map[bool]string{true: "full", false: "off"}[sync]
	db, err := sql.Open("sqlite", "file:"+durable.Dir+"/db?_pragma=journal_mode(wal)&_pragma=wal_autocheckpoint(6)&_pragma=synchronous("+synchronous+")")
	require.NoError(t, err)
	_, err = db.Exec("create table if not exists entries (key text primary key, value text)")
	require.NoError(t, err)
	return durable.Store{
		Put: func(key, value string) error {
			_, err := db.Exec("insert or replace into entries values (?, ?)", key, value)
			return err
		},
		Get: func(key string) (value string, _ error) {
			err := db.QueryRow("select value from entries where key = ?", key).Scan(&value)
			if errors.Is(err, sql.ErrNoRows) {
				err = nil
			}
			return value, err
		},
	}
}

func TestSQLite(t *testing.T) { durable.Check(t, open) }
