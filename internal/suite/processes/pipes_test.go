//go:build unix

package processes

import (
	"bytes"
	"io"
	"os"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/sim"
)

func pipe(t *sim.T) (r, w *os.File) {
	r, w, err := os.Pipe()
	require.NoError(t, err)
	return r, w
}

func TestPipesCarryAnySize(t *testing.T) {
	sent := bytes.Repeat([]byte("0123456789"), 30_000)
	check(t, func(t *sim.T) {
		r1, w1 := pipe(t)
		r2, w2 := pipe(t)
		_, _ = r1.Fd(), w1.Fd() // which makes a real one block its thread
		go func() {
			_, err := w1.Write(sent)
			assert.NoError(t, err)
			assert.NoError(t, w1.Close())
		}()
		go func() {
			_, err := io.Copy(w2, r1)
			assert.NoError(t, err)
			assert.NoError(t, w2.Close())
		}()
		got, err := io.ReadAll(r2)
		require.NoError(t, err)
		assert.True(t, bytes.Equal(sent, got))
	})
}

func TestPipeDeadlines(t *testing.T) {
	check(t, func(t *sim.T) {
		r, w := pipe(t)
		start, one := time.Now(), make([]byte, 1)
		require.NoError(t, r.SetReadDeadline(start.Add(time.Minute)))
		time.AfterFunc(time.Second, func() { assert.NoError(t, r.SetDeadline(start.Add(time.Hour))) })
		_, err := r.Read(one)
		assert.ErrorIs(t, err, os.ErrDeadlineExceeded)
		assert.Equal(t, time.Hour, time.Since(start))

		require.NoError(t, w.SetWriteDeadline(start.Add(2*time.Hour)))
		n, err := w.Write(make([]byte, 4<<20))
		assert.ErrorIs(t, err, os.ErrDeadlineExceeded)
		assert.Positive(t, n)
		assert.Equal(t, 2*time.Hour, time.Since(start))

		_, err = r.Read(one)
		assert.ErrorIs(t, err, os.ErrDeadlineExceeded, "although there is something to read")
		require.NoError(t, r.SetReadDeadline(time.Time{}))
		_, err = r.Read(one)
		assert.NoError(t, err)
	})
}

func TestCloseEndsAReadWhileOthersSpin(t *testing.T) {
	check(t, func(t *sim.T) {
		r, _ := pipe(t)
		var ended atomic.Bool
		go func() {
			_, err := r.Read(make([]byte, 1))
			assert.ErrorIs(t, err, os.ErrClosed)
			ended.Store(true)
		}()
		t.Settle()
		go func() { assert.NoError(t, r.Close()) }()
		for !ended.Load() {
			runtime.Gosched()
		}
	})
}

func TestPipesAndCrashes(t *testing.T) {
	check(t, func(t *sim.T) {
		r, w := pipe(t)
		reader := t.Start("reader", sim.Program{Main: func() { _, _ = r.Read(make([]byte, 1)) }})
		t.Settle()
		reader.Restart() // its first life had the file locked
		_, err := w.WriteString("x")
		require.NoError(t, err)
		assert.Zero(t, reader.Wait())

		ends := make(chan *os.File)
		owner := t.Node("owner", func() {
			r, _ := pipe(t)
			ends <- r
		})
		theirs := <-ends
		time.AfterFunc(time.Second, owner.Crash)
		_, err = theirs.Read(make([]byte, 1))
		assert.ErrorIs(t, err, os.ErrClosed)
	})
}

func TestADeadlockOnAPipeIsOne(t *testing.T) {
	f := failure(t, func(t *sim.T) {
		r, _ := pipe(t)
		_, _ = r.Read(make([]byte, 1))
	})
	assert.Equal(t, sim.Deadlock, f.Kind)
	assert.Contains(t, f.Report, "a pipe")
}
