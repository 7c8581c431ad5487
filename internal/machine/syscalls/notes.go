//go:build linux && (amd64 || arm64)

package syscalls

import (
	"cmp"
	"path"
	"strings"
	"syscall"

	"github.com/racelab/racelab/internal/machine/disk"
	"github.com/racelab/racelab/internal/machine/disk/tree"
	"github.com/racelab/racelab/internal/model/trace"
)

// noteFile tells the trace which file a disk's call is about. It comes before the call,
// which may never return. The function that it returns adds the outcome.
func (c *call) noteFile() func() {
	noted := &trace.FileCall{Name: c.row.name, Syncs: strings.Contains(c.row.name, "sync")}
	var on *disk.Disk
	var file *tree.Inode
	descriptors := c.row.descriptors
	if c.Trap == syscall.SYS_MMAP {
		descriptors = []int{4}
	}
	for _, i := range descriptors {
		if f := c.k.fileOf(c.Args[i]); f != nil && on == nil {
			on, file, noted.Path, noted.Folder = f.disk, f.inode, f.path(), f.inode.Type == tree.Folder
		}
	}
	for _, t := range c.targets {
		if t.disk == nil {
			continue
		}
		if name := cmp.Or(t.above, path.Join(t.disk.Tree.Dir, t.from.Path(), t.rest)); on == nil {
			on, noted.Path = t.disk, name
		} else {
			noted.To = name
		}
	}
	if on == nil {
		return func() {}
	}
	end := on.BeginCall(noted, file)
	return func() {
		c.noteOutcome(noted)
		end()
	}
}

func (c *call) noteOutcome(noted *trace.FileCall) {
	transfers := strings.Contains(noted.Name, "read") || strings.Contains(noted.Name, "write")
	switch {
	case c.Errno != 0:
		noted.Error, noted.Changes = syscall.Errno(c.Errno).Error(), false
	case c.Done && transfers:
		noted.Bytes = int(c.Result)
	}
}
