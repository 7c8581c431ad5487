package disk

import (
	"io/fs"
	"path"
	"time"

	"github.com/racelab/racelab/internal/machine/disk/content"
	"github.com/racelab/racelab/internal/machine/disk/tree"
)

// This file lets the test see and fill a disk without being its host. None of it can meet a fault.

// Entry is a file, a folder or a symbolic link, as plain data.
type Entry struct {
	Path     string // from the root
	Mode     fs.FileMode
	Data     []byte // a link's is its target
	Modified time.Time
}

// Put makes an entry, whose folder exists, and syncs it. It replaces a file, and leaves a folder that is there.
func (d *Disk) Put(e Entry) error {
	defer func(before uint64) { d.filled += d.Tree.Serial() - before }(d.Tree.Serial())
	at, err := d.Tree.Walk(d.Tree.Root, e.Path, tree.Never)
	switch {
	case err != nil:
		return err
	case at.Inode != nil && at.Inode.Type == tree.Folder && e.Mode.IsDir():
		return nil
	case at.Inode != nil:
		if err := d.Tree.Unlink(at, nil); err != nil {
			return err
		}
		at.Inode = nil
	}
	// As with os.CopyFS, a read-only source such as an embed.FS gives files that can be written.
	n := d.Tree.NewInode(tree.Regular, 0o644|uint32(e.Mode&0o111))
	switch {
	case e.Mode.IsDir():
		n = d.Tree.NewInode(tree.Folder, 0o755)
	case e.Mode&fs.ModeSymlink != 0:
		n = d.Tree.NewInode(tree.Symlink, 0o777)
		n.Target = string(e.Data)
	case len(e.Data) > 0:
		n.Data.Write(e.Data, 0, nil)
		n.Data.Sync(content.Everything, d.Tree.Serial())
	}
	if err := d.Tree.MayAdd(at, n.Type); err != nil {
		return err
	}
	d.Tree.Add(at, n, nil)
	d.Tree.SyncNames(at.Folder, d.Tree.Serial())
	n.SyncNeeds, n.DataSyncNeeds = 0, 0
	return nil
}

// Entries returns copies of all that the disk holds, in no particular order.
func (d *Disk) Entries() []Entry { return appendEntries(nil, d.Tree.Root, "") }

func appendEntries(entries []Entry, folder *tree.Inode, dir string) []Entry {
	for name, n := range folder.Entries() {
		e := Entry{Path: path.Join(dir, name), Mode: fs.FileMode(n.Perm).Perm(), Modified: time.Unix(0, n.Modified)}
		switch n.Type {
		case tree.Folder:
			e.Mode |= fs.ModeDir
			entries = appendEntries(entries, n, e.Path)
		case tree.Symlink:
			e.Mode |= fs.ModeSymlink
			e.Data = []byte(n.Target)
		default:
			e.Data = make([]byte, n.Data.Size())
			n.Data.Read(e.Data, 0)
		}
		entries = append(entries, e)
	}
	return entries
}
