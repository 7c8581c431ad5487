package disk

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/racelab/racelab/internal/engine/site"
	"github.com/racelab/racelab/internal/machine/disk/content"
	"github.com/racelab/racelab/internal/machine/disk/tree"
	"github.com/racelab/racelab/internal/model/trace"
)

// This file words the trace's notes on what was lost.

// name says whose file a path from the root is.
func (d *Disk) name(relative string) string {
	return d.host.Name + ":" + path.Join(d.Tree.Dir, relative)
}

func (d *Disk) path(n *tree.Inode) string { return path.Join(d.Tree.Dir, n.Path()) }

// noteLoss puts a fault in the trace, with the steps whose changes it took back.
func (d *Disk) noteLoss(text string, file *trace.FileCall, origins ...*content.Origin) {
	file.Host = d.host.Name
	s := trace.Step{Op: trace.OpFault, Text: text, File: file}
	for _, by := range origins {
		if by != nil && by.Call != nil && by.Call.N != 0 {
			s.Lost = append(s.Lost, by.Call.N)
		}
	}
	d.w.Note(s)
}

func (d *Disk) noteChange(what string, n *tree.Inode, c *content.Change, remark string) {
	if d.w.Observed() {
		c.Told = true
		d.noteChanges(what, n, []content.Loss{{Change: c, Missing: []content.Range{c.Range}}}, remark)
	}
}

// noteChanges gives one note to changes of one kind, from one line.
func (d *Disk) noteChanges(what string, n *tree.Inode, alike []content.Loss, remark string) {
	var missing []content.Range
	var origins []*content.Origin
	for _, loss := range alike {
		missing, origins = append(missing, loss.Missing...), append(origins, loss.By)
	}
	file, how, c := d.name(n.Path()), "written", alike[0]
	text := fmt.Sprintf("%s: %s of %s", what, describeBytes(missing...), file)
	switch c.Kind {
	case content.Store:
		how = "stored through the mapping made"
	case content.Punch:
		how = "made a hole"
	case content.Resize:
		text = fmt.Sprintf("%s: the size of %s", what, file)
		how = fmt.Sprintf("set from %d to %d", c.SizeBefore, alike[len(alike)-1].SizeAfter)
	}
	if remark != "" {
		text += "\n" + remark
	}
	text = fmt.Sprintf("%s\n%s at %s; %s", text, how, describeCaller(c.By), d.syncRemark(d.path(n), origins[len(origins)-1], "no sync followed"))
	d.noteLoss(text, &trace.FileCall{Path: d.path(n)}, origins...)
}

// noteLaterChanges notes the changes that went with one that was lost, and so had no question of their own.
func (d *Disk) noteLaterChanges(n *tree.Inode, losses []content.Loss) {
	losses = slices.DeleteFunc(losses, func(loss content.Loss) bool { return loss.Told })
	for len(losses) > 0 {
		first, caller, count := losses[0], describeCaller(losses[0].By), 1
		for count < len(losses) && losses[count].Kind == first.Kind && describeCaller(losses[count].By) == caller {
			count++
		}
		remark := "a later change, which went with an earlier one"
		if count > 1 {
			remark = fmt.Sprintf("%d later changes, which went with an earlier one", count)
		}
		d.noteChanges("also lost", n, losses[:count], remark)
		losses = losses[count:]
	}
}

func (d *Disk) noteEdit(e *tree.Edit, remark string) {
	if d.w.Observed() {
		e.Told = true
		d.noteEditAs("lost", e, remark)
	}
}

// noteLaterEdits is noteLaterChanges for names.
func (d *Disk) noteLaterEdits(gone []*tree.Edit) {
	for _, e := range gone {
		if e.By != nil && !e.Told {
			d.noteEditAs("also lost the later", e, "")
		}
	}
}

func (d *Disk) noteEditAs(what string, e *tree.Edit, remark string) {
	verb, paths := e.Describe()
	text, file := d.name(paths[0]), &trace.FileCall{Path: path.Join(d.Tree.Dir, paths[0])}
	if len(paths) > 1 {
		file.To = path.Join(d.Tree.Dir, paths[1])
		text += " to " + file.To
	}
	if remark != "" {
		text += "\n" + remark
	}
	unsynced := d.syncRemark(path.Dir(file.Path), e.By, "no sync of its folder followed")
	d.noteLoss(fmt.Sprintf("%s %s: %s\ndone at %s; %s", what, verb, text, describeCaller(e.By), unsynced), file, e.By)
}

// noteNameless notes the data of those files that have lost their last name.
func (d *Disk) noteNameless(files []*tree.Inode) {
	for _, n := range files {
		if size := n.Data.Size(); n.Links == 0 && size > 0 {
			text := fmt.Sprintf("also lost: %s of %s, with its name", describeBytes(content.Range{To: size}), d.name(n.Path()))
			d.noteLoss(text, &trace.FileCall{Path: d.path(n)}, d.writesOf(n)...)
		}
	}
}

// noteWritesInFlight notes those that had begun, and had not reached the file yet.
func (d *Disk) noteWritesInFlight() {
	for _, call := range d.underWay() {
		if strings.Contains(call.Name, "write") && !call.Changes {
			text := fmt.Sprintf("also lost: a write to %s:%s that was in flight", d.host.Name, call.Path)
			d.noteLoss(text, &trace.FileCall{Path: call.Path}, &content.Origin{Call: call})
		}
	}
}

// syncRemark returns the usual one, unless a sync of the path began after a change, and is still under way.
func (d *Disk) syncRemark(path string, by *content.Origin, usual string) string {
	for _, call := range d.underWay() {
		if call.Syncs && call.Path == path && by != nil && by.Call != nil && call.N > by.Call.N {
			return fmt.Sprintf("the sync at step %d had not finished", call.N)
		}
	}
	return usual
}

// describeBytes lists ranges in order, and joins those that touch.
func describeBytes(ranges ...content.Range) string {
	ranges = slices.SortedFunc(slices.Values(ranges), func(a, b content.Range) int { return cmp.Compare(a.From, b.From) })
	var parts []string
	for len(ranges) > 0 {
		joined := ranges[0]
		for ranges = ranges[1:]; len(ranges) > 0 && ranges[0].From <= joined.To; ranges = ranges[1:] {
			joined.To = max(joined.To, ranges[0].To)
		}
		parts = append(parts, fmt.Sprintf("%d-%d", joined.From, joined.To-1))
	}
	return "bytes " + strings.Join(parts, ", ")
}

func describeTear(write content.Range, fate content.Fate) string {
	var missing []content.Range
	for _, r := range fate.Lost {
		missing = append(missing, r.Meet(write))
	}
	return "it lost " + describeBytes(missing...)
}

// describeCaller names the line that made a system call and, if that is a dependency's, the user's line behind it.
func describeCaller(by *content.Origin) string {
	var stack site.Stack
	if by != nil {
		stack = by.Stack
	}
	own := stack.UserSite()
	for _, frame := range stack.Visible() {
		role, _ := site.RoleOf(frame.File)
		if !role.IsProgram() || site.WrapsSyscall(frame.Func) {
			continue
		}
		if own.Own && own.Site != frame {
			return fmt.Sprintf("%s, called from %s", frame, own.Site)
		}
		return frame.String()
	}
	return "a line of the standard library"
}
