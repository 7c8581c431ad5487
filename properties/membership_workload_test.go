package properties

import (
	"slices"
	"strings"
	"time"

	"pgregory.net/rapid"

	"github.com/racelab/racelab/components/defect"
	"github.com/racelab/racelab/components/membership"
	"github.com/racelab/racelab/sim"
	"github.com/racelab/racelab/sim/probe"
)

// A groupScenario says what may go wrong in a group's life.
type groupScenario struct {
	types []groupType
	// realCauses lets a streams group meet a newer topology and a newer broker.
	realCauses bool
	// throws names the fault points and PanicIn patterns that may fire.
	throws []string
	// onlyHandOvers weakens the goal to: no member holds another's partition.
	onlyHandOvers bool
}

// groupType prints by name in a report.
type groupType struct{ membership.GroupType }

func (g groupType) GoString() string { return g.String() }

// A groupStep waits for something, and then acts on one of the members.
type groupStep struct {
	wait, action string
	who          int
}

type groupSteps []groupStep

func (steps groupSteps) GoString() string {
	words := make([]string, len(steps))
	for i, s := range steps {
		words[i] = s.action + " " + s.wait
	}
	return strings.Join(words, ", ")
}

func (sc groupScenario) steps(kind membership.GroupType) *rapid.Generator[groupSteps] {
	waits := rapid.SampledFrom([]string{"soon", "mid-reconciliation", "later", "at once"})
	actions := []string{"join", "leave", "expire", "commit", "deafen", "reset", "bounce", "crash"}
	if sc.realCauses && kind == membership.Streams {
		actions = slices.Insert(actions, 1, "upgrade", "unknown status")
	}
	action, who := rapid.SampledFrom(actions), rapid.IntRange(0, groupMaxMembers-1)
	step := rapid.Custom(func(t *rapid.T) groupStep {
		return groupStep{waits.Draw(t, "wait"), action.Draw(t, "action"), who.Draw(t, "who")}
	})
	return rapid.Map(rapid.SliceOfN(step, 1, 6), func(steps []groupStep) groupSteps { return steps })
}

func (sc groupScenario) run(t *sim.T, defects defect.Set) {
	for _, name := range groupFaults {
		if !slices.Contains(sc.throws, name) {
			t.StopFaults(name)
		}
	}
	kind := rapid.SampledFrom(sc.types).Draw(t.Rapid(), "type").GroupType
	partitions := rapid.Int32Range(2, 4).Draw(t.Rapid(), "partitions")
	members := rapid.IntRange(1, 2).Draw(t.Rapid(), "members")
	steps := sc.steps(kind).Draw(t.Rapid(), "steps")

	w := newGroupWorld(t, sc, kind, partitions, defects)
	for range members {
		w.join(false)
	}
	for _, step := range steps {
		w.wait(step.wait)
		w.act(step)
	}
	w.wait("later")
	w.stopFaults()
	w.requireGoal()
}

func (w *groupWorld) wait(what string) {
	switch what {
	case "soon":
		w.observe(groupHeartbeat/3, nil)
	case "later":
		w.observe(2*groupHeartbeat, nil)
	case "mid-reconciliation":
		before := w.commitsBegun
		w.observe(2*groupHeartbeat, func() bool { return w.commitsBegun > before })
	}
}

func (w *groupWorld) act(step groupStep) {
	live := w.live()
	if len(live) == 0 || step.action == "join" || step.action == "upgrade" {
		if len(live) < groupMaxMembers {
			probe.Sometimes("membership: join during a reconciliation", slices.ContainsFunc(live, (*groupApp).reconciling))
			w.join(step.action == "upgrade")
		}
		return
	}
	app := live[step.who%len(live)]
	switch step.action {
	case "leave":
		w.leave(app)
	case "bounce":
		w.leave(app)
		w.join(false)
	case "crash":
		w.catchUp() // a throw and its log are one instant, which a crash could split
		app.node.Crash()
		app.gone, app.owned, app.calls = true, nil, nil
	case "expire":
		w.network.Partition(app.name)
		w.healAfter(app, groupSession+2*groupHeartbeat)
	case "deafen": // its requests take effect, and the responses come too late
		w.network.Cut(groupBroker, app.name)
		w.healAfter(app, 2*groupHeartbeat)
	case "reset":
		w.network.Reset(groupBroker, app.name)
	case "commit":
		w.call(app, "Commit", (*membership.Member).Commit)
	case "unknown status":
		w.sendUnknownStatus.Store(!w.sendUnknownStatus.Load())
		w.join(false) // so that there are new assignments to miss
	}
}

func (w *groupWorld) leave(app *groupApp) {
	app.gone = true
	w.call(app, "Close", (*membership.Member).Close)
}

// stopFaults ends every fault, and rolls back an upgrade.
func (w *groupWorld) stopFaults() {
	w.observe(time.Until(w.healAt), nil)
	w.t.StopFaults()
	w.sendUnknownStatus.Store(false)
	for _, app := range w.live() {
		if app.upgraded {
			w.leave(app)
		}
	}
}
