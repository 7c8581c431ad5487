//go:build racelab

package rt

import "runtime"

// The names here are documented in startup_stock.go.

type StartUpAct = runtime.SimStartUpAct

func StartUp() ([]uint64, []StartUpAct) { return runtime.SimStartUp() }
