package private

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"github.com/racelab/racelab/internal/build/twin"
)

// smallFile is the size up to which a file is compared, since two writes may be given the same time.
const smallFile = 1 << 20

// saved is a private file or folder as it was. A nil one is left alone.
type saved struct {
	info    fs.FileInfo
	entries map[string]*saved
	target  string // of a symbolic link
	twin    string // another name for the file, which someone may have open
	content string // a copy of its bytes
}

// backup makes saveds.
type backup struct {
	dir    string
	linked []fs.FileInfo // those that have a twin
	err    error
}

// save leaves alone what is in a folder, if shallow is set.
func (b *backup) save(path string, shallow bool) *saved {
	info, err := os.Lstat(path)
	if err != nil {
		return nil
	}
	s := &saved{info: info}
	switch {
	case info.IsDir():
		entries, err := os.ReadDir(path)
		if err != nil {
			return nil
		}
		s.entries = map[string]*saved{}
		for _, entry := range entries {
			if s.entries[entry.Name()] = nil; !shallow {
				s.entries[entry.Name()] = b.save(filepath.Join(path, entry.Name()), false)
			}
		}
	case info.Mode()&fs.ModeSymlink != 0:
		s.target, err = os.Readlink(path)
	default:
		s.twin = filepath.Join(b.dir, strconv.Itoa(len(b.linked)))
		b.linked = append(b.linked, info)
		if err = os.Link(path, s.twin); err == nil && info.Mode().IsRegular() {
			s.content = s.twin + ".copy"
			if err = copyBytes(path, s.content); errors.Is(err, fs.ErrPermission) {
				s.content, err = "", nil
			}
		}
	}
	b.err = errors.Join(b.err, err)
	return s
}

// restore puts back the same files, and not only the same bytes.
func (s *saved) restore(path string, trustTimes bool) error {
	if s == nil {
		return nil
	}
	now, err := os.Lstat(path)
	if err != nil || !s.isStill(path, now) {
		if err = twin.RemoveAll(path); err == nil {
			err = s.remake(path)
		}
		if err == nil {
			now, err = os.Lstat(path)
		}
	}
	if err != nil || s.target != "" {
		return err
	}
	touched := now.Mode() != s.info.Mode() || !now.ModTime().Equal(s.info.ModTime())
	if touched {
		_ = os.Chmod(path, 0o700) // what follows says if that mattered
	}
	switch {
	case s.info.IsDir():
		var removed bool
		removed, err = s.restoreEntries(path, trustTimes)
		touched = touched || removed
	case s.content == "", !touched && now.Size() == s.info.Size() && (trustTimes && now.Size() > smallFile || sameBytes(path, s.content)):
	default:
		touched, err = true, errors.Join(os.Chmod(path, 0o600), copyBytes(s.content, path))
	}
	if !touched || err != nil {
		return err
	}
	return errors.Join(os.Chmod(path, s.info.Mode()), os.Chtimes(path, s.info.ModTime(), s.info.ModTime()))
}

func (s *saved) isStill(path string, now fs.FileInfo) bool {
	if s.target != "" {
		target, _ := os.Readlink(path)
		return target == s.target
	}
	return s.info.IsDir() && now.IsDir() || s.info.Mode().Type() == now.Mode().Type() && os.SameFile(s.info, now)
}

func (s *saved) remake(path string) error {
	switch {
	case s.info.IsDir():
		return os.Mkdir(path, 0o700)
	case s.target != "":
		return os.Symlink(s.target, path)
	}
	return os.Link(s.twin, path)
}

func (s *saved) restoreEntries(dir string, trustTimes bool) (removed bool, err error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if _, known := s.entries[entry.Name()]; !known {
			removed, err = true, errors.Join(err, twin.RemoveAll(filepath.Join(dir, entry.Name())))
		}
	}
	for name, entry := range s.entries {
		err = errors.Join(err, entry.restore(filepath.Join(dir, name), trustTimes))
	}
	return removed, err
}

// copyBytes never makes a file shorter than it ends up, since it may be mapped.
func copyBytes(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	size, err := io.Copy(target, source)
	return errors.Join(err, target.Truncate(size), target.Close())
}

func sameBytes(a, b string) bool {
	first, errA := os.ReadFile(a)
	second, errB := os.ReadFile(b)
	return errA == nil && errB == nil && bytes.Equal(first, second)
}
