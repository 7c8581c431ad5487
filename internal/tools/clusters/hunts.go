package main

import (
	"fmt"
	"math"
	"strings"
	"time"
)

// zoos is the folder of the tests that hunt all of a zoo's bugs in one process.
const zoos = "../bench/hunts"

var bugs = []cluster{
	{zoos, "TestZoo", 0},
	{zoos, "TestDeep", 0},
	{"hraft", "TestEarlyAck", 300},
	{"hraft", "TestNoSync", 100},
	{"gossip", "TestNoRejoin", 100},
	{"natsjs", "TestNoDedupe", 300},
	{"natsjs", "TestClusterNoDedupe", 100},
	{"etcd-3.5.0", "TestSingleNodeDurability", 1000},
}

// hunts sums up some. One that gave up counts with the time that it took.
type hunts struct {
	count, found int
	logSeconds   float64
}

func (h *hunts) add(found bool, seconds float64) {
	if h.count, h.logSeconds = h.count+1, h.logSeconds+math.Log(seconds); found {
		h.found++
	}
}

func (h *hunts) mean() float64 { return math.Exp(h.logSeconds / float64(h.count)) }

func compareHunts(chosen []cluster, trees []tree) error {
	fmt.Printf("%-36s  %-26s", "CPU seconds to a bug (geometric mean)", "this checkout")
	if *against != "" {
		fmt.Printf("  %-26s  gain", *against)
	}
	fmt.Println()
	for _, bug := range chosen {
		sums := make([]hunts, len(trees))
		for base := 1; base <= *bases; base++ {
			for i, t := range trees {
				if err := hunt(bug, t, base, &sums[i]); err != nil {
					return fmt.Errorf("%s, in %s: %w", bug, t.root, err)
				}
			}
		}
		fmt.Printf("%-37s", strings.TrimPrefix(bug.String(), "../"))
		for _, h := range sums {
			fmt.Printf("  %-26s", fmt.Sprintf("%.3g (%d of %d found)", h.mean(), h.found, h.count))
		}
		if len(sums) > 1 {
			fmt.Printf("  %.2f", sums[1].mean()/sums[0].mean())
		}
		fmt.Println()
	}
	return nil
}

func hunt(bug cluster, t tree, base int, sum *hunts) error {
	if _, err := t.build(bug.folder); err != nil {
		return err
	}
	began := time.Now()
	out, seconds, err := t.explore(bug, base)
	if bug.folder != zoos {
		found := strings.Contains(out, "--- FAIL") && !strings.Contains(out, "not reached in")
		if err != nil && !strings.Contains(out, "--- FAIL") {
			return fmt.Errorf("%w\n%s", err, out)
		}
		sum.add(found, seconds)
		return nil
	}
	if err != nil {
		return fmt.Errorf("%w\n%s", err, out)
	}
	// A search reports only real time, of which the process had this share.
	share := min(seconds/time.Since(began).Seconds(), 1)
	for line := range strings.Lines(out) {
		var found bool
		if n, _ := fmt.Sscanf(line, "hunt %s %t %d %g", new(string), &found, new(int), &seconds); n == 4 {
			sum.add(found, seconds*share)
		}
	}
	return nil
}
