package twin

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
)

// A goCommand runs one go executable in one directory.
type goCommand struct {
	path, dir string
	env       []string // on top of this process's environment
}

func (c goCommand) with(env ...string) goCommand {
	c.env = slices.Concat(c.env, env)
	return c
}

func (c goCommand) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, c.path, args...)
	cmd.Dir = c.dir
	// These are meant for the test. GOGC=1 would make the compiler crawl.
	cmd.Env = append(slices.DeleteFunc(cmd.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return name == "GOGC" || name == "GOMEMLIMIT" || name == "GOCOVERDIR"
	}), c.env...)
	cmd.WaitDelay = time.Second
	return cmd
}

// output runs the command. If it fails, the error holds what it printed.
func (c goCommand) output(ctx context.Context, args ...string) ([]byte, error) {
	var stdout, stderr bytes.Buffer
	cmd := c.command(ctx, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if said := strings.TrimSpace(stderr.String()); said != "" {
			return nil, fmt.Errorf("go %s:\n%s", args[0], said)
		}
		return nil, fmt.Errorf("go %s: %w", args[0], err)
	}
	return stdout.Bytes(), nil
}

// A Toolchain is what go env says of the Go that builds in some directory.
type Toolchain struct {
	GOROOT, GOVERSION, GOOS, GOARCH, GOFLAGS, GOMODCACHE, GOMOD, GOWORK string
}

// FindToolchain asks the go command on PATH which Go it would use in dir,
// with env added to the environment.
func FindToolchain(ctx context.Context, dir string, env []string) (Toolchain, error) {
	path, err := exec.LookPath("go")
	if err != nil {
		return Toolchain{}, errors.New("there is no go command on PATH to build with; install Go, " +
			"or make a binary that needs none with 'simrun build'")
	}
	out, err := goCommand{path, dir, env}.output(ctx, "env", "-json",
		"GOROOT", "GOVERSION", "GOOS", "GOARCH", "GOFLAGS", "GOMODCACHE", "GOMOD", "GOWORK")
	if err != nil {
		return Toolchain{}, err
	}
	var tc Toolchain
	if err := json.Unmarshal(out, &tc); err != nil {
		return Toolchain{}, fmt.Errorf("reading the output of go env: %w", err)
	}
	tc.GOVERSION = releaseOf(tc.GOVERSION)
	return tc, nil
}

// releaseOf drops the experiments or vendor's note that may follow a Go version.
func releaseOf(version string) string {
	if strings.HasPrefix(version, "devel") {
		return version
	}
	version, _, _ = strings.Cut(version, " ")
	version, _, _ = strings.Cut(version, "-X:")
	return version
}

func goExecutable(goroot string) string {
	if runtime.GOOS == "windows" {
		return filepath.Join(goroot, "bin", "go.exe")
	}
	return filepath.Join(goroot, "bin", "go")
}

// overlayRoot returns a path to GOROOT on which the go command accepts an
// overlay. It refuses one inside the module cache, where GOTOOLCHAIN puts a
// downloaded Go, but does not look through a link.
func (tc Toolchain) overlayRoot(c cache) (string, error) {
	if !within(tc.GOMODCACHE, tc.GOROOT) {
		return tc.GOROOT, nil
	}
	link := c.path(gorootsDir, digest(tc.GOROOT))
	if sameFile(link, tc.GOROOT) {
		return link, nil
	}
	err := os.Symlink(tc.GOROOT, link)
	if err != nil && runtime.GOOS == "windows" { // a junction needs no privilege
		err = exec.Command("cmd", "/c", "mklink", "/J", link, tc.GOROOT).Run()
	}
	if err != nil && !sameFile(link, tc.GOROOT) {
		return "", c.unusable(err)
	}
	return link, nil
}

// within reports whether path is dir or lies below it.
func within(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return dir != "" && err == nil && filepath.IsLocal(rel)
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
