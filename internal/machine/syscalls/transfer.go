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
	written, later, err := f.disk.Write(f.inode, p, at.offset)
	if err != nil {
		return 0, err
	}
	f.nextWrite = later
	if !at.given {
		f.offset = written.To
	}
	if f.flags&syscall.O_DSYNC != 0 { // O_SYNC includes it
		err = f.disk.Sync(f.inode, written)
	}
	return written.To - written.From, err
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
	}
	return vectors, total, nil
}

func (c *call) readVectors(at position) (int64, error) {
	vectors, total, err := c.vectors()
	if err != nil {
		return 0, err
	}
	data := make([]byte, total)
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
	data := make([]byte, 0, total)
	for _, v := range vectors {
		data = append(data, unsafe.Slice(v.Base, v.Len)...)
	}
	return c.file.write(data, at)
}

func (c *call) seek() (int64, error) {
	const seekData, seekHole = 3, 4 // no hole shows but the one at the end, which Linux allows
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
	return 0, f.disk.Allocate(f.inode, r.To, mode&keepSize != 0)
}

// fsync is fdatasync too: the two differ only in times and modes, which are always durable here.
func (c *call) fsync() (int64, error) {
	if c.file.flags&openPath != 0 {
		return 0, syscall.EBADF
	}
	return 0, c.file.disk.Sync(c.file.inode, content.Everything)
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
