package twin

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"
)

// The cache's folders. Nothing else under its root is ever touched, since
// RACELAB_CACHE may name a directory that holds other things.
const (
	twinsDir    = "racelab-twins"    // a folder per instrumented binary
	overlaysDir = "racelab-overlays" // a folder per set of patched files
	gorootsDir  = "racelab-goroots"  // links to downloaded toolchains
	locksDir    = "racelab-locks"

	// CorpusDir has a folder per package, where simrun keeps the best runs of its searches.
	CorpusDir = "racelab-corpus"
)

var cacheFolders = []string{twinsDir, overlaysDir, gorootsDir, locksDir, CorpusDir}

const (
	defaultLimitMB = 1024
	// trimGrace spares an entry that a process may be about to build with or start.
	trimGrace = time.Minute
)

type cache struct{ root string }

// CacheDir returns the cache's root: RACELAB_CACHE, or racelab under the user's cache directory.
func CacheDir() (string, error) {
	if dir := os.Getenv("RACELAB_CACHE"); dir != "" {
		// go test runs each package in its own directory.
		if !filepath.IsAbs(dir) {
			return "", fmt.Errorf("RACELAB_CACHE is %q; it must be an absolute path", dir)
		}
		return filepath.Clean(dir), nil
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("there is no cache directory (%w); set RACELAB_CACHE to a writable one", err)
	}
	return filepath.Join(dir, "racelab"), nil
}

// CacheLimit returns the size in bytes that the cache trims itself to.
func CacheLimit() (int64, error) {
	value := os.Getenv("RACELAB_CACHE_MB")
	if value == "" {
		return defaultLimitMB << 20, nil
	}
	mb, err := strconv.ParseInt(value, 10, 32)
	if err != nil || mb < 1 {
		return 0, fmt.Errorf("RACELAB_CACHE_MB is %q; it must be a positive number of megabytes", value)
	}
	return mb << 20, nil
}

// CacheSize returns the bytes that the cache holds.
func CacheSize() (int64, error) {
	root, err := CacheDir()
	if err != nil {
		return 0, err
	}
	var total int64
	for _, e := range (cache{root}).entries() {
		total += e.size
	}
	return total, nil
}

// Clean empties the cache, but for binaries that are running, and returns the bytes freed.
func Clean() (int64, error) {
	root, err := CacheDir()
	if err != nil {
		return 0, err
	}
	var freed int64
	var errs []error
	for _, e := range (cache{root}).entries() {
		if e.running() {
			continue
		}
		if err := os.RemoveAll(e.path); err != nil {
			errs = append(errs, err)
			continue
		}
		freed += e.size
	}
	return freed, errors.Join(errs...)
}

// openCache returns the cache, having seen that it can be written.
func openCache() (cache, error) {
	root, err := CacheDir()
	if err != nil {
		return cache{}, err
	}
	if _, err := CacheLimit(); err != nil {
		return cache{}, err
	}
	c := cache{root}
	for _, folder := range cacheFolders {
		if err := os.MkdirAll(c.path(folder), 0o777); err != nil {
			return cache{}, c.unusable(err)
		}
	}
	probe, err := os.CreateTemp(c.path(locksDir), "probe")
	if err == nil {
		err = errors.Join(probe.Close(), os.Remove(probe.Name()))
	}
	if err != nil {
		return cache{}, c.unusable(err)
	}
	return c, nil
}

func (c cache) path(parts ...string) string {
	return filepath.Join(c.root, filepath.Join(parts...))
}

func (c cache) unusable(err error) error {
	return fmt.Errorf("cannot write to the cache %s (%w); set RACELAB_CACHE to a writable directory", c.root, err)
}

// lock waits until no other process holds the lock for key. Keys share 256
// files per kind, so that locks need no trimming.
func (c cache) lock(ctx context.Context, kind, key string) (unlock func(), err error) {
	for {
		unlock, err := tryLock(c.path(locksDir, kind+"-"+key[:2]))
		if err != nil {
			return nil, c.unusable(err)
		}
		if unlock != nil {
			return unlock, nil
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(50 * time.Millisecond):
		}
	}
}

type cacheEntry struct {
	path string
	used time.Time
	size int64
}

func (e cacheEntry) running() bool {
	binaries, _ := os.ReadDir(filepath.Join(e.path, binDir))
	return filepath.Base(filepath.Dir(e.path)) == twinsDir && slices.ContainsFunc(binaries, func(f fs.DirEntry) bool {
		return pinned(filepath.Join(e.path, binDir, f.Name()))
	})
}

// entries lists the cache, least recently used first. What vanishes meanwhile is left out.
func (c cache) entries() (entries []cacheEntry) {
	for _, folder := range []string{twinsDir, overlaysDir, gorootsDir, CorpusDir} {
		children, _ := os.ReadDir(c.path(folder))
		for _, child := range children {
			info, err := child.Info()
			if err != nil {
				continue
			}
			e := cacheEntry{path: c.path(folder, child.Name()), used: info.ModTime()}
			_ = filepath.WalkDir(e.path, func(_ string, d fs.DirEntry, err error) error {
				if err == nil && d.Type().IsRegular() {
					if info, err := d.Info(); err == nil {
						e.size += info.Size()
					}
				}
				return nil
			})
			entries = append(entries, e)
		}
	}
	slices.SortFunc(entries, func(a, b cacheEntry) int { return a.used.Compare(b.used) })
	return entries
}

// trim drops the least recently used entries until the rest fit the limit.
func (c cache) trim() {
	limit, err := CacheLimit()
	if err != nil {
		return
	}
	entries := c.entries()
	var total int64
	for _, e := range entries {
		total += e.size
	}
	for _, e := range entries {
		if total <= limit || time.Since(e.used) < trimGrace {
			return
		}
		if e.size > 0 && !e.running() && os.RemoveAll(e.path) == nil {
			total -= e.size
		}
	}
}

// markUsed may fail: a read-only cache still serves what it has.
func markUsed(entry string) {
	now := time.Now()
	_ = os.Chtimes(entry, now, now)
}

// ensureFile gives path the content data, in one step as readers see it.
func ensureFile(path string, data []byte) error {
	if old, err := os.ReadFile(path); err == nil && bytes.Equal(old, data) {
		return nil
	}
	temp, err := os.CreateTemp(filepath.Dir(path), "partial")
	if err != nil {
		return err
	}
	_, err = temp.Write(data)
	if err = errors.Join(err, temp.Chmod(0o644), temp.Close()); err == nil {
		err = os.Rename(temp.Name(), path)
	}
	if err != nil {
		_ = os.Remove(temp.Name())
	}
	return err
}

// digest names a list of strings.
func digest(parts ...string) string {
	h := sha256.New()
	for _, part := range parts {
		_, _ = fmt.Fprintf(h, "%d:%s", len(part), part)
	}
	return hex.EncodeToString(h.Sum(nil)[:12])
}
