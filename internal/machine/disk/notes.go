package disk

import (
	"fmt"
	"path"

	"github.com/racelab/racelab/internal/engine/site"
	"github.com/racelab/racelab/internal/machine/disk/content"
	"github.com/racelab/racelab/internal/machine/disk/tree"
)

// This file words the trace's notes on what was lost.

// name says whose file a path from the root is.
func (d *Disk) name(relative string) string {
	return d.host.Name + ":" + path.Join(d.Tree.Dir, relative)
}

func (d *Disk) noteChange(what string, n *tree.Inode, c *content.Change, remark string) {
	if !d.w.Observed() {
		return
	}
	file, how := d.name(n.Path()), "written"
	text := fmt.Sprintf("%s: %s of %s", what, describeBytes(c.Range), file)
	switch c.Kind {
	case content.Store:
		how = "stored through the mapping made"
	case content.Punch:
		how = "made a hole"
	case content.Resize:
		text = fmt.Sprintf("%s: the size of %s", what, file)
		how = fmt.Sprintf("set from %d to %d", c.SizeBefore, c.SizeAfter)
	}
	if remark != "" {
		text += "\n" + remark
	}
	d.w.NoteFault("%s\n%s at %s; no sync followed", text, how, describeCaller(c.By))
}

func (d *Disk) noteEdit(e *tree.Edit, remark string) {
	if !d.w.Observed() {
		return
	}
	verb, paths := e.Describe()
	text := d.name(paths[0])
	if len(paths) > 1 {
		text += " to " + path.Join(d.Tree.Dir, paths[1])
	}
	if remark != "" {
		text += "\n" + remark
	}
	d.w.NoteFault("lost %s: %s\ndone at %s; no sync of its folder followed", verb, text, describeCaller(e.By))
}

func describeBytes(r content.Range) string { return fmt.Sprintf("bytes %d-%d", r.From, r.To-1) }

func describeTear(write content.Range, fate content.Fate) string {
	text := "it lost " + describeBytes(fate.Lost[0].Meet(write))
	if len(fate.Lost) > 1 {
		text += fmt.Sprintf(", and %d of its later sectors", len(fate.Lost)-1)
	}
	return text
}

// describeCaller names the line that made a system call and, if that is a dependency's, the user's line behind it.
func describeCaller(stack site.Stack) string {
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
