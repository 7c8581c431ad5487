//go:build linux && (amd64 || arm64)

package syscalls

import (
	"syscall"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/machine/layer"
)

// row describes a system call. Each stage ignores what it has no field for.
type row struct {
	name  string
	point point

	descriptors []int     // the arguments that are; the first is the one that it may change
	use         layer.Use // of that descriptor's file
	paths       []pathArg // the arguments that are

	// streams serves a call on descriptors 0 to 2 that is more than a use of where they lead.
	streams func(*call)

	effect   effect
	disk     func(*call) (int64, error) // nil if a disk refuses it; with one descriptor, call.file is never nil
	concerns func(*call) bool           // if set, stands in for descriptors and paths in saying whether it is a disk's

	layer   func(*call) // does what the layer needs beyond paths and uses
	process func(*call) // answers for the process, or asks to hear the kernel's answer
}

// point is what a call is to the scheduler. Calls on memory are none, because allocators make
// them when their caches are empty, and a process's first run would then differ from its later ones.
type point uint8

const (
	noPoint point = iota
	reads
	acts
)

// effect is what a disk's call means to other goroutines, and to a power loss.
type effect uint8

const (
	none    effect = iota // so it is no scheduling point
	looks                 // it changes nothing that another descriptor shows
	locks                 // it changes what a process holds, and nothing on the disk
	changes               // it changes or syncs the disk
)

// pathArg says which arguments hold a path, and the descriptor of the folder that it starts from.
type pathArg struct {
	folder, path int
	use          layer.Use
	refine       func(*call, layer.Use) layer.Use // by the call's flags, if it has any
}

// noFolder is the folder of a call that always starts from the working directory.
const noFolder = -1

// The ways in which calls name their files.

var first = []int{0}

func named(path int, use layer.Use) pathArg { return pathArg{folder: noFolder, path: path, use: use} }

// at is for a folder's descriptor, and the path in the next argument.
func at(folder int, use layer.Use) pathArg {
	return pathArg{folder: folder, path: folder + 1, use: use}
}

func paths(args ...pathArg) []pathArg { return args }

// flagged turns some uses on or off, if an argument has a flag.
func (arg pathArg) flagged(i, flag int, toggled layer.Use) pathArg {
	arg.refine = func(c *call, use layer.Use) layer.Use {
		if c.int(i)&flag != 0 {
			use ^= toggled
		}
		return use
	}
	return arg
}

// unlessNoFollow is for a call whose AT_ flags are in an argument.
func (arg pathArg) unlessNoFollow(i int) pathArg { return arg.flagged(i, atNoFollow, layer.Follows) }

// opened is for a call whose O_ flags are in an argument.
func (arg pathArg) opened(i int) pathArg {
	arg.refine = func(c *call, _ layer.Use) layer.Use { return openUse(c.int(i)) }
	return arg
}

func openUse(flags int) (use layer.Use) {
	if flags&syscall.O_NOFOLLOW == 0 {
		use = layer.Follows
	}
	switch {
	case flags&openPath != 0, flags&(syscall.O_ACCMODE|syscall.O_CREAT|syscall.O_TRUNC) == 0:
		return use
	case flags&openTemporary != 0:
		return use | layer.Alters
	case flags&(syscall.O_CREAT|syscall.O_EXCL) == syscall.O_CREAT|syscall.O_EXCL:
		return layer.Opens | create
	case flags&syscall.O_CREAT != 0:
		use |= layer.Creates
	}
	if flags&(syscall.O_TRUNC|syscall.O_DIRECTORY|syscall.O_ACCMODE) == syscall.O_TRUNC|syscall.O_WRONLY {
		use |= layer.Empties
	}
	if flags&(syscall.O_ACCMODE|syscall.O_TRUNC) == 0 {
		return use | layer.Opens
	}
	return use | layer.Opens | layer.Alters
}

// Common uses.
const (
	look   = layer.Follows
	alter  = layer.Follows | layer.Alters
	own    = alter | layer.Owns
	create = layer.Creates | layer.MustBeNew

	lookAtLink = look &^ layer.Follows
	alterLink  = alter &^ layer.Follows
	renameOnto = layer.Creates | layer.Replaces
)

// unknown is the row of the calls that the table lacks, which reach the kernel as they are.
var unknown row

// rowOf returns the row that a call's number and arguments ask for.
func rowOf(c *rt.Syscall) *row {
	command := int(int32(c.Args[1]))
	switch {
	case c.Trap == syscall.SYS_MMAP && c.Args[3]&syscall.MAP_ANONYMOUS != 0:
		return &mapMemory
	case c.Trap == syscall.SYS_FCNTL && isLockCommand(command):
		return &lockRange
	case c.Trap >= uintptr(len(table)):
		return &tooNew
	case table[c.Trap].name == "":
		return &unknown
	}
	return &table[c.Trap]
}

func answers(err error) func(*call) (int64, error) {
	return func(*call) (int64, error) { return 0, err }
}

func always(*call) bool { return true }
