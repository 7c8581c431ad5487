package disk

import (
	"fmt"
	"slices"
	"strings"

	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/machine/disk/content"
	"github.com/racelab/racelab/internal/machine/disk/tree"
	"github.com/racelab/racelab/internal/machine/hosts"
	"github.com/racelab/racelab/internal/model/choice"
)

// lossOdds are how likely a power loss is to lose each change; a run's noise picks one
// for each loss. Some bugs need one change lost among many that are kept, and others need nearly all lost.
var lossOdds = [...]float64{0.02, 0.1, 0.3, 0.5, 0.5, 0.9}

// PowerLoss decides what a node's disks keep, and crashes it. It asks questions,
// so a task must call it, not an event. It does not return to one of the node's own.
func (ms *Mounts) PowerLoss(n *sched.Node) {
	w := ms.w
	all := hosts.Of(w)
	all.AddNodes()
	host := all.OfNode(n)
	delete(ms.atRisk, n)
	ms.losses++
	w.Mix(choice.HashString(PowerLoss) + choice.HashString(n.Name)<<1)
	w.FaultHappened(PowerLoss)
	w.NoteFault("%s loses power", n.Name)
	odds := lossOdds[choice.Mix(w.Salt()+ms.losses)%uint64(len(lossOdds))]
	for _, m := range ms.all {
		// A pass names this as never struck if no power loss had anything to test.
		tested := w.ChaosFault(PowerLoss + " after a write below " + m.Dir)
		if d := m.disks[host]; d != nil {
			(&outage{Disk: d, odds: odds}).revert()
			if d.Tree.Serial() > d.filled {
				tested.Hits++
			}
		}
	}
	if n.Up() {
		host.Unplugged = n.Life()
	}
	w.Crash(n)
}

// MayLosePower lets BeforeChange cut a node's power, until it next loses it.
func (ms *Mounts) MayLosePower(n *sched.Node) { ms.atRisk[n] = true }

// BeforeChange comes before each call that changes or syncs a disk.
func (ms *Mounts) BeforeChange() {
	if n := ms.w.Running().Node; ms.atRisk[n] && ms.w.OfferFault(PowerLoss, 1) != 0 {
		ms.PowerLoss(n)
	}
}

// outage is one disk's loss of power. Each unsynced change is one question, whose
// default is that it is kept, so shrinking leaves the losses that matter.
type outage struct {
	*Disk
	odds  float64
	asked map[string]int // by label
}

func (o *outage) revert() {
	o.asked = map[string]int{}
	medium, named := content.Medium{Sector: o.Config.Sector}, o.namedFiles()
	if o.Config.Ext4 {
		medium.Cut = o.cutJournal()
		o.noteLaterEdits(o.Tree.Revert(func(e *tree.Edit) bool { return e.Serial >= medium.Cut }))
	} else {
		o.noteLaterEdits(o.Tree.Revert(func(e *tree.Edit) bool { return o.losesEdit(e, o.odds, "") }))
	}
	o.noteNameless(named)
	for _, n := range slices.Clone(o.Tree.Dirty()) {
		if n.Links > 0 {
			losses := n.Data.Revert(medium, func(c *content.Change, resizes bool) content.Fate { return o.judgeChange(n, c, resizes) })
			o.noteLaterChanges(n, losses)
		}
	}
	o.noteWritesInFlight()
	o.SyncAll()
}

// ask gives each question a label of its own: the shrinker then follows it from
// run to run, and exhaustive search, which limits the firings of one label, tries every state.
func (o *outage) ask(label string, answers int, odds float64) int {
	o.asked[label]++
	if nth := o.asked[label]; nth > 1 {
		label = fmt.Sprintf("%s (%d)", label, nth)
	}
	return int(o.w.Choose(choice.Chance, label, uint64(answers), odds))
}

func (o *outage) losesEdit(e *tree.Edit, odds float64, remark string) bool {
	verb, paths := e.Describe()
	if o.w.FaultIsOff(LostEntry) || o.ask("lose "+verb+" "+strings.Join(paths, " "), 2, odds) == 0 {
		return false
	}
	o.w.FaultHappened(LostEntry)
	o.noteEdit(e, remark)
	return true
}

func labelOf(n *tree.Inode, c *content.Change) string {
	return fmt.Sprintf("lose %s %d-%d", n.Path(), c.From, c.To)
}

// What may become of a change.
type outcome uint8

const (
	kept outcome = iota
	lost
	zeroed // the file has grown, but without the data
	torn
)

// isOff reports whether the test has turned off the fault that an outcome is.
func (o *outage) isOff(what outcome) bool {
	if what == torn {
		return o.w.FaultIsOff(TornWrite)
	}
	return what != kept && o.w.FaultIsOff(LostWrite)
}

func (o *outage) judgeChange(n *tree.Inode, c *content.Change, resizes bool) content.Fate {
	outcomes := []outcome{kept, lost}
	unit := o.Config.Sector
	if o.Config.Ext4 && c.IsFresh() {
		unit = max(unit, content.PageSize)
	}
	sectors := c.Widen(unit)
	if c.Kind != content.Resize {
		if resizes {
			outcomes = append(outcomes, zeroed)
		}
		if sectors.To-sectors.From > unit {
			outcomes = append(outcomes, torn)
		}
	}
	outcomes = slices.DeleteFunc(outcomes, o.isOff)
	label := labelOf(n, c)
	fault, remark := LostWrite, ""
	fate := content.Fate{Lost: []content.Range{c.Range}}
	switch outcomes[o.ask(label, len(outcomes), o.odds)] {
	case kept:
		return content.Fate{}
	case lost:
		fate.SizeLost = true
	case zeroed:
		remark = "the file grew, and has zeros there"
	case torn:
		fate, fault = o.tear(label, sectors, unit, resizes), TornWrite
	}
	if o.Config.Ext4 {
		fate.Lost = c.Spread(fate.Lost)
	}
	if fault == TornWrite {
		remark = describeTear(c.Range, fate)
	}
	o.w.FaultHappened(fault)
	o.noteChange(fault, n, c, remark)
	return fate
}

// The ways in which a write tears, given the first sector that it misses.
const (
	onlyThatSector = iota
	allFromThere
	someFromThere
	numTears
)

func (o *outage) tear(label string, sectors content.Range, size int64, resizes bool) (fate content.Fate) {
	first := sectors.From + size*o.pick(label+": first sector", (sectors.To-sectors.From)/size)
	fate.Lost = []content.Range{{From: first, To: first + size}}
	switch o.pick(label+": tear", numTears) {
	case allFromThere:
		fate.Lost[0].To = sectors.To
		fate.SizeLost = resizes
	case someFromThere:
		for at := first + size; at < sectors.To; at += size {
			if o.pick(label+": sector", 2) == 1 {
				fate.Lost = append(fate.Lost, content.Range{From: at, To: at + size})
			}
		}
	}
	return fate
}
