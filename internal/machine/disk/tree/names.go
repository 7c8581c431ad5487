package tree

import (
	"syscall"

	"github.com/racelab/racelab/internal/machine/disk/content"
)

// mayEdit says why a folder's entries cannot change, if they cannot.
func (t *Tree) mayEdit(folder *Inode) error {
	switch {
	case folder.Links == 0:
		return syscall.ENOENT
	case !t.Allows(folder, MayWrite|MaySearch):
		return syscall.EACCES
	}
	return nil
}

// MayAdd says why nothing of a type can be made at a place, if it cannot.
func (t *Tree) MayAdd(at Place, typ Type) error {
	switch {
	case at.Inode != nil:
		return syscall.EEXIST
	case at.Slash && typ != Folder:
		return syscall.ENOENT
	}
	return t.mayEdit(at.Folder)
}

// Add gives an inode a name, at a place that MayAdd has allowed.
func (t *Tree) Add(at Place, n *Inode, by *content.Origin) {
	n.Linkable = false
	t.apply(&Edit{By: by, steps: []step{{at.Folder, at.Name, nil, n}}})
}

// Unlink removes the name of anything but a folder.
func (t *Tree) Unlink(at Place, by *content.Origin) error {
	n, err := at.Existing()
	if err != nil {
		return err
	}
	if !at.named() {
		return syscall.EISDIR
	}
	if err := t.mayEdit(at.Folder); err != nil {
		return err
	}
	if n.Type == Folder {
		return syscall.EISDIR
	}
	t.apply(&Edit{By: by, steps: []step{{at.Folder, at.Name, n, nil}}})
	return nil
}

// Lose removes a file's name for good, whoever may.
func (t *Tree) Lose(at Place) {
	e := &Edit{steps: []step{{at.Folder, at.Name, at.Inode, nil}}}
	t.apply(e)
	t.SyncNames(at.Folder, e.Serial)
}

// RemoveFolder removes an empty one. The root stays, although the call succeeds.
func (t *Tree) RemoveFolder(at Place, by *content.Origin) error {
	n := at.Inode
	switch {
	case at.Name == ".":
		return syscall.EINVAL
	case at.Name == "..":
		return syscall.ENOTEMPTY
	case n == nil:
		return syscall.ENOENT
	}
	if err := t.mayEdit(at.Folder); err != nil {
		return err
	}
	switch {
	case n.Type != Folder:
		return syscall.ENOTDIR
	case len(n.entries) > 0:
		return syscall.ENOTEMPTY
	case n != t.Root:
		t.apply(&Edit{By: by, steps: []step{{at.Folder, at.Name, n, nil}}})
	}
	return nil
}

// Rename moves what is at one place to another, and replaces what was there.
func (t *Tree) Rename(from, to Place, by *content.Origin) error {
	n, old := from.Inode, to.Inode
	switch {
	case !from.named() || !to.named():
		return syscall.EBUSY
	case n == nil:
		return syscall.ENOENT
	case n.Type != Folder && (from.Slash || to.Slash):
		return syscall.ENOTDIR
	case n.holds(to.Folder):
		return syscall.EINVAL
	case old.holds(from.Folder):
		return syscall.ENOTEMPTY
	case n == old:
		return nil
	}
	for _, folder := range []*Inode{from.Folder, to.Folder} {
		if err := t.mayEdit(folder); err != nil {
			return err
		}
	}
	switch {
	case old == nil:
	case n.Type == Folder && old.Type != Folder:
		return syscall.ENOTDIR
	case n.Type != Folder && old.Type == Folder:
		return syscall.EISDIR
	case len(old.entries) > 0:
		return syscall.ENOTEMPTY
	}
	t.apply(&Edit{By: by, steps: []step{{from.Folder, from.Name, n, nil}, {to.Folder, to.Name, old, n}}})
	return nil
}

// holds reports whether a folder is n, or somewhere below it. n may be nil.
func (n *Inode) holds(folder *Inode) bool {
	for ; folder != nil; folder = folder.parent {
		if folder == n {
			return true
		}
	}
	return false
}
