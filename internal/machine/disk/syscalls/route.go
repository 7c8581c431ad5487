//go:build linux && (amd64 || arm64)

package syscalls

import (
	"errors"
	"os"
	"path"
	"strconv"
	"syscall"
	"unsafe"

	"github.com/racelab/racelab/internal/machine/disk"
	"github.com/racelab/racelab/internal/machine/disk/tree"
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
	name, folder := "", atWorkingDirectory
	if c.Args[arg.path] != 0 {
		name = c.text(arg.path)
	}
	if arg.folder != noFolder {
		folder = c.int(arg.folder)
	}
	if len(name) >= syscall.PathMax {
		return target{err: syscall.ENAMETOOLONG}
	}
	if path.IsAbs(name) {
		return c.k.routeAbsolute(name)
	}

	var start *openFile
	switch {
	case folder == atWorkingDirectory:
		start = c.k.process().cwd
	case isSimulated(uintptr(folder)):
		start = c.k.fileOf(uintptr(folder))
		if start == nil {
			return target{err: syscall.EBADF}
		}
	}
	switch {
	case start == nil && name == "":
		return target{}
	case start == nil:
		return c.k.routeAbsolute(realFolder(folder) + "/" + name)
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

// realFolder returns the path of a real descriptor, or one that no mount is below.
func realFolder(descriptor int) string {
	dir, err := syscall.Getwd()
	if descriptor != atWorkingDirectory {
		dir, err = os.Readlink("/proc/self/fd/" + strconv.Itoa(descriptor))
	}
	if err != nil {
		return "\x00"
	}
	return dir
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

// redirect gives the real kernel another, absolute path.
func (c *call) redirect(arg pathArg, name string) {
	text := append([]byte(name), 0)
	c.k.redirects = append(c.k.redirects, text)
	c.Args[arg.path] = uintptr(unsafe.Pointer(&text[0]))
	c.Replaced[arg.path] = true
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
	if t.disk == nil && t.err == nil {
		return c.leaveDisk(errReal)
	}
	n, err := t.find(0)
	if err != nil {
		return c.leaveDisk(err)
	}
	return c.enterFolder(&openFile{disk: t.disk, inode: n, above: t.above})
}

func (c *call) fchdir() (int64, error) {
	if !isSimulated(c.Args[0]) {
		return c.leaveDisk(errReal)
	}
	f := c.k.fileOf(c.Args[0])
	if f == nil {
		return 0, syscall.EBADF
	}
	return c.enterFolder(f)
}

// leaveDisk ends a change of folder that err stops, or that the real kernel is to make.
func (c *call) leaveDisk(err error) (int64, error) {
	if _, failed := errors.AsType[syscall.Errno](err); !failed {
		c.k.process().cwd = nil
	}
	return 0, err
}

func (c *call) enterFolder(f *openFile) (int64, error) {
	switch {
	case f.inode.Type != tree.Folder:
		return 0, syscall.ENOTDIR
	case !f.disk.Tree.Allows(f.inode, tree.MaySearch):
		return 0, syscall.EACCES
	}
	c.k.process().cwd = f
	return 0, nil
}

func (c *call) getcwd() (int64, error) {
	cwd := c.k.process().cwd
	text := cwd.path() + "\x00"
	switch {
	case cwd.inode.Links == 0:
		return 0, syscall.ENOENT
	case len(text) > len(c.buffer(0)):
		return 0, syscall.ERANGE
	}
	return int64(copy(c.buffer(0), text)), nil
}

// routeFirstPath is for chdir, which must hear of a move to a real folder too.
func (c *call) routeFirstPath() bool {
	c.targets[0] = c.route(c.spec.paths[0])
	return true
}
