// Package simdisk gives each host of a simulation a disk that can lose power.
//
// Below the folder given to [Mount], unchanged code reaches its own host's disk:
// package os, and the system calls that storage engines make themselves, mappings
// and file locks included. Other paths stay real. The disks are memory, and end
// with the run. A call that is not simulated ends the test, with its name.
// Disks need linux/amd64 or linux/arm64.
//
// # What a power loss keeps
//
// [sim.Node.Crash] is a process's death, and loses nothing that was written.
// [Disks.PowerLoss] leaves any state that these rules allow:
//
//   - What was synced stays. fsync and fdatasync cover a file's bytes and its
//     size. msync, O_SYNC and O_DSYNC cover their range and the size. Closing a
//     file and sync_file_range cover nothing, and no sync covers what was written
//     after it began.
//   - A sector is written whole. Each unsynced one holds its old bytes, or those
//     that it had after any later write, whatever became of the other sectors.
//     Stores through a mapping count as one write until their process's next step.
//   - A file has its old size or a later one, or ends within an append. It may
//     have grown without its data, which then reads as zeros.
//   - A create, a remove or a rename may be lost until its folder is synced.
//     Syncing a file does not sync its name. A later change may stay although an
//     earlier one is lost, unless it builds on that one.
//   - A rename is atomic, and syncing either of its folders keeps it. It may stay
//     although the file's unsynced data is lost.
//   - Modes, owners and times are never lost.
//
// This is about the least that file systems promise, so code that passes does not
// lean on the habits of one. [Ext4] is kinder. The kinds of mistake that the rules
// expose are those of Pillai et al., "All File Systems Are Not Created Equal", OSDI 2014.
//
// The fate of each unsynced change is a choice of the run, and the default is to
// keep it. So a failure shrinks to the losses that cause it, and its report names
// each one's file, its range and the line that wrote it.
package simdisk

import (
	"io/fs"
	"path/filepath"
	"runtime"
	"testing/fstest"

	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/explore/bridge"
	"github.com/racelab/racelab/internal/machine/disk"
	"github.com/racelab/racelab/internal/machine/hosts"
	"github.com/racelab/racelab/internal/machine/syscalls"
	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/sim"
)

// Disks are those of one mount. Any goroutine of its run may use them.
type Disks struct {
	mounts *disk.Mounts
	mount  *disk.Mount
}

// Mount gives each host an empty disk of its own at dir, until the run ends. The
// test's body is on a host too, named "test". The folder need not exist on the
// machine, and what it holds there is hidden.
//
// With no options a disk gives no errors, and takes no time unless Chaos slows it.
func Mount(t *sim.T, dir string, opts ...Option) *Disks {
	w := bridge.World()
	if !syscalls.Supported {
		w.Misuse("simdisk: disks need linux/amd64 or linux/arm64, and this is %s/%s; run the test in a Linux container, or skip it here",
			runtime.GOOS, runtime.GOARCH)
	}
	config := disk.Defaults()
	for _, o := range opts {
		if o.set != nil {
			o.set(&config)
		}
	}
	absolute, err := filepath.Abs(dir)
	if err != nil || dir == "" || absolute == "/" {
		w.Misuse("simdisk: Mount(%q): name a folder other than the root, such as /data", dir)
	}
	w.Enter()
	defer w.Leave()
	syscalls.Install(w)
	mounts := disk.Of(w)
	return &Disks{mounts, mounts.Add(absolute, config)}
}

// world returns the caller's, which must be the one that made d.
func (d *Disks) world() *sched.World {
	w := bridge.World()
	if disk.Of(w) != d.mounts {
		w.Misuse("simdisk: these Disks belong to an earlier run; call Mount inside the test's body")
	}
	return w
}

func unwrap(w *sched.World, n *sim.Node) *sched.Node {
	if n == nil {
		w.Misuse("simdisk: the node is nil; a node's own main may run before t.Node has returned it")
	}
	return (*bridge.Node)(n).Unwrap()
}

// PowerLoss is [sim.Node.PowerLoss]: it crashes n, and the seed decides the fate of
// all that its host had not synced, at every mount. A node that is down can lose power
// too. A node may cut its own. Restart brings it back.
func (d *Disks) PowerLoss(n *sim.Node) {
	unwrap(d.world(), n)
	n.PowerLoss()
}

// MayLosePower lets the seed cut n's power before any of its calls that opens,
// changes or syncs a file, and returns at once. It lasts until n next loses power.
// Under [sim.Exhaustive] each such moment is tried, with each state that it can leave.
func (d *Disks) MayLosePower(n *sim.Node) {
	w := d.world()
	w.Enter()
	defer w.Leave()
	d.mounts.MayLosePower(unwrap(w, n))
}

// Fill copies files to a host's disk, as if they had been synced long ago. They
// replace files of the same names. The host's node need not have started yet.
func (d *Disks) Fill(host string, files fs.FS) {
	w := d.world()
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		e, err := readEntry(files, name, entry)
		if err != nil {
			return err
		}
		w.Enter()
		defer w.Leave()
		if err := d.on(w, host).Put(e); err != nil {
			return &fs.PathError{Op: "create", Path: name, Err: err}
		}
		return nil
	})
	if err != nil {
		w.Misuse("simdisk: Fill(%q): %v", host, err)
	}
}

func readEntry(files fs.FS, name string, entry fs.DirEntry) (disk.Entry, error) {
	info, err := entry.Info()
	if err != nil {
		return disk.Entry{}, err
	}
	e := disk.Entry{Path: name, Mode: info.Mode()}
	switch e.Mode.Type() {
	case fs.ModeDir:
	case fs.ModeSymlink:
		var target string
		target, err = fs.ReadLink(files, name)
		e.Data = []byte(target)
	case 0:
		e.Data, err = fs.ReadFile(files, name)
	default:
		err = &fs.PathError{Op: "copy", Path: name, Err: fs.ErrInvalid}
	}
	return e, err
}

// Snapshot returns a copy of a host's files as its programs would read them now,
// synced or not. Paths start at the mount. [os.CopyFS] saves it to a real folder.
func (d *Disks) Snapshot(host string) fs.FS {
	w := d.world()
	w.Point(trace.OpDiskRead, nil)
	w.Enter()
	defer w.Leave()
	files := fstest.MapFS{}
	for _, e := range d.on(w, host).Entries() {
		files[e.Path] = &fstest.MapFile{Data: e.Data, Mode: e.Mode, ModTime: e.Modified}
	}
	return files
}

func (d *Disks) on(w *sched.World, host string) *disk.Disk {
	all := hosts.Of(w)
	all.AddNodes()
	return d.mount.On(all.Named(host))
}
