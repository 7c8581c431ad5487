// Command field adopts the test suites of public modules, and prints a table of the verdicts.
// It leaves each module's copy, results and seed files in a folder, for triage.
package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

var (
	simrun = flag.String("simrun", "bin/simrun", "the simrun to use")
	folder = flag.String("dir", filepath.Join(os.TempDir(), "racelab-field"), "where to work; each module's folder in it is replaced")
	only   = flag.String("only", "", "only the modules that match this regexp")
	scale  = flag.Float64("scale", 1, "multiplies each module's time")
)

// Some suites expect their folder to have a plain name.
var notPlain = regexp.MustCompile(`[^a-z0-9]+`)

func main() {
	flag.Parse()
	log.SetFlags(0)
	chosen, errPattern := regexp.Compile(*only)
	program, errPath := filepath.Abs(*simrun)
	if err := errors.Join(errPattern, errPath); err != nil {
		log.Fatal(err)
	}
	fmt.Println("| Module | Units | Passed | Failed | Skip themselves | Skipped | Inconclusive | Median runs |\n|---|--:|--:|--:|--:|--:|--:|--:|")
	var total tally
	var errs []error
	for _, m := range modules {
		if !chosen.MatchString(m.path) {
			continue
		}
		tests, err := m.adopt(program)
		if err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", m.path, err))
			continue
		}
		var own tally
		own.add(tests)
		total.add(tests)
		fmt.Println(own.row(m.path))
	}
	fmt.Println(total.row("All"))
	if err := errors.Join(errs...); err != nil {
		log.Fatal(err)
	}
}

// copyTo makes a copy that can be written to, since a suite may write beside its source.
func (m module) copyTo(dir string) error {
	download := exec.Command("go", "mod", "download", "-json", m.path)
	download.Dir = os.TempDir()
	answer, err := download.Output()
	if err != nil {
		return fmt.Errorf("%w: %s", err, answer)
	}
	var cached struct{ Dir, GoMod string }
	if err := errors.Join(json.Unmarshal(answer, &cached), os.RemoveAll(dir)); err != nil {
		return err
	}
	goMod, err := os.ReadFile(cached.GoMod) // which the go command makes up for a module that has none
	if err != nil {
		return err
	}
	return errors.Join(os.CopyFS(dir, os.DirFS(cached.Dir)), os.WriteFile(filepath.Join(dir, "go.mod"), goMod, 0o644))
}

func (m module) adopt(simrun string) ([]test, error) {
	dir := filepath.Join(*folder, notPlain.ReplaceAllString(strings.ToLower(m.path), "_"))
	if err := m.copyTo(dir); err != nil {
		return nil, err
	}
	output, err := os.Create(filepath.Join(dir, "simrun.log"))
	if err != nil {
		return nil, err
	}
	defer func() { _ = output.Close() }()
	budget := time.Duration(float64(m.time) * *scale)
	args := []string{"run", "--adopt", "--no-race", "--base", "1", "--time", budget.String(), "--json", "results.json"}
	args = append(args, strings.Fields(cmp.Or(m.packages, "./..."))...)
	if m.leaveOut != "" {
		args = append(args, "--", "-test.skip="+m.leaveOut)
	}
	run := exec.Command(simrun, args...)
	run.Dir, run.Stdout, run.Stderr, run.Env = dir, output, output, append(os.Environ(), "GOWORK=off")
	if err := run.Run(); err != nil && run.ProcessState.ExitCode() != 1 { // 1 only says that a test failed
		return nil, fmt.Errorf("%w; see %s", err, output.Name())
	}
	text, err := os.ReadFile(filepath.Join(dir, "results.json"))
	if err != nil {
		return nil, err
	}
	var results struct{ Tests []test }
	err = json.Unmarshal(text, &results)
	return results.Tests, err
}
