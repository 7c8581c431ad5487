//go:build !racelab

package hook

// Engine returns nil unless the simulator is linked in.
func Engine() Probes { return nil }
