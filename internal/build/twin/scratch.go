package twin

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

// A process keeps its temporary files in a folder of the cache, so that nothing is left
// in the user's own if it is killed. It holds a lock on the folder, and any later process
// removes one whose lock is free.

const (
	scratchDir = "racelab-tmp"

	// EnvScratch names the root of those folders. It keeps children with their parent, although TestMain may have changed HOME.
	EnvScratch = "RACELAB_SCRATCH"

	lockSuffix = ".lock"

	// abandonedAfter is the age at which a folder that has no lock is removed.
	abandonedAfter = 24 * time.Hour
)

// SharedTemp is the user's temporary folder, for files that are to outlast the process.
var SharedTemp = os.TempDir()

// scratchRoot returns the folder that holds each process's. It has no symbolic links.
func scratchRoot() string {
	root := os.Getenv(EnvScratch)
	if cache, err := CacheDir(); root == "" && err == nil {
		root = filepath.Join(cache, scratchDir)
	}
	if root == "" || os.MkdirAll(root, 0o700) != nil { // a binary that 'simrun build' made needs no cache
		root = filepath.Join(SharedTemp, fmt.Sprint(scratchDir, "-", os.Getuid()))
		_ = os.Mkdir(root, 0o700) // Scratch says if there is none
	}
	if resolved, err := filepath.EvalSymlinks(root); err == nil {
		root = resolved
	}
	return root
}

var scratch struct {
	sync.Mutex
	dir    string
	unlock func() // keeps the lock's file from being collected
}

// Scratch returns the process's folder. It takes the first free number, so a lone replay sees the same paths each time.
func Scratch() (string, error) {
	scratch.Lock()
	defer scratch.Unlock()
	if _, err := os.Stat(scratch.dir); err == nil {
		return scratch.dir, nil
	}
	root := scratchRoot()
	SweepScratch()
	for number := 0; ; number++ {
		dir := filepath.Join(root, fmt.Sprintf("%04d", number))
		unlock, err := tryLock(dir + lockSuffix)
		if unlock != nil {
			if err = os.Mkdir(dir, 0o700); err == nil {
				scratch.dir, scratch.unlock = dir, unlock
				return dir, nil
			}
			unlock()
		}
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return "", cache{root}.unusable(err)
		}
	}
}

// MkdirScratch is os.MkdirTemp in the process's folder.
func MkdirScratch(pattern string) (string, error) {
	dir, err := Scratch()
	if err != nil {
		return "", err
	}
	return os.MkdirTemp(dir, pattern)
}

// SweepScratch removes the folders of processes that have ended. What it cannot is left for the next.
func SweepScratch() {
	root := scratchRoot()
	entries, _ := os.ReadDir(root)
	for _, entry := range entries {
		dir := filepath.Join(root, entry.Name())
		info, err := entry.Info()
		if err != nil || !entry.IsDir() {
			continue
		}
		isOld := time.Since(info.ModTime()) > abandonedAfter
		if _, err := os.Lstat(dir + lockSuffix); err != nil {
			if isOld && strings.HasPrefix(entry.Name(), RunFolderPrefix) {
				_ = RemoveAll(dir)
			}
		} else if unlock, _ := tryLock(dir + lockSuffix); unlock != nil {
			if isOld || locksWork(dir+lockSuffix) {
				_ = RemoveAll(dir)
			}
			unlock()
		}
	}
}

// RunFolderPrefix begins the name of the folder that holds one run's t.TempDirs.
const RunFolderPrefix = "simtmp-"

// locksWork reports whether a lock that the caller holds keeps others out.
func locksWork(path string) bool {
	unlock, err := tryLock(path)
	if unlock != nil {
		unlock()
	}
	return unlock == nil && err == nil
}

// TempEnv returns the variables that send the temporary files of the go command, and of its tools, to the process's folder.
func TempEnv() []string {
	dir, err := Scratch()
	if err != nil {
		return nil // the build reports an unusable cache
	}
	return []string{"TMPDIR=" + dir, "GOTMPDIR=" + dir, "TMP=" + dir}
}

// RemoveAll is os.RemoveAll for a tree in which a test may have made folders read-only.
func RemoveAll(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	_ = filepath.WalkDir(path, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(path)
}
