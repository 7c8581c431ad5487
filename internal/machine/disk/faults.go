package disk

import (
	"slices"
	"time"

	"github.com/racelab/racelab/internal/engine/events"
	"github.com/racelab/racelab/internal/machine/disk/content"
	"github.com/racelab/racelab/internal/machine/disk/tree"
	"github.com/racelab/racelab/internal/machine/hosts"
	"github.com/racelab/racelab/internal/model/choice"
)

// The names of the faults, as tests and reports know them.
const (
	PowerLoss = "power loss"
	LostWrite = "lost write"
	TornWrite = "torn write"
	LostEntry = "lost folder entry"
	Writeback = "early writeback"

	Full       = "disk full"
	ReadError  = "disk read error"
	WriteError = "disk write error"
	ShortWrite = "short write"
	FailedSync = "failed sync"
	FlippedBit = "flipped bit"
	Slow       = "slow disk"

	TruncatedFile = "truncated file"
	CorruptFile   = "corrupt file"
	MissingFile   = "missing file"
)

// Injectable lists the faults that Config.Faults may name.
var Injectable = []string{Full, ReadError, WriteError, ShortWrite, FailedSync, FlippedBit, TruncatedFile, CorruptFile, MissingFile}

// offer returns which of some forms a fault takes now, from 1, or 0 if it does not happen.
func (d *Disk) offer(fault string, forms uint64) uint64 {
	if !slices.Contains(d.Config.Faults, fault) {
		return 0
	}
	return d.w.OfferFault(fault, forms)
}

// inject is offer, and puts the fault in the trace.
func (d *Disk) inject(fault string, forms uint64, n *tree.Inode) uint64 {
	form := d.offer(fault, forms)
	if form != 0 {
		d.happened(fault, n)
	}
	return form
}

func (d *Disk) happened(fault string, n *tree.Inode) {
	d.w.FaultHappened(fault)
	if d.w.Observed() {
		d.w.NoteFault("%s: %s", fault, d.name(n.Path()))
	}
}

// Expose may flip a bit in a range that the program is about to read or to map.
func (d *Disk) Expose(n *tree.Inode, r content.Range) {
	r.To = min(r.To, n.Data.Size())
	if r.Empty() {
		return
	}
	form := d.offer(FlippedBit, uint64(r.To-r.From)*8)
	if form == 0 {
		return
	}
	offset, bit := r.From+int64((form-1)/8), uint8((form-1)%8)
	n.Data.FlipBit(offset, bit)
	d.w.FaultHappened(FlippedBit)
	d.w.NoteFault("%s: bit %d of byte %d of %s", FlippedBit, bit, offset, d.name(n.Path()))
}

// The forms of a FailedSync.
const (
	evictedAtOnce = 1 + iota
	staysCached
)

// failSync leaves the unsynced data where no later sync will write it.
func (d *Disk) failSync(n *tree.Inode, form uint64) {
	remark := ""
	if form == staysCached {
		remark = "reads still show it"
	}
	d.commit(n.DataSyncNeeds) // the size stays, and so must all that the journal has before it
	n.FailedSyncs++
	n.Data.FailSync(d.Config.Sector, func(c *content.Change) { d.noteChange("dropped by the failed sync", n, c, remark) })
	if form == evictedAtOnce {
		n.Data.Evict()
	}
	d.Tree.Update(n)
}

// latencyLevels is how many delays there are to choose from, the least and the greatest included.
const latencyLevels = 16

// Slowness is a spell in which a host's disk calls take longer.
type Slowness struct {
	By        time.Duration
	OnlySyncs bool
	Until     time.Duration // no call is slow beyond this time
}

// SlowDown begins a spell, which stop ends. It returns nil if the host is in one.
func (ms *Mounts) SlowDown(host *hosts.Host, s Slowness) (stop func()) {
	if _, is := ms.slow[host]; is {
		return nil
	}
	calls := "reads, writes and syncs"
	if s.OnlySyncs {
		calls = "syncs"
	}
	ms.w.NoteFault("%s: %s's %s take %v", Slow, host.Name, calls, s.By)
	ms.slow[host] = s
	return func() {
		ms.w.NoteFault("%s's disk is fast again", host.Name)
		delete(ms.slow, host)
	}
}

// delay takes as long as a read, a write or a sync does. Other goroutines run meanwhile.
func (d *Disk) delay(isSync bool) {
	w, least, most := d.w, d.Config.MinLatency, d.Config.MaxLatency
	wait := least
	if most > least {
		level := w.OfferFault(Slow, latencyLevels-1)
		if level != 0 {
			wait += time.Duration(float64(most-least) * float64(level) / (latencyLevels - 1))
			w.FaultHappened(Slow)
			w.NoteFault("%s: %s's takes %v", Slow, d.host.Name, wait)
		}
	}
	if s, is := d.mounts.slow[d.host]; is && (isSync || !s.OnlySyncs) {
		wait += min(s.By, s.Until-w.Now())
	}
	if wait <= 0 || !w.MayWait() {
		return
	}
	self, over := w.Running(), false
	w.Clock.After(wait, &events.Event{Fire: func() {
		over = true
		w.Wake(self)
	}})
	for !over {
		w.Park("the disk")
	}
}

// pick returns a recorded number below n, each as likely as any other.
func (d *Disk) pick(label string, n int64) int64 {
	return int64(d.w.Choose(choice.Value, label, uint64(n), 0))
}
