// Command stdtest runs the standard library's own short tests, for every
// package that the patch touches, on the patched build.
package main

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/racelab/racelab/internal/build/patch"
	"github.com/racelab/racelab/internal/build/twin"
)

// exceptions are the tests that the patch is known to fail, and why that is harmless.
var exceptions = map[string]string{
	"TestTombstoneGrow":       "it counts allocations, and each map table has one more, for the order of insertion",
	"TestMemHashGlobalSeed":   "the process-wide hash key is fixed, so that hash/maphash repeats; each map keeps a random seed",
	"TestTinyAlloc":           "small values share a block only in a world",
	"TestTinyAllocIssue37262": "small values share a block only in a world",
	"TestSizeof":              "a goroutine's descriptor has a few more fields",
}

// dependants are not patched, but rest on what is.
var dependants = []string{"iter", "maps", "reflect", "internal/synctest", "unique", "weak"}

func main() {
	if err := run(context.Background(), os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "stdtest:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, packages []string) error {
	if len(packages) == 0 {
		toolchain, err := twin.FindToolchain(ctx, ".", nil)
		if err != nil {
			return err
		}
		files, err := patch.Generate(toolchain.GOROOT, toolchain.GOVERSION)
		if err != nil {
			return err
		}
		packages = append(patch.Packages(files), dependants...)
	}
	plan, err := twin.Prepare(ctx, twin.Options{Dir: "."})
	if err != nil {
		return err
	}
	skipped := slices.Sorted(maps.Keys(exceptions))
	for _, test := range skipped {
		fmt.Printf("skipping %s: %s\n", test, exceptions[test])
	}
	flags := []string{"-short", "-vet=off", "-timeout=30m", "-skip=^(" + strings.Join(skipped, "|") + ")$"}
	cmd := plan.Command(ctx, "test", append(flags, packages...)...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	return cmd.Run()
}
