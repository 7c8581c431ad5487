package driver

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

// This file has Setenv and Chdir for stand-ins and for sim.T. The engine's calls
// of package os are not points, so no run ends halfway through one of them, or
// through its cleanup, as it could with package testing's own.

// Setenv calls os.Setenv, and restores the variable in a cleanup of tb's.
func Setenv(tb testing.TB, key, value string) {
	restore := restoreVariable(key)
	if err := os.Setenv(key, value); err != nil {
		tb.Fatalf("Setenv(%q): %v", key, err)
	}
	tb.Cleanup(restore)
}

// restoreVariable returns what gives a variable its present value again.
func restoreVariable(key string) func() {
	before, wasSet := os.LookupEnv(key)
	return func() { // neither call fails for a key that could be set
		if wasSet {
			_ = os.Setenv(key, before)
		} else {
			_ = os.Unsetenv(key)
		}
	}
}

// Chdir calls os.Chdir, and changes back in a cleanup of tb's. On Unix it sets PWD too.
func Chdir(tb testing.TB, dir string) {
	before, err := os.Getwd()
	if err == nil {
		err = os.Chdir(dir)
	}
	if err != nil {
		tb.Fatalf("Chdir: %v", err)
	}
	tb.Cleanup(func() {
		if err := os.Chdir(before); err != nil {
			tb.Errorf("Chdir: cannot change back: %v", err)
		}
	})
	if runtime.GOOS == "windows" {
		return
	}
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(before, dir)
	}
	Setenv(tb, "PWD", dir)
}
