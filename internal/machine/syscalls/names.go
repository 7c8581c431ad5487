//go:build linux && (amd64 || arm64)

package syscalls

import (
	"cmp"
	"encoding/binary"
	"maps"
	"slices"
	"syscall"

	"github.com/racelab/racelab/internal/machine/disk/tree"
	"github.com/racelab/racelab/internal/model/choice"
)

// This file has the calls on a folder's entries.

func (c *call) mkdir(perm uintptr) (int64, error) {
	t := c.targets[0]
	at, err := t.walk(tree.Never)
	if err != nil {
		return 0, err
	}
	return 0, t.disk.Add(at, t.disk.Tree.NewInode(tree.Folder, uint32(perm)&0o1777&^diskUmask()))
}

func (c *call) symlink() (int64, error) {
	t, text := c.targets[0], c.text(0)
	if text == "" {
		return 0, syscall.ENOENT
	}
	at, err := t.walk(tree.Never)
	if err != nil {
		return 0, err
	}
	n := t.disk.Tree.NewInode(tree.Symlink, 0o777)
	n.Target = text
	return 0, t.disk.Add(at, n)
}

func (c *call) readlink(buffer []byte) (int64, error) {
	if f := c.targets[0].through; f != nil {
		text := f.path()
		if f.inode.Links == 0 {
			text += " (deleted)"
		}
		return int64(copy(buffer, text)), nil
	}
	n, err := c.targets[0].find(atNoFollow)
	switch {
	case err != nil:
		return 0, err
	case n.Type != tree.Symlink || len(buffer) == 0:
		return 0, syscall.EINVAL
	}
	return int64(copy(buffer, n.Target)), nil
}

func (c *call) link(flags int) (int64, error) {
	from, to := c.targets[0], c.targets[1]
	if flags&atFollow == 0 && from.through != nil {
		return 0, syscall.EXDEV // the link itself is in /proc
	}
	if flags&atFollow == 0 {
		flags |= atNoFollow
	}
	n, err := from.find(flags)
	if err != nil {
		return 0, err
	}
	at, err := to.walk(tree.Never)
	if err == nil {
		err = to.disk.Tree.MayAdd(at, tree.Regular)
	}
	switch {
	case err != nil:
		return 0, err
	case from.disk != to.disk:
		return 0, syscall.EXDEV
	case n.Type == tree.Folder:
		return 0, syscall.EPERM
	case n.Links == 0 && !n.Linkable:
		return 0, syscall.ENOENT
	}
	return 0, to.disk.Add(at, n)
}

func (c *call) unlink(flags int) (int64, error) {
	t := c.targets[0]
	at, err := t.walk(tree.Never)
	switch {
	case err != nil:
		return 0, err
	case flags&atRemoveFolder == 0:
		return 0, t.disk.Tree.Unlink(at, t.disk.Caller())
	}
	err = t.disk.Tree.RemoveFolder(at, t.disk.Caller())
	if err == nil && at.Inode == t.disk.Tree.Root && t.above == "" && c.k.w.Running().Node == nil {
		// The test is tidying up a temporary folder that it mounted over. If there is none, so much the better.
		_ = syscall.Rmdir(t.disk.Tree.Dir)
	}
	return 0, err
}

func (c *call) rename(flags int) (int64, error) {
	const noReplace = 1
	d := c.targets[0].disk
	from, fromErr := c.targets[0].walk(tree.Never)
	to, toErr := c.targets[1].walk(tree.Never)
	switch {
	case fromErr != nil || toErr != nil:
		return 0, cmp.Or(fromErr, toErr)
	case d != c.targets[1].disk:
		return 0, syscall.EXDEV
	case flags&^noReplace != 0:
		c.k.refuse("renameat2 with RENAME_EXCHANGE or RENAME_WHITEOUT", c.path())
		return 0, syscall.EINVAL
	case flags == noReplace && from.Inode != nil && to.Inode != nil:
		return 0, syscall.EEXIST
	}
	return 0, d.Tree.Rename(from, to, d.Caller())
}

// listing returns a folder's names in an order that the run's noise decides, since a real one promises none.
func (k *kernel) listing(folder *tree.Inode) []string {
	salt := k.w.Salt()
	names := slices.SortedFunc(maps.Keys(folder.Entries()), func(a, b string) int {
		return cmp.Or(cmp.Compare(choice.Mix(choice.HashString(a)+salt), choice.Mix(choice.HashString(b)+salt)), cmp.Compare(a, b))
	})
	return append([]string{".", ".."}, names...)
}

func (c *call) getdents() (int64, error) {
	f, buffer := c.file, c.buffer(1)
	switch {
	case f.flags&openPath != 0:
		return 0, syscall.EBADF
	case f.inode.Type != tree.Folder:
		return 0, syscall.ENOTDIR
	case f.inode.Links == 0:
		return 0, syscall.ENOENT
	case f.listing == nil:
		f.listing = c.k.listing(f.inode)
	}
	f.inode.Access()
	var records []byte
	for ; f.offset < int64(len(f.listing)); f.offset++ {
		name := f.listing[f.offset]
		n := f.inode.Entries()[name]
		switch name {
		case ".":
			n = f.inode
		case "..":
			n = f.inode.Parent()
		}
		if n == nil { // removed since the listing began
			continue
		}
		longer := appendEntry(records, n, name, f.offset+1)
		if len(longer) > len(buffer) {
			if records == nil {
				return 0, syscall.EINVAL
			}
			break
		}
		records = longer
	}
	return int64(copy(buffer, records)), nil
}

// appendEntry appends a struct linux_dirent64.
func appendEntry(records []byte, n *tree.Inode, name string, next int64) []byte {
	const header, alignment, typeShift = 19, 8, 12
	length := (header + len(name) + alignment) / alignment * alignment // with room for a NUL
	records = binary.NativeEndian.AppendUint64(records, n.Number)
	records = binary.NativeEndian.AppendUint64(records, uint64(next))
	records = binary.NativeEndian.AppendUint16(records, uint16(length))
	records = append(records, byte(n.Type>>typeShift))
	records = append(records, name...)
	return append(records, make([]byte, length-header-len(name))...)
}
