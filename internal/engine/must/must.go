// Package must checks the engine's own rules.
package must

// Hold ends the process, which prints the seed, if the engine has broken one.
func Hold(holds bool, broken string) {
	if !holds {
		fail(broken)
	}
}

//go:noinline
func fail(broken string) { panic("racelab: engine fault: " + broken) }
