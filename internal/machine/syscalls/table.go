//go:build linux && (amd64 || arm64)

package syscalls

import (
	"syscall"

	"github.com/racelab/racelab/internal/machine/layer"
)

// Numbers that package syscall lacks, and that every architecture shares.
const (
	sysPidfdSendSignal = 424
	sysIoUringSetup    = 425
	sysOpenTree        = 428
	sysMoveMount       = 429
	sysFsopen          = 430
	sysFspick          = 433
	sysClone3          = 435
	sysCloseRange      = 436
	sysOpenat2         = 437
	sysFaccessat2      = 439
	sysMountSetattr    = 442
	sysLandlockSelf    = 446
	sysFchmodat2       = 452
	sysSetxattrat      = 463
	sysGetxattrat      = 464
	sysListxattrat     = 465
	sysRemovexattrat   = 466

	// numCalls is where those begin that are newer than this table.
	numCalls = 467
)

// table has a row for each call that concerns a file or a process, by number.
var table [numCalls]row

// These rows are chosen by a call's arguments too.
var mapMemory, lockRange, tooNew row

func add(rows map[uintptr]row) {
	for number, r := range rows {
		table[number] = r
	}
}

func init() {
	add(descriptorCalls())
	add(pathCalls())
	add(processCalls())
	add(olderCalls())
	mapMemory = row{name: "mmap", effect: locks, concerns: (*call).mmapConcernsDisk, disk: (*call).mmap, process: noteMemory}
	lockRange = row{name: "fcntl", point: acts, descriptors: first, use: layer.Locks, effect: locks, disk: (*call).lockRange}
	tooNew = row{name: "a system call that is newer than racelab", layer: isMissing}
}

func descriptorCalls() map[uintptr]row {
	reading := func(name string, p point, disk func(*call) (int64, error)) row {
		return row{name: name, point: p, descriptors: first, effect: looks, disk: disk}
	}
	changing := func(name string, use layer.Use, disk func(*call) (int64, error)) row {
		return row{name: name, point: acts, descriptors: first, use: use, effect: changes, disk: disk}
	}
	printing := func(r row) row { r.streams = printText; return r }
	syncing := func(name string) row {
		return row{name: name, point: acts, descriptors: first, effect: changes, disk: (*call).fsync, process: syncsRealFile}
	}
	// Real kernels give these answers too, and package os then reads and writes instead.
	copying := func(name string, to, from int, err syscall.Errno) row {
		return row{name: name, point: acts, descriptors: []int{to, from}, use: layer.Writes, streams: failOnNode(err), disk: answers(err)}
	}
	onMapping := func(name string, p point, e effect, disk func(*call) (int64, error), process func(*call)) row {
		return row{name: name, point: p, concerns: (*call).touchesMapping, effect: e, disk: disk, process: process}
	}
	return map[uintptr]row{
		syscall.SYS_CLOSE:  {name: "close", point: acts, descriptors: first, streams: closeStream, effect: locks, disk: (*call).close, process: noteClosed},
		syscall.SYS_DUP:    {name: "dup", descriptors: first, disk: (*call).dup, process: noteOpened},
		syscall.SYS_DUP3:   {name: "dup3", descriptors: []int{0, 1}, streams: replaceStream, process: noteReplaced},
		syscall.SYS_FCNTL:  {name: "fcntl", descriptors: first, disk: (*call).fcntl, process: noteDuplicate},
		syscall.SYS_FLOCK:  {name: "flock", point: acts, descriptors: first, use: layer.Locks, effect: locks, disk: (*call).flock, process: awaitLock},
		syscall.SYS_LSEEK:  {name: "lseek", point: acts, descriptors: first, disk: (*call).seek},
		syscall.SYS_IOCTL:  {name: "ioctl", descriptors: first, disk: answers(syscall.ENOTTY), layer: prepareControl},
		syscall.SYS_FCHDIR: {name: "fchdir", descriptors: first, disk: (*call).fchdir, layer: enterOutside, process: enterRealFolder},

		syscall.SYS_READ:       reading("read", acts, func(c *call) (int64, error) { return c.file.read(c.buffer(1), position{}) }),
		syscall.SYS_PREAD64:    reading("pread64", reads, func(c *call) (int64, error) { return c.file.read(c.buffer(1), c.at(3)) }),
		syscall.SYS_READV:      reading("readv", acts, func(c *call) (int64, error) { return c.readVectors(position{}) }),
		syscall.SYS_PREADV:     reading("preadv", reads, func(c *call) (int64, error) { return c.readVectors(c.at(3)) }),
		sysPreadv2:             reading("preadv2", acts, nil),
		syscall.SYS_FGETXATTR:  reading("fgetxattr", reads, nil),
		syscall.SYS_FLISTXATTR: reading("flistxattr", reads, nil),
		syscall.SYS_GETDENTS64: {name: "getdents64", point: acts, descriptors: first, effect: looks, disk: (*call).getdents, layer: listMerged},
		syscall.SYS_FSTAT:      {name: "fstat", point: reads, descriptors: first, effect: looks, disk: statInto(1), layer: disguiseStat(1)},
		syscall.SYS_FSTATFS:    {name: "fstatfs", point: reads, descriptors: first, effect: looks, disk: (*call).statfs, process: disguiseMachine(1)},

		syscall.SYS_WRITE:        printing(changing("write", layer.Writes, func(c *call) (int64, error) { return c.file.write(c.buffer(1), position{}) })),
		syscall.SYS_WRITEV:       printing(changing("writev", layer.Writes, func(c *call) (int64, error) { return c.writeVectors(position{}) })),
		syscall.SYS_PWRITE64:     changing("pwrite64", layer.Writes, func(c *call) (int64, error) { return c.file.write(c.buffer(1), c.at(3)) }),
		syscall.SYS_PWRITEV:      changing("pwritev", layer.Writes, func(c *call) (int64, error) { return c.writeVectors(c.at(3)) }),
		sysPwritev2:              changing("pwritev2", layer.Writes, nil),
		syscall.SYS_FTRUNCATE:    changing("ftruncate", layer.Writes, (*call).ftruncate),
		syscall.SYS_FALLOCATE:    changing("fallocate", layer.Writes, (*call).fallocate),
		syscall.SYS_FCHMOD:       changing("fchmod", own, func(c *call) (int64, error) { return c.chmod(c.Args[1], 0) }),
		syscall.SYS_FCHOWN:       changing("fchown", own, func(c *call) (int64, error) { return c.chown(1, 0) }),
		syscall.SYS_FSETXATTR:    changing("fsetxattr", alter, nil),
		syscall.SYS_FREMOVEXATTR: changing("fremovexattr", alter, nil),
		sysSyncfs:                changing("syncfs", 0, (*call).syncfs),
		syscall.SYS_FSYNC:        syncing("fsync"),
		syscall.SYS_FDATASYNC:    syncing("fdatasync"),
		syscall.SYS_SYNC:         {name: "sync", point: acts, concerns: always, effect: changes, disk: (*call).sync},

		sysCopyFileRange:     copying("copy_file_range", 2, 0, syscall.ENOSYS),
		syscall.SYS_SENDFILE: copying("sendfile", 0, 1, syscall.ENOSYS),
		syscall.SYS_SPLICE:   copying("splice", 2, 0, syscall.EINVAL),

		// Advice, and a call that starts writing but promises nothing.
		syscall.SYS_FADVISE64:       {name: "fadvise64", descriptors: first, disk: (*call).fadvise},
		syscall.SYS_READAHEAD:       {name: "readahead", descriptors: first, disk: answers(nil)},
		syscall.SYS_SYNC_FILE_RANGE: {name: "sync_file_range", point: acts, descriptors: first, disk: answers(nil)},

		syscall.SYS_MMAP:     {name: "mmap", point: acts, concerns: (*call).mmapConcernsDisk, effect: locks, disk: (*call).mmap, layer: prepareMapping, process: noteMapped},
		syscall.SYS_MUNMAP:   onMapping("munmap", noPoint, locks, (*call).munmap, noteUnmapped),
		syscall.SYS_MPROTECT: onMapping("mprotect", noPoint, none, (*call).mprotect, nil),
		syscall.SYS_MSYNC:    onMapping("msync", acts, changes, (*call).msync, nil),
		syscall.SYS_MREMAP:   onMapping("mremap", noPoint, none, (*call).mremap, noteRemapped),

		syscall.SYS_INOTIFY_INIT1: {name: "inotify_init1", process: noteOpened},
		syscall.SYS_EPOLL_CREATE1: {name: "epoll_create1", process: noteOpened},
		syscall.SYS_EVENTFD2:      {name: "eventfd2", process: noteOpened},
		syscall.SYS_SHUTDOWN:      {name: "shutdown", descriptors: first},
		syscall.SYS_BIND:          {name: "bind", descriptors: first, layer: routeAddress(create)},
		syscall.SYS_CONNECT:       {name: "connect", descriptors: first, layer: routeAddress(look)},
		sysIoUringSetup:           {name: "io_uring_setup", layer: isMissing},
	}
}

func looking(name string, arg pathArg, disk func(*call) (int64, error)) row {
	return row{name: name, point: reads, paths: paths(arg), effect: looks, disk: disk}
}

func changing(name string, disk func(*call) (int64, error), args ...pathArg) row {
	return row{name: name, point: acts, paths: args, effect: changes, disk: disk}
}

func (r row) withLayer(f func(*call)) row   { r.layer = f; return r }
func (r row) withProcess(f func(*call)) row { r.process = f; return r }

func statInto(result int) func(*call) (int64, error) {
	return func(c *call) (int64, error) { return c.stat(result, 0) }
}

// opening takes the argument with the flags, which the mode follows.
func opening(name string, arg pathArg, flags int) row {
	r := changing(name, func(c *call) (int64, error) { return c.open(c.int(flags), c.Args[flags+1]) }, arg.opened(flags))
	r.streams, r.process = openStream, openReal(flags)
	return r
}

func pathCalls() map[uintptr]row {
	const exchange, dontFollow, markDontFollow = 2, 0x2000000, 4
	return map[uintptr]row{
		syscall.SYS_OPENAT: opening("openat", at(0, 0), 2),
		sysOpenat2:         changing("openat2", nil, pathArg{folder: 0, path: 1, refine: openHowUse}),

		syscall.SYS_MKDIRAT:   changing("mkdirat", func(c *call) (int64, error) { return c.mkdir(c.Args[2]) }, at(0, create)).withProcess(masked(2)),
		syscall.SYS_MKNODAT:   changing("mknodat (mkfifo)", nil, at(0, create)).withProcess(masked(2)),
		syscall.SYS_SYMLINKAT: changing("symlinkat", (*call).symlink, at(1, create)),
		syscall.SYS_UNLINKAT: changing("unlinkat", func(c *call) (int64, error) { return c.unlink(c.int(2)) },
			at(0, layer.Unlinks).flagged(2, atRemoveFolder, layer.Unlinks|layer.Replaces)),
		syscall.SYS_RENAMEAT: changing("renameat", func(c *call) (int64, error) { return c.rename(0) }, at(0, layer.Moves), at(2, renameOnto)),
		sysRenameat2: changing("renameat2", func(c *call) (int64, error) { return c.rename(c.int(4)) },
			at(0, layer.Moves), at(2, renameOnto).flagged(4, exchange, layer.Moves)),
		syscall.SYS_LINKAT: changing("linkat", func(c *call) (int64, error) { return c.link(c.int(4)) },
			at(0, alterLink).flagged(4, atFollow, layer.Follows), at(2, create)),

		syscall.SYS_TRUNCATE:     changing("truncate", (*call).truncate, named(0, alter)),
		syscall.SYS_FCHMODAT:     changing("fchmodat", func(c *call) (int64, error) { return c.chmod(c.Args[2], 0) }, at(0, own)),
		sysFchmodat2:             changing("fchmodat2", func(c *call) (int64, error) { return c.chmod(c.Args[2], c.int(3)) }, at(0, own).unlessNoFollow(3)),
		syscall.SYS_FCHOWNAT:     changing("fchownat", func(c *call) (int64, error) { return c.chown(2, c.int(4)) }, at(0, own).unlessNoFollow(4)),
		syscall.SYS_UTIMENSAT:    changing("utimensat", (*call).utimensat, at(0, own).unlessNoFollow(3)),
		syscall.SYS_SETXATTR:     changing("setxattr", nil, named(0, alter)),
		syscall.SYS_LSETXATTR:    changing("lsetxattr", nil, named(0, alterLink)),
		syscall.SYS_REMOVEXATTR:  changing("removexattr", nil, named(0, alter)),
		syscall.SYS_LREMOVEXATTR: changing("lremovexattr", nil, named(0, alterLink)),

		sysFstatat: looking("fstatat", at(0, look).unlessNoFollow(3),
			func(c *call) (int64, error) { return c.stat(2, c.int(3)) }).withLayer(disguiseStat(2)),
		layer.StatxCall:        looking("statx", at(0, look).unlessNoFollow(2), nil).withLayer(disguiseStatx),
		syscall.SYS_STATFS:     looking("statfs", named(0, look), (*call).statfs).withProcess(disguiseMachine(1)),
		syscall.SYS_READLINKAT: looking("readlinkat", at(0, lookAtLink), func(c *call) (int64, error) { return c.readlink(c.buffer(2)) }).withLayer(showLink(2)),
		syscall.SYS_FACCESSAT:  looking("faccessat", at(0, look), func(c *call) (int64, error) { return c.access(c.int(2), 0) }),
		sysFaccessat2:          looking("faccessat2", at(0, look).unlessNoFollow(3), func(c *call) (int64, error) { return c.access(c.int(2), c.int(3)) }),
		syscall.SYS_GETXATTR:   looking("getxattr", named(0, look), nil),
		syscall.SYS_LGETXATTR:  looking("lgetxattr", named(0, lookAtLink), nil),
		syscall.SYS_LISTXATTR:  looking("listxattr", named(0, look), nil),
		syscall.SYS_LLISTXATTR: looking("llistxattr", named(0, lookAtLink), nil),

		syscall.SYS_CHDIR:  {name: "chdir", paths: paths(named(0, look)), disk: (*call).chdir, layer: enterOutside, process: enterRealFolder},
		syscall.SYS_GETCWD: {name: "getcwd", layer: getcwd, process: getcwd},

		syscall.SYS_INOTIFY_ADD_WATCH: {name: "inotify_add_watch", paths: paths(named(1, look|layer.Watches).flagged(2, dontFollow, layer.Follows))},
		sysFanotifyMark:               {name: "fanotify_mark", paths: paths(at(3, look|layer.Watches).flagged(1, markDontFollow, layer.Follows))},
		sysNameToHandleAt:             {name: "name_to_handle_at", paths: paths(at(0, lookAtLink).flagged(4, atFollow, layer.Follows))},
		sysOpenByHandleAt:             {name: "open_by_handle_at", layer: goesRoundLayer},
		sysSetxattrat:                 {name: "setxattrat", paths: paths(at(0, alter).unlessNoFollow(2))},
		sysRemovexattrat:              {name: "removexattrat", paths: paths(at(0, alter).unlessNoFollow(2))},
		sysGetxattrat:                 {name: "getxattrat", paths: paths(at(0, look).unlessNoFollow(2))},
		sysListxattrat:                {name: "listxattrat", paths: paths(at(0, look).unlessNoFollow(2))},
	}
}

func processCalls() map[uintptr]row {
	rows := map[uintptr]row{
		syscall.SYS_EXIT:       {name: "exit", process: exit},
		syscall.SYS_EXIT_GROUP: {name: "exit_group", process: exit},

		syscall.SYS_GETPID:  {name: "getpid", process: getpid},
		syscall.SYS_GETPPID: {name: "getppid", process: getppid},
		syscall.SYS_GETPGID: {name: "getpgid", process: getGroup},
		syscall.SYS_GETSID:  {name: "getsid", process: getGroup},
		syscall.SYS_SETSID:  {name: "setsid", process: getpid},

		syscall.SYS_KILL:              {name: "kill", process: kill(1)},
		syscall.SYS_TGKILL:            {name: "tgkill", process: kill(2)},
		syscall.SYS_RT_SIGQUEUEINFO:   {name: "rt_sigqueueinfo", process: kill(1)},
		syscall.SYS_RT_TGSIGQUEUEINFO: {name: "rt_tgsigqueueinfo", process: kill(2)},
		syscall.SYS_TKILL:             {name: "tkill", process: killThread},
		sysPidfdSendSignal:            {name: "pidfd_send_signal", process: refusedIfSet(1)},
		syscall.SYS_RT_SIGACTION:      {name: "rt_sigaction", process: refusedIfSet(1)},
		syscall.SYS_SIGALTSTACK:       {name: "sigaltstack", process: refusedIfSet(0)},
		syscall.SYS_RT_SIGPROCMASK:    {name: "rt_sigprocmask", process: func(c *call) { c.replace(1, 0) }}, // a world has no threads

		syscall.SYS_UMASK:       {name: "umask", process: setUmask},
		syscall.SYS_GETRLIMIT:   {name: "getrlimit", process: func(c *call) { limit(c, 0, noArgument, 1) }},
		syscall.SYS_SETRLIMIT:   {name: "setrlimit", process: func(c *call) { limit(c, 0, 1, noArgument) }},
		syscall.SYS_PRLIMIT64:   {name: "prlimit64", process: prlimit},
		syscall.SYS_GETPRIORITY: {name: "getpriority", process: priority},
		syscall.SYS_SETPRIORITY: {name: "setpriority", process: priority},
		syscall.SYS_PRCTL:       {name: "prctl", process: prctl},
		syscall.SYS_SYSINFO:     {name: "sysinfo", process: disguiseMachine(0)},
		syscall.SYS_GETRUSAGE:   {name: "getrusage", process: disguiseMachine(1)},
	}
	// These only tune the real process, so a simulated one can do without.
	for number, name := range map[uintptr]string{
		syscall.SYS_SETPGID: "setpgid", syscall.SYS_MLOCKALL: "mlockall", syscall.SYS_MUNLOCKALL: "munlockall", syscall.SYS_IOPRIO_SET: "ioprio_set",
		syscall.SYS_SCHED_SETAFFINITY: "sched_setaffinity", syscall.SYS_SCHED_SETSCHEDULER: "sched_setscheduler",
		syscall.SYS_SCHED_SETPARAM: "sched_setparam", sysSchedSetattr: "sched_setattr", syscall.SYS_SET_MEMPOLICY: "set_mempolicy",
	} {
		rows[number] = row{name: name, process: ignored}
	}
	for number, name := range map[uintptr]string{
		syscall.SYS_EXECVE: "execve", sysExecveat: "execveat", syscall.SYS_CLONE: "clone", sysClone3: "clone3", syscall.SYS_PTRACE: "ptrace",
		syscall.SYS_SETUID: "setuid", syscall.SYS_SETREUID: "setreuid", syscall.SYS_SETRESUID: "setresuid", syscall.SYS_SETFSUID: "setfsuid",
		syscall.SYS_SETGID: "setgid", syscall.SYS_SETREGID: "setregid", syscall.SYS_SETRESGID: "setresgid", syscall.SYS_SETFSGID: "setfsgid",
		syscall.SYS_SETGROUPS: "setgroups", syscall.SYS_CAPSET: "capset", sysSeccomp: "seccomp", sysLandlockSelf: "landlock_restrict_self",
		syscall.SYS_CHROOT: "chroot", syscall.SYS_PIVOT_ROOT: "pivot_root", syscall.SYS_UNSHARE: "unshare", sysSetns: "setns",
		syscall.SYS_MOUNT: "mount", syscall.SYS_UMOUNT2: "umount2", sysOpenTree: "open_tree", sysMoveMount: "move_mount",
		sysFsopen: "fsopen", sysFspick: "fspick", sysMountSetattr: "mount_setattr", syscall.SYS_SWAPON: "swapon", syscall.SYS_SWAPOFF: "swapoff",
		syscall.SYS_SETITIMER: "setitimer", syscall.SYS_TIMER_CREATE: "timer_create", sysCloseRange: "close_range",
		syscall.SYS_SETTIMEOFDAY: "settimeofday", syscall.SYS_CLOCK_SETTIME: "clock_settime", syscall.SYS_SETHOSTNAME: "sethostname",
		syscall.SYS_SETDOMAINNAME: "setdomainname", syscall.SYS_REBOOT: "reboot", syscall.SYS_ACCT: "acct",
	} {
		rows[number] = row{name: name, process: refused}
	}
	return rows
}
