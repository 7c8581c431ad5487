package layer

import (
	"io"
	"io/fs"
	"slices"
	"syscall"
)

// checkpoint is what each run starts from. Package private looks after the files themselves.
type checkpoint struct {
	state
	dir    string
	held   []held
	kept   map[fileID]bool // private files that have been given one more name, to be put back by
	stores bool            // some private file can change without a system call

	unseenBefore int64 // state.unseenSince, for when the runs are over
}

// held is a descriptor that was open before the runs.
type held struct {
	fd     int
	id     fileID
	path   string
	offset int64
}

// Checkpoint notes the layer as it is. It calls save, which returns the files that it has given another
// name, and tells it whether C code or a live subprocess may have temporary files in use.
func (l *Layer) Checkpoint(save func(tempIsInUse bool) []fs.FileInfo) {
	l.lock()
	defer l.unlock()
	l.lookForC()
	l.startUp.isOver = true
	c := &checkpoint{dir: l.dir, kept: map[fileID]bool{}, unseenBefore: l.unseenSince}
	l.unseenSince = 0
	c.state = l.clone()
	for id, fds := range l.descriptors() {
		for _, fd := range fds {
			offset, err := syscall.Seek(fd, 0, io.SeekCurrent)
			if path := PathOf(fd); err == nil && (l.isPrivate(path) || flagsOf(fd)&syscall.O_ACCMODE == syscall.O_RDONLY) {
				c.held = append(c.held, held{fd, id, path, offset})
			}
		}
	}
	c.stores = slices.ContainsFunc(sharedMappings(), func(m mapping) bool { return m.writable && l.isPrivate(m.path) })
	for _, info := range save(l.startUp.calledC || hasChildren()) {
		c.kept[idOf(info.Sys().(*syscall.Stat_t))] = true
	}
	l.saved, l.touched = c, false
}

// Rollback returns to the checkpoint. It calls restore if the files may have changed, and tells it
// whether their times can be trusted. If rewind is set, what was open then is read from the same place again.
func (l *Layer) Rollback(rewind bool, restore func(trustTimes bool)) {
	l.lock()
	defer l.unlock()
	c := l.saved
	for _, h := range c.held {
		now := identify(h.fd)
		if o, isCopy := l.origins[now]; isCopy && o.id == h.id && l.reopen(h.fd, h.path) == nil {
			now = h.id
		}
		if rewind && now == h.id {
			_, _ = syscall.Seek(h.fd, h.offset, io.SeekStart)
		}
	}
	if l.touched || c.stores {
		restore(!c.stores)
		l.state = c.clone()
		clear(l.listings)
	}
	l.dir, l.lent, l.touched = c.dir, nil, false
}

// Release forgets the checkpoint.
func (l *Layer) Release() {
	l.lock()
	defer l.unlock()
	l.unseenSince, l.saved = l.saved.unseenBefore, nil
}
