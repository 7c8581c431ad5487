package determinism

import (
	"io"
	"log"
	"log/slog"
	"os"
	"os/signal"
	"runtime"
	"sync"
	"time"
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/sim"
	"github.com/racelab/racelab/sim/probe"
)

// sharedLock is also taken by a goroutine outside the world in some processes.
var sharedLock sync.Mutex

// sleepyWriter keeps its caller, and so a logger's lock, for a long time.
type sleepyWriter struct{}

func (sleepyWriter) Write(p []byte) (int, error) {
	time.Sleep(1000 * time.Hour)
	return len(p), nil
}

var (
	globalLog  = log.New(sleepyWriter{}, "", 0)
	globalSlog = slog.New(slog.NewTextHandler(sleepyWriter{}, nil))
)

var runtimePrograms = []program{
	{name: "LockOSThread", run: func(o *observer) {
		together(3, func(i int) {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			time.Sleep(time.Second)
			o.see(i)
		})
	}},
	{name: "GOMAXPROCS and NumCPU", run: func(o *observer) {
		together(runtime.GOMAXPROCS(0), func(i int) { o.see(i, runtime.NumCPU()) })
	}},
	{name: "GC, weak pointers and finalizers", run: func(o *observer) {
		finalized := make(chan int, 2)
		first, second := new([64]byte), new([64]byte)
		pointer := weak.Make(new([64]byte))
		runtime.SetFinalizer(first, func(*[64]byte) { finalized <- 1 })
		runtime.AddCleanup(second, func(v int) { finalized <- v }, 2)
		together(3, func(i int) {
			if i == 0 {
				runtime.GC()
			}
			o.see(i, pointer.Value() == nil, len(finalized))
		})
	}},
	{name: "signal.Notify", run: func(o *observer) {
		signals := make(chan os.Signal, 1)
		signal.Notify(signals, os.Interrupt)
		defer signal.Stop(signals)
		together(3, func(i int) {
			select {
			case <-signals:
			case <-time.After(time.Second):
				o.see(i)
			}
		})
	}},
	{name: "temporary files", run: func(o *observer) {
		together(3, func(i int) {
			file, err := os.CreateTemp("", "racelab")
			require.NoError(o, err)
			o.see(i)
			require.NoError(o, file.Close())
			require.NoError(o, os.Remove(file.Name()))
		})
	}},
	{name: "os.Pipe", run: func(o *observer) {
		r, w, err := os.Pipe()
		require.NoError(o, err)
		together(2, func(i int) {
			if i == 0 {
				read, err := io.ReadAll(r)
				o.see(read, err, r.Close())
				return
			}
			together(3, func(j int) { o.see(w.Write([]byte{byte(j)})) })
			o.see(w.Close())
		})
	}},
	{name: "io.Pipe", run: func(o *observer) {
		r, w := io.Pipe()
		go func() {
			together(3, func(i int) { _, _ = w.Write([]byte{byte(i)}) })
			_ = w.Close()
		}()
		o.see(io.ReadAll(r))
	}},
	{name: "lock shared with the outside", run: func(o *observer) {
		together(3, func(i int) {
			sharedLock.Lock()
			defer sharedLock.Unlock()
			o.see(i)
		})
	}},
	{name: "ending inside a logger", options: []sim.Option{sim.AllowLeaks()}, run: func(o *observer) {
		go globalLog.Print("held")
		go globalSlog.Info("held")
		together(3, func(i int) { o.see(i) })
		o.Settle()
	}},
	{name: "testify", run: func(o *observer) {
		start := time.Now()
		together(3, func(i int) {
			assert.Eventually(o, func() bool { return time.Since(start) > time.Second }, time.Minute, 400*time.Millisecond)
			o.see(i)
		})
	}},
	{name: "faults", run: func(o *observer) {
		together(3, func(i int) { o.see(i, probe.Fault("first"), probe.Fault("second")) })
	}},
}
