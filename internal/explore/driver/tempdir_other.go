//go:build !linux

package driver

import "github.com/racelab/racelab/internal/engine/sched"

var adopting bool

func keepOthersOut(*sched.World, string) {}
