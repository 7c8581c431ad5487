package plain

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func writeAndRemove(t *testing.T, path string) {
	observeBoth()
	if err := errors.Join(os.WriteFile(path, nil, 0o666), os.Remove(path)); err != nil {
		t.Fatal(err)
	}
}

func TestFilesFixed(t *testing.T) { writeAndRemove(t, "fixed.txt") }

func TestFilesOwn(t *testing.T) {
	dir, err := os.MkdirTemp("", "own")
	if err != nil {
		t.Fatal(err)
	}
	writeAndRemove(t, filepath.Join(dir, "own.txt"))
	writeAndRemove(t, filepath.Join(t.TempDir(), "own.txt"))
}

func TestFilesLitter(t *testing.T) {
	observeBoth()
	_, err := os.CreateTemp("", "litter")
	if err := errors.Join(err, os.Mkdir(filepath.Join(os.TempDir(), "fixed"), 0o777)); err != nil {
		t.Fatal(err)
	}
}

func TestSkipLeavesAFile(t *testing.T) {
	if _, err := os.Stat("left.txt"); err == nil {
		t.Fatal("the file is there already")
	}
	if err := os.WriteFile("left.txt", nil, 0o666); err != nil {
		t.Fatal(err)
	}
}

func TestFilesAside(t *testing.T) {
	aside := filepath.Join(t.TempDir(), "settings")
	if err := os.Rename("settings", aside); err != nil {
		t.Fatal(err)
	}
	t.Skip("and nothing moves it back")
}
