package shrink

// A budget limits a pass. It is counted in steps, so that short and long tests
// take about as long to shrink, and never in time, so that results repeat.
type budget struct {
	steps   int
	minRuns int // so that a long test still gets somewhere
	maxRuns int // more of a short test's runs would only repeat each other
}

// runOverhead is what starting and ending a run costs, in steps.
const runOverhead = 50

// runs returns how many runs of a given length fit in b.
func (b budget) runs(length int) int {
	return min(max(b.steps/(length+runOverhead), b.minRuns), b.maxRuns)
}

// A million steps take about a tenth of a second, so a round of all the passes
// fits in the default time limit. The passes that remove most get most.
var (
	mergeBudget = budget{steps: 6_000_000, minRuns: 300, maxRuns: 5000} // an unshrunk run has thousands of preemptions
	wordBudget  = budget{steps: 4_000_000, minRuns: 150, maxRuns: 8000} // each number takes a binary search
	faultBudget = budget{steps: 3_000_000, minRuns: 150, maxRuns: 3000}

	outlineBudget = budget{steps: 20_000_000, minRuns: 200, maxRuns: 1000} // only for large runs, which have more time

	// These sample schedules at random, and usually find nothing.
	fewerBudget     = budget{steps: 2_000_000, minRuns: 60, maxRuns: 2000}
	retryWordBudget = budget{steps: 1_000_000, minRuns: 0, maxRuns: 4000}
	pointsBudget    = budget{steps: 200_000, minRuns: 4, maxRuns: 200}

	// These run once, and only tidy.
	choiceBudget    = budget{steps: 2_000_000, minRuns: 80, maxRuns: 2000}
	bystanderBudget = budget{steps: 1_000_000, minRuns: 40, maxRuns: 500}

	// Within a pass: other schedules for one candidate that passes under the old one.
	wordRetries  = budget{steps: 10_000, minRuns: 1, maxRuns: 30}
	faultRetries = budget{steps: 20_000, minRuns: 1, maxRuns: 60}
)

const (
	// maxRounds bounds a shrink in which every round gains a little.
	maxRounds = 12

	// retriedCandidates is how many candidates share retryWordBudget.
	retriedCandidates = 8

	// A pass that has many candidates, most of them wrong, divides its retries by this.
	scanRetryDivisor = 4
)
