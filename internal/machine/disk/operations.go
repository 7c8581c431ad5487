package disk

import (
	"slices"
	"syscall"

	"github.com/racelab/racelab/internal/engine/site"
	"github.com/racelab/racelab/internal/machine/disk/content"
	"github.com/racelab/racelab/internal/machine/disk/tree"
)

// Caller returns the running goroutine's calls, if a report may need them.
func (d *Disk) Caller() site.Stack {
	if d.w.Observed() {
		return site.Here()
	}
	return nil
}

// Free returns the bytes by which files can still grow.
func (d *Disk) Free() int64 { return max(d.Config.Capacity-d.Tree.Used(), 0) }

// Read fills p, or as much of it as the file has.
func (d *Disk) Read(n *tree.Inode, p []byte, offset int64) (int, error) {
	d.delay()
	r := content.Range{From: offset, To: min(offset+int64(len(p)), n.Data.Size())}
	if r.Empty() {
		return 0, nil
	}
	if d.inject(ReadError, 1, n) != 0 {
		return 0, syscall.EIO
	}
	d.Expose(n, r)
	return n.Data.Read(p, offset), nil
}

// Append as the offset of a Write is the end of the file.
const Append = -1

// Write stores p, or a first part of it, and returns the range. As with the
// system call, the reason for a short write may come only with the next: later is that error.
func (d *Disk) Write(n *tree.Inode, p []byte, offset int64) (written content.Range, later, err error) {
	d.delay()
	if offset == Append {
		offset = n.Data.Size()
	}
	length := int64(len(p))
	if offset > MaxFileSize-length {
		return written, nil, syscall.EFBIG
	}
	length, later = d.shorten(n, offset, length)
	if length == 0 {
		return written, nil, later
	}
	n.Data.Write(p[:length], offset, d.Caller())
	d.modified(n)
	return content.Range{From: offset, To: offset + length}, later, nil
}

// shorten returns how much of a write gets through, and the error that stops the rest.
func (d *Disk) shorten(n *tree.Inode, offset, length int64) (int64, error) {
	size := n.Data.Size()
	if room := size + d.Free() - offset; room < length {
		d.happened(Full, n)
		return max(room, 0), syscall.ENOSPC
	}
	if offset+length > size {
		if form := d.inject(Full, 2, n); form != 0 {
			return length / 2 * int64(form-1), syscall.ENOSPC
		}
	}
	if form := d.inject(WriteError, 2, n); form != 0 {
		return length / 2 * int64(form-1), syscall.EIO
	}
	if form := d.inject(ShortWrite, uint64(length-1), n); form != 0 {
		return int64(form), nil
	}
	return length, nil
}

// Truncate sets a file's size.
func (d *Disk) Truncate(n *tree.Inode, size int64) error {
	if size > MaxFileSize {
		return syscall.EFBIG
	}
	if size-n.Data.Size() > d.Free() {
		d.happened(Full, n)
		return syscall.ENOSPC
	}
	n.Data.Truncate(size, d.Caller())
	d.modified(n)
	return nil
}

// Allocate is fallocate: it finds room for a file to reach an offset, and extends it unless keepSize is set.
func (d *Disk) Allocate(n *tree.Inode, end int64, keepSize bool) error {
	growth := end - n.Data.Size()
	switch {
	case growth <= 0:
		return nil
	case growth > d.Free():
		d.happened(Full, n)
		return syscall.ENOSPC
	case d.inject(Full, 1, n) != 0:
		return syscall.ENOSPC
	case keepSize:
		return nil
	}
	return d.Truncate(n, end)
}

// Zero makes a hole in a file.
func (d *Disk) Zero(n *tree.Inode, r content.Range) {
	n.Data.Zero(r, d.Caller())
	d.modified(n)
}

func (d *Disk) modified(n *tree.Inode) {
	n.Touch()
	d.Tree.Update(n)
}

// Add gives an inode a name.
func (d *Disk) Add(at tree.Place, n *tree.Inode) error {
	if err := d.Tree.MayAdd(at, n.Type); err != nil {
		return err
	}
	if d.inject(Full, 1, at.Folder) != 0 {
		return syscall.ENOSPC
	}
	d.Tree.Add(at, n, d.Caller())
	return nil
}

// Rename moves what is at one place to another.
func (d *Disk) Rename(from, to tree.Place) error {
	err := d.Tree.Rename(from, to, d.Caller())
	if err == nil && d.Config.Ext4 && to.Inode != nil { // ext4's auto_da_alloc
		d.syncData(from.Inode, content.Everything)
	}
	return err
}

// Sync makes a folder's entries durable, or a file's size and a range of its bytes.
func (d *Disk) Sync(n *tree.Inode, r content.Range) error {
	d.delay()
	if d.inject(FailedSync, 1, n) != 0 {
		d.dropUnsynced(n)
		return syscall.EIO
	}
	d.syncData(n, r)
	d.Tree.SyncFolder(n)
	if d.Config.Ext4 { // there is one journal, and this commits it
		d.Tree.SyncNames()
	}
	return nil
}

// SyncAll makes the whole disk durable.
func (d *Disk) SyncAll() {
	for _, n := range slices.Clone(d.Tree.Dirty()) {
		d.syncData(n, content.Everything)
	}
	d.Tree.SyncNames()
}

func (d *Disk) syncData(n *tree.Inode, r content.Range) {
	n.Data.Sync(r)
	d.Tree.Update(n)
}
