package tree

import (
	"path"
	"strings"
	"syscall"
)

// Linux's limits.
const (
	MaxName  = 255
	MaxLinks = 40
)

// Place is where a path leads.
type Place struct {
	Folder *Inode
	Name   string // "." or ".." if the path ended so, and "" for the root
	Inode  *Inode // nil if nothing has the name
	Slash  bool   // the path ended in one
}

// named reports whether the place is an entry that could be made or removed.
func (p Place) named() bool { return p.Name != "" && p.Name != "." && p.Name != ".." }

// Outside is the error of a path that leaves the tree, by a link or by "..". It is the absolute path from there on.
type Outside string

func (o Outside) Error() string { return "the path leaves the disk for " + string(o) }

// Follow says what a walk does with a symbolic link that a path ends in.
type Follow uint8

const (
	Never       Follow = iota
	BeforeSlash        // as lstat does
	Always
)

// Below returns the rest of an absolute path, if it begins with dir.
func Below(dir, name string) (rest string, ok bool) {
	rest, ok = strings.CutPrefix(name, dir)
	return rest, ok && (rest == "" || rest[0] == '/')
}

// NextPart splits off a path's first name. The rest is empty, or begins with a slash.
func NextPart(name string) (part, rest string) {
	name = strings.TrimLeft(name, "/")
	if i := strings.IndexByte(name, '/'); i >= 0 {
		return name[:i], name[i:]
	}
	return name, ""
}

// Walk follows a path from a folder. Slashes at its start mean nothing.
func (t *Tree) Walk(from *Inode, name string, follow Follow) (Place, error) {
	at := Place{Folder: from, Inode: from}
	links := 0
	for strings.Trim(name, "/") != "" {
		var err error
		at.Folder = at.Inode
		at.Name, name = NextPart(name)
		at.Inode, err = t.lookUp(at.Folder, at.Name)
		if err != nil {
			return Place{}, err
		}
		last := strings.Trim(name, "/") == ""
		at.Slash = last && name != ""
		follows := !last || follow == Always || follow == BeforeSlash && at.Slash
		switch {
		case at.Name == ".." && at.Folder == t.Root:
			return Place{}, Outside(path.Dir(t.RealDir) + name)
		case at.Inode != nil && at.Inode.Type == Symlink && follows:
			links++
			if links > MaxLinks {
				return Place{}, syscall.ELOOP
			}
			name = at.Inode.Target + name
			if !path.IsAbs(name) {
				at.Inode = at.Folder
				continue
			}
		default:
			continue
		}
		rest, inside := Below(t.Dir, name)
		if !inside {
			return Place{}, Outside(name)
		}
		at, name = Place{Folder: t.Root, Inode: t.Root}, rest
	}
	return at, nil
}

func (t *Tree) lookUp(folder *Inode, name string) (*Inode, error) {
	switch {
	case folder == nil:
		return nil, syscall.ENOENT
	case folder.Type != Folder:
		return nil, syscall.ENOTDIR
	case !t.Allows(folder, MaySearch):
		return nil, syscall.EACCES
	case len(name) > MaxName:
		return nil, syscall.ENAMETOOLONG
	case name == ".":
		return folder, nil
	case name == "..":
		return folder.Parent(), nil
	}
	return folder.entries[name], nil
}

// Existing returns the inode at a place, or why there is none.
func (p Place) Existing() (*Inode, error) {
	switch {
	case p.Inode == nil:
		return nil, syscall.ENOENT
	case p.Slash && p.Inode.Type != Folder:
		return nil, syscall.ENOTDIR
	}
	return p.Inode, nil
}
