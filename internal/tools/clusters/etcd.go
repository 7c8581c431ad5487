package main

import (
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// An etcdBug is a row of the track record in etcd's tests/robustness/README.md.
type etcdBug struct {
	issue, test     string // a test of workloads/etcd/bugs, or "" if no release has the bug
	affected, fixed string // releases; fixed is "" if none is known
	symptom         string // matches the failure's first line
}

const (
	diverged = "revision went back|members differ|not linearizable"
	skipped  = `watch from revision \d+ skipped`
)

var etcdBugs = []etcdBug{
	{"13766", "TestPuts", "v3.5.0", "v3.5.5", diverged},
	{"14370", "TestLoneMember", "v3.5.0", "v3.5.5", diverged},
	{"14571", "TestAuth", "v3.5.5", "v3.5.7", diverged},
	{"14685", "TestDefragment", "v3.5.5", "v3.5.7", "applied twice"},
	{"15220", "TestWatchProgress", "v3.5.7", "v3.5.12", "told of progress"},
	{"15271", "TestWatchSnapshots", "v3.5.7", "v3.5.12", "watch went back"},
	{issue: "17247"},
	{"17529", "TestManyWatches", "v3.5.12", "v3.5.13", skipped},
	{"17780", "TestCompaction", "v3.5.13", "v3.5.15", "revision went back"},
	{"18055", "TestSnapshots", "v3.5.21", "", "snapshot backend|snapshot file"},
	{"18089", "TestWatchDeletes", "v3.5.15", "v3.5.21", skipped},
	{"18667", "TestTransactions", "v3.5.21", "v3.7.5", diverged},
	{"19179", "TestWatchReusedKeys", "v3.5.17", "v3.5.21", skipped},
	{"20221, progress", "TestWatchAheadProgress", "v3.5.21", "v3.5.23", "told of older progress"},
	{"20221, events", "TestWatchAheadSnapshots", "v3.5.21", "v3.5.23", "got an older event"},
	{"20271", "TestSnapshots", "v3.5.21", "v3.5.23", "Page expected to be"},
	{"20418", "TestPuts", "v3.5.21", "v3.7.5", diverged},
}

// A fixed release must pass so many times the runs that found the bug, and at least leastPasses.
const passesFactor, leastPasses = 3, 100

var (
	firstFailure = regexp.MustCompile(`(?m)^ +(\S.*)\n(?:.*\n)*? +found in run ([\d,]+)`)
	runsPassed   = regexp.MustCompile(`([\d,]+) runs? passed`)
)

// huntEtcd fails if a release that should have a fix shows the bug.
func huntEtcd(t tree, wanted *regexp.Regexp) error {
	fmt.Println("| Issue | Test | In | Found | Fixed release |\n|---|---|---|---|---|")
	var errs []error
	for _, bug := range etcdBugs {
		switch {
		case !wanted.MatchString(bug.issue):
		case bug.test == "":
			fmt.Printf("| %s | | No release | | |\n", bug.issue)
		default:
			for base := 1; base <= max(*bases, 1); base++ {
				errs = append(errs, bug.tell(t, base))
			}
		}
	}
	return errors.Join(errs...)
}

func (bug etcdBug) tell(t tree, base int) error {
	hunt, err := bug.hunt(t, bug.affected, base, math.MaxInt32)
	if err != nil {
		return err
	}
	found, verdict := fmt.Sprintf("Missed in %d runs", hunt.runs), ""
	if hunt.failure != "" {
		found = fmt.Sprintf("%.0f s, run %d", hunt.cpu.Seconds(), hunt.runs)
	}
	if hunt.failure != "" && bug.fixed != "" && base == 1 {
		verdict, err = bug.tryFix(t, max(passesFactor*hunt.runs, leastPasses))
	}
	fmt.Printf("| %s | %s | %s | %s | %s |\n", bug.issue, bug.test, bug.affected, found, verdict)
	return err
}

func (bug etcdBug) tryFix(t tree, runs int) (verdict string, _ error) {
	s, err := bug.hunt(t, bug.fixed, 1, runs)
	switch {
	case err != nil:
		return "", err
	case s.failure != "":
		return bug.fixed + " has it too", fmt.Errorf("%s fails %s in run %d: %s", bug.fixed, bug.test, s.runs, s.failure)
	case s.others > 0:
		return fmt.Sprintf("%s: not in %d runs, but %d failed otherwise", bug.fixed, s.runs, s.others), nil
	}
	return fmt.Sprintf("%s passes %d runs", bug.fixed, s.runs), nil
}

// hunt ends at the bug's symptom, or at a limit. After another failure it goes on from a new base.
func (bug etcdBug) hunt(t tree, release string, base, runs int) (all etcdSearch, _ error) {
	const newBase = 0x1000
	for ; all.runs < runs && all.cpu < *limit-time.Second; base += newBase {
		s, err := t.searchEtcd(release, bug.test, base, fmt.Sprint("-sim.time=", *limit-all.cpu), fmt.Sprint("-sim.runs=", runs-all.runs))
		if err != nil {
			return all, fmt.Errorf("issue %s: %w", bug.issue, err)
		}
		if all.cpu, all.runs = all.cpu+s.cpu, all.runs+s.runs; regexp.MustCompile(bug.symptom).MatchString(s.failure) {
			all.failure = s.failure
			break
		}
		if s.failure != "" {
			all.others++
			fmt.Fprintf(os.Stderr, "%s fails %s in another way, from base %x: %.200s\n", release, bug.test, base, s.failure)
		}
	}
	return all, nil
}

type etcdSearch struct {
	failure      string // its first line, or ""
	runs, others int
	cpu          time.Duration
}

func (t tree) searchEtcd(release, test string, base int, budget ...string) (s etcdSearch, _ error) {
	binary, err := t.buildEtcd(release)
	if err != nil {
		return s, err
	}
	out, seconds, err := t.run(binary, test, base, budget...)
	s.cpu = time.Duration(seconds * float64(time.Second))
	var runs string
	if m := firstFailure.FindStringSubmatch(out); m != nil {
		s.failure, runs = m[1], m[2]
	} else if m := runsPassed.FindStringSubmatch(out); m != nil && err == nil {
		runs = m[1]
	} else {
		return s, fmt.Errorf("%s of %s gave no verdict: %w\n%s", test, release, err, out)
	}
	s.runs, err = strconv.Atoi(strings.ReplaceAll(runs, ",", ""))
	return s, err
}

// buildEtcd builds the workloads in a module of their own, which requires a release of etcd.
func (t tree) buildEtcd(release string) (string, error) {
	dir := filepath.Join(t.scratch, release)
	binary := dir + ".test"
	if _, err := os.Stat(binary); err == nil {
		return binary, nil
	}
	racelab, err := exec.Command("go", "list", "-m").Output()
	if err := errors.Join(err, os.CopyFS(dir, os.DirFS(filepath.Join(t.root, "workloads/etcd/bugs")))); err != nil {
		return "", err
	}
	for _, step := range [][]string{
		{"go", "mod", "init", "bugs"},
		{"go", "mod", "edit", "-require=go.etcd.io/etcd/server/v3@" + release, "-replace=" + strings.TrimSpace(string(racelab)) + "=" + t.root},
		{"go", "mod", "tidy"},
		{t.simrun(), "build", "-o", binary, "."},
	} {
		if err := command(dir, step...); err != nil {
			return "", err
		}
	}
	return binary, nil
}
