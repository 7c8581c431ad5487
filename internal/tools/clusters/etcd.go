package main

import (
	"errors"
	"fmt"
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

// huntEtcd fails if a release that should have a fix does.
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
	found, runs, err := bug.hunt(t, base)
	if err != nil {
		return fmt.Errorf("issue %s: %w", bug.issue, err)
	}
	var fixed etcdSearch
	if runs > 0 && bug.fixed != "" && base == 1 {
		fixed, err = t.searchEtcd(bug.fixed, bug.test, base, fmt.Sprint("-sim.runs=", max(passesFactor*runs, leastPasses)))
	}
	var verdict string
	switch {
	case fixed.failure != "":
		verdict, err = bug.fixed+" fails", fmt.Errorf("%s fails %s in run %d: %s", bug.fixed, bug.test, fixed.runs, fixed.failure)
	case fixed.runs > 0:
		verdict = fmt.Sprintf("%s passes %d runs", bug.fixed, fixed.runs)
	}
	fmt.Printf("| %s | %s | %s | %s | %s |\n", bug.issue, bug.test, bug.affected, found, verdict)
	return err
}

// hunt returns the runs to the bug, or 0 for a miss. After another failure it goes on from a new base.
func (bug etcdBug) hunt(t tree, base int) (verdict string, runs int, _ error) {
	const newBase = 1000
	var spent time.Duration
	for ; spent < *limit-time.Second; base += newBase {
		s, err := t.searchEtcd(bug.affected, bug.test, base, fmt.Sprint("-sim.time=", *limit-spent))
		if err != nil {
			return "", 0, err
		}
		if spent, runs = spent+s.cpu, runs+s.runs; regexp.MustCompile(bug.symptom).MatchString(s.failure) {
			return fmt.Sprintf("%.0f s, run %d", spent.Seconds(), runs), runs, nil
		}
		if s.failure != "" {
			fmt.Fprintf(os.Stderr, "%s fails %s in another way, from base %x: %.200s\n", bug.affected, bug.test, base, s.failure)
		}
	}
	return fmt.Sprintf("Missed in %d runs", runs), 0, nil
}

type etcdSearch struct {
	failure string // its first line, or ""
	runs    int
	cpu     time.Duration
}

func (t tree) searchEtcd(release, test string, base int, budget string) (s etcdSearch, _ error) {
	binary, err := t.buildEtcd(release)
	if err != nil {
		return s, err
	}
	out, seconds, err := t.run(binary, test, base, budget)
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
