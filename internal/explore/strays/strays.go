// Package strays notices seed files that no simulation replays, as after a test
// has been renamed. Such a file would otherwise guard nothing, in silence.
package strays

import (
	"flag"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/seedfile"
	"github.com/racelab/racelab/internal/present/report"
)

// Saved returns a note for each file in dir that no test of this package will read.
func Saved(dir string, files []string) (notes []string) {
	for _, name := range files {
		path := name
		if !filepath.IsAbs(name) {
			path = filepath.Join(dir, name)
		}
		o, err := seedfile.Read(path)
		switch {
		case err != nil:
			notes = append(notes, report.SeedUnreadable(err))
		case !hasTest(dir, topLevel(o.Test)):
			notes = append(notes, report.SeedHasNoTest(name, o.Test))
		case !strings.HasPrefix(filepath.Base(name), seedfile.Prefix(o.Test)):
			notes = append(notes, report.SeedMisnamed(name, seedfile.Prefix(o.Test)))
		}
	}
	return notes
}

// WillRun reports whether this process runs the top-level test that a seed file
// names. dir is the package's folder.
func WillRun(dir, test string) bool {
	return hasTest(dir, topLevel(test)) && isSelected(flagValue("test.run"), topLevel(test))
}

// SameTopLevel reports whether two tests or subtests belong to one test function.
func SameTopLevel(a, b string) bool { return topLevel(a) == topLevel(b) }

func topLevel(test string) string {
	top, _, _ := strings.Cut(test, "/")
	return top
}

// RunsAllSubtests reports whether no flag leaves a subtest out.
func RunsAllSubtests() bool {
	return !strings.Contains(flagValue("test.run"), "/") && flagValue("test.skip") == "" && !testing.Short()
}

func flagValue(name string) string {
	if f := flag.Lookup(name); f != nil {
		return f.Value.String()
	}
	return ""
}

// Ledger holds the simulations that one top-level test has started.
type Ledger struct {
	mutex   sync.Mutex
	started map[simulation]bool
}

type simulation struct {
	test string
	call int
}

// ledgers maps the name of each running top-level test to its *Ledger.
var ledgers sync.Map

// Enter notes that tb starts a simulation. If that is the first under its top-level
// test, audit is called when that test ends, unless it has failed or been skipped.
func Enter(tb testing.TB, id protocol.Identity, audit func(top testing.TB, all *Ledger)) {
	top := outermost(tb)
	entry, known := ledgers.LoadOrStore(top.Name(), &Ledger{started: map[simulation]bool{}})
	ledger := entry.(*Ledger)
	ledger.mutex.Lock()
	defer ledger.mutex.Unlock()
	ledger.started[simulation{id.Test, id.Call}] = true
	if known {
		return
	}
	top.Cleanup(func() {
		ledgers.Delete(top.Name())
		if !top.Failed() && !top.Skipped() {
			audit(top, ledger)
		}
	})
}

// Has reports whether the simulation was started.
func (l *Ledger) Has(id protocol.Identity) bool {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.started[simulation{id.Test, id.Call}]
}

// outermost returns the top-level test of a subtest, which package testing does
// not offer. The parent field points to the start of that test's T.
func outermost(tb testing.TB) testing.TB {
	t, ok := tb.(*testing.T)
	if !ok || !strings.HasPrefix(t.Name(), "Test") { // a fuzz test's parent is an F
		return tb
	}
	for strings.Contains(t.Name(), "/") {
		t = (*testing.T)(reflect.ValueOf(t).Elem().FieldByName("parent").UnsafePointer())
	}
	return t
}
