package netsim

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"syscall"
)

// A Unix socket's file is an ordinary entry in the file system that the program
// sees, so it can be listed, renamed, removed and left behind. As in Linux, a
// dial finds the listener by the file that a name leads to, and not by the name.
//
// Hosts may see one file system where real machines would each have their own.
// So several may bind one path: they share the file, and each reaches its own listener.

// socketFile is a file that one host has bound.
type socketFile struct {
	host     *host
	path     string // absolute
	id       fileID
	listener *listener // nil if a dialler bound it
}

func (f *socketFile) listening() bool { return f.listener != nil && !f.listener.closed }

// asProgram calls f with the absolute form of name, from inside an operation, as
// if the program had. Its node's directory and disk apply, and others may run meanwhile.
func (n *Network) asProgram(name string, f func(path string) error) error {
	n.w.Leave()
	defer n.w.Enter()
	if !filepath.IsAbs(name) {
		dir, err := os.Getwd()
		if err != nil {
			return err
		}
		name = dir + string(filepath.Separator) + name // cleaning would misread ".." after a link
	}
	return f(name)
}

func (n *Network) createFile(h *host, name string) (*socketFile, error) {
	file := &socketFile{host: h}
	var existed bool
	err := n.asProgram(name, func(path string) (err error) {
		file.path = path
		err = makeSocketFile(path)
		existed = errors.Is(err, os.ErrExist)
		if err == nil || existed {
			file.id, _ = identify(path) // it is gone only if another goroutine was quick to remove it
			return nil
		}
		return err
	})
	switch {
	case err != nil:
		return nil, err
	case !existed:
		n.replaceFiles(file)
	case n.fileOf(h, file.id) != nil || !slices.ContainsFunc(n.files, file.sameAs):
		return nil, syscall.EADDRINUSE
	}
	n.files = append(n.files, file)
	return file, nil
}

func (f *socketFile) sameAs(other *socketFile) bool { return f.id == other.id && f.id != fileID{} }

// replaceFiles brings the records up to date with a new file.
func (n *Network) replaceFiles(created *socketFile) {
	n.files = slices.DeleteFunc(n.files, func(f *socketFile) bool {
		if f.host != created.host && f.path == created.path && f.id.device == created.id.device && f.listening() {
			f.id = created.id // on its own machine, it would still have its file
			return false
		}
		return f.sameAs(created) // a file system gives a removed file's number to another
	})
}

// fileOf returns the latest record that h has of a file, or nil.
func (n *Network) fileOf(h *host, id fileID) *socketFile {
	for _, f := range slices.Backward(n.files) {
		if f.host == h && f.id == id && id != (fileID{}) {
			return f
		}
	}
	return nil
}

func (n *Network) listenerAtFile(h *host, name string) (*listener, error) {
	var id fileID
	err := n.asProgram(name, func(path string) (err error) {
		if id, err = identify(path); err != nil {
			return err
		}
		return mayWrite(path)
	})
	if f := n.fileOf(h, id); err == nil && f != nil {
		return f.listener, nil
	}
	return nil, err
}

// unlink is what package net does at the first Close: it removes whatever now has the listener's name.
func (l *listener) unlink() {
	own := l.file
	l.file = nil
	if own == nil || l.closed || l.keepsFile {
		return
	}
	n := l.net
	if slices.ContainsFunc(n.files, func(f *socketFile) bool { return f.host != own.host && f.sameAs(own) && f.listening() }) {
		n.files = slices.DeleteFunc(n.files, func(f *socketFile) bool { return f == own })
		return
	}
	_ = n.asProgram(l.local.path, syscall.Unlink) // package net ignores this error too
}

// removeFiles removes those that the run has left, which would be in the next one's way.
func (n *Network) removeFiles() {
	for _, f := range n.files {
		if id, _ := identify(f.path); f.sameAs(&socketFile{id: id}) {
			_ = syscall.Unlink(f.path) // the next run reports a file that is still there
		}
	}
}
