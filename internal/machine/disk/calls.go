package disk

import (
	"cmp"
	"slices"

	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/engine/site"
	"github.com/racelab/racelab/internal/machine/disk/content"
	"github.com/racelab/racelab/internal/machine/disk/tree"
	"github.com/racelab/racelab/internal/model/trace"
)

// callLog ties a disk's changes to the steps that made them. It is empty unless the run is recorded.
type callLog struct {
	current map[*sched.Task]*trace.FileCall
	onFile  map[*tree.Inode][]*trace.FileCall // by way of a descriptor
}

// BeginCall says in the trace what the running goroutine's latest step does on this disk.
// The file is nil unless a descriptor gives it. The caller calls end, unless it is killed first.
func (d *Disk) BeginCall(call *trace.FileCall, file *tree.Inode) (end func()) {
	if d.log.current == nil {
		d.log = callLog{map[*sched.Task]*trace.FileCall{}, map[*tree.Inode][]*trace.FileCall{}}
	}
	t := d.w.Running()
	call.Host, d.log.current[t] = d.host.Name, call
	if file != nil {
		d.log.onFile[file] = append(d.log.onFile[file], call)
	}
	d.w.Note(trace.Step{Op: trace.OpDisk, File: call})
	return func() { delete(d.log.current, t) }
}

// Caller returns the origin of a change that the running goroutine makes, if a report may need it.
func (d *Disk) Caller() *content.Origin {
	if !d.w.Observed() {
		return nil
	}
	call := d.log.current[d.w.Running()]
	if call != nil {
		call.Changes = true
	}
	return &content.Origin{Stack: site.Here(), Call: call}
}

// underWay returns the calls that have not ended, in order.
func (d *Disk) underWay() (calls []*trace.FileCall) {
	for t, call := range d.log.current {
		if !t.Done() {
			calls = append(calls, call)
		}
	}
	slices.SortFunc(calls, func(a, b *trace.FileCall) int { return cmp.Compare(a.N, b.N) })
	return calls
}

// namedFiles returns those that have been used and still have a name, the oldest first.
func (d *Disk) namedFiles() (files []*tree.Inode) {
	for n := range d.log.onFile {
		if n.Type == tree.Regular && n.Links > 0 {
			files = append(files, n)
		}
	}
	slices.SortFunc(files, func(a, b *tree.Inode) int { return cmp.Compare(a.Number, b.Number) })
	return files
}

func (d *Disk) writesOf(n *tree.Inode) (origins []*content.Origin) {
	for _, call := range d.log.onFile[n] {
		if call.Changes {
			origins = append(origins, &content.Origin{Call: call})
		}
	}
	return origins
}
