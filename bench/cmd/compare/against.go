package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// checkout is one version of racelab, with the test binary of its bench package.
type checkout struct {
	benchDir, binary string
}

// against times racelab's side of each line in this checkout and in another, in turn.
func (l lab) against(o options) error {
	here, err := l.buildCheckout("here", ".")
	if err != nil {
		return err
	}
	other, err := l.buildCheckout("other", o.against)
	if err != nil {
		return err
	}
	checkouts := [2]checkout{here, other}

	fmt.Printf("| Line | Workload | Clock | Here | %s | Ratio |\n|---|---|---|--:|--:|--:|\n", o.against)
	for _, c := range o.selectedLines() {
		for _, s := range c.sides {
			if s.pkg != simulated {
				continue
			}
			ns, err := inTurn(o.rounds, func(i int) (float64, error) { return l.timeIn(checkouts[i], s) })
			if err != nil {
				return err
			}
			clock := "wall"
			if s.hasCPUTime() {
				clock = "CPU"
			}
			fmt.Printf("| %s | %s | %s | %.0f ns | %.0f ns | %.2f |\n", c.name, s.workload, clock, ns[0], ns[1], ns[0]/ns[1])
		}
	}
	return nil
}

// hasCPUTime reports whether CPU time can stand for a side's speed. It cannot
// show what a second core gains.
func (s side) hasCPUTime() bool { return s.cores == 1 }

// buildCheckout builds the bench package of the module that holds dir.
func (l lab) buildCheckout(name, dir string) (checkout, error) {
	benchDir, err := l.output(dir, "go", "list", "-f", "{{.Dir}}", simulated)
	if err != nil {
		return checkout{}, err
	}
	c := checkout{benchDir: benchDir, binary: filepath.Join(l.dir, name+".exe")}
	if _, err := l.output(benchDir, "go", "test", "-c", "-o", c.binary); err != nil {
		return c, err
	}
	// The first start builds the twin, which must not be timed.
	_, err = l.output(benchDir, c.binary, "-test.run=^$")
	return c, err
}

// output runs a command in dir, and returns what it printed.
func (l lab) output(dir, name string, args ...string) (string, error) {
	var stderr strings.Builder
	cmd := exec.CommandContext(l.ctx, name, args...)
	cmd.Dir = dir
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s, in %s: %w\n%s%s", cmd, dir, err, out, &stderr)
	}
	return strings.TrimSpace(string(out)), nil
}

// timeIn returns the nanoseconds that a unit of a workload takes in a checkout.
//
// A workload reports only wall time. Scaling that by the share of its life that
// the process spent on a CPU gives CPU time, with no change to the other checkout.
func (l lab) timeIn(c checkout, s side) (float64, error) {
	cmd, path, err := l.command(s.env(), c.binary, "-test.run=^TestTime$")
	if err != nil {
		return 0, err
	}
	cmd.Dir = c.benchDir
	start := time.Now()
	ns, err := resultOf[float64](cmd, path)
	wall := time.Since(start)
	if err != nil || !s.hasCPUTime() {
		return ns, err
	}
	cpu := cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	return ns * cpu.Seconds() / wall.Seconds(), nil
}
