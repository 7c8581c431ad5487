package properties

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"
	"time"

	"github.com/racelab/racelab/sim"
)

const measuredBases = 20

// results is printed after the last test.
var results table

type table struct {
	header string
	rows   []string
}

func (tb *table) add(header, row string) {
	tb.header, tb.rows = header, append(tb.rows, row)
}

func (tb *table) print(out io.Writer) {
	if len(tb.rows) == 0 {
		return
	}
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, line := range slices.Concat([]string{"", tb.header}, tb.rows) {
		_, _ = fmt.Fprintln(w, line)
	}
	_ = w.Flush()
}

// timeSearch leaves shrinking out of the time.
func (h hunt) timeSearch(t *testing.T, base uint64) (runs int, took time.Duration) {
	t.Helper()
	start := time.Now()
	runs = h.find(t, base, sim.NoShrink()).Runs
	return runs, time.Since(start).Round(time.Millisecond)
}

// demo reports a fresh search beside the committed seed, which is the same
// search, shrunk.
func (h hunt) demo(t *testing.T) {
	runs, took := h.timeSearch(t, base)
	shrunk := h.replay(t)
	results.add("defect\truns\ttime\tpreemptions\tfaults\treplay",
		fmt.Sprintf("%s\t%d\t%v\t%d\t%d\tsimrun replay %s", h.seed, runs, took, shrunk.Preemptions, shrunk.Faults,
			strings.TrimPrefix(filepath.ToSlash(h.seedPath()), "../")))
}

func (h hunt) measure(t *testing.T) {
	runs, times := make([]int, measuredBases), make([]time.Duration, measuredBases)
	for i := range measuredBases {
		runs[i], times[i] = h.timeSearch(t, uint64(i+1))
	}
	results.add("defect\tmedian runs\tmax runs\tmedian time\tmax time",
		fmt.Sprintf("%s\t%d\t%d\t%v\t%v", h.seed, median(runs), slices.Max(runs), median(times), slices.Max(times)))
}

func median[N int | time.Duration](values []N) N {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
