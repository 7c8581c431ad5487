package bench

import (
	"testing"

	"github.com/racelab/racelab/bench/internal/trial"
	"github.com/racelab/racelab/bench/internal/workload"
	"github.com/racelab/racelab/sim"
)

func smallTest(*sim.T)  { workload.RoundTrips(workload.SmallTrips) }
func roundTrips(*sim.T) { workload.RoundTrips(workload.LongTrips) }
func contended(*sim.T)  { workload.Contend() }

func crowd(goroutines, steps int) func(*sim.T) {
	return func(*sim.T) { workload.Crowd(goroutines, steps) }
}

func yielding(goroutines int) func(*sim.T) {
	return func(*sim.T) { workload.Yields(goroutines) }
}

// roomy keeps the step limit, near which scheduling turns fair, out of the timings.
var roomy = sim.MaxSteps(20 * workload.CrowdSteps)

// TestTime times one workload for cmd/compare, under the default mix.
func TestTime(t *testing.T) {
	explore := func(body func(*sim.T), runs, workers, unitsPerRun int) func() int {
		return func() int {
			report := sim.Explore(t, body, sim.Base(1), sim.Runs(runs), sim.Workers(workers), roomy)
			if report.Failure != nil {
				t.Fatal(report.Failure.Report)
			}
			return report.Runs * unitsPerRun
		}
	}
	trial.Time(t, map[string]func() int{
		trial.SmallTest:  explore(smallTest, 200_000, 1, 1),
		trial.RoundTrip:  explore(roundTrips, 512, 1, workload.LongTrips),
		trial.SmallCrowd: explore(crowd(10, workload.CrowdSteps), 32, 1, workload.CrowdSteps),
		trial.LargeCrowd: explore(crowd(10_000, workload.CrowdSteps), 32, 1, workload.CrowdSteps),
		trial.OneWorker:  explore(smallTest, 2_000_000, 1, 1),
		trial.TwoWorkers: explore(smallTest, 2_000_000, 2, 1),

		trial.Contended:       explore(contended, 200_000, 1, 1),
		trial.SmallBriefCrowd: explore(crowd(10, workload.BriefSteps), 32, 1, workload.BriefSteps),
		trial.LargeBriefCrowd: explore(crowd(10_000, workload.BriefSteps), 32, 1, workload.BriefSteps),
		trial.FewYielding:     explore(yielding(10), 1, 1, workload.CrowdSteps),
		trial.ManyYielding:    explore(yielding(10_000), 1, 1, workload.CrowdSteps),
	})
}

// The benchmarks are for profiling the engine, and need RACELAB_BENCH=1.

func BenchmarkSmallTest(b *testing.B)  { sim.Bench(b, smallTest, sim.Base(1)) }
func BenchmarkRoundTrips(b *testing.B) { sim.Bench(b, roundTrips, sim.Base(1), roomy) }
func BenchmarkContended(b *testing.B)  { sim.Bench(b, contended, sim.Base(1)) }

func BenchmarkSmallCrowd(b *testing.B) {
	sim.Bench(b, crowd(10, workload.CrowdSteps), sim.Base(1), roomy)
}

func BenchmarkLargeCrowd(b *testing.B) {
	sim.Bench(b, crowd(10_000, workload.CrowdSteps), sim.Base(1), roomy)
}
