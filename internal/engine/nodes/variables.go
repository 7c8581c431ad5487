package nodes

import (
	"os"
	"slices"
	"time"
	"unsafe"

	"github.com/racelab/racelab/internal/build/rt"
)

// commandLine is the test binary's own, which differs between a twin and its workers.
var commandLine = os.Args

// osVariables are those of package os that describe a process.
type osVariables struct {
	args                  []string
	stdin, stdout, stderr *os.File
}

func presentVariables() osVariables { return osVariables{os.Args, os.Stdin, os.Stdout, os.Stderr} }

func (v *osVariables) install() {
	if !sameSlice(os.Args, v.args) {
		os.Args = v.args
	}
	set(&os.Stdin, v.stdin)
	set(&os.Stdout, v.stdout)
	set(&os.Stderr, v.stderr)
}

// variables looks after the facts about a process that the standard library keeps
// in variables, where no hook can answer for them: osVariables and time.Local.
// It writes one only to change it, since parallel tests may be reading.
type variables struct {
	node *Node // that ran last; package os has the variables of its process

	body        osVariables // while a node's are installed
	outside     osVariables
	outsideZone *time.Location
}

func (v *variables) begin() {
	v.outside, v.outsideZone = presentVariables(), time.Local
	if time.Local != time.UTC {
		set(&time.Local, rt.LocalZone())
	}
}

func (v *variables) end() {
	v.outside.install()
	set(&time.Local, v.outsideZone)
}

func (v *variables) switchTo(n *Node) {
	*v.of(v.node) = presentVariables()
	v.of(n).install()
	v.node = n
}

func (v *variables) of(n *Node) *osVariables {
	if life := n.OwnLife(); life != nil {
		return &life.saved
	}
	return &v.body
}

// inherit returns what a node starts with: the body's streams, and its arguments if the test has set any.
func (v *variables) inherit(n *Node) osVariables {
	own := presentVariables()
	if v.node.OwnLife() != nil {
		own = v.body
	}
	if sameSlice(own.args, commandLine) {
		own.args = []string{n.Name}
	} else {
		own.args = slices.Clone(own.args)
	}
	return own
}

func sameSlice(a, b []string) bool {
	return len(a) == len(b) && unsafe.SliceData(a) == unsafe.SliceData(b)
}

func set[T any](variable **T, value *T) {
	if *variable != value {
		*variable = value
	}
}
