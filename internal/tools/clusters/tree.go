package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// A tree is a version of racelab, with the workloads in it.
type tree struct {
	root    string
	scratch string // for its binaries
}

// openTrees returns this checkout, and the revision to compare it with if there is one.
func openTrees(scratch string) ([]tree, error) {
	root, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	trees := []tree{{root, filepath.Join(scratch, "own")}}
	if *against != "" {
		other := tree{filepath.Join(scratch, "source"), filepath.Join(scratch, "other")}
		if err := other.export(root); err != nil {
			return nil, err
		}
		trees = append(trees, other)
	}
	for _, t := range trees {
		if err := command(t.root, "go", "build", "-o", t.simrun(), "./cmd/simrun"); err != nil {
			return nil, err
		}
	}
	return trees, nil
}

// export fills the tree with the other revision, and the checkout's workloads.
func (t tree) export(checkout string) error {
	workloads := filepath.Join(t.root, "workloads")
	commit, err := exec.Command("git", "rev-parse", "--verify", "--end-of-options", *against+"^{commit}").Output()
	if err != nil {
		return fmt.Errorf("-against: git knows no commit %q", *against)
	}
	steps := [][]string{
		{"git", "clone", "--quiet", "--shared", "--no-checkout", checkout, t.root},
		{"git", "-C", t.root, "checkout", "--quiet", "--detach", strings.TrimSpace(string(commit))},
	}
	if *diff != "" {
		path, err := filepath.Abs(*diff)
		if err != nil {
			return err
		}
		steps = append(steps, []string{"git", "-C", t.root, "apply", path})
	}
	for _, step := range steps {
		if err := command(checkout, step...); err != nil {
			return err
		}
	}
	if err := os.RemoveAll(workloads); err != nil {
		return err
	}
	return os.CopyFS(workloads, os.DirFS(filepath.Join(checkout, "workloads")))
}

func (t tree) simrun() string { return filepath.Join(t.scratch, "simrun") }

// build returns the instrumented test binary of one folder of workloads.
func (t tree) build(folder string) (string, error) {
	binary := filepath.Join(t.scratch, folder+".test")
	if _, err := os.Stat(binary); err == nil {
		return binary, nil
	}
	return binary, command(filepath.Join(t.root, "workloads", folder), t.simrun(), "build", "-o", binary, ".")
}

func command(dir string, args ...string) error {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", strings.Join(args, " "), err, out)
	}
	return nil
}
