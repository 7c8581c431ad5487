//go:build linux && (amd64 || arm64)

package syscalls

import (
	"io"
	"syscall"
	"unsafe"

	"github.com/racelab/racelab/internal/machine/disk"
	"github.com/racelab/racelab/internal/machine/disk/content"
	"github.com/racelab/racelab/internal/machine/disk/tree"
)

// This file has the calls on a file's content.

// position is the offset that a call gives, or else the file's own.
type position struct {
	offset int64
	given  bool
}

func (c *call) at(i int) position { return position{c.long(i), true} }

func (f *openFile) read(p []byte, at position) (int64, error) {
	switch {
	case at.offset < 0:
		return 0, syscall.EINVAL
	case !f.readable():
		return 0, syscall.EBADF
	case f.inode.Type == tree.Folder:
		return 0, syscall.EISDIR
	case !at.given:
		at.offset = f.offset
	}
	if f.flags&syscall.O_DIRECT != 0 {
		if at.offset < f.inode.Data.Size() && !fitsDirect(p, at.offset) {
			return 0, syscall.EINVAL
		}
		f.inode.Data.Evict()
	}
	n, err := f.disk.Read(f.inode, p, at.offset)
	if !at.given {
		f.offset += int64(n)
	}
	return int64(n), err
}

func (f *openFile) write(p []byte, at position) (int64, error) {
	stopped := f.nextWrite
	f.nextWrite = nil
	switch {
	case at.offset < 0:
		return 0, syscall.EINVAL
	case !f.writable():
		return 0, syscall.EBADF
	case len(p) == 0 || stopped != nil:
		return 0, stopped
	case f.flags&syscall.O_APPEND != 0: // on Linux, even if an offset is given
		at.offset = disk.Append
	case !at.given:
		at.offset = f.offset
	}
	if f.flags&syscall.O_DIRECT != 0 && !fitsDirect(p, f.endOr(at.offset)) {
		return 0, syscall.EINVAL
	}
	written, later, err := f.disk.Write(f.inode, p, at.offset)
	if err != nil {
		return 0, err
	}
	f.nextWrite = later
	if !at.given {
		f.offset = written.To
	}
	if f.flags&syscall.O_DSYNC != 0 { // O_SYNC includes it
		err = f.sync(written, f.flags&syscall.O_SYNC != syscall.O_SYNC)
	}
	return written.To - written.From, err
}

func (f *openFile) endOr(offset int64) int64 {
	if offset == disk.Append {
		return f.inode.Data.Size()
	}
	return offset
}

// directUnit is the usual logical block of a device.
const directUnit = 512

// fitsDirect reports whether a buffer's address and length, and an offset, are aligned as O_DIRECT needs.
func fitsDirect(p []byte, offset int64) bool {
	return len(p) == 0 || (uintptr(unsafe.Pointer(&p[0]))|uintptr(len(p))|uintptr(offset))%directUnit == 0
}

// sync also reports, once, that a sync through another open file has failed.
func (f *openFile) sync(r content.Range, dataOnly bool) error {
	err := f.disk.Sync(f.inode, r, dataOnly)
	if f.failedSyncs != f.inode.FailedSyncs {
		f.failedSyncs, err = f.inode.FailedSyncs, syscall.EIO
	}
	return err
}

// vectors returns the buffers of readv and its like, and their total length.
func (c *call) vectors() (vectors []syscall.Iovec, total uint64, err error) {
	const mostVectors = 1024
	if c.Args[2] > mostVectors {
		return nil, 0, syscall.EINVAL
	}
	if c.Args[2] > 0 {
		vectors = unsafe.Slice(pointee[syscall.Iovec](c, 1), c.Args[2])
	}
	for _, v := range vectors {
		total += v.Len
		if c.file != nil && c.file.flags&syscall.O_DIRECT != 0 && !fitsDirect(unsafe.Slice(v.Base, v.Len), 0) {
			return nil, 0, syscall.EINVAL
		}
	}
	return vectors, total, nil
}

// alignedBuffer stands in for the vectors of a call, which may be direct.
func alignedBuffer(length uint64) []byte {
	data := make([]byte, length+directUnit)
	return data[-uintptr(unsafe.Pointer(&data[0]))%directUnit:][:length]
}

func (c *call) readVectors(at position) (int64, error) {
	vectors, total, err := c.vectors()
	if err != nil {
		return 0, err
	}
	data := alignedBuffer(total)
	n, err := c.file.read(data, at)
	data = data[:n]
	for _, v := range vectors {
		data = data[copy(unsafe.Slice(v.Base, v.Len), data):]
	}
	return n, err
}

func (c *call) writeVectors(at position) (int64, error) {
	vectors, total, err := c.vectors()
	if err != nil {
		return 0, err
	}
	data := alignedBuffer(total)[:0]
	for _, v := range vectors {
		data = append(data, unsafe.Slice(v.Base, v.Len)...)
	}
	return c.file.write(data, at)
}

const seekData, seekHole = 3, 4

// seek shows no hole but the one at the end, which Linux allows.
func (c *call) seek() (int64, error) {
	f, offset, size := c.file, c.long(1), c.file.inode.Data.Size()
	switch whence := c.int(2); whence {
	case io.SeekStart:
	case io.SeekCurrent:
		offset += f.offset
	case io.SeekEnd:
		offset += size
	case seekData, seekHole:
		if offset < 0 || offset >= size {
			return 0, syscall.ENXIO
		}
		if whence == seekHole {
			offset = size
		}
	default:
		return 0, syscall.EINVAL
	}
	if offset < 0 || offset > disk.MaxFileSize {
		return 0, syscall.EINVAL
	}
	f.offset = offset
	if offset == 0 {
		f.listing = nil
	}
	return offset, nil
}

func (c *call) ftruncate() (int64, error) {
	if c.long(1) < 0 || !c.file.writable() {
		return 0, syscall.EINVAL
	}
	return 0, c.file.disk.Truncate(c.file.inode, c.long(1))
}

func (c *call) truncate() (int64, error) {
	if c.long(1) < 0 {
		return 0, syscall.EINVAL
	}
	t := c.targets[0]
	n, err := t.find(0)
	switch {
	case err != nil:
		return 0, err
	case n.Type == tree.Folder:
		return 0, syscall.EISDIR
	case !t.disk.Tree.Allows(n, tree.MayWrite):
		return 0, syscall.EACCES
	}
	return 0, t.disk.Truncate(n, c.long(1))
}

func (c *call) fallocate() (int64, error) {
	const keepSize, punchHole, zeroRange = 0x1, 0x2, 0x10
	f, mode, offset, length := c.file, c.int(1), c.long(2), c.long(3)
	r := content.Range{From: offset, To: offset + length}
	switch {
	case offset < 0 || length <= 0:
		return 0, syscall.EINVAL
	case mode&^keepSize != 0 && mode&^keepSize != zeroRange && mode != punchHole|keepSize:
		return 0, syscall.EOPNOTSUPP
	case !f.writable():
		return 0, syscall.EBADF
	case offset > disk.MaxFileSize-length:
		return 0, syscall.EFBIG
	case mode&(punchHole|zeroRange) != 0:
		f.disk.Zero(f.inode, r)
	}
	if mode&punchHole != 0 {
		return 0, nil
	}
	return 0, f.disk.Allocate(f.inode, r, mode&keepSize != 0)
}

// fsync is fdatasync too.
func (c *call) fsync() (int64, error) {
	if c.file.flags&openPath != 0 {
		return 0, syscall.EBADF
	}
	return 0, c.file.sync(content.Everything, c.Trap == syscall.SYS_FDATASYNC)
}

func (c *call) fadvise() (int64, error) {
	const dontNeed = 4
	if c.int(3) == dontNeed {
		c.file.inode.Data.Evict()
	}
	return 0, nil
}

func (c *call) syncfs() (int64, error) {
	c.file.disk.SyncAll()
	return 0, nil
}

func (c *call) sync() (int64, error) {
	for _, m := range c.k.mounts.All() {
		m.On(c.k.hosts.Here()).SyncAll()
	}
	return 0, nil
}
