package probe_test

import (
	"errors"
	"fmt"

	"github.com/racelab/racelab/sim/probe"
)

// Outside a simulation, probes do nothing.
func Example() {
	flush := func(pending int) error {
		probe.Always("pending is not negative", pending >= 0)
		probe.Sometimes("flush with nothing pending", pending == 0)
		if probe.Fault("disk full") {
			return errors.New("disk full")
		}
		return nil
	}
	fmt.Println(flush(-1))
	// Output: <nil>
}

// The search goes on from the runs in which the queue was longest.
func ExampleMaximize() {
	var queue []string
	enqueue := func(job string) {
		queue = append(queue, job)
		probe.Maximize("queue length", int64(len(queue)))
	}
	enqueue("resize")
	fmt.Println(queue)
	// Output: [resize]
}
