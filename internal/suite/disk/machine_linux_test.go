package disk

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/racelab/racelab/sim"
	"github.com/racelab/racelab/sim/probe"
	"github.com/racelab/racelab/simdisk"
)

// side is one of the two file systems that the state machine drives.
type side struct {
	script
	files [3]*os.File
}

var (
	anyPath = rapid.Custom(func(r *rapid.T) string {
		parts := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c"}), 1, 2).Draw(r, "parts")
		return strings.Join(parts, "/") + rapid.SampledFrom([]string{"", "", "", "", "", "", "/", "/."}).Draw(r, "end")
	})
	anyFlags = rapid.SampledFrom([]int{
		os.O_RDWR | os.O_CREATE, os.O_RDWR | os.O_CREATE | os.O_APPEND, os.O_RDWR | os.O_CREATE | os.O_TRUNC, os.O_WRONLY | os.O_CREATE | os.O_EXCL,
		os.O_RDONLY, os.O_RDWR, os.O_RDWR | syscall.O_NOFOLLOW, os.O_WRONLY | os.O_SYNC,
	})
	anyOffset = rapid.OneOf(rapid.Int64Range(0, 20), rapid.Int64Range(4080, 4100))
	anyText   = rapid.StringOfN(rapid.RuneFrom([]rune("xyz")), 0, 30, -1)
	anySlot   = rapid.IntRange(0, len(side{}.files)-1)
)

// An operation draws its arguments once, and is then performed on each side.
type operation func(*rapid.T) func(*side)

func onPath(f func(s *side, path string)) operation {
	return func(r *rapid.T) func(*side) {
		name := anyPath.Draw(r, "path")
		return func(s *side) { f(s, s.at(name)) }
	}
}

func onPaths(f func(from, to string) error) operation {
	return func(r *rapid.T) func(*side) {
		from, to := anyPath.Draw(r, "from"), anyPath.Draw(r, "to")
		return func(s *side) { s.see(f(s.at(from), s.at(to))) }
	}
}

// onFile leaves folders alone, since their offsets are each file system's own.
func onFile(f func(s *side, f *os.File, offset int64, text []byte)) operation {
	return func(r *rapid.T) func(*side) {
		slot, offset, text := anySlot.Draw(r, "slot"), anyOffset.Draw(r, "offset"), anyText.Draw(r, "text")
		return func(s *side) {
			if info, err := s.files[slot].Stat(); err == nil && !info.IsDir() {
				probe.Sometimes("a file with no name is used", info.Sys().(*syscall.Stat_t).Nlink == 0)
				probe.Sometimes("a file spans pages", info.Size() > 4096)
				f(s, s.files[slot], offset, []byte(text))
			}
		}
	}
}

var operations = map[string]operation{
	"open": func(r *rapid.T) func(*side) {
		slot, name, flags := anySlot.Draw(r, "slot"), anyPath.Draw(r, "path"), anyFlags.Draw(r, "flags")
		return func(s *side) {
			f, err := os.OpenFile(s.at(name), flags, 0o600)
			s.see(err)
			if err == nil {
				_ = s.files[slot].Close()
				s.files[slot] = f
			}
		}
	},
	"symlink": func(r *rapid.T) func(*side) {
		target, name := anyPath.Draw(r, "target"), anyPath.Draw(r, "path")
		return func(s *side) { s.see(os.Symlink(target, s.at(name))) }
	},
	"mkdir":      onPath(func(s *side, path string) { s.see(os.Mkdir(path, 0o700)) }),
	"unlink":     onPath(func(s *side, path string) { s.see(syscall.Unlink(path)) }),
	"rmdir":      onPath(func(s *side, path string) { s.see(syscall.Rmdir(path)) }),
	"remove all": onPath(func(s *side, path string) { s.see(os.RemoveAll(path)) }),
	"stat":       onPath(func(s *side, path string) { s.see(os.Stat(path)) }),
	"lstat":      onPath(func(s *side, path string) { s.see(os.Lstat(path)) }),
	"list":       onPath(func(s *side, path string) { s.see(os.ReadDir(path)) }),
	"rename":     onPaths(syscall.Rename),
	"link":       onPaths(os.Link),

	"write":    onFile(func(s *side, f *os.File, _ int64, text []byte) { s.see(f.Write(text)) }),
	"write at": onFile(func(s *side, f *os.File, offset int64, text []byte) { s.see(syscall.Pwrite(fd(f), text, offset)) }),
	"read":     onFile(func(s *side, f *os.File, offset int64, _ []byte) { s.see(io.ReadAll(io.LimitReader(f, offset))) }),
	"seek":     onFile(func(s *side, f *os.File, offset int64, text []byte) { s.see(f.Seek(offset-5, len(text)%3)) }),
	"truncate": onFile(func(s *side, f *os.File, offset int64, _ []byte) { s.see(f.Truncate(offset)) }),
	"allocate": onFile(func(s *side, f *os.File, offset int64, text []byte) {
		s.see(syscall.Fallocate(fd(f), 0, offset, int64(len(text))))
	}),
	"punch": onFile(func(s *side, f *os.File, offset int64, text []byte) {
		s.see(syscall.Fallocate(fd(f), keepSize|punchHole, offset, int64(len(text))))
	}),
	"lock": onFile(func(s *side, f *os.File, offset int64, text []byte) {
		s.see(lockRange(f, ofdSetLock, int16(len(text)%3), offset, int64(len(text)/3)))
	}),
	"store": onFile(func(s *side, f *os.File, offset int64, text []byte) {
		size := get(f.Stat()).Size()
		memory, err := syscall.Mmap(fd(f), 0, int(size), readWrite, syscall.MAP_SHARED)
		s.see(memory, err)
		if err == nil {
			copy(memory[min(offset, size):], text)
			must(syscall.Munmap(memory))
		}
	}),
}

func TestAStateMachineCannotTellTheDiskFromARealOne(t *testing.T) {
	check(t, func(t *sim.T) {
		simdisk.Mount(t, data)
		genuine, simulated := &side{script: script{dir: get(filepath.EvalSymlinks(t.TempDir()))}}, &side{script: script{dir: data}}
		both := func(step func(*side)) {
			genuine.lines, simulated.lines = nil, nil
			step(genuine)
			step(simulated)
			require.Equal(t, genuine.lines, simulated.lines)
		}
		defer both(func(s *side) {
			for _, f := range s.files {
				s.see(f.Close())
			}
		})
		both(func(s *side) { s.files = [...]*os.File{s.file("a", "text"), s.open("a", os.O_RDWR), nil} })
		actions := map[string]func(*rapid.T){"": func(*rapid.T) { both((*side).seeAll) }}
		for name, draw := range operations {
			actions[name] = func(r *rapid.T) { both(draw(r)) }
		}
		t.Rapid().Repeat(actions)
	}, sim.Runs(sized(100, 5000)), sim.MustReach("a file with no name is used", "a file spans pages"))
}
