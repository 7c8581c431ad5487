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
