// Command gooverlay runs the go command on the patched standard library:
//
//	go run ./internal/tools/gooverlay test -short sync time
//	go run ./internal/tools/gooverlay GOOS=darwin GOARCH=arm64 build std ./sim
//
// Leading NAME=VALUE arguments set the environment of the patch and that command,
// but not of go run, which must build this one for the host. No package is instrumented.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/racelab/racelab/internal/build/twin"
)

func main() {
	err := run(os.Args[1:])
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		os.Exit(max(exit.ExitCode(), 1))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "gooverlay:", err)
		os.Exit(2)
	}
}

func run(args []string) error {
	for ; len(args) > 0 && strings.Contains(args[0], "="); args = args[1:] {
		name, value, _ := strings.Cut(args[0], "=")
		if err := os.Setenv(name, value); err != nil {
			return err
		}
	}
	if len(args) == 0 {
		return errors.New("usage: gooverlay [NAME=VALUE...] build|test|vet|list [arguments]")
	}
	ctx := context.Background()
	plan, err := twin.Prepare(ctx, twin.Options{})
	if err != nil {
		return err
	}
	cmd := plan.Command(ctx, args[0], args[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	return cmd.Run()
}
