//go:build linux && (amd64 || arm64)

package syscalls

import (
	"cmp"
	"errors"
	"os"
	"path"
	"strconv"
	"strings"
	"syscall"

	"github.com/racelab/racelab/internal/machine/disk"
	"github.com/racelab/racelab/internal/machine/disk/tree"
	"github.com/racelab/racelab/internal/machine/layer"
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

	through *openFile // the path is that of this descriptor in /proc
	left    string    // the path has left the disks, and goes on as this absolute one
}

func (c *call) route(arg pathArg) target {
	folder, name := c.pathAt(arg)
	if len(name) >= syscall.PathMax {
		return target{err: syscall.ENAMETOOLONG}
	}
	if path.IsAbs(name) {
		return c.k.routeAbsolute(name, c.follow(arg))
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
		return c.k.routeAbsolute(cmp.Or(realFolder(folder), "\x00")+"/"+name, c.follow(arg))
	case start.above == "" || name == "":
		return target{disk: start.disk, from: start.inode, rest: name, empty: name == ""}
	}
	return c.k.routeOnwards(path.Join(start.above, name), c.follow(arg))
}

// follow returns what a call does with a link that its path ends in.
func (c *call) follow(arg pathArg) tree.Follow {
	use := arg.use
	if arg.refine != nil {
		use = arg.refine(c, use)
	}
	switch {
	case use&layer.Follows != 0:
		return tree.Always
	case use&(layer.MustBeNew|layer.Unlinks|layer.Replaces|layer.Moves) != 0:
		return tree.Never
	}
	return tree.BeforeSlash
}

// endsOnDisk follows each path from disk to disk. If all end on the real one, it gives the kernel the rest of them.
func (c *call) endsOnDisk() (ours bool) {
	for i, arg := range c.row.paths {
		t := &c.targets[i]
		for hops := 0; t.disk != nil && t.rest != ""; hops++ {
			_, err := t.walk(c.follow(arg))
			outside, leaves := errors.AsType[tree.Outside](err)
			if !leaves {
				break
			}
			if *t = c.k.routeOnwards(string(outside), c.follow(arg)); hops == tree.MaxLinks {
				*t = target{err: syscall.ELOOP}
			}
		}
		ours = ours || t.disk != nil || t.err != nil
	}
	for i, arg := range c.row.paths {
		if left := c.targets[i].left; !ours && left != "" {
			c.redirect(arg, left)
		}
	}
	return ours
}

// routeOnwards is routeAbsolute for a path that the program did not write.
func (k *kernel) routeOnwards(name string, follow tree.Follow) target {
	t := k.routeAbsolute(name, follow)
	if t == (target{}) {
		t.left = name
	}
	return t
}

// routeAbsolute follows a path through the machine's folders and links, as far as a disk.
func (k *kernel) routeAbsolute(name string, follow tree.Follow) target {
	if t, ok := k.routeDirectly(name); ok {
		return t
	}
	at, links := "/", 0
	for rest := name; strings.Trim(rest, "/") != ""; {
		var part string
		part, rest = tree.NextPart(rest)
		folder := at
		at = path.Join(at, part)
		if t, ok := k.routeDirectly(at + rest); ok {
			return t
		}
		isLast := strings.Trim(rest, "/") == ""
		if isLast && (follow == tree.Never || follow == tree.BeforeSlash && rest == "") {
			break
		}
		to, err := readRealLink(at)
		switch {
		case errors.Is(err, syscall.ENOENT) && k.mountBelow(at) == nil:
			return target{}
		case err != nil:
		case links == tree.MaxLinks:
			return target{}
		case path.IsAbs(to):
			at, rest, links = "/", to+rest, links+1
		default:
			at, rest, links = folder, to+rest, links+1
		}
	}
	// Programs look at the folders above theirs, and sync them, so those must seem to exist.
	if m := k.mountBelow(at); m != nil && errors.Is(syscall.Access(at, 0), syscall.ENOENT) {
		d := m.On(&k.machine)
		return target{disk: d, from: d.Tree.Root, above: at}
	}
	return target{}
}

func readRealLink(name string) (string, error) {
	if confined != nil {
		if private, _ := confined.Route(atWorkingDirectory, name, lookAtLink); private != "" {
			name = private
		}
	}
	return os.Readlink(name)
}

func (k *kernel) mountBelow(dir string) *disk.Mount {
	for _, m := range k.mounts.All() {
		if _, ok := tree.Below(dir, m.RealDir); ok {
			return m
		}
	}
	return nil
}

// routeDirectly is for a path that begins with a mount, or with a simulated descriptor in /proc.
func (k *kernel) routeDirectly(name string) (t target, ok bool) {
	for _, m := range k.mounts.All() {
		for _, dir := range [...]string{m.Dir, m.RealDir} {
			if rest, ok := tree.Below(dir, name); ok {
				d := m.On(k.hosts.Here())
				d.BeforeUse()
				return target{disk: d, from: d.Tree.Root, rest: rest}, true
			}
		}
	}
	inProc, ok := strings.CutPrefix(name, "/proc/")
	_, descriptor, isDescriptor := strings.Cut(inProc, "/fd/")
	if !ok || !isDescriptor {
		return t, false
	}
	text, rest := tree.NextPart(descriptor)
	number, _ := strconv.ParseUint(text, 10, 31) // 0 is not simulated
	switch f := k.fileOf(uintptr(number)); {
	case f == nil:
		return t, false
	case rest == "":
		return target{disk: f.disk, from: f.inode, above: f.above, through: f}, true
	default:
		return target{disk: f.disk, from: f.inode, rest: rest}, true
	}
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
