package netsim

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// fileID tells socket files apart. Here they are empty regular files, known by their names.
type fileID struct{ device, name string }

func identify(path string) (fileID, error) {
	if _, err := os.Stat(path); err != nil {
		return fileID{}, syscall.ENOENT
	}
	return fileID{name: strings.ToLower(filepath.Clean(path))}, nil
}

func mayWrite(string) error { return nil }

func makeSocketFile(path string) error {
	f, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return errors.Unwrap(err)
	}
	return f.Close()
}
