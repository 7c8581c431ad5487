// Package trial holds what the benchmark's processes tell each other.
package trial

import (
	"cmp"
	"math"
	"slices"
	"time"
)

// MaxRuns is where a simulated hunt gives up.
const MaxRuns = 10_000

// Hunt is one attempt to make a program fail.
type Hunt struct {
	Found   bool
	Runs    int // up to the failure, or to giving up
	Elapsed time.Duration
}

// Row is the outcome of hunting one bug from several base seeds.
type Row struct {
	Mix, Uniform []Hunt
}

// Median returns the middle number of runs and the middle time, the greater if
// there are two. It is Found only if most hunts were; else its figures are lower bounds.
func Median(hunts []Hunt) Hunt {
	middle := func(by func(Hunt) int64) Hunt {
		return slices.SortedFunc(slices.Values(hunts), func(a, b Hunt) int {
			if a.Found && !b.Found {
				return -1
			} else if b.Found && !a.Found {
				return 1
			}
			return cmp.Compare(by(a), by(b))
		})[len(hunts)/2]
	}
	median := middle(func(h Hunt) int64 { return int64(h.Runs) })
	median.Elapsed = middle(func(h Hunt) int64 { return int64(h.Elapsed) }).Elapsed
	return median
}

// Decided reports whether so many of n hunts have failed to find their bug that
// the rest cannot make the median Found.
func Decided(hunts []Hunt, n int) bool {
	missed := 0
	for _, h := range hunts {
		if !h.Found {
			missed++
		}
	}
	return 2*missed >= n
}

// Gain returns how many times more runs uniform random needs than the default
// mix, as the geometric mean of the rows' medians. A hunt that gave up counts
// as its limit.
func Gain(rows []Row) float64 {
	var mix, uniform []Hunt
	for _, r := range rows {
		mix, uniform = append(mix, Median(r.Mix)), append(uniform, Median(r.Uniform))
	}
	return MeanRuns(uniform) / MeanRuns(mix)
}

// MeanRuns returns the geometric mean of some hunts' runs. One that gave up counts as its limit.
func MeanRuns(hunts []Hunt) float64 {
	sum := 0.0
	for _, h := range hunts {
		sum += math.Log(float64(h.Runs))
	}
	return math.Exp(sum / float64(len(hunts)))
}
