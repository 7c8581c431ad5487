// Package disk gives each host of a run simulated disks, and injects their faults.
// Package simdisk states the model. Callers of this package are inside Enter.
//
// Below it, content has a file's bytes, tree its names, and filelock its locks.
// Above it, package syscalls turns the program's system calls into its operations.
package disk

import (
	"os"
	"path/filepath"
	"time"

	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/machine/disk/tree"
	"github.com/racelab/racelab/internal/machine/hosts"
)

// Config describes the disks of a mount.
type Config struct {
	Sector   int64
	Capacity int64
	Ext4     bool
	Faults   []string // those of Injectable that may happen

	MinLatency, MaxLatency time.Duration
}

// Defaults returns the strict model, with no errors and no delay.
func Defaults() Config { return Config{Sector: 512, Capacity: MaxFileSize} }

// MaxFileSize is the largest file, and the capacity of a disk that was given none. Holes take no memory.
const MaxFileSize = 1 << 44

// Mounts is the sched.Device that holds those of one run.
type Mounts struct {
	w      *sched.World
	all    []*Mount
	atRisk map[*sched.Node]bool // see MayLosePower
	losses uint64               // of power, so far
	slow   map[*hosts.Host]Slowness
}

// Of returns the mounts of the run that w is in.
func Of(w *sched.World) *Mounts {
	return sched.Attach(w, func(w *sched.World) *Mounts {
		return &Mounts{w: w, atRisk: map[*sched.Node]bool{}, slow: map[*hosts.Host]Slowness{}}
	})
}

// Crash implements sched.Device. A process's death leaves its disks as they are.
func (*Mounts) Crash(*sched.Node) {}

// EndRun implements sched.Device.
func (*Mounts) EndRun() {}

// All returns the mounts, oldest first.
func (ms *Mounts) All() []*Mount { return ms.all }

// Add makes a mount at an absolute, clean path.
func (ms *Mounts) Add(dir string, config Config) *Mount {
	realDir := followLinks(dir)
	for _, other := range ms.all {
		_, inner := tree.Below(other.RealDir, realDir)
		_, outer := tree.Below(realDir, other.RealDir)
		if inner || outer {
			ms.w.Misuse("simdisk: %q overlaps %q, which this run has mounted already; one mount serves every host", dir, other.Dir)
		}
	}
	m := &Mount{Dir: dir, RealDir: realDir, config: config, mounts: ms, index: len(ms.all), disks: map[*hosts.Host]*Disk{}}
	ms.all = append(ms.all, m)
	return m
}

// followLinks follows the machine's links in as much of a path as exists.
func followLinks(dir string) string {
	if followed, err := filepath.EvalSymlinks(dir); err == nil {
		return followed
	}
	return filepath.Join(followLinks(filepath.Dir(dir)), filepath.Base(dir))
}

// Mount is a folder at which each host has a disk.
type Mount struct {
	Dir     string
	RealDir string // the same, with the machine's links followed

	config Config
	mounts *Mounts
	index  int
	disks  map[*hosts.Host]*Disk
}

// On returns a host's disk, which begins empty.
func (m *Mount) On(host *hosts.Host) *Disk {
	d := m.disks[host]
	if d == nil {
		d = &Disk{Config: &m.config, Number: uint64(host.Index<<8 + m.index + 1), w: m.mounts.w, mounts: m.mounts, host: host}
		d.Tree = tree.New(m.Dir, m.RealDir, uint32(os.Geteuid()), uint32(os.Getegid()))
		m.disks[host] = d
	}
	return d
}

// Disk is what one host has at one mount.
type Disk struct {
	Tree   *tree.Tree
	Config *Config
	Number uint64 // unique in the run

	w         *sched.World
	mounts    *Mounts
	host      *hosts.Host
	user      *sched.Life // that last used it
	committed uint64      // the Serial up to which ext4's journal is durable
	filled    uint64      // how many of the tree's Serials are the test's, and not a program's
	log       callLog
}
