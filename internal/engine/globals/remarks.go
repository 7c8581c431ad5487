package globals

import (
	"path"
	"slices"
	"unsafe"

	"github.com/racelab/racelab/internal/model/trace"
)

// Of what lies behind each border, so many objects are watched, and so much of each.
const mostWatched, mostWatchedBytes = 32, 1024

// remarks collects what the user has to be told.
type remarks struct {
	news   []trace.Remark
	shared []sharedPart
}

// sharedPart is memory that a variable leads to, and that is not in the image, since the real process uses it too.
type sharedPart struct {
	memory, pristine []byte
	variable         string
}

func (r *remarks) remark(remark trace.Remark) { r.news = append(r.news, remark) }

// Remarks returns what has come to light since the last call. No run may be under way.
func (im *Image) Remarks() (news []trace.Remark) {
	im.reportLooks()
	news, im.news = im.news, nil
	return news
}

// watchShared keeps a copy of the shared objects that are nearest to the program's variables.
// Most of them never change, such as an error of the standard library's, and are not worth a word.
func (r *remarks) watchShared(w *walker) {
	for _, b := range w.borders {
		near := []object{b.object}
		for i := 0; i < len(near); i++ {
			o := near[i]
			memory := unsafe.Slice((*byte)(o.start), min(o.size, mostWatchedBytes))
			r.shared = append(r.shared, sharedPart{memory, slices.Clone(memory), path.Base(b.root.name)})
			o.eachPointer(func(offset uintptr) {
				next := w.variables.objectAt(o.pointerAt(offset))
				if m := w.markOf(next); next.start != nil && next.static == nil && *m == shared && len(near) < mostWatched {
					*m = watched
					near = append(near, next)
				}
			})
		}
	}
}

func (r *remarks) compareShared() {
	r.shared = slices.DeleteFunc(r.shared, func(s sharedPart) bool {
		changed := string(s.memory) != string(s.pristine)
		if changed {
			r.remark(trace.Remark{Kind: trace.SharedVariable, Variable: s.variable})
		}
		return changed
	})
}

// nameOf returns the first variable that leads to an address in the image.
func (im *Image) nameOf(addr uintptr) (name string) {
	if v := im.variables.at(addr); v != nil && v.owner == eachProcess {
		return path.Base(v.name)
	}
	w := newWalker(im.variables)
	w.walkVariables(eachProcess, func(o object, m *mark) bool {
		if name != "" || *m != unseen || !im.Holds(uintptr(o.start)) {
			return false
		}
		if *m = copied; addr-uintptr(o.start) < o.size {
			name = path.Base(w.root.name)
		}
		return true
	})
	return name
}
