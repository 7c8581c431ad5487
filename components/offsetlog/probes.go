package offsetlog

import "github.com/racelab/racelab/sim/probe"

// sometimes gives a condition the package's prefix, as every component does. Tests may name it without, too.
func sometimes(name string, cond bool) {
	probe.Sometimes("offsetlog: "+name, cond)
	probe.Sometimes(name, cond)
}
