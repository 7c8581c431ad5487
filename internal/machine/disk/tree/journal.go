package tree

import (
	"path"
	"slices"

	"github.com/racelab/racelab/internal/machine/disk/content"
)

// Edit is a create, a remove or a rename. It reaches the disk whole or not at all.
type Edit struct {
	By     *content.Origin // nil unless the run is recorded
	Told   bool            // the trace has its loss
	Serial uint64          // its place among the disk's edits and changes

	steps []step
	needs []*Edit // earlier ones, without which it makes no sense
	state editState
}

// step makes a name lead to another inode. Either may be nil.
type step struct {
	folder   *Inode
	name     string
	old, new *Inode
}

type editState uint8

const (
	unsynced editState = iota
	durable
	lost
)

// Describe returns "create", "remove" or "rename", and the paths from the root.
func (e *Edit) Describe() (verb string, paths []string) {
	for _, s := range e.steps {
		paths = append(paths, path.Join(s.folder.Path(), s.name))
	}
	switch {
	case len(e.steps) > 1:
		return "rename", paths
	case e.steps[0].new == nil:
		return "remove", paths
	}
	return "create", paths
}

func (e *Edit) need(earlier *Edit) {
	if earlier != nil && earlier.state == unsynced {
		e.needs = append(e.needs, earlier)
	}
}

func (t *Tree) apply(e *Edit) {
	for _, s := range e.steps {
		e.need(s.folder.edits[s.name])
	}
	// The rest keeps a rename from losing its file, which would happen if it moved
	// into a folder that never came to be, or stayed in one that is gone.
	last := e.steps[len(e.steps)-1]
	if last.folder != e.steps[0].folder {
		for folder := last.folder; folder != nil; folder = folder.parent {
			e.need(folder.placed)
		}
	}
	if last.old != nil {
		for _, inner := range last.old.edits {
			e.need(inner)
		}
	}

	t.serial++
	e.Serial = t.serial
	for _, s := range e.steps {
		t.set(s.folder, s.name, s.new)
		s.folder.edits[s.name] = e
		s.folder.touch()
		for _, n := range [...]*Inode{s.old, s.new} {
			if n != nil {
				t.Altered(n)
			}
		}
	}
	if last.new != nil && last.new.Type == Folder {
		last.new.placed = e
	}
	t.journal = append(t.journal, e)
}

func (t *Tree) set(folder *Inode, name string, n *Inode) {
	if old := folder.entries[name]; old != nil {
		old.Links--
		t.Update(old)
		delete(folder.entries, name)
	}
	if n != nil {
		n.Links++
		n.parent, n.name = folder, name
		t.Update(n)
		folder.entries[name] = n
	}
}

// Unsynced returns the edits that no sync has followed, oldest first.
func (t *Tree) Unsynced() []*Edit { return t.journal }

// SyncNames makes durable the edits of a folder's entries up to a Serial, with those that they need. nil is every folder.
func (t *Tree) SyncNames(folder *Inode, upTo uint64) {
	if folder != nil && len(folder.edits) == 0 {
		return
	}
	for _, e := range t.journal {
		if e.Serial <= upTo && (folder == nil || slices.ContainsFunc(e.steps, func(s step) bool { return s.folder == folder })) {
			e.makeDurable()
		}
	}
	t.journal = slices.DeleteFunc(t.journal, func(e *Edit) bool { return e.state == durable })
}

func (e *Edit) makeDurable() {
	if e.state != unsynced {
		return
	}
	needs := e.needs
	e.settle(durable)
	for _, earlier := range needs {
		earlier.makeDurable()
	}
}

func (e *Edit) settle(state editState) {
	for _, s := range e.steps {
		if s.folder.edits[s.name] == e {
			delete(s.folder.edits, s.name)
		}
	}
	e.state = state
	e.needs = nil
}

// Revert asks which unsynced edits are lost, oldest first, and takes those back.
// With each go the edits that need it.
func (t *Tree) Revert(isLost func(*Edit) bool) (gone []*Edit) {
	for _, e := range t.journal {
		doomed := slices.ContainsFunc(e.needs, func(e *Edit) bool { return e.state == lost })
		if doomed || isLost(e) {
			e.settle(lost)
			gone = append(gone, e)
		} else {
			e.settle(durable)
		}
	}
	for _, e := range slices.Backward(gone) {
		for _, s := range slices.Backward(e.steps) {
			t.set(s.folder, s.name, s.old)
		}
	}
	t.journal = nil
	return gone
}
