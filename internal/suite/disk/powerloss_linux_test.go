package disk

import (
	"bytes"
	"cmp"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/racelab/racelab/sim"
	"github.com/racelab/racelab/simdisk"
)

// filesOf is the reverse of listing.
func filesOf(entries string) fstest.MapFS {
	files := fstest.MapFS{}
	for entry := range strings.FieldsSeq(entries) {
		if name, text, isFile := strings.Cut(entry, "="); isFile {
			files[name] = &fstest.MapFile{Data: []byte(text)}
		} else {
			files[strings.TrimSuffix(name, "/")] = &fstest.MapFile{Mode: fs.ModeDir}
		}
	}
	return files
}

func rename(from, to string) { must(os.Rename(data+"/"+from, data+"/"+to)) }

// crashStates are all that a power loss can leave after each program, with sectors of two bytes.
var crashStates = []struct {
	name, before string
	program      func()
	strict, ext4 string // separated by |; no ext4 means the same
}{
	{"each sector is old or new", "f=aabbcc", func() { writeAt(open("f", 0), 0, "AABBCC") },
		"f=AABBCC|f=AABBcc|f=AAbbCC|f=AAbbcc|f=aaBBCC|f=aaBBcc|f=aabbCC|f=aabbcc", ""},
	{"a sector goes through its versions in order", "f=ab", func() {
		f := open("f", 0)
		writeAt(f, 0, "A")
		writeAt(f, 1, "B")
	}, "f=ab|f=Ab|f=AB", ""},
	{"a sync covers what came before it", "f=aabb", func() {
		f := open("f", 0)
		writeAt(f, 0, "AA")
		must(syscall.Fdatasync(fd(f)))
		writeAt(f, 2, "BB")
		must(f.Close())
	}, "f=AAbb|f=AABB", ""},
	{"a sync covers one file", "f=a g=b", func() {
		writeAt(open("f", 0), 0, "A")
		writeAt(open("g", 0), 0, "B")
		must(open("g", 0).Sync())
	}, "f=a g=B|f=A g=B", ""},
	{"O_SYNC covers its own range", "f=aabb", func() {
		writeAt(open("f", 0), 0, "AA")
		writeAt(open("f", os.O_SYNC), 2, "BB")
	}, "f=aaBB|f=AABB", ""},
	{"sync covers everything", "", func() {
		writeAt(open("f", os.O_CREATE), 0, "AA")
		syscall.Sync()
	}, "f=AA", ""},
	{"an append", "f=aa", func() { writeAt(open("f", 0), 2, "BBCC") },
		"f=aa|f=aaBB|f=aaBBCC|f=aa....|f=aa..CC|f=aaBB..", "f=aa|f=aaBBCC|f=aa....|f=aa..CC|f=aaBB.."},
	{"two appends", "f=", func() {
		f := open("f", 0)
		writeAt(f, 0, "AA")
		writeAt(f, 2, "BB")
	}, "f=|f=..|f=AA|f=....|f=..BB|f=AA..|f=AABB", "f=|f=..|f=AA|f=....|f=AA..|f=AABB"},
	{"truncating and writing again", "f=aabb", func() { writeAt(open("f", os.O_TRUNC), 0, "CC") },
		"f=aabb|f=|f=..|f=CC", ""},
	{"a file's sync does not cover its name", "", func() {
		f := open("f", os.O_CREATE)
		writeAt(f, 0, "AA")
		must(f.Sync())
	}, "|f=AA", "f=AA"},
	{"a folder's sync does not cover its files' data", "", func() {
		writeAt(open("f", os.O_CREATE), 0, "AA")
		syncFolder(data)
	}, "f=|f=..|f=AA", ""},
	{"a folder's sync does not cover its own name", "", func() {
		must(os.Mkdir(data+"/d", 0o755))
		open("d/f", os.O_CREATE)
		syncFolder(data + "/d")
	}, "|d/ d/f=", "d/ d/f="},
	{"names are lost in any order", "old=x", func() {
		open("new", os.O_CREATE)
		must(os.Remove(data + "/old"))
	}, "|new=|new= old=x|old=x", "new=|new= old=x|old=x"},
	{"a rename is atomic, but may pass its data", "f=aa", func() {
		writeAt(open("tmp", os.O_CREATE), 0, "BB")
		rename("tmp", "f")
	}, "f=aa|f=aa tmp=|f=aa tmp=..|f=aa tmp=BB|f=|f=..|f=BB", ""},
	{"a rename between folders", "a/f=x b/", func() { rename("a/f", "b/f") }, "a/ a/f=x b/|a/ b/ b/f=x", ""},
	{"either folder's sync keeps it", "a/f=x b/", func() {
		rename("a/f", "b/f")
		syncFolder(data + "/a")
	}, "a/ b/ b/f=x", ""},
	{"a chain of renames", "a=1 b=2", func() {
		rename("b", "c")
		rename("a", "b")
	}, "a=1 b=2|a=1 c=2|b=1 c=2", ""},
	{"fdatasync of an overwrite", "a=1 f=a", func() {
		rename("a", "b")
		f := open("f", 0)
		writeAt(f, 0, "A")
		must(syscall.Fdatasync(fd(f)))
	}, "a=1 f=A|b=1 f=A", ""},
	{"fsync of an overwrite", "a=1 f=a", func() {
		rename("a", "b")
		put("f", "A", 0, true)
	}, "a=1 f=A|b=1 f=A", "b=1 f=A"},
	{"fdatasync of an append", "a=1 f=a", func() {
		rename("a", "b")
		writeAt(open("f", syscall.O_DSYNC), 1, "B")
	}, "a=1 f=aB|b=1 f=aB", "b=1 f=aB"},
	{"fsync of a file that has not changed", "a=1 f=a", func() {
		rename("a", "b")
		must(open("f", 0).Sync())
	}, "a=1 f=a|b=1 f=a", ""},
	{"fsync after the file's rename", "a=1", func() {
		rename("a", "b")
		must(open("b", 0).Sync())
	}, "a=1|b=1", "b=1"},
	{"fdatasync after the file's rename", "a=1", func() {
		rename("a", "b")
		must(syscall.Fdatasync(fd(open("b", 0))))
	}, "a=1|b=1", ""},
	{"a rename, then a truncation", "a=1 f=a", func() {
		rename("a", "b")
		must(open("f", 0).Truncate(0))
	}, "a=1 f=a|a=1 f=|b=1 f=a|b=1 f=", "a=1 f=a|b=1 f=a|b=1 f="},
	{"a truncation, then a folder's sync", "f=a", func() {
		must(open("f", 0).Truncate(0))
		syncFolder(data)
	}, "f=a|f=", "f="},
	{"a rename, then an append", "a=1 f=", func() {
		rename("a", "b")
		writeAt(open("f", 0), 0, "A")
	}, "a=1 f=|a=1 f=.|a=1 f=A|b=1 f=|b=1 f=.|b=1 f=A", "a=1 f=|b=1 f=|b=1 f=.|b=1 f=A"},
	{"an append within a block, then a folder's sync", "f=aa", func() {
		writeAt(open("f", 0), 2, "BB")
		syncFolder(data)
	}, "f=aa|f=aa..|f=aaBB", "f=aa..|f=aaBB"},
	{"a write, then a truncation past it", "f=", func() {
		f := open("f", 0)
		writeAt(f, 0, "AA")
		must(f.Truncate(3))
		syncFolder(data)
	}, "f=|f=..|f=AA|f=...|f=AA.", "f=...|f=AA."},
	{"a hole, then a rename", "a=1 f=aa", func() {
		must(syscall.Fallocate(fd(open("f", 0)), keepSize|punchHole, 0, 2))
		rename("a", "b")
	}, "a=1 f=aa|a=1 f=..|b=1 f=aa|b=1 f=..", "a=1 f=aa|a=1 f=..|b=1 f=.."},
	{"stores with a wait between", "f=ab", func() {
		memory := mapFile(open("f", 0), 2, readWrite, syscall.MAP_SHARED)
		memory[0] = 'A'
		runtime.Gosched()
		memory[1] = 'B'
	}, "f=ab|f=Ab|f=AB", ""},
	{"stores through a mapping", "f=aabb", func() {
		memory := mapFile(open("f", 0), 4, readWrite, syscall.MAP_SHARED)
		copy(memory, "AA")
		must(msync(memory))
		copy(memory, "XXBB")
	}, "f=AAbb|f=AABB|f=XXbb|f=XXBB", ""},
}

func TestAPowerLossLeavesExactlyTheStatesOfTheModel(t *testing.T) {
	for _, c := range crashStates {
		states := func(t *testing.T, opts ...simdisk.Option) []string {
			return outcomes(t, func(t *sim.T) string {
				disks := simdisk.Mount(t, data, append(opts, simdisk.SectorSize(2))...)
				disks.Fill("db", filesOf(c.before))
				disks.PowerLoss(run(t, "db", c.program))
				return listing(disks, "db")
			})
		}
		t.Run(c.name, func(t *testing.T) {
			require.ElementsMatch(t, strings.Split(c.strict, "|"), states(t))
			require.ElementsMatch(t, strings.Split(cmp.Or(c.ext4, c.strict), "|"), states(t, simdisk.Ext4()), "with Ext4")
		})
	}
}

func TestExhaustiveSearchTriesEachCrashPoint(t *testing.T) {
	program := func() {
		f := open("f", os.O_SYNC)
		for _, text := range []string{"1", "2", "3"} {
			writeAt(f, 0, text)
		}
	}
	for name, crash := range map[string]func(*sim.T, *simdisk.Disks, *sim.Node){
		"MayLosePower": func(t *sim.T, disks *simdisk.Disks, db *sim.Node) {
			disks.MayLosePower(db)
			t.Settle()
		},
		"a racing PowerLoss": func(_ *sim.T, disks *simdisk.Disks, db *sim.Node) { disks.PowerLoss(db) },
		"a racing Crash":     func(_ *sim.T, _ *simdisk.Disks, db *sim.Node) { db.Crash() },
	} {
		require.Equal(t, []string{"f=0", "f=1", "f=2", "f=3"}, outcomes(t, func(t *sim.T) string {
			disks := simdisk.Mount(t, data)
			disks.Fill("db", filesOf("f=0"))
			crash(t, disks, t.Node("db", program))
			return listing(disks, "db")
		}), name)
	}
}

func TestACrashLosesNothingButSyncsNothing(t *testing.T) {
	require.Equal(t, []string{"f=A then f=A", "f=A then f=a"}, outcomes(t, func(t *sim.T) string {
		disks := simdisk.Mount(t, data)
		disks.Fill("db", filesOf("f=a"))
		db := run(t, "db", func() { writeAt(open("f", 0), 0, "A") })
		db.Crash()
		crashed := listing(disks, "db")
		disks.PowerLoss(db)
		lost := listing(disks, "db")
		disks.PowerLoss(db)
		require.Equal(t, lost, listing(disks, "db"), "what one power loss leaves is durable")
		return crashed + " then " + lost
	}))
}

func TestAPowerLossStrikesOneHostAtEveryMount(t *testing.T) {
	require.Equal(t, []string{"f=|", "f=|g=", "|", "|g="}, outcomes(t, func(t *sim.T) string {
		first, second := simdisk.Mount(t, data), simdisk.Mount(t, data+"2")
		create := func() {
			get(os.Create(data + "/f"))
			get(os.Create(data + "2/g"))
		}
		run(t, "other", create)
		first.PowerLoss(run(t, "db", create))
		require.Equal(t, "f=", listing(first, "other"))
		return listing(first, "db") + "|" + listing(second, "db")
	}))
}

func TestASyncDoesNotCoverWhatIsWrittenDuringIt(t *testing.T) {
	require.Equal(t, []string{"f=AB", "f=Ab"}, outcomes(t, func(t *sim.T) string {
		disks := simdisk.Mount(t, data, simdisk.Latency(time.Second, time.Second))
		disks.Fill("db", filesOf("f=ab"))
		db := t.Start("db", sim.Program{Main: func() {
			f := open("f", 0)
			time.AfterFunc(time.Second/2, func() { writeAt(open("f", 0), 1, "B") })
			writeAt(f, 0, "A")
			must(f.Sync())
		}})
		db.Wait()
		db.PowerLoss()
		return listing(disks, "db")
	}))
}

func TestAPassSaysThatNoPowerLossHadAnythingToTest(t *testing.T) {
	for _, used := range []bool{false, true} {
		report := sim.Explore(t, func(t *sim.T) {
			simdisk.Mount(t, data).Fill("db", filesOf("f=a"))
			run(t, "db", func() {
				if first("f"); used {
					put("f", "A", 0, true)
				}
			}).PowerLoss()
		}, sim.Runs(5))
		require.Equal(t, !used, strings.Contains(report.Summary, "never struck: power loss after a write below "+data), report.Summary)
	}
}

// The naive model keeps every version of the file since its last sync.
func TestEachSectorIsOneOfItsVersions(t *testing.T) {
	const sector = 4
	sectorOf := func(version []byte, at, size int) []byte {
		padded := append(slices.Clone(version), make([]byte, size)...)
		return padded[at:min(at+sector, size)]
	}
	check(t, func(t *sim.T) {
		r := t.Rapid()
		opts := []simdisk.Option{simdisk.SectorSize(sector)}
		if rapid.Bool().Draw(r, "ext4") {
			opts = append(opts, simdisk.Ext4())
		}
		disks := simdisk.Mount(t, data, opts...)
		disks.Fill("db", filesOf("f=0123456789"))
		type step struct{ Kind, Offset, Length int }
		steps := rapid.SliceOfN(rapid.Custom(func(r *rapid.T) step {
			return step{rapid.IntRange(0, 8).Draw(r, "kind"), rapid.IntRange(0, 24).Draw(r, "offset"), rapid.IntRange(1, 10).Draw(r, "length")}
		}), 1, 10).Draw(r, "steps")

		versions := [][]byte{[]byte("0123456789")}
		disks.PowerLoss(run(t, "db", func() {
			f := open("f", 0)
			for i, s := range steps {
				switch s.Kind {
				case 8:
					must(syscall.Fallocate(fd(f), keepSize|punchHole, int64(s.Offset), int64(s.Length)))
				case 7:
					must(f.Sync())
					versions = nil
				case 5, 6:
					must(f.Truncate(int64(s.Offset)))
				default:
					writeAt(f, int64(s.Offset), strings.Repeat(string(rune('a'+i)), s.Length))
				}
				versions = append(versions, get(os.ReadFile(data+"/f")))
			}
		}))

		left := get(fs.ReadFile(disks.Snapshot("db"), "f"))
		require.True(t, slices.ContainsFunc(versions, func(v []byte) bool { return len(v) <= len(left) }), "too short")
		require.True(t, slices.ContainsFunc(versions, func(v []byte) bool { return len(v) >= len(left) }), "too long")
		for at := 0; at < len(left); at += sector {
			got := sectorOf(left, at, len(left))
			require.True(t, slices.ContainsFunc(versions, func(v []byte) bool { return bytes.Equal(got, sectorOf(v, at, len(left))) }),
				"the sector at %d of %q is in none of %q", at, left, versions)
		}
	}, sim.Runs(sized(2000, 200_000)), sim.MustReach(simdisk.LostWrite, simdisk.TornWrite))
}
