// Command std runs the go command on the patched standard library. No package is instrumented.
//
//	go run ./internal/tools/std test [flags] [packages]  Go's own short tests; with no arguments, of all that the patch touches
//	go run ./internal/tools/std vet [flags]              go vet on the patch where it stands, and on package rt
//	go run ./internal/tools/std build std ./sim          any other command, as it is given
package main

import (
	"context"
	"fmt"
	"log"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/racelab/racelab/internal/build/layout"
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
	if len(os.Args) < 2 {
		log.Fatal("usage: std test|vet|build|list [arguments]")
	}
	if err := run(context.Background(), os.Args[1], os.Args[2:]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, verb string, args []string) error {
	plan, err := twin.Prepare(ctx, twin.Options{})
	if err != nil {
		return err
	}
	files, err := patch.Generate(plan.Toolchain.GOROOT, plan.Toolchain.GOVERSION)
	if err != nil {
		return err
	}
	switch patched := patch.Packages(files); verb {
	case "test":
		if len(args) == 0 {
			args = append(patched, dependants...)
		}
		skipped := slices.Sorted(maps.Keys(exceptions))
		for _, test := range skipped {
			fmt.Printf("skipping %s: %s\n", test, exceptions[test])
		}
		args = append([]string{"-short", "-vet=off", "-timeout=30m", "-skip=^(" + strings.Join(skipped, "|") + ")$"}, args...)
	case "vet":
		if plan, err = withoutTests(ctx, plan, patched); err != nil {
			return err
		}
		// Go leaves that check out too: the runtime makes pointers from addresses throughout.
		args = slices.Concat(args, []string{"-unsafeptr=false", layout.Internal + "build/rt"}, patched)
	}
	cmd := plan.Command(ctx, verb, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	return cmd.Run()
}

// withoutTests takes the packages' tests out of the build. The patch changes
// none of them, and go vet would compile the library again for each.
func withoutTests(ctx context.Context, plan *twin.Plan, packages []string) (*twin.Plan, error) {
	const tests = `{{range .TestGoFiles}}{{$.Dir}}/{{println .}}{{end}}{{range .XTestGoFiles}}{{$.Dir}}/{{println .}}{{end}}`
	list := plan.Command(ctx, "list", append([]string{"-f", tests}, packages...)...)
	list.Stderr = os.Stderr
	paths, err := list.Output()
	if err != nil {
		return nil, fmt.Errorf("listing the standard library's tests: %w", err)
	}
	overlay := map[string][]byte{}
	for path := range strings.Lines(string(paths)) {
		overlay[filepath.Clean(strings.TrimSpace(path))] = []byte("//go:build ignore\n\npackage ignored\n")
	}
	return twin.Prepare(ctx, twin.Options{Overlay: overlay})
}
