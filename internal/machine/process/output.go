package process

import (
	"strings"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/machine/hosts"
	"github.com/racelab/racelab/internal/model/trace"
)

func nameOf(life *sched.Life) string {
	if life == nil {
		return hosts.Test
	}
	return life.Node.Name
}

// Output puts what a node prints in the trace. It reports whether that is the only place for it.
func (osHooks) Output(stderr bool, text []byte) bool {
	w := sched.Current()
	life := w.Running().Life()
	if life == nil {
		return false
	}
	if w.Observed() {
		rt.Enter()
		label := life.Node.Name + " stdout: "
		if stderr {
			label = life.Node.Name + " stderr: "
		}
		for line := range strings.Lines(string(text)) {
			w.Log(trace.OpLog, label+strings.TrimRight(line, "\r\n"))
		}
		rt.Leave()
	}
	return life.Node.Standalone
}
