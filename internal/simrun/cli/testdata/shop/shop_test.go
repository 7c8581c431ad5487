package shop

import (
	"os"
	"sync"
	"testing"

	"github.com/racelab/racelab/sim"
	"github.com/racelab/racelab/sim/probe"
)

func rush(stock int) int {
	s := &Stock{left: stock}
	var wg sync.WaitGroup
	wg.Go(s.Buy)
	wg.Go(s.Buy)
	wg.Wait()
	return s.Left()
}

func oversell(t *sim.T) {
	t.Logf("opening <i>now</i>\x1b[2J")
	if left := rush(1); left < 0 {
		t.Fatalf("oversold: %d left", left)
	}
}

func TestOrdinaryCrash(*testing.T) {
	if os.Getenv("SHOP_CRASH") != "" {
		panic("not a simulation")
	}
}

func TestOversell(t *testing.T) { sim.Check(t, oversell) }

func TestPlenty(t *testing.T) {
	sim.Check(t, func(t *sim.T) {
		left := rush(2)
		probe.Sometimes("sold out", left == 0)
		probe.Sometimes("oversold", left < 0)
	})
}

func TestTwoCauses(t *testing.T) {
	sim.Check(t, func(t *sim.T) {
		if probe.Fault("flood") {
			panic("flooded")
		}
		oversell(t)
	})
}

func TestNames(t *testing.T) {
	t.Run(`<b>'$(touch made)';|*`, func(t *testing.T) { sim.Check(t, oversell) })
}

func TestExit(t *testing.T) {
	sim.Check(t, func(t *sim.T) {
		if rush(1) < 0 {
			os.Exit(3)
		}
	})
}

func TestEnvironment(t *testing.T) {
	sim.Check(t, func(t *sim.T) {
		if os.Getenv("GOGC") == "1" {
			rush(2)
		}
	})
}
