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
	"slices"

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
	// Go leaves this check out too: the runtime makes pointers from addresses throughout.
	flags = append(flags, "-unsafeptr=false")
	cmd := plan.Command(ctx, "vet", slices.Concat(flags, patch.Packages(files), []string{layout.Internal + "build/rt"})...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	return cmd.Run()
}
