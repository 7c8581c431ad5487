package private

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// whyNotOwn returns "" if a path leads into one of a run's own folders, or to a device that discards or shows
// what it is given. It is for the systems that have no layer.
func whyNotOwn(path string, own []string) string {
	if strings.EqualFold(path, os.DevNull) || slices.Contains([]string{"/dev/stdout", "/dev/stderr", "/dev/tty"}, path) {
		return ""
	}
	resolved := resolve(path, 0)
	for _, dir := range own {
		if rel, err := filepath.Rel(dir, resolved); err == nil && filepath.IsLocal(rel) {
			return ""
		}
	}
	return fmt.Sprintf("it changes %s, and only on Linux can a run's changes outside its temporary folder be kept from your files", resolved)
}

// resolve follows symbolic links, even to files that are yet to be made.
func resolve(path string, links int) string {
	const mostLinks = 40
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path, _ = filepath.Abs(resolved)
		return path
	}
	dir, name := filepath.Split(strings.TrimRight(filepath.FromSlash(path), string(filepath.Separator)))
	if name == "" || dir == "" && name == "." {
		return path
	}
	dir = resolve(cmp.Or(dir, "."), links)
	target, err := os.Readlink(filepath.Join(dir, name))
	switch {
	case err != nil || links == mostLinks:
		return filepath.Join(dir, name)
	case filepath.IsAbs(target):
		return resolve(target, links+1)
	}
	return resolve(dir+string(filepath.Separator)+target, links+1)
}
