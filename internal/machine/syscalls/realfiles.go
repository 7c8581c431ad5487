//go:build linux && (amd64 || arm64)

package syscalls

import (
	"bytes"
	"fmt"
	"os"
	"path"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"unsafe"

	"github.com/racelab/racelab/internal/build/layout"
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/machine/layer"
	"github.com/racelab/racelab/internal/machine/process"
)

// This file leads calls to the real files: from the process's own directory, and through the layer.

// confined is nil unless the process is an adopted test's.
var confined *layer.Layer

// Confine sends the program's calls through a layer from now on, outside a world too. nil ends that.
func Confine(l *layer.Layer) {
	confined = l
	hearAllCalls(l != nil)
}

// isProgramCalling is false for the files of racelab and of go test, such as seeds and profiles.
func isProgramCalling() bool {
	var stack [64]uintptr
	frames := runtime.CallersFrames(stack[:runtime.Callers(3, stack[:])])
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		switch role, _ := layout.OfFile(frame.File); {
		case role == layout.Engine, strings.HasPrefix(frame.Function, "testing.(*M)."), strings.HasPrefix(frame.Function, "internal/coverage/"):
			return false
		case role.IsProgram():
			return true
		}
	}
	return true
}

var warnOfSubprocess = sync.OnceFunc(func() {
	fmt.Fprintln(os.Stderr, "racelab: a subprocess sees the real files, and not what this adopted test has changed outside its temporary folder")
})

// Starting hears that a real process is about to start.
func (hooks) Starting() {
	if confined != nil && isProgramCalling() {
		if confined.NoteUnseen(); confined.HasChanges() {
			warnOfSubprocess()
		}
	}
}

func reachRealFiles(c *call) {
	r := c.row
	for _, arg := range r.paths {
		if !c.Done {
			routeReal(c, arg)
		}
	}
	if confined == nil || c.Done {
		return
	}
	// What a run has opened for writing is private already.
	if r.use != 0 && c.stream == 0 && (r.use != layer.Writes || !process.HasOpened(c.Args[r.descriptors[0]])) {
		prepare(c, c.int(r.descriptors[0]), r.use)
	}
	if r.layer != nil && !c.Done {
		r.layer(c)
	}
}

func prepare(c *call, fd int, use layer.Use) {
	if err := confined.Prepare(fd, use); err != nil {
		c.finish(0, err)
	}
}

func routeReal(c *call, arg pathArg) {
	if confined == nil && c.workingFolder() == atWorkingDirectory {
		return
	}
	folder, name := c.pathAt(arg)
	use := arg.use
	if arg.refine != nil {
		use = arg.refine(c, use)
	}
	switch {
	case c.Done, len(name) >= syscall.PathMax:
		return
	case confined == nil, name == "" && (arg.folder == noFolder || use&(layer.Alters|layer.Watches) == 0 || use&layer.Opens != 0):
	case name == "" && folder == atWorkingDirectory:
		c.finish(0, syscall.ENOENT) // unless it has AT_EMPTY_PATH, which nothing uses to change its working directory
		return
	case name == "":
		prepare(c, folder, use)
	default:
		real, err := confined.Route(folder, name, use)
		if err != nil {
			c.finish(0, err)
			return
		}
		if real != "" {
			c.redirect(arg, real)
			return
		}
	}
	switch {
	case folder == atWorkingDirectory || path.IsAbs(name):
	case arg.folder != noFolder && !path.IsAbs(c.pathText(arg)):
		c.replace(arg.folder, uintptr(folder))
	case name != "":
		c.redirect(arg, layer.DescriptorLink(folder)+"/"+name)
	}
}

// realFolder returns the path of a real descriptor's folder, or "".
func realFolder(fd int) string {
	switch {
	case fd != atWorkingDirectory && confined != nil:
		return confined.Shown(layer.PathOf(fd))
	case fd != atWorkingDirectory:
		return layer.PathOf(fd)
	case confined != nil:
		return confined.Dir()
	}
	dir, _ := syscall.Getwd()
	return dir
}

// nameFolder is process.NameFolder.
func nameFolder(fd int, likely string) string {
	if k, ok := sched.Attached[*kernel](sched.Current()); ok && k.fileOf(uintptr(fd)) != nil {
		if f := k.fileOf(uintptr(fd)); f.inode.Links > 0 {
			return f.path()
		}
		return ""
	}
	var folder, other syscall.Stat_t
	if syscall.Fstat(fd, &folder) != nil || folder.Nlink == 0 {
		return ""
	}
	real := likely
	if confined != nil && path.IsAbs(likely) {
		if routed, _ := confined.Route(atWorkingDirectory, likely, look); routed != "" {
			real = routed
		}
	}
	if path.IsAbs(likely) && syscall.Stat(real, &other) == nil && other.Dev == folder.Dev && other.Ino == folder.Ino {
		return likely
	}
	return realFolder(fd)
}

func getcwd(c *call) {
	var dir string
	switch folder := c.workingFolder(); {
	case folder != atWorkingDirectory:
		dir = nameFolder(folder, "")
	case confined != nil:
		dir = confined.Dir()
	default:
		return
	}
	switch {
	case dir == "":
		c.finish(0, syscall.ENOENT)
	case len(dir) >= len(c.buffer(0)):
		c.finish(0, syscall.ERANGE)
	default:
		c.finish(int64(copy(c.buffer(0), dir+"\x00")), nil)
	}
}

// openFolder returns a descriptor of the real folder that chdir or fchdir is to enter.
func openFolder(c *call) (int, error) {
	const flags = openPath | syscall.O_DIRECTORY | syscall.O_CLOEXEC
	if c.row.paths == nil {
		return syscall.Openat(c.int(0), ".", flags, 0)
	}
	name := c.text(0)
	if name != "" {
		name += "/." // so that the folder must be searchable
	}
	return syscall.Open(name, flags, 0)
}

func enterRealFolder(c *call) {
	fd, err := openFolder(c)
	if err == nil {
		process.Hold(fd, nil)
		process.ToChange().Folder = fd
	}
	c.finish(0, err)
}

func enterOutside(c *call) {
	if c.w != nil {
		return
	}
	fd, err := openFolder(c)
	if err == nil {
		err = confined.Enter(fd)
		_ = syscall.Close(fd)
	}
	c.finish(0, err)
}

// openHowUse is for openat2. A layer cannot keep its promises about a path, so it then seems an older kernel.
func openHowUse(c *call, _ layer.Use) layer.Use {
	how := pointee[struct{ flags, mode, resolve uint64 }](c, 2)
	if confined != nil && how.resolve != 0 {
		isMissing(c)
	}
	return openUse(int(how.flags))
}

// isMissing is for calls that a kernel may lack, and that libraries do without.
func isMissing(c *call) { c.finish(0, syscall.ENOSYS) }

func goesRoundLayer(c *call) {
	c.finish(0, layer.Refusal("it calls "+c.row.name+", which would go round its private files"))
}

// prepareControl takes an ioctl that is given anything for a change, such as FS_IOC_SETFLAGS.
func prepareControl(c *call) {
	const takesInput = 1 << 30
	var st syscall.Stat_t
	if c.Args[1]&takesInput == 0 || c.stream != 0 || syscall.Fstat(c.int(0), &st) != nil {
		return
	}
	if kind := st.Mode & syscall.S_IFMT; kind == syscall.S_IFREG || kind == syscall.S_IFDIR {
		prepare(c, c.int(0), alter)
	}
}

// prepareMapping counts a descriptor that can write as writing, since mprotect may follow.
func prepareMapping(c *call) {
	if c.int(3)&syscall.MAP_SHARED != 0 {
		prepare(c, c.int(4), layer.Maps|layer.Writes)
	}
}

func listMerged(c *call) {
	if n, done, err := confined.List(c.int(0), c.buffer(1)); done {
		c.finish(int64(n), err)
	}
}

func disguiseStat(result int) func(*call) {
	return func(c *call) {
		c.note(func(uintptr) {
			st := pointee[syscall.Stat_t](c, result)
			s := confined.Disguise(layer.Status{Device: st.Dev, Inode: st.Ino, Links: uint64(st.Nlink), Mode: st.Mode, User: st.Uid, Group: st.Gid}) //nolint:unconvert // narrower on arm64
			st.Dev, st.Ino, st.Mode, st.Uid, st.Gid = s.Device, s.Inode, s.Mode, s.User, s.Group
			set(&st.Nlink, int(s.Links))
		})
	}
}

func disguiseStatx(c *call) {
	c.note(func(uintptr) {
		x := pointee[layer.Statx](c, 4)
		x.SetStatus(confined.Disguise(x.Status()))
	})
}

// showLink keeps the layer's own paths out of the links in /proc.
func showLink(buffer int) func(*call) {
	return func(c *call) {
		c.then(func(n uintptr) uintptr {
			text := c.buffer(buffer)
			if int(n) == len(text) { // cut short, so the caller will ask again
				return n
			}
			return uintptr(copy(text, confined.Shown(string(text[:n]))))
		})
	}
}

// routeAddress is for a Unix socket's, which is a path.
func routeAddress(use layer.Use) func(*call) {
	return func(c *call) {
		const pathAt, longest = 2, len(syscall.RawSockaddrUnix{}.Path) - 1
		address := c.buffer(1)
		if len(address) <= pathAt || *(*uint16)(unsafe.Pointer(&address[0])) != syscall.AF_UNIX || address[pathAt] == 0 {
			return
		}
		name, _, _ := bytes.Cut(address[pathAt:], []byte{0})
		real, err := confined.Route(c.workingFolder(), string(name), use)
		if err == nil && len(real) > longest {
			var folder int
			folder, err = syscall.Open(path.Dir(real), openPath|syscall.O_CLOEXEC, 0) // it stays open, since the socket's name now needs it
			real = layer.DescriptorLink(folder) + "/" + path.Base(real)
		}
		switch {
		case err == syscall.EEXIST:
			c.finish(0, syscall.EADDRINUSE)
		case err != nil:
			c.finish(0, err)
		case real != "":
			routed := append(bytes.Clone(address[:pathAt]), real+"\x00"...)
			c.give(1, routed)
			c.replace(2, uintptr(len(routed)))
		}
	}
}
