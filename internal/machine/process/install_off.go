//go:build !racelab

package process

import "os"

// The stock standard library has no hooks.
func install() { _, _, _ = runtimeHooks{}, syscallHooks{}, osHooks{} }

func drop(f *os.File) { _ = f.Close() }
