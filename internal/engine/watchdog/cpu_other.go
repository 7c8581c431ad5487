//go:build !unix

package watchdog

import "time"

func cpuTime() time.Duration { return 0 }
