package properties

import (
	"slices"

	"pgregory.net/rapid"

	"github.com/racelab/racelab/components/defect"
	"github.com/racelab/racelab/sim"
)

// runWithSlowBounces is run, except that some runs open with a slow bounce.
func (sc groupScenario) runWithSlowBounces(t *sim.T, defects defect.Set) {
	if rapid.IntRange(0, 3).Draw(t.Rapid(), "opening") != 1 {
		sc.run(t, defects)
		return
	}
	kind := rapid.SampledFrom(sc.types).Draw(t.Rapid(), "type").GroupType
	w := newGroupWorld(t, sc, kind, rapid.Int32Range(2, 4).Draw(t.Rapid(), "partitions"), defects)
	w.bounceSlowly()
	for _, step := range sc.steps(kind).Draw(t.Rapid(), "steps") {
		w.wait(step.wait)
		w.act(step)
	}
	w.wait("later")
	w.stopFaults()
	w.requireGoal()
}

// bounceSlowly changes a member's target while it reconciles. That takes a member
// that is gaining partitions, since the coordinator tells one that is revoking
// nothing new, and a commit that outlasts a heartbeat. Random steps seldom line
// these up.
func (w *groupWorld) bounceSlowly() {
	w.join(false)
	w.join(false)
	stayer, leaver := w.apps[0], w.apps[1]
	w.observe(groupRecovery, func() bool {
		return !slices.ContainsFunc(w.apps, func(app *groupApp) bool { return len(app.owned) == 0 })
	})
	w.leave(leaver)
	w.observe(groupCallTimeout, func() bool { return len(leaver.calls) == 0 })
	w.wait("mid-reconciliation")
	w.network.Cut(groupBroker, stayer.name)
	w.healAfter(stayer, groupHeartbeat)
	w.join(false)
}
