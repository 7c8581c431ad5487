package disk

import (
	"fmt"
	"hash/crc32"
	"os"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/sim"
	"github.com/racelab/racelab/simdisk"
)

// The kinds of mistake are those of Pillai et al., OSDI 2014. Each program changes
// a stored value from before to after, and then acknowledges that.

var before, after = strings.Repeat("a", 1200), strings.Repeat("b", 1200)

func put(name, text string, flags int, sync bool) {
	f := open(name, flags)
	get(f.WriteString(text))
	if sync {
		must(f.Sync())
	}
	must(f.Close())
}

func syncFolderIf(sync bool, path string) {
	if sync {
		syncFolder(path)
	}
}

func replace(name, text string, syncData, syncName bool) {
	put("tmp", text, os.O_CREATE|os.O_TRUNC, syncData)
	rename("tmp", name)
	syncFolderIf(syncName, data)
}

// first returns the first of some files that exists.
func first(names ...string) string {
	for _, name := range names {
		if text, err := os.ReadFile(data + "/" + name); err == nil {
			return string(text)
		}
	}
	return ""
}

func sealed(text string) string { return fmt.Sprintf("%s%08x", text, crc32.ChecksumIEEE([]byte(text))) }

// lastRecord reads a log, and believes its last record if it has the right length or, if checked is set, the right sum.
func lastRecord(checked bool) string {
	record := first("log")
	if len(record) == len(sealed(after)) && (!checked || sealed(record[:len(after)]) == record) {
		return record[:len(after)]
	}
	return before
}

func readValue(bool) string { return first("value") }

var mistakes = []struct {
	name  string
	write func(fixed bool)
	read  func(fixed bool) string
}{
	{"no sync before the acknowledgement",
		func(fixed bool) { put("log", sealed(after), os.O_APPEND, fixed) },
		func(bool) string { return lastRecord(true) }},
	{"an append is taken to be atomic",
		func(bool) { put("log", sealed(after), os.O_APPEND, true) }, lastRecord},
	{"a file is truncated and written again", func(fixed bool) {
		if fixed {
			replace("value", after, true, true)
		} else {
			put("value", after, os.O_TRUNC, true)
		}
	}, readValue},
	{"a write of several sectors is taken to be atomic", func(fixed bool) {
		if fixed {
			put("log", sealed(after), os.O_APPEND, true)
		}
		put("value", after, 0, true)
	}, func(bool) string {
		if logged := lastRecord(true); logged == after {
			return logged
		}
		return first("value")
	}},
	{"a rename passes its data", func(fixed bool) { replace("value", after, fixed, true) }, readValue},
	{"no sync of the folder after a rename", func(fixed bool) { replace("value", after, true, fixed) }, readValue},
	{"no sync of a new folder's parent", func(fixed bool) {
		must(os.Mkdir(data+"/new", 0o755))
		syncFolderIf(fixed, data)
		put("new/tmp", after, os.O_CREATE, true)
		rename("new/tmp", "new/value")
		syncFolder(data + "/new")
	}, func(bool) string { return first("new/value", "value") }},
	{"a pointer is written before the name that it points to is durable", func(fixed bool) {
		put("second", after, os.O_CREATE, true)
		syncFolderIf(fixed, data)
		put("current", "second", 0, true)
	}, func(bool) string { return first(strings.TrimSpace(first("current"))) }},
	{"no sync between a record and its commit mark", func(fixed bool) {
		f := open("slots", 0)
		writeAt(f, 512, after)
		if fixed {
			must(f.Sync())
		}
		writeAt(f, 0, "1")
		must(f.Sync())
	}, func(bool) string {
		if slots := first("slots"); slots[0] == '1' {
			return slots[512:]
		}
		return before
	}},
	{"the old file is removed before the new one's name is durable", func(fixed bool) {
		replace("second", after, true, fixed)
		must(os.Remove(data + "/value"))
		syncFolder(data)
	}, func(bool) string { return first("second", "value") }},
}

func updateUnderPowerLoss(write func(), read func() string) func(*sim.T) {
	return func(t *sim.T) {
		disks := simdisk.Mount(t, data)
		disks.Fill("db", fstest.MapFS{
			"value": {Data: []byte(before)}, "log": {}, "current": {Data: []byte("value ")}, "slots": {Data: make([]byte, 512+len(after))},
		})
		restarted, acknowledged := false, false
		db := t.Node("db", func() {
			if !restarted {
				time.Sleep(time.Second)
				write()
				acknowledged = true
			} else if got := read(); got != after && (acknowledged || got != before) {
				t.Fatalf("read %.20q, of %d bytes", got, len(got))
			}
		})
		disks.MayLosePower(db)
		time.Sleep(2 * time.Second)
		if db.Up() {
			disks.PowerLoss(db)
		}
		restarted = true
		db.Restart()
		t.Settle()
	}
}

func countSteps(f *sim.Failure, text string) (n int) {
	for _, s := range f.Steps() {
		n += strings.Count(s.Text, text)
	}
	return n
}

func TestEachMistakeIsFoundAndShrunk(t *testing.T) {
	for _, m := range mistakes {
		body := func(fixed bool) func(*sim.T) {
			return updateUnderPowerLoss(func() { m.write(fixed) }, func() string { return m.read(fixed) })
		}
		t.Run(m.name, func(t *testing.T) {
			for base := range sized(2, 20) {
				t.Run(fmt.Sprint("base ", base+1), func(t *testing.T) {
					f := failureOf(t, body(false), sim.Base(uint64(base+1)))
					require.Equal(t, sim.Assertion, f.Kind, f.Report)
					require.Equal(t, 1, countSteps(f, "loses power"), f.Report)
					require.LessOrEqual(t, countSteps(f, "no sync"), 2, f.Report)
				})
			}
			check(t, body(true), sim.Runs(sized(500, 100_000)), sim.MustReach(simdisk.PowerLoss))
		})
	}
}

func TestTheReportNamesTheLostWrite(t *testing.T) {
	f := failureOf(t, updateUnderPowerLoss(func() { replace("value", after, false, true) }, func() string { return first("value") }))
	require.Regexp(t, `(?s)(lost|torn) write: bytes 0-1199 of db:`+data+`/value.*written at mistakes_linux_test.go:\d+; no sync followed`, f.Report)
}
