package layer

import (
	"os"
	"path"
	"strconv"
	"strings"
	"syscall"
)

const (
	// WorkingDirectory is AT_FDCWD.
	WorkingDirectory = -100

	mostLinks = 40 // that Linux follows in one path
	deleted   = " (deleted)"

	mayExecute, mayWrite, mayRead = 1, 2, 4
)

// DescriptorLink returns the path that leads to whatever a descriptor has open.
func DescriptorLink(fd int) string { return "/proc/self/fd/" + strconv.Itoa(fd) }

// PathOf returns the kernel's name for what a descriptor has open, or "".
func PathOf(fd int) string {
	name, _ := os.Readlink(DescriptorLink(fd))
	return name
}

// walked is the end of a path.
type walked struct {
	place
	slash bool   // it ends in one, and so must be a folder
	dots  string // its last name, if that is "." or ".."
}

// start returns the folder from which a name is walked, and the rest of the name.
func (l *Layer) start(folder int, name string) (dir, rest string, err error) {
	switch {
	case name[0] == '/':
		name = l.Shown(name)
		if dir := l.ownFolder(name); len(name) > len(dir)+1 && dir != "" {
			return dir, name[len(dir):], nil
		}
		return "/", name, nil
	case folder == WorkingDirectory && l.dir == "":
		return "", "", syscall.ENOENT
	case folder == WorkingDirectory:
		return l.dir, name, nil
	}
	var st syscall.Stat_t
	if err := syscall.Fstat(folder, &st); err != nil {
		return "", "", err
	}
	if kindOf(&st) != syscall.S_IFDIR {
		return "", "", syscall.ENOTDIR
	}
	dir = l.Shown(PathOf(folder))
	first, rest, _ := strings.Cut(name, "/")
	switch {
	case dir == "":
		return "", "", Refusal("it uses a folder whose path /proc/self/fd does not give")
	case st.Nlink > 0:
		return dir, name, nil
	case first == "..":
		return path.Dir(dir), "./" + rest, nil
	}
	return "", "", errRemovedFolder
}

// errRemovedFolder says that a name starts from a folder in which nothing can be found or made.
var errRemovedFolder = Refusal("")

// walk resolves a name as the kernel would in the tree that the program sees.
func (l *Layer) walk(folder int, name string, use Use) (walked, error) {
	dir, rest, err := l.start(folder, name)
	if err != nil {
		return walked{}, err
	}
	for links := 0; ; {
		var next string
		var end walked
		next, rest, end.slash = strings.Cut(strings.TrimLeft(rest, "/"), "/")
		isLast := strings.Trim(rest, "/") == ""
		if next == "" || next == "." || next == ".." {
			if end.place, err = l.find(dir); err == nil && next != "" {
				err = syscall.Access(end.real, mayExecute)
			}
			if end.dots = "."; next == ".." && err == nil {
				end.dots = next
				end.place, err = l.find(path.Dir(dir))
			}
		} else {
			end.place, err = l.find(path.Join(dir, next))
		}
		isLink := end.exists && kindOf(&end.stat) == syscall.S_IFLNK
		switch {
		case err != nil:
			return end, err
		case isLast && end.slash && end.dots == "" && use.has(Opens|Creates):
			return end, l.orMissing(dir, syscall.EISDIR)
		case isLast && (!isLink || use&Follows == 0 && (!end.slash || use&names != 0)):
			return end, nil
		case !end.exists:
			return end, syscall.ENOENT
		case end.isFolder():
			dir = end.path
			continue
		case !isLink:
			return end, syscall.ENOTDIR
		}

		target, err := os.Readlink(end.real)
		if links++; err != nil || links > mostLinks {
			return end, syscall.ELOOP
		}
		if within("/proc", end.path) {
			if isNameless(target) && isLast {
				return end, l.followNameless(&end.place, target)
			}
			target = l.Shown(target)
		}
		if path.IsAbs(target) {
			dir = "/"
		}
		if end.slash {
			target += "/"
		}
		rest = target + rest
	}
}

// orMissing returns err if a folder exists.
func (l *Layer) orMissing(dir string, err error) error {
	if p, _ := l.find(dir); !p.exists {
		return syscall.ENOENT
	}
	return err
}

// isNameless reports whether a link in /proc stands for a pipe, a socket or a removed file.
func isNameless(target string) bool {
	return strings.HasSuffix(target, deleted) || !path.IsAbs(target) && strings.Contains(target, ":")
}

// followNameless leaves such a link to the kernel. The file is nobody else's, unless it is a real one with another name.
func (l *Layer) followNameless(p *place, target string) error {
	if err := syscall.Stat(p.real, &p.stat); err != nil {
		return err
	}
	if !path.IsAbs(target) || p.stat.Nlink == 0 || l.isPrivate(target) {
		p.zone = own
	}
	return nil
}

// isPrivate takes a path that the kernel has given.
func (l *Layer) isPrivate(real string) bool { return within(l.upper, real) || l.ownFolder(real) != "" }
