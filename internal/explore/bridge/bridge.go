// Package bridge lets clock and simnet see behind package sim's types, which
// export none of the engine. Package sim fills it in; it cannot be imported from here.
package bridge

import (
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/explore"
)

var (
	// World returns the world of a *sim.T.
	World func(t any) *sched.World

	// Node returns the node behind a *sim.Node.
	Node func(n any) *sched.Node

	// Option returns the sim.Option that applies set.
	Option func(set func(*explore.Options)) any
)
