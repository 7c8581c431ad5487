package layer

import (
	"maps"
	"path"
	"runtime"
	"strings"
	"sync/atomic"
	"syscall"
)

// Layer may be used by any goroutine. Its callers are inside Enter, so that its own calls reach the kernel.
type Layer struct {
	busy atomic.Bool

	upper, index string   // index has a second name for some copies; see state.copies
	temp         string   // is private and real, so it needs no layer
	lent         []string // and so are these
	dir          string   // the working directory of those who have none of their own
	isRoot       bool
	startUp      startUp

	state
	saved    *checkpoint
	touched  bool             // since the checkpoint, the upper tree or temp may have changed
	open     map[fileID][]int // the process's descriptors, once this call has needed them
	listings map[int]listing
}

// state is what a rollback puts back.
type state struct {
	zones   map[string]zone   // of each settled path
	origins map[fileID]origin // of each copy
	copies  map[fileID]string // of the real files with several names, or another owner, in the index
	mapped  map[fileID]bool   // real files that a run has mapped
	copied  int64             // bytes

	unseenSince int64 // C code or a subprocess may have made real files; 0 if none has run
}

func (s state) clone() state {
	return state{maps.Clone(s.zones), maps.Clone(s.origins), maps.Clone(s.copies), maps.Clone(s.mapped), s.copied, s.unseenSince}
}

// zone is where a path's file is kept.
type zone uint8

const (
	lower  zone = iota // in the real tree
	merged             // a folder of the upper tree, through which the real one shows
	upper              // wholly in the upper tree, if it exists
	own                // in a folder that is private and real
)

type fileID struct{ device, inode uint64 }

func idOf(st *syscall.Stat_t) fileID { return fileID{uint64(st.Dev), st.Ino} } //nolint:unconvert // narrower on some architectures

func kindOf(st *syscall.Stat_t) uint32 { return st.Mode & syscall.S_IFMT }

// Refusal is the error for a change that a layer cannot keep to itself. Any other is a syscall.Errno.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// New returns an empty layer, which keeps its files in the folder store. That and
// the temporary folder are absolute, without symbolic links, and on one file system.
func New(store, temp string) *Layer {
	dir, _ := syscall.Getwd() // without one, only absolute paths lead anywhere
	return &Layer{
		upper: store + "/upper", index: store + "/index", temp: temp, dir: dir, isRoot: syscall.Geteuid() == 0,
		state:    state{zones: map[string]zone{}, origins: map[fileID]origin{}, copies: map[fileID]string{}, mapped: map[fileID]bool{}},
		listings: map[int]listing{}, startUp: startUp{began: coarseNow(), cCalls: runtime.NumCgoCall()},
	}
}

// lock spins, because a goroutine of a world must not be woken from outside it.
func (l *Layer) lock() {
	for !l.busy.CompareAndSwap(false, true) {
		_ = syscall.Nanosleep(&syscall.Timespec{Nsec: 10_000}, nil)
	}
}

func (l *Layer) unlock() {
	l.open = nil
	l.busy.Store(false)
}

// Lend says that another folder on that file system is private and real, until the next Rollback.
func (l *Layer) Lend(dir string) {
	l.lock()
	defer l.unlock()
	l.lent = append(l.lent, dir)
}

func within(dir, name string) bool {
	rest, ok := strings.CutPrefix(name, dir)
	return ok && (rest == "" || rest[0] == '/' || dir == "/")
}

// ownFolder returns the private, real folder that a path is in, or "".
func (l *Layer) ownFolder(name string) string {
	if within(l.temp, name) {
		return l.temp
	}
	for _, dir := range l.lent {
		if within(dir, name) {
			return dir
		}
	}
	return ""
}

// zoneOf takes a clean, absolute path in which only the last name may be a symbolic link.
func (l *Layer) zoneOf(name string) zone {
	if l.ownFolder(name) != "" {
		return own
	}
	z := l.zones["/"]
	for end := 2; z == merged && end <= len(name); end++ {
		if end == len(name) || name[end] == '/' {
			z = l.zones[name[:end]]
		}
	}
	return z
}

// place is where a path leads.
type place struct {
	path   string // as the program knows it
	real   string
	zone   zone
	exists bool
	stat   syscall.Stat_t
}

func (p *place) isFolder() bool { return p.exists && kindOf(&p.stat) == syscall.S_IFDIR }

// find takes such a path too. A missing file is no error.
func (l *Layer) find(name string) (place, error) {
	p := place{path: name, real: name, zone: l.zoneOf(name)}
	switch {
	case p.zone == merged || p.zone == upper:
		p.real = l.upperPath(name)
	case p.zone == lower && l.zones[path.Dir(name)] == merged:
		if syscall.Lstat(l.upperPath(name), &p.stat) == syscall.EACCES { // the raised folders' modes count
			return p, syscall.EACCES
		}
	}
	err := syscall.Lstat(p.real, &p.stat)
	if p.exists = err == nil; err == syscall.ENOENT {
		return p, nil
	}
	return p, err
}

func (l *Layer) upperPath(name string) string { return l.upper + strings.TrimSuffix(name, "/") }

// Shown returns the path by which the program knows a file that the kernel has named.
func (l *Layer) Shown(real string) string {
	switch {
	case real == l.upper:
		return "/"
	case within(l.upper, real):
		return real[len(l.upper):]
	}
	return real
}

// Dir returns the working directory of those who have none of their own.
func (l *Layer) Dir() string {
	l.lock()
	defer l.unlock()
	return l.dir
}

// Enter changes that directory to an open one. The real process follows as nearly as it can.
func (l *Layer) Enter(fd int) error {
	l.lock()
	defer l.unlock()
	if err := syscall.Fchdir(fd); err != nil {
		return err
	}
	l.dir = l.Shown(PathOf(fd))
	if l.zoneOf(l.dir) == merged {
		return syscall.Chdir(l.dir)
	}
	return nil
}

// HasChanges reports whether the program sees anything that C code or a subprocess would not.
func (l *Layer) HasChanges() bool {
	l.lock()
	defer l.unlock()
	return len(l.zones) > 0
}
