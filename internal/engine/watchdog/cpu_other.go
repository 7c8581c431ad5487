//go:build !unix && !windows

package watchdog

import "time"

var started = time.Now()

// cpuTime takes the process to have a core to itself.
func cpuTime() time.Duration { return time.Since(started) }
