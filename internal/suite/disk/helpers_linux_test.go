package disk

import (
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/sim"
	"github.com/racelab/racelab/simdisk"
)

// data is where the tests mount their disks. Neither it nor its parent is on the machine.
var data = "/racelab-absent/data"

// sized returns the first number, or the second if RACELAB_FULL is 1.
func sized(short, full int) int {
	if os.Getenv("RACELAB_FULL") == "1" {
		return full
	}
	return short
}

// check explores body from a fixed base.
func check(t *testing.T, body func(*sim.T), opts ...sim.Option) {
	t.Helper()
	report := sim.Explore(t, body, append([]sim.Option{sim.Base(1), sim.Runs(sized(30, 1000))}, opts...)...)
	if report.Failure != nil {
		t.Fatal(report.Failure.Report)
	}
}

// failureOf explores a body that must fail.
func failureOf(t *testing.T, body func(*sim.T), opts ...sim.Option) *sim.Failure {
	t.Helper()
	report := sim.Explore(t, body, append([]sim.Option{sim.Base(1), sim.Runs(1000)}, opts...)...)
	require.NotNil(t, report.Failure, "all %d runs passed", report.Runs)
	return report.Failure
}

// run starts a node, and waits until it has nothing left to do.
func run(t *sim.T, name string, main func()) *sim.Node {
	node := t.Node(name, main)
	t.Settle()
	return node
}

// must and get are for steps that cannot fail. A panic fails the run.
func must(err error) {
	if err != nil {
		panic(err)
	}
}

func get[T any](value T, err error) T {
	must(err)
	return value
}

func open(name string, flags int) *os.File {
	return get(os.OpenFile(data+"/"+name, os.O_RDWR|flags, 0o644))
}

func writeAt(f *os.File, offset int64, text string) { get(f.WriteAt([]byte(text), offset)) }

func syncFolder(path string) {
	dir := get(os.Open(path))
	must(dir.Sync())
	must(dir.Close())
}

// listing shows a host's files as "a=text d/ d/b=", with a dot for each zero byte.
func listing(disks *simdisk.Disks, host string) string { return listingOf(disks.Snapshot(host)) }

func listingOf(files fs.FS) string {
	var entries []string
	must(fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
		case entry.IsDir():
			entries = append(entries, name+"/")
		default:
			entries = append(entries, name+"="+strings.ReplaceAll(string(get(fs.ReadFile(files, name))), "\x00", "."))
		}
		return err
	}))
	return strings.Join(entries, " ")
}

// outcomes returns all that body can give, in order.
func outcomes(t *testing.T, body func(*sim.T) string) []string {
	t.Helper()
	seen := map[string]bool{}
	report := sim.Explore(t, func(t *sim.T) { seen[body(t)] = true }, sim.Exhaustive(-1), sim.Base(1), sim.NoAccessPoints())
	if report.Failure != nil {
		t.Fatal(report.Failure.Report)
	}
	require.True(t, report.Exhausted)
	return slices.Sorted(maps.Keys(seen))
}
