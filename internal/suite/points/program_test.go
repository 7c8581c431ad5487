package points

import (
	"bytes"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"expvar"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// An action is one call, and returns what it saw.
type action struct {
	name string
	do   func() string
}

// A subject makes some shared state, and returns the actions on it and a function
// that ends it and describes what is left.
type subject struct {
	name string
	open func() (actions []action, end func() string)
}

func ok(err error) string { return fmt.Sprint(err == nil) }

func both[T any](_ T, err error) string { return ok(err) }

var subjects = []subject{
	{"files", func() ([]action, func() string) {
		dir, err := os.MkdirTemp("", "points")
		if err != nil {
			panic(err)
		}
		a, b := filepath.Join(dir, "a"), filepath.Join(dir, "b")
		read := func(path string) string { text, err := os.ReadFile(path); return ok(err) + string(text) }
		return []action{
				{"stat", func() string { return both(os.Stat(a)) }},
				{"write", func() string { return ok(os.WriteFile(a, []byte("x"), 0o600)) }},
				{"read", func() string { return read(a) }},
				{"rename", func() string { return ok(os.Rename(a, b)) }},
				{"link", func() string { return ok(os.Symlink("b", a)) }},
				{"list", func() string { entries, _ := os.ReadDir(dir); return fmt.Sprint(len(entries) > 0) }},
			}, func() string {
				defer func() { _ = os.RemoveAll(dir) }()
				return read(a) + read(b)
			}
	}},
	{"contexts", func() ([]action, func() string) {
		parent, cancel := context.WithCancelCause(context.Background())
		child, cancelChild := context.WithCancel(parent)
		stop := context.AfterFunc(child, func() {})
		return []action{
			{"cancel", func() string { cancel(io.EOF); return "" }},
			{"cancel child", func() string { cancelChild(); return "" }},
			{"parent", func() string { return ok(parent.Err()) }},
			{"child", func() string { return ok(child.Err()) }},
			{"cause", func() string { return fmt.Sprint(context.Cause(child)) }},
			{"stop", func() string { return fmt.Sprint(stop()) }},
		}, func() string { cancel(nil); return fmt.Sprint(context.Cause(child)) }
	}},
	{"io.Pipe", func() ([]action, func() string) {
		r, w := io.Pipe()
		return pipeActions(r, w)
	}},
	{"net.Pipe", func() ([]action, func() string) { return pipeActions(net.Pipe()) }},
	{"database", func() ([]action, func() string) {
		table := new(counterTable)
		db := sql.OpenDB(table)
		add := func() string {
			result, err := db.Exec("add")
			if err != nil {
				return "closed"
			}
			n, _ := result.RowsAffected()
			return fmt.Sprint(n)
		}
		return []action{
			{"add", add},
			{"add again", add},
			{"ping", func() string { return ok(db.Ping()) }},
			{"close", func() string { return ok(db.Close()) }},
		}, func() string { _ = db.Close(); return fmt.Sprint(table.n.Value()) }
	}},
	{"logs and counters", func() ([]action, func() string) {
		var out bytes.Buffer
		logger, n := log.New(&out, "", 0), new(expvar.Int)
		return []action{
			{"log", func() string { logger.Print("a"); return "" }},
			{"log the count", func() string { logger.Print(n.Value()); return "" }},
			{"count", func() string { n.Set(n.Value() + 1); return "" }},
		}, func() string { return out.String() + n.String() }
	}},
	{"timers, pools and maps", func() ([]action, func() string) {
		var fired atomic.Bool
		var pool sync.Pool
		var m sync.Map
		timer := time.AfterFunc(time.Hour, func() { fired.Store(true) })
		return []action{
			{"reset", func() string { return fmt.Sprint(timer.Reset(0)) }},
			{"stop", func() string { return fmt.Sprint(timer.Stop()) }},
			{"fired", func() string { return fmt.Sprint(fired.Load()) }},
			{"put", func() string { pool.Put(new(int)); return "" }},
			{"get", func() string { return fmt.Sprint(pool.Get() != nil) }},
			{"store", func() string { m.Store(1, 1); m.Store(2, 2); return "" }},
			{"range", func() (keys string) {
				for key := range m.Range {
					keys += fmt.Sprint(key)
				}
				return keys
			}},
		}, func() string { timer.Stop(); return "" }
	}},
}

func pipeActions(r io.ReadCloser, w io.WriteCloser) ([]action, func() string) {
	received := make(chan []byte)
	go func() { text, _ := io.ReadAll(r); received <- text }()
	return []action{
		{"write a", func() string { return both(io.WriteString(w, "a")) }},
		{"write b", func() string { return both(io.WriteString(w, "b")) }},
		{"close writer", func() string { return ok(w.Close()) }},
		{"close reader", func() string { return ok(r.Close()) }},
	}, func() string { _ = w.Close(); return string(<-received) }
}

// counterTable is a database, and each connection to it. Its one statement reads
// a number and writes the next, in two steps.
type counterTable struct{ n expvar.Int }

func (c *counterTable) Connect(context.Context) (driver.Conn, error) { return counterConn{c}, nil }
func (*counterTable) Driver() driver.Driver                          { return nil }

type counterConn struct{ table *counterTable }

func (counterConn) Prepare(string) (driver.Stmt, error) { return nil, errors.ErrUnsupported }
func (counterConn) Begin() (driver.Tx, error)           { return nil, errors.ErrUnsupported }
func (counterConn) Close() error                        { return nil }

func (c counterConn) ExecContext(context.Context, string, []driver.NamedValue) (driver.Result, error) {
	n := c.table.n.Value() + 1
	c.table.n.Set(n)
	return driver.RowsAffected(n), nil
}

// A program has each of its threads perform some of a subject's actions, by index.
type program struct {
	subject subject
	threads [][]int
	text    string
}

func generate(s subject, random *rand.Rand) program {
	actions, end := s.open()
	end()
	p := program{subject: s}
	for _, length := range [][]int{{2, 2}, {3, 2}, {2, 1, 1}}[random.IntN(3)] {
		var thread []int
		for range length {
			i := random.IntN(len(actions))
			thread = append(thread, i)
			p.text += actions[i].name + "; "
		}
		p.threads = append(p.threads, thread)
		p.text += "| "
	}
	return p
}

// run returns the outcome. pause comes before each action.
func (p program) run(pause func()) string {
	actions, end := p.subject.open()
	seen := make([]string, len(p.threads))
	var wg sync.WaitGroup
	for i, thread := range p.threads {
		wg.Go(func() {
			text := ""
			for _, index := range thread {
				pause()
				text += actions[index].do() + ","
			}
			seen[i] = text
		})
	}
	wg.Wait()
	return strings.Join(append(seen, end()), " ")
}
