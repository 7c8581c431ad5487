// Command stdvet runs go vet on the patch where it stands: in each package of the
// standard library that it touches, and in package rt, which links to them.
// Its arguments go to go vet:
//
//	go run ./internal/tools/stdvet -race
package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/racelab/racelab/internal/build/layout"
	"github.com/racelab/racelab/internal/build/patch"
	"github.com/racelab/racelab/internal/build/twin"
)

func main() {
	if err := run(context.Background(), os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "stdvet:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, flags []string) error {
	plan, err := twin.Prepare(ctx, twin.Options{})
	if err != nil {
		return err
	}
	files, err := patch.Generate(plan.Toolchain.GOROOT, plan.Toolchain.GOVERSION)
	if err != nil {
		return err
	}
	packages := patch.Packages(files)
	hidden, err := hideTests(ctx, plan, packages)
	if err != nil {
		return err
	}
	if plan, err = twin.Prepare(ctx, twin.Options{Overlay: hidden}); err != nil {
		return err
	}
	// Go leaves this check out too: the runtime makes pointers from addresses throughout.
	flags = append(flags, "-unsafeptr=false")
	cmd := plan.Command(ctx, "vet", slices.Concat(flags, packages, []string{layout.Internal + "build/rt"})...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	return cmd.Run()
}

// hideTests returns an overlay that takes the packages' tests out of the build. The
// patch changes none of them, and go vet would compile the library again for each.
func hideTests(ctx context.Context, plan *twin.Plan, packages []string) (map[string][]byte, error) {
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
	return overlay, nil
}
