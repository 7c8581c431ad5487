package disk

import (
	"maps"
	"slices"

	"github.com/racelab/racelab/internal/machine/disk/content"
	"github.com/racelab/racelab/internal/machine/disk/tree"
	"github.com/racelab/racelab/internal/model/choice"
)

// This file damages files while their node is down. No sync protects from that, and no power loss undoes it.

// BeforeUse comes before the running goroutine reaches the disk by a path. The first use after a restart may find damage.
func (d *Disk) BeforeUse() {
	life := d.w.Running().Life()
	if life == nil || life == d.user {
		return
	}
	restarted := d.user != nil
	d.user = life
	for _, fault := range [...]string{TruncatedFile, CorruptFile, MissingFile} {
		if !restarted || !slices.Contains(d.Config.Faults, fault) {
			continue
		}
		files := appendFiles(nil, d.Tree.Root, fault == MissingFile)
		if form := d.offer(fault, uint64(len(files))); form != 0 {
			d.damage(fault, files[form-1])
		}
	}
}

// appendFiles appends the places of the files below a folder, in order.
func appendFiles(files []tree.Place, folder *tree.Inode, emptyToo bool) []tree.Place {
	for _, name := range slices.Sorted(maps.Keys(folder.Entries())) {
		switch n := folder.Entries()[name]; {
		case n.Type == tree.Folder:
			files = appendFiles(files, n, emptyToo)
		case n.Type == tree.Regular && (emptyToo || n.Data.Size() > 0):
			files = append(files, tree.Place{Folder: folder, Name: name, Inode: n})
		}
	}
	return files
}

func (d *Disk) damage(fault string, at tree.Place) {
	n, name := at.Inode, d.name(at.Inode.Path())
	d.w.FaultHappened(fault)
	switch fault {
	case TruncatedFile:
		size := d.pickWritten(fault, n)
		d.w.NoteFault("%s: %s has %d of its %d bytes", fault, name, size, n.Data.Size())
		n.Data.Truncate(size, nil)
		n.Data.Sync(content.Everything, d.Tree.Serial())
		d.Tree.Update(n)
	case CorruptFile:
		offset := d.pickWritten(fault, n)
		r := content.Range{From: offset, To: offset + 1}.Widen(d.Config.Sector).Meet(content.Range{To: n.Data.Size()})
		d.w.NoteFault("%s: %s of %s", fault, describeBytes(r), name)
		for offset := r.From; offset < r.To; offset++ {
			n.Data.FlipBit(offset, uint8(choice.Mix(uint64(offset))%8))
		}
	default:
		d.w.NoteFault("%s: %s", fault, name)
		d.Tree.Lose(at)
	}
	d.commit(d.Tree.Serial())
}

// pickWritten returns an offset in a file, before the zeros that it may have been allocated with.
func (d *Disk) pickWritten(label string, n *tree.Inode) int64 {
	return d.pick(label+": offset", max(n.Data.DataEnd(), 1))
}
