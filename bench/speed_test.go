package bench

import (
	"testing"

	"github.com/racelab/racelab/bench/internal/trial"
	"github.com/racelab/racelab/bench/internal/workload"
	"github.com/racelab/racelab/sim"
)

func smallTest(*sim.T)  { workload.RoundTrips(workload.SmallTrips) }
func roundTrips(*sim.T) { workload.RoundTrips(workload.LongTrips) }
func smallCrowd(*sim.T) { workload.Crowd(10) }
func largeCrowd(*sim.T) { workload.Crowd(10_000) }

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
		trial.SmallCrowd: explore(smallCrowd, 32, 1, workload.CrowdSteps),
		trial.LargeCrowd: explore(largeCrowd, 32, 1, workload.CrowdSteps),
		trial.OneWorker:  explore(smallTest, 1_000_000, 1, 1),
		trial.TwoWorkers: explore(smallTest, 1_000_000, 2, 1),
	})
}

// The benchmarks are for profiling the engine, and need RACELAB_BENCH=1.

func BenchmarkSmallTest(b *testing.B)  { sim.Bench(b, smallTest, sim.Base(1)) }
func BenchmarkRoundTrips(b *testing.B) { sim.Bench(b, roundTrips, sim.Base(1), roomy) }
func BenchmarkSmallCrowd(b *testing.B) { sim.Bench(b, smallCrowd, sim.Base(1), roomy) }
func BenchmarkLargeCrowd(b *testing.B) { sim.Bench(b, largeCrowd, sim.Base(1), roomy) }
