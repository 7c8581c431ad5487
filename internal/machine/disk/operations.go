package disk

import (
	"slices"
	"sort"
	"syscall"

	"github.com/racelab/racelab/internal/machine/disk/content"
	"github.com/racelab/racelab/internal/machine/disk/tree"
)

// Free returns the bytes by which files can still grow.
func (d *Disk) Free() int64 { return max(d.Config.Capacity-d.Tree.Used(), 0) }

// Read fills p, or as much of it as the file has.
func (d *Disk) Read(n *tree.Inode, p []byte, offset int64) (int, error) {
	d.delay(false)
	if len(p) > 0 {
		n.Access()
	}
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
	d.delay(false)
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
	d.Tree.Update(n)
	return content.Range{From: offset, To: offset + length}, later, nil
}

// shorten returns how much of a write gets through, and the error that stops the rest.
func (d *Disk) shorten(n *tree.Inode, offset, length int64) (int64, error) {
	lacks := func(length int64) int64 { return n.Data.Lacks(content.Range{From: offset, To: offset + length}) }
	need := lacks(length)
	if need > d.Free() {
		d.happened(Full, n)
		return int64(sort.Search(int(length), func(fits int) bool { return lacks(int64(fits)+1) > d.Free() })), syscall.ENOSPC
	}
	if need > 0 {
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

// Truncate sets a file's size. What it adds is a hole, and takes no room.
func (d *Disk) Truncate(n *tree.Inode, size int64) error {
	if size > MaxFileSize {
		return syscall.EFBIG
	}
	n.Data.Truncate(size, d.Caller())
	d.reshaped(n)
	return nil
}

// Allocate is fallocate: it reserves room for a range, and extends the file to its end unless keepSize is set.
func (d *Disk) Allocate(n *tree.Inode, r content.Range, keepSize bool) error {
	switch need := n.Data.Lacks(r); {
	case need > d.Free():
		d.happened(Full, n)
		return syscall.ENOSPC
	case need > 0 && d.inject(Full, 1, n) != 0:
		return syscall.ENOSPC
	}
	n.Data.Reserve(r)
	if !keepSize && r.To > n.Data.Size() {
		n.Data.Truncate(r.To, d.Caller())
	}
	d.reshaped(n)
	return nil
}

// Zero makes a hole in a file.
func (d *Disk) Zero(n *tree.Inode, r content.Range) {
	n.Data.Zero(r, d.Caller())
	d.reshaped(n)
}

func (d *Disk) reshaped(n *tree.Inode) {
	d.Tree.Reshaped(n)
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

// Sync makes a folder's entries durable, or a file's size and a range of its bytes, as they are
// when it begins. With dataOnly it is fdatasync.
func (d *Disk) Sync(n *tree.Inode, r content.Range, dataOnly bool) error {
	n.Data.NoticeStores(r)
	upTo, needs := d.Tree.Serial(), n.SyncNeeds
	switch {
	case n.Type == tree.Folder:
		needs = upTo
	case dataOnly:
		needs = n.DataSyncNeeds
	}
	d.delay(true)
	if form := d.inject(FailedSync, staysCached, n); form != 0 {
		d.failSync(n, form)
		return syscall.EIO
	}
	n.Data.Sync(r, upTo)
	d.Tree.Update(n)
	d.Tree.SyncNames(n, upTo)
	d.commit(needs)
	return nil
}

// SyncAll makes the whole disk durable.
func (d *Disk) SyncAll() {
	for _, n := range slices.Clone(d.Tree.Dirty()) {
		n.Data.NoticeStores(content.Everything)
		n.Data.Sync(content.Everything, d.Tree.Serial())
		d.Tree.Update(n)
	}
	d.Tree.SyncNames(nil, d.Tree.Serial())
	d.committed = d.Tree.Serial()
}
