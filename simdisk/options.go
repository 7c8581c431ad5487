package simdisk

import (
	"slices"
	"strings"
	"time"

	"github.com/racelab/racelab/internal/explore/bridge"
	"github.com/racelab/racelab/internal/machine/disk"
)

// These name the faults, for [sim.MustReach] and [sim.T.Faults]. [sim.T.StopFaults]
// ends those that are injected, but a power loss still loses what it likes.
const (
	PowerLoss = disk.PowerLoss // by any means
	LostWrite = disk.LostWrite // a power loss took back a write or a change of size
	TornWrite = disk.TornWrite // or some sectors of a write
	LostEntry = disk.LostEntry // or a create, a remove or a rename
	Writeback = disk.Writeback // mapped pages could reach the disk between two stores
	Slow      = disk.Slow      // a call took more than the least [Latency], or Chaos slowed a disk
)

// These happen only if [Inject] names them. They are names as those above are.
const (
	Full       = disk.Full       // a call that needs room fails with ENOSPC, perhaps half done; see also [Capacity]
	ReadError  = disk.ReadError  // a read fails with EIO
	WriteError = disk.WriteError // a write fails with EIO, perhaps half done
	ShortWrite = disk.ShortWrite // the system call writes only a part, and gives no error; os.File then writes the rest
	FailedSync = disk.FailedSync // a sync fails with EIO, and no later one writes that data, although reads may still show it
	FlippedBit = disk.FlippedBit // a stored bit changes for good, just before it is read or mapped

	// A node that restarts finds one of its files so, synced or not.
	TruncatedFile = disk.TruncatedFile // cut short
	CorruptFile   = disk.CorruptFile   // with a sector of garbage
	MissingFile   = disk.MissingFile   // gone
)

// Option adjusts the disks of a mount.
type Option struct{ set func(*disk.Config) }

// option checks its argument only when it is used, so that a test can make it outside a run.
func option(valid bool, set func(*disk.Config), format string, args ...any) Option {
	return Option{func(c *disk.Config) {
		if !valid {
			bridge.World().Misuse("simdisk: "+format, args...)
		}
		set(c)
	}}
}

// Ext4 loses only what Linux's ext4 may with its default options. These rules narrow
// the package's. Each names its source, in fs/ext4 of Linux 6.12.
//
//   - Creates, removes, renames, truncations and punched holes go through one journal,
//     and a power loss takes only its newest entries (ext4_rename in namei.c; ext4_setattr
//     and ext4_punch_hole in inode.c).
//   - Syncing a folder commits the whole journal (ext4_fsync_journal in fsync.c).
//   - fsync of a file commits it as far as that file's last change, and so keeps the file's
//     own name. fdatasync, msync and O_DSYNC go only as far as its creation, its last change
//     of size, or its last write to a new block (the same function; ext4_do_update_inode).
//     An overwrite counts for fsync only if it moves the file's times, which tick every 4 ms.
//   - A longer size, or data in a new block of 4 KiB, stays only if the journal's earlier
//     entries do. Such a block is all there or all zeros (mpage_map_one_extent in inode.c).
//   - An append that ends in a block that the disk already has puts its size in the journal
//     at once, ahead of its data (ext4_da_do_write_end in inode.c).
//
// So data is as unsafe as anywhere until it is synced. An append can leave zeros, and so can
// a file that is renamed over another: ext4_alloc_da_blocks only starts to write it, and
// under the default dioread_nolock a commit does not wait for that.
func Ext4() Option { return Option{func(c *disk.Config) { c.Ext4 = true }} }

// SectorSize sets how many bytes are written whole or not at all. The default is 512.
func SectorSize(bytes int) Option {
	const largest = 1 << 20
	return option(bytes >= 1 && bytes <= largest, func(c *disk.Config) { c.Sector = int64(bytes) },
		"SectorSize(%d): must be from 1 to %d", bytes, largest)
}

// Capacity limits the bytes that a disk's files hold or have reserved with fallocate.
// A hole takes none. A call that would pass it fails with ENOSPC, which counts as
// the fault [Full].
func Capacity(bytes int64) Option {
	return option(bytes >= 0, func(c *disk.Config) { c.Capacity = bytes }, "Capacity(%d): must not be negative", bytes)
}

// Latency makes each read, write and sync take least, or, when the seed slows it,
// up to most. Other goroutines run meanwhile.
func Latency(least, most time.Duration) Option {
	return option(least >= 0 && most >= least, func(c *disk.Config) { c.MinLatency, c.MaxLatency = least, most },
		"Latency(%v, %v): must not be negative, and the least comes first", least, most)
}

// Inject lets the seed cause the named faults: any of [Full], [ReadError],
// [WriteError], [ShortWrite], [FailedSync], [FlippedBit], [TruncatedFile],
// [CorruptFile] and [MissingFile].
func Inject(faults ...string) Option {
	faults = slices.Clone(faults)
	unknown := slices.ContainsFunc(faults, func(name string) bool { return !slices.Contains(disk.Injectable, name) })
	return option(len(faults) > 0 && !unknown, func(c *disk.Config) { c.Faults = append(c.Faults, faults...) },
		"Inject(%q): name one or more of: %s", faults, strings.Join(disk.Injectable, ", "))
}
