//go:build linux && (amd64 || arm64)

package syscalls

import (
	"cmp"
	"errors"
	"path"
	"syscall"

	"github.com/racelab/racelab/internal/machine/disk"
	"github.com/racelab/racelab/internal/machine/disk/tree"
	"github.com/racelab/racelab/internal/machine/process"
)

const (
	atWorkingDirectory = -100
	atNoFollow         = 0x100
	atRemoveFolder     = 0x200
	atFollow           = 0x400
	atEmptyPath        = 0x1000
)

// target is where a path argument leads. The zero target is the real file system.
type target struct {
	disk  *disk.Disk
	from  *tree.Inode
	rest  string
	empty bool   // there is no path, only a descriptor
	above string // the absolute path, if it is a missing folder above a mount
	err   error
}

func (c *call) route(arg pathArg) target {
	folder, name := c.pathAt(arg)
	if len(name) >= syscall.PathMax {
		return target{err: syscall.ENAMETOOLONG}
	}
	if path.IsAbs(name) {
		return c.k.routeAbsolute(name)
	}

	var start *openFile
	if isSimulated(uintptr(folder)) {
		if start = c.k.fileOf(uintptr(folder)); start == nil {
			return target{err: syscall.EBADF}
		}
	}
	switch {
	case start == nil && name == "":
		return target{}
	case start == nil:
		return c.k.routeAbsolute(cmp.Or(realFolder(folder), "\x00") + "/" + name)
	case start.above == "" || name == "":
		return target{disk: start.disk, from: start.inode, rest: name, empty: name == ""}
	}
	name = path.Join(start.above, name)
	t := c.k.routeAbsolute(name)
	if t.disk == nil {
		t.err = tree.Outside(name)
	}
	return t
}

func (k *kernel) routeAbsolute(name string) target {
	for _, m := range k.mounts.All() {
		if rest, ok := tree.Below(m.Dir, name); ok {
			d := m.On(k.hosts.Here())
			return target{disk: d, from: d.Tree.Root, rest: rest}
		}
	}
	// Programs look at the folders above theirs, and sync them, so those must seem to exist.
	name = path.Clean(name)
	for _, m := range k.mounts.All() {
		if _, ok := tree.Below(name, m.Dir); ok && errors.Is(syscall.Access(name, 0), syscall.ENOENT) {
			d := m.On(&k.machine)
			return target{disk: d, from: d.Tree.Root, above: name}
		}
	}
	return target{}
}

func (t target) walk(follow tree.Follow) (tree.Place, error) {
	switch {
	case t.err != nil:
		return tree.Place{}, t.err
	case t.disk == nil:
		return tree.Place{}, syscall.EXDEV // the call's other path is on a disk
	case t.empty:
		return tree.Place{}, syscall.ENOENT
	}
	return t.disk.Tree.Walk(t.from, t.rest, follow)
}

// find returns the inode that a target names, given a call's AT_ flags.
func (t target) find(flags int) (*tree.Inode, error) {
	if t.empty && flags&atEmptyPath != 0 {
		return t.from, nil
	}
	follow := tree.Always
	if flags&atNoFollow != 0 {
		follow = tree.BeforeSlash
	}
	at, err := t.walk(follow)
	if err != nil {
		return nil, err
	}
	return at.Existing()
}

func (c *call) chdir() (int64, error) {
	t := c.targets[0]
	n, err := t.find(0)
	if err != nil {
		return 0, err
	}
	return c.enterFolder(&openFile{disk: t.disk, inode: n, above: t.above})
}

func (c *call) fchdir() (int64, error) {
	return c.enterFolder(&openFile{disk: c.file.disk, inode: c.file.inode, above: c.file.above})
}

func (c *call) enterFolder(f *openFile) (int64, error) {
	switch {
	case f.inode.Type != tree.Folder:
		return 0, syscall.ENOTDIR
	case !f.disk.Tree.Allows(f.inode, tree.MaySearch):
		return 0, syscall.EACCES
	}
	fd := c.k.newDescriptor(f, true)
	c.k.descriptors[fd-firstDescriptor].life = nil // nodes may inherit it
	process.ToChange().Folder = int(fd)
	return 0, nil
}
