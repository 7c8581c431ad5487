//go:build !unix

package sched

import "time"

func cpuTime() time.Duration { return 0 }
