// Package tree is the files and folders of one simulated disk. Its operations give
// the errors that Linux does, and it remembers those that no sync has followed.
package tree

import (
	"path"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/machine/disk/content"
	"github.com/racelab/racelab/internal/machine/disk/filelock"
)

// Type is what an inode is. The numbers are those of a Unix mode.
type Type uint32

const (
	Folder  Type = 0o040000
	Regular Type = 0o100000
	Symlink Type = 0o120000
)

// What a caller may want to do with an inode, as in a Unix mode.
const (
	MaySearch = 1 << iota
	MayWrite
	MayRead
)

// Inode is a file, a folder or a symbolic link.
type Inode struct {
	Type   Type
	Number uint64
	Perm   uint32
	Links  int // names that lead to it
	Opens  int

	Owner, Group                uint32
	Accessed, Modified, Changed int64 // Unix nanoseconds

	Data          content.File // call Tree.Update after changing it
	Target        string       // of a symbolic link
	Flocks, Locks filelock.Table

	// The Serials as far as which ext4 commits its journal for fsync, and for fdatasync.
	SyncNeeds, DataSyncNeeds uint64
	FailedSyncs              int
	Linkable                 bool // it came from O_TMPFILE, and may get its first name

	// Where it was put last. For a folder, that is where it is.
	parent *Inode
	name   string

	entries map[string]*Inode
	edits   map[string]*Edit // the latest unsynced one of each name
	placed  *Edit            // put this folder where it is; may be nil

	charged int64 // its share of Tree.used
	dirtyAt int   // 1 + its index in Tree.dirty, or 0
}

// Path returns the inode's latest name, relative to the root.
func (n *Inode) Path() string {
	if n.parent == nil {
		return "."
	}
	return path.Join(n.parent.Path(), n.name)
}

// Entries returns a folder's, for reading only.
func (n *Inode) Entries() map[string]*Inode { return n.entries }

// Parent returns the folder that a folder is in. The root's is the root.
func (n *Inode) Parent() *Inode {
	if n.parent == nil {
		return n
	}
	return n.parent
}

// Tree is one disk's.
type Tree struct {
	Root *Inode
	Dir  string // where it is mounted: absolute and clean

	// RealDir is the same, with the machine's links followed.
	RealDir string

	user, group uint32
	inodes      uint64
	used        int64
	serial      uint64   // of the latest edit or change
	dirty       []*Inode // the files whose Data is not Clean
	journal     []*Edit  // the unsynced ones, oldest first
}

// New returns an empty tree, which the given user works in.
func New(dir, realDir string, user, group uint32) *Tree {
	t := &Tree{Dir: dir, RealDir: realDir, user: user, group: group}
	t.Root = t.NewInode(Folder, 0o755)
	t.Root.Links = 1
	return t
}

// NewInode returns one that has no name yet.
func (t *Tree) NewInode(typ Type, perm uint32) *Inode {
	t.inodes++
	now := rt.Date()
	n := &Inode{Type: typ, Number: t.inodes, Perm: perm & 0o7777, Owner: t.user, Group: t.group, Accessed: now, Modified: now, Changed: now}
	n.SyncNeeds, n.DataSyncNeeds = t.serial+1, t.serial+1 // the edit that names it
	n.Data.Hears = func(c *content.Change) { t.hear(n, c) }
	if typ == Folder {
		n.entries = map[string]*Inode{}
		n.edits = map[string]*Edit{}
	}
	return n
}

// Allows reports whether the user, who owns every inode, may do something with one.
func (t *Tree) Allows(n *Inode, want uint32) bool {
	if t.user == 0 {
		return want&MaySearch == 0 || n.Type == Folder || n.Perm&0o111 != 0
	}
	return n.Perm>>6&want == want
}

// Used returns the room that the files take which have a name or are open.
func (t *Tree) Used() int64 { return t.used }

// Dirty returns the files that may have unsynced changes. Update changes the list.
func (t *Tree) Dirty() []*Inode { return t.dirty }

// Update follows a change to an inode's Data, Links or Opens.
func (t *Tree) Update(n *Inode) {
	t.used -= n.charged
	n.charged = 0
	if n.Links > 0 || n.Opens > 0 {
		n.charged = n.Data.Held()
	}
	t.used += n.charged

	switch clean := n.Data.Clean(); {
	case !clean && n.dirtyAt == 0:
		t.dirty = append(t.dirty, n)
		n.dirtyAt = len(t.dirty)
	case clean && n.dirtyAt != 0:
		last := t.dirty[len(t.dirty)-1]
		t.dirty[n.dirtyAt-1] = last
		last.dirtyAt = n.dirtyAt
		t.dirty = t.dirty[:len(t.dirty)-1]
		n.dirtyAt = 0
	}
}
