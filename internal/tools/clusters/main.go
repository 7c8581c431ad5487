// Command clusters measures how many runs of each cluster in workloads/ a CPU
// second gives, or how long each known bug takes to find. It can do so for another
// commit in the same sitting. Run it from the repository's root.
package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"
)

// A cluster is a test in a folder of workloads/.
type cluster struct {
	folder, test string
	runs         int // enough that starting the process is a small part; for a bug, where its hunt gives up
}

func (c cluster) String() string { return c.folder + "/" + c.test }

// twoBatches are one of seeds and one that goes on from the corpus, whose runs cost more.
const twoBatches = 512

var clusters = []cluster{
	{"etcd", "TestCluster", 100},
	{"hraft", "TestMemory", twoBatches},
	{"hraft", "TestBolt", 60},
	{"gossip", "TestRejoin", twoBatches},
	{"natsjs", "TestCluster", 40},
}

var (
	against = flag.String("against", "", "compare with racelab at this git `revision`, on this checkout's workloads")
	diff    = flag.String("diff", "", "apply this `file` to that revision first")
	only    = flag.String("only", "", "measure only the clusters or bugs that match this `regexp`")
	rounds  = flag.Int("rounds", 3, "give the median of `n` measurements")
	bases   = flag.Int("hunts", 0, "time the search for each bug from `n` bases, in place of the runs")
	etcd    = flag.Bool("etcd", false, "look for etcd's known bugs in the releases that have them, in place of the runs")
	limit   = flag.Duration("limit", 10*time.Minute, "give up on one of etcd's bugs after this much CPU `time`")
)

func main() {
	flag.Parse()
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "clusters:", err)
		os.Exit(1)
	}
}

func run() error {
	wanted, err := regexp.Compile(*only)
	if err != nil {
		return err
	}
	all := clusters
	if *bases > 0 {
		all = bugs
	}
	chosen := slices.DeleteFunc(slices.Clone(all), func(c cluster) bool { return !wanted.MatchString(c.String()) })
	switch {
	case len(chosen) == 0 && !*etcd:
		return fmt.Errorf("-only matches none of %v", all)
	case *rounds < 1, *diff != "" && *against == "":
		return errors.New("-rounds must be at least 1, and -diff needs -against")
	}
	scratch, err := os.MkdirTemp("", "racelab-clusters-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	trees, err := openTrees(scratch)
	if err != nil {
		return err
	}
	if *etcd {
		return huntEtcd(trees[0], wanted)
	}
	if *bases > 0 {
		return compareHunts(chosen, trees)
	}

	fmt.Printf("%-20s %5s  %-22s", "runs per CPU second", "runs", "this checkout")
	if *against != "" {
		fmt.Printf("  %-22s  ratio", *against)
	}
	fmt.Println()
	for _, c := range chosen {
		if err := compare(c, trees); err != nil {
			return fmt.Errorf("%s: %w", c, err)
		}
	}
	return nil
}

// compare takes the trees in turn, so that a change in the machine's load meets both.
func compare(c cluster, trees []tree) error {
	rates := make([][]float64, len(trees))
	for range *rounds {
		for i, t := range trees {
			rate, err := measure(c, t)
			if err != nil {
				return err
			}
			rates[i] = append(rates[i], rate)
		}
	}
	fmt.Printf("%-20s %5d", c, c.runs)
	middle := *rounds / 2
	for _, r := range rates {
		slices.Sort(r)
		fmt.Printf("  %-22s", fmt.Sprintf("%.3g (%.3g to %.3g)", r[middle], r[0], r[len(r)-1]))
	}
	if len(rates) > 1 {
		fmt.Printf("  %.2f", rates[0][middle]/rates[1][middle])
	}
	fmt.Println()
	return nil
}

// measure counts all that the process uses: its start, the collector and the repeats for determinism.
func measure(c cluster, t tree) (float64, error) {
	out, seconds, err := t.explore(c, 1)
	if err != nil || !strings.Contains(out, fmt.Sprintf(" %d runs passed", c.runs)) {
		return 0, fmt.Errorf("in %s: %w\n%s", t.root, cmp.Or(err, errors.New("not all runs were made")), out)
	}
	return float64(c.runs) / seconds, nil
}
