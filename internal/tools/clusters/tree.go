package main

import (
	"errors"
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

// export fills the tree with the other revision, and the checkout's workloads and zoos.
func (t tree) export(checkout string) error {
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
	for _, dir := range []string{"workloads", "bench/zoo", "bench/deep", "bench/hunts"} {
		to := filepath.Join(t.root, dir)
		if err := errors.Join(os.RemoveAll(to), os.CopyFS(to, os.DirFS(filepath.Join(checkout, dir)))); err != nil {
			return err
		}
	}
	return nil
}

func (t tree) simrun() string { return filepath.Join(t.scratch, "simrun") }

// build returns the instrumented test binary of one folder of workloads.
func (t tree) build(folder string) (string, error) {
	binary := filepath.Join(t.scratch, filepath.Base(folder)+".test")
	if _, err := os.Stat(binary); err == nil {
		return binary, nil
	}
	return binary, command(filepath.Join(t.root, "workloads", folder), t.simrun(), "build", "-o", binary, ".")
}

// explore runs a test on one worker, and returns its output and its CPU time in seconds.
func (t tree) explore(c cluster, base int) (string, float64, error) {
	binary, err := t.build(c.folder)
	if err != nil {
		return "", 0, err
	}
	if c.runs == 0 {
		return t.run(binary, c.test, base)
	}
	return t.run(binary, c.test, base, fmt.Sprint("-sim.runs=", c.runs))
}

func (t tree) run(binary, test string, base int, flags ...string) (string, float64, error) {
	seeds := filepath.Join(t.scratch, "seeds")
	defer func() { _ = os.RemoveAll(seeds) }() // or the next search would begin with this one's failure
	cmd := exec.Command(binary, "-test.v", "-test.timeout=0", "-test.run=^"+test+"$", fmt.Sprintf("-sim.base=%x", base), "-sim.workers=1", "-sim.shrink=0", "-sim.seeds="+seeds)
	cmd.Dir, cmd.Args = t.scratch, append(cmd.Args, flags...)
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		return "", 0, err
	}
	return string(out), (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), err
}

func command(dir string, args ...string) error {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", strings.Join(args, " "), err, out)
	}
	return nil
}
