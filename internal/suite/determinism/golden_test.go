package determinism

import (
	"fmt"
	"os"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/internal/search/searcher"
	"github.com/racelab/racelab/internal/suite/golden"
	"github.com/racelab/racelab/sim"
	"github.com/racelab/racelab/simdisk"
)

const (
	everyStrategy = 40
	withFeedback  = searcher.Batch + 40
)

func TestHashesOfOptions(t *testing.T) {
	for _, p := range []program{
		{"fresh globals", countLives, []sim.Option{sim.FreshGlobals()}},
		{"lifelike clock", timeWork, []sim.Option{sim.LifelikeClock()}},
		{"disk", losePower, nil},
	} {
		t.Run(p.name, func(t *testing.T) {
			if p.name == "disk" && runtime.GOOS != "linux" {
				t.Skip("simdisk needs Linux")
			}
			golden.Check(t, p.name, withFeedback, p.body(new(uint64)), p.options...)
		})
	}
}

func TestHashes(t *testing.T) {
	for _, p := range programs {
		t.Run(p.name, func(t *testing.T) {
			golden.Check(t, p.name, everyStrategy, p.body(new(uint64)), p.options...)
		})
	}
}

var (
	visits     = map[string]int{"init": 1}
	visitsLock sync.Mutex
)

func countLives(o *observer) {
	visit := func() {
		together(2, func(i int) {
			visitsLock.Lock()
			defer visitsLock.Unlock()
			visits[fmt.Sprint(i)] = len(visits)
			o.see(visits)
		})
	}
	first := o.Node("first", visit)
	o.Node("second", visit)
	visit()
	time.Sleep(time.Second)
	first.Crash()
	first.Restart()
	time.Sleep(time.Second)
}

func timeWork(o *observer) {
	began := time.Now()
	together(3, func(i int) {
		o.see(i, time.Since(began))
		time.Sleep(time.Millisecond)
		o.see(i, time.Since(began))
	})
}

func losePower(o *observer) {
	disks := simdisk.Mount(o.T, "/data", simdisk.Latency(time.Microsecond, time.Millisecond))
	db := o.Node("db", func() {
		together(2, func(i int) {
			f, err := os.OpenFile(fmt.Sprint("/data/log", i), os.O_CREATE|os.O_RDWR|os.O_APPEND, 0o600)
			require.NoError(o, err)
			kept, err := os.ReadFile(f.Name())
			o.see(i, kept, err)
			o.see(f.WriteString("synced"))
			o.see(f.Sync())
			o.see(f.Write(make([]byte, 1024)))
		})
	})
	time.Sleep(time.Second)
	disks.PowerLoss(db)
	db.Restart()
	time.Sleep(time.Second)
}
