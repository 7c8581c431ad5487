package workers

import (
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/racelab/racelab/internal/explore/child"
	"github.com/racelab/racelab/internal/explore/loop"
	"github.com/racelab/racelab/internal/explore/runner"
	"github.com/racelab/racelab/internal/search/searcher"
)

// heartbeat is how often a worker shows that it lives. The parent acts on a stop only between replies.
const heartbeat = 500 * time.Millisecond

// Serve is a worker's own side. It runs each stretch that it is sent, until the parent dismisses it.
func Serve(r *runner.Runner, s searcher.Searcher, config loop.Config, work child.Work) {
	signal.Ignore(os.Interrupt, syscall.SIGTERM) // the parent decides, and its death ends this process too
	config.Stop = new(atomic.Bool)
	if work.AnnounceSeeds {
		config.BeforeRun = func(c *searcher.Candidate) { child.Send(child.Reply{Seed: &c.Seed, Seedless: !c.HasSeed}) }
	}
	stretches := make(chan loop.Stretch, 1)
	go receive(stretches, config.Stop)
	go func() {
		for range time.Tick(heartbeat) {
			child.Send(child.Reply{Alive: true})
		}
	}()

	runs := loop.New(r, s, config)
	for st := range stretches {
		tally, err := runs.Run(st)
		if err != nil {
			child.Send(child.Reply{Misuse: err.Error()})
			continue
		}
		child.Send(child.Reply{Tally: tally})
	}
}

// receive goes on reading during a stretch, so that a dismissal cuts that short.
func receive(stretches chan<- loop.Stretch, stop *atomic.Bool) {
	defer close(stretches)
	defer stop.Store(true)
	for {
		st, err := child.NextStretch()
		if err != nil {
			return
		}
		stretches <- st
	}
}
