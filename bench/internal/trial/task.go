package trial

import (
	"encoding/json"
	"os"
	"testing"
	"time"
)

// The variables through which cmd/compare sets a test binary its task.
const (
	EnvTask   = "RACELAB_BENCH_TASK"   // a workload, or the bugs to hunt
	EnvTrials = "RACELAB_BENCH_TRIALS" // how many times to hunt each bug
	EnvLimit  = "RACELAB_BENCH_LIMIT"  // how long a peer may loop
	EnvOutput = "RACELAB_BENCH_OUTPUT" // the file for the results
)

// The timed workloads.
const (
	SmallTest  = "small-test"
	RoundTrip  = "round-trip"
	SmallCrowd = "small-crowd"
	LargeCrowd = "large-crowd"
	OneWorker  = "one-worker"
	TwoWorkers = "two-workers"

	Contended       = "contended"
	SmallBriefCrowd = "small-brief-crowd"
	LargeBriefCrowd = "large-brief-crowd"
	FewYielding     = "few-yielding"
	ManyYielding    = "many-yielding"
)

// Output returns the file for the results. It skips t unless cmd/compare is running it.
func Output(t *testing.T) string {
	path := os.Getenv(EnvOutput)
	if path == "" {
		t.Skip("run by bench/cmd/compare")
	}
	return path
}

// Write saves a result for cmd/compare.
func Write[Result any](t *testing.T, path string, result Result) {
	data, err := json.Marshal(result)
	if err == nil {
		err = os.WriteFile(path, data, 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// Time runs the workload that cmd/compare asked for, which returns how many
// units of work it did, and writes the nanoseconds that each took.
func Time(t *testing.T, workloads map[string]func() int) {
	path, name := Output(t), os.Getenv(EnvTask)
	work, ok := workloads[name]
	if !ok {
		t.Fatalf("no workload is named %q", name)
	}
	start := time.Now()
	units := work()
	Write(t, path, float64(time.Since(start))/float64(units))
}
