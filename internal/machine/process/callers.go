package process

import (
	"github.com/racelab/racelab/internal/build/layout"
	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/site"
)

// origin is what a stack, or one of its frames, says about a call.
type origin struct {
	inOnce  bool // a sync.Once is running its function
	known   bool // there is a caller above package syscall and the runtime
	program bool // and it is not the standard library
}

var origins site.Cache[origin]

// callers describes the running goroutine's stack. The caller is inside Enter.
//
//go:noinline
func callers() (o origin) {
	for frame := rt.Frame(); frame != nil; frame = site.Caller(frame) {
		here := originAt(site.ReturnAddress(frame))
		o.inOnce = o.inOnce || here.inOnce
		if !o.known {
			o.known, o.program = here.known, here.program
		}
	}
	return o
}

func originAt(pc uintptr) origin {
	o, ok := origins.Get(pc)
	if ok || pc == 0 {
		return o
	}
	rt.Frames(pc, func(function, file string, _ int) {
		o.inOnce = o.inOnce || function == "sync.(*Once).doSlow"
		role, pkg := site.RoleOf(file)
		if !o.known && (role.IsProgram() || role == layout.Standard && pkg != "syscall" && !layout.IsRuntime(pkg)) {
			o.known, o.program = true, role.IsProgram()
		}
	})
	return origins.Put(pc, o)
}
