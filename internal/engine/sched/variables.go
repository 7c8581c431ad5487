package sched

import (
	"os"
	"slices"
	"time"
	"unsafe"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/model/choice"
)

// commandLine is the test binary's own, which differs between a twin and its workers.
var commandLine = os.Args

// variables looks after the two facts about a process that the standard library
// keeps in variables, where no hook can answer for them: os.Args and time.Local.
// It writes one only to change it, since parallel tests may be reading.
type variables struct {
	on   bool  // under the run's rules
	node *Node // that ran last; os.Args is that of its process

	bodyArgs    []string // while a node's are in os.Args
	outsideArgs []string
	outsideZone *time.Location
}

func (v *variables) begin(rules choice.Rules) {
	v.on = rules >= choice.SecondRules
	v.outsideArgs, v.outsideZone = os.Args, time.Local
	if v.on && time.Local != time.UTC {
		setZone(rt.LocalZone())
	}
}

func (v *variables) end() {
	if v.on {
		setArgs(v.outsideArgs)
		setZone(v.outsideZone)
	}
}

func (v *variables) switchTo(n *Node) {
	if v.on {
		*v.argsOf(v.node) = os.Args
		setArgs(*v.argsOf(n))
	}
	v.node = n
}

// leave is for a node whose life ends.
func (v *variables) leave(n *Node) {
	if v.node == n {
		v.switchTo(nil)
	}
}

func (v *variables) argsOf(n *Node) *[]string {
	if life := n.ownLife(); life != nil {
		return &life.args
	}
	return &v.bodyArgs
}

// argsFor returns the arguments that a node starts with: the body's, if the test has set any.
func (v *variables) argsFor(n *Node) []string {
	args := os.Args
	if v.node.ownLife() != nil {
		args = v.bodyArgs
	}
	if sameSlice(args, commandLine) {
		return []string{n.Name}
	}
	return slices.Clone(args)
}

func sameSlice(a, b []string) bool {
	return len(a) == len(b) && unsafe.SliceData(a) == unsafe.SliceData(b)
}

func setArgs(args []string) {
	if !sameSlice(os.Args, args) {
		os.Args = args
	}
}

func setZone(zone *time.Location) {
	if time.Local != zone {
		time.Local = zone
	}
}
