package tree

import (
	"time"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/machine/disk/content"
)

// This file keeps an inode's times, and its place in the order of the disk's changes.

// tick is the grain of the clock that the kernel stamps files with, at 250 Hz.
const tick = int64(4 * time.Millisecond)

// Serial returns that of the latest edit or change.
func (t *Tree) Serial() uint64 { return t.serial }

func (t *Tree) hear(n *Inode, c *content.Change) {
	t.serial++
	c.Serial = t.serial
	switch {
	case c.NeedsJournal():
		t.Reshaped(n)
	case n.SyncNeeds == 0 || rt.Date()/tick != n.Modified/tick: // or else the times stay, and the inode is not dirtied
		n.SyncNeeds = t.serial
	}
	n.touch()
}

// Reshaped follows a change to a file's size, or to the blocks that it has.
func (t *Tree) Reshaped(n *Inode) {
	n.SyncNeeds, n.DataSyncNeeds = t.serial, t.serial
	n.touch()
}

// Altered follows a change to an inode's attributes or links.
func (t *Tree) Altered(n *Inode) { n.Changed, n.SyncNeeds = rt.Date(), t.serial }

func (n *Inode) touch() {
	n.Modified = rt.Date()
	n.Changed = n.Modified
}

// Access follows a read, by the rule of the default mount option relatime.
func (n *Inode) Access() {
	if now := rt.Date(); n.Accessed <= max(n.Modified, n.Changed) || now-n.Accessed >= int64(24*time.Hour) {
		n.Accessed = now
	}
}
