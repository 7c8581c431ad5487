//go:build linux && (amd64 || arm64)

package syscalls

import (
	"math"
	"os"
	"syscall"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/machine/disk"
	"github.com/racelab/racelab/internal/machine/disk/content"
	"github.com/racelab/racelab/internal/machine/disk/tree"
)

// This file has the calls on an inode's attributes.

// subject returns what a call is about: its descriptor's inode, or else its path's.
func (c *call) subject(flags int) (*disk.Disk, *tree.Inode, error) {
	if c.file != nil {
		return c.file.disk, c.file.inode, nil
	}
	n, err := c.targets[0].find(flags)
	return c.targets[0].disk, n, err
}

// set is for the fields whose type differs between architectures.
func set[T int32 | int64 | uint32 | uint64](field *T, value int) { *field = T(value) }

func (c *call) stat(result, flags int) (int64, error) {
	const blockUnit = 512
	d, n, err := c.subject(flags)
	if err != nil {
		return 0, err
	}
	n.Data.NoticeStores(content.Everything) // they move the times, and fill holes
	size, links, pages := n.Data.Size(), n.Links, n.Data.Pages()
	switch n.Type {
	case tree.Symlink:
		size = int64(len(n.Target))
	case tree.Folder:
		size, links, pages = content.PageSize, folderLinks(n), 1
	}
	st := pointee[syscall.Stat_t](c, result)
	*st = syscall.Stat_t{
		Dev: d.Number << 32, Ino: n.Number, Mode: uint32(n.Type) | n.Perm, Uid: n.Owner, Gid: n.Group,
		Size: size, Blocks: pages * content.PageSize / blockUnit,
		Atim: syscall.NsecToTimespec(n.Accessed), Mtim: syscall.NsecToTimespec(n.Modified), Ctim: syscall.NsecToTimespec(n.Changed),
	}
	set(&st.Nlink, links)
	set(&st.Blksize, content.PageSize)
	return 0, nil
}

// folderLinks counts its name, its "." and the ".." of each folder in it.
func folderLinks(folder *tree.Inode) int {
	links := 2 * folder.Links
	for _, n := range folder.Entries() {
		if n.Type == tree.Folder {
			links++
		}
	}
	return links
}

func (c *call) statfs() (int64, error) {
	const ext4Magic, ownMagic = 0xef53, 0x73696d64 // "simd"
	d, _, err := c.subject(0)
	if err != nil {
		return 0, err
	}
	free := uint64(d.Free() / content.PageSize)
	st := pointee[syscall.Statfs_t](c, 1)
	*st = syscall.Statfs_t{
		Type: ownMagic, Bsize: content.PageSize, Frsize: content.PageSize, Namelen: tree.MaxName,
		Blocks: uint64(d.Config.Capacity / content.PageSize), Bfree: free, Bavail: free,
		Files: math.MaxInt32, Ffree: math.MaxInt32,
	}
	if d.Config.Ext4 {
		st.Type = ext4Magic
	}
	return 0, nil
}

func (c *call) access(want, flags int) (int64, error) {
	d, n, err := c.subject(flags)
	if err == nil && !d.Tree.Allows(n, uint32(want)) {
		err = syscall.EACCES
	}
	return 0, err
}

func (c *call) chmod(perm uintptr, flags int) (int64, error) {
	d, n, err := c.subject(flags)
	switch {
	case err != nil:
		return 0, err
	case n.Type == tree.Symlink:
		return 0, syscall.EOPNOTSUPP
	}
	n.Perm = uint32(perm) & 0o7777
	d.Tree.Altered(n)
	return 0, nil
}

// chown takes the owner from an argument, and the group from the next.
func (c *call) chown(i, flags int) (int64, error) {
	d, n, err := c.subject(flags)
	if err != nil {
		return 0, err
	}
	owner, group := n.Owner, n.Group
	if c.int(i) != -1 {
		owner = uint32(c.int(i))
	}
	if c.int(i+1) != -1 {
		group = uint32(c.int(i + 1))
	}
	if (owner != n.Owner || group != n.Group) && os.Geteuid() != 0 {
		return 0, syscall.EPERM
	}
	n.Owner, n.Group = owner, group
	d.Tree.Altered(n)
	return 0, nil
}

func (c *call) utimensat() (int64, error) {
	const now, omit = 1<<30 - 1, 1<<30 - 2
	flags := c.int(3)
	if c.Args[1] == 0 { // futimens
		flags |= atEmptyPath
	}
	d, n, err := c.subject(flags)
	if err != nil {
		return 0, err
	}
	times := [2]syscall.Timespec{{Nsec: now}, {Nsec: now}}
	if c.Args[2] != 0 {
		times = *pointee[[2]syscall.Timespec](c, 2)
	}
	if times[0].Nsec == omit && times[1].Nsec == omit {
		return 0, nil
	}
	for i, field := range []*int64{&n.Accessed, &n.Modified} {
		switch times[i].Nsec {
		case now:
			*field = rt.Date()
		case omit:
		default:
			*field = times[i].Nano()
		}
	}
	d.Tree.Altered(n)
	return 0, nil
}
