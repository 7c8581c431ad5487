//go:build racelab

package hook

import "runtime"

// Engine asks the runtime, because an adopted test's engine has a copy of this package of its own.
func Engine() Probes {
	engine, _ := runtime.SimProbes.(Probes)
	return engine
}
