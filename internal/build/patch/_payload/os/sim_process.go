package os

import (
	"internal/filepathlite"
	"internal/stringslite"
	"io"
	"runtime"
	"syscall"
)

// RacelabProcess is set by racelab's package process, which documents it.
var RacelabProcess interface {
	Path(name string) string
	Dir() string
	Chdir(path string)
	Invent(path string) (f *File, listing []string)

	Changing(path string)
	Opened(fd uintptr, f *File, pipe bool)
	Wrapped(fd uintptr, f *File)
	OpenedRoot(fd uintptr, r *Root)
	Closed(fd uintptr)

	Output(stream int, text []byte) (n int, done bool, err error)
	CloseStream(f *File, stream int) error
	IsClosed(f *File) bool

	Simulates(pid int) bool
	Notify(c chan<- Signal, signals []Signal)
	Stop(c chan<- Signal)
	Reset(signals []Signal, ignore bool)
	Ignored(signal Signal) bool
	BrokenPipe()
}

// racelabFile is a world's part of a file.
type racelabFile struct {
	path    string   // where its name led when it was opened
	listing []string // of an invented directory, what is still to be read; nil for any other
}

// racelabPath returns the name by which the machine knows a file. It leaves such a name as it is.
func racelabPath(name string) string {
	if !simProgram() {
		return name
	}
	return RacelabProcess.Path(name)
}

func racelabChanging(name string) {
	if !syscall.RacelabSeesCalls && name != "" && simProgram() {
		RacelabProcess.Changing(racelabPath(name))
	}
}

func (r *Root) racelabChanging(name string) {
	if !syscall.RacelabSeesCalls {
		racelabChanging(joinPath(r.Name(), name))
	}
}

// racelabStream returns the number of the standard stream that f is in a simulated process, or -1.
func (f *File) racelabStream() int {
	if f == nil || f.file == nil || !simProgram() {
		return -1
	}
	switch f.pfd.Sysfd {
	case syscall.Stdin:
		return 0
	case syscall.Stdout:
		return 1
	case syscall.Stderr:
		return 2
	}
	return -1
}

func (f *File) racelabCloseStream() error {
	if err := RacelabProcess.CloseStream(f, f.racelabStream()); err != nil {
		return &PathError{Op: "close", Path: f.name, Err: err}
	}
	return nil
}

// racelabBlame puts the name that the caller gave back into an error.
func racelabBlame(err error, path, name string) error {
	if e, ok := err.(*PathError); ok && stringslite.HasPrefix(e.Path, path) {
		e.Path = name + e.Path[len(path):]
	}
	return err
}

func racelabBlameLink(err error, oldname, newname string) error {
	if e, ok := err.(*LinkError); ok {
		e.Old, e.New = oldname, newname
	}
	return err
}

// racelabOpen opens a file that is elsewhere than its name says, or that the engine invents.
func racelabOpen(name string, open func(path string) (*File, error)) (f *File, done bool, err error) {
	f, listing := RacelabProcess.Invent(name)
	if f != nil {
		f.name, f.racelabProcess.listing = name, listing
		return f, true, nil
	}
	path := RacelabProcess.Path(name)
	if path == name {
		return nil, false, nil
	}
	f, err = open(path)
	if f != nil {
		f.name = name
	}
	return f, true, racelabBlame(err, path, name)
}

func racelabOpened(f *File, kind newFileKind) {
	if !simProgram() {
		return
	}
	f.racelabProcess.path = RacelabProcess.Path(f.name)
	if fd := uintptr(f.pfd.Sysfd); f.racelabStream() >= 0 {
		runtime.SetFinalizer(f.file, nil) // which would close the real one
	} else if kind == kindNewFile {
		RacelabProcess.Wrapped(fd, f)
	} else {
		RacelabProcess.Opened(fd, f, kind == kindPipe)
	}
}

func racelabChdir(dir string) error {
	if !simProgram() {
		return syscall.Chdir(dir)
	}
	info, err := statNolog(dir)
	if err != nil {
		return underlyingError(err)
	}
	if !info.IsDir() {
		return syscall.ENOTDIR
	}
	if syscall.RacelabSeesCalls {
		return syscall.Chdir(dir)
	}
	RacelabProcess.Chdir(RacelabProcess.Path(dir))
	return nil
}

func (f *File) racelabChdir() error {
	path := f.racelabProcess.path
	if path == "" {
		path = f.name // opened outside the world
	}
	info, err := f.Stat()
	if err != nil {
		return underlyingError(err)
	}
	if !info.IsDir() {
		return syscall.ENOTDIR
	}
	if syscall.RacelabSeesCalls {
		return f.pfd.Fchdir()
	}
	RacelabProcess.Chdir(filepathlite.Clean(path))
	return nil
}

// racelabList takes up to n names from an invented directory, or all of them if n is not above 0.
func (f *File) racelabList(n int) (names []string, err error) {
	left := f.racelabProcess.listing
	if n > 0 && len(left) == 0 {
		return nil, io.EOF
	}
	if n <= 0 || n > len(left) {
		n = len(left)
	}
	f.racelabProcess.listing = left[n:]
	return left[:n:n], nil
}

// RacelabDrop closes a file for a process that has died, and does not wait for its other users.
func RacelabDrop(f *File) {
	f.pfd.RacelabNoWait()
	f.file.close()
}
