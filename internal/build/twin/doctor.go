package twin

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"

	"github.com/racelab/racelab/internal/build/patch"
)

// A Check is one thing that instrumented builds need.
type Check struct {
	Name   string
	Detail string // what was found, if Err is nil
	Err    error
}

// Doctor checks the toolchain that builds in dir, and the cache. It compiles nothing.
func Doctor(ctx context.Context, dir string) []Check {
	tc, err := FindToolchain(ctx, dir, nil)
	if err == nil {
		err = patch.Supported(tc.GOVERSION)
	}
	checks := []Check{{"toolchain", fmt.Sprintf("%s %s/%s in %s", tc.GOVERSION, tc.GOOS, tc.GOARCH, tc.GOROOT), err}}
	if err == nil {
		files, err := patch.Generate(tc.GOROOT, tc.GOVERSION)
		points := "synchronisation and plain memory accesses"
		if !hasAccessHooks(tc.GOOS, tc.GOARCH) {
			points = "synchronisation only; the compiler has no access hooks for this platform"
		}
		checks = append(checks,
			Check{"runtime patch", fmt.Sprintf("applies, to %d files", len(files)), err},
			Check{"preemption", points, nil})
	}
	detail, err := checkCache(ctx)
	return append(checks, Check{"cache", detail, err})
}

func checkCache(ctx context.Context) (string, error) {
	c, err := openCache()
	if err != nil {
		return "", err
	}
	if runtime.GOOS != "windows" { // the mount may be noexec
		script := c.path(locksDir, fmt.Sprint("probe-", os.Getpid()))
		if err := os.WriteFile(script, []byte("#!/bin/sh\n"), 0o700); err != nil {
			return "", c.unusable(err)
		}
		defer func() { _ = os.Remove(script) }()
		if err := exec.CommandContext(ctx, script).Run(); os.IsPermission(err) {
			return "", cannotStart("programs in "+c.root, err)
		}
	}
	size, _ := CacheSize()
	limit, _ := CacheLimit()
	return fmt.Sprintf("%s, %d of %d MB used", c.root, size>>20, limit>>20), nil
}
