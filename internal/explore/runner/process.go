package runner

import (
	"os"
	"sync"
	"time"

	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/explore/racelog"
)

// PackageDir is the folder of the package under test, taken before a test can leave it.
var PackageDir, _ = os.Getwd()

// oneWorld makes parallel tests take turns: a process has one world.
var oneWorld sync.Mutex

// races has the race detector's reports while the world is held. It is nil without the detector.
var races *racelog.Log

// Exclusively calls f with the world to itself, on a goroutine that is not locked
// to a thread. A run may go for stuck without a scheduling point; 0 is no limit.
func Exclusively(stuck time.Duration, f func() error) (err error) {
	oneWorld.Lock()
	defer oneWorld.Unlock()
	races = racelog.Open()
	defer races.Close()
	stopWatchdog := sched.Watch(stuck)
	defer stopWatchdog()
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer releaseImage()
		err = f()
	}()
	<-done
	return err
}

// RefuseNesting ends the caller's run as a misuse, if it is inside one.
func RefuseNesting() {
	if w := sched.Current(); w != nil {
		w.Misuse("a simulation cannot start inside another: call sim.Check, Explore, Replay and CheckRapid from the test itself, not from a body")
	}
}
