package disk

import (
	"cmp"
	"math"
	"slices"

	"github.com/racelab/racelab/internal/machine/disk/content"
	"github.com/racelab/racelab/internal/machine/disk/tree"
)

// This file is ext4's journal, which reaches the disk in order. simdisk.Ext4 states the rules.

// commit makes the journal durable up to a Serial, if there is one.
func (d *Disk) commit(upTo uint64) {
	if upTo = min(upTo, d.Tree.Serial()); d.Config.Ext4 && upTo > d.committed {
		d.committed = upTo
		d.Tree.SyncNames(nil, upTo)
	}
}

// journalEntry is an edit of a folder, or else a change to a file.
type journalEntry struct {
	serial uint64
	edit   *tree.Edit
	file   *tree.Inode
	change *content.Change
}

func (d *Disk) uncommitted() (entries []journalEntry) {
	for _, e := range d.Tree.Unsynced() {
		entries = append(entries, journalEntry{serial: e.Serial, edit: e})
	}
	for _, n := range d.Tree.Dirty() {
		for c := range n.Data.Unsynced() {
			if c.IsJournaled() && c.Serial > d.committed {
				entries = append(entries, journalEntry{serial: c.Serial, file: n, change: c})
			}
		}
	}
	slices.SortFunc(entries, func(a, b journalEntry) int { return cmp.Compare(a.serial, b.serial) })
	return entries
}

// mostCounted limits how much a long journal raises the odds that some of it is lost, so that it too is often kept whole.
const mostCounted = 4

// cutJournal returns the Serial of the first entry that is lost. Each entry is as likely to be that as any other.
func (o *outage) cutJournal() uint64 {
	protected := o.protected()
	entries := slices.DeleteFunc(o.uncommitted(), func(e journalEntry) bool { return e.serial <= protected })
	anyLost := 1 - math.Pow(1-o.odds, float64(min(len(entries), mostCounted)))
	for i, e := range entries {
		odds, remark := anyLost/(float64(len(entries))-float64(i)*anyLost), ""
		if i < len(entries)-1 {
			remark = "the journal's later entries are lost with it"
		}
		switch {
		case e.edit != nil:
			if o.losesEdit(e.edit, odds, remark) {
				return e.serial
			}
		case o.ask(labelOf(e.file, e.change), 2, odds) != 0:
			o.w.FaultHappened(LostWrite)
			o.noteChange(LostWrite, e.file, e.change, remark)
			return e.serial
		}
	}
	return math.MaxUint64
}

// protected returns the Serial of the last change whose loss the test has turned off. No cut comes before it.
func (o *outage) protected() (serial uint64) {
	if edits := o.Tree.Unsynced(); len(edits) > 0 && o.w.FaultIsOff(LostEntry) {
		serial = edits[len(edits)-1].Serial
	}
	for _, n := range o.Tree.Dirty() {
		for c := range n.Data.Unsynced() {
			if c.NeedsJournal() && o.w.FaultIsOff(LostWrite) {
				serial = max(serial, c.Serial)
			}
		}
	}
	return serial
}
