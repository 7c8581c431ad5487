package patch

import (
	"fmt"

	"github.com/racelab/racelab/internal/model/trace"
)

// patchTime puts a world's clocks and timers on virtual time.
func patchTime(t *tree) {
	const timers = "runtime/time.go"
	t.add("runtime/sim_time.go")
	t.replace(timers, "timer", "isFake bool", "$0; simOwner *SimTask; simListed *SimClock")
	t.enter(timers, "time_runtimeNow", "if simActive() { return simNow() }")
	t.replace("time/time.go", "Now", "mono -= startNano", "if mono < 0 { mono = -mono } else { $0 }")
	t.enter(timers, "timer.modify", "if t.isFake && simActive() { when, period = simArm(t, when, period) }")
	t.after(timers, "timer.modify", "when <= bubble.now", " && !simFiresLater(t)")
	t.replace(timers, "timer.maybeAdd", "t.rand = cheaprand()", "if t.simOwner == nil { $0 }")
	t.enter(timers, "timer.unlockAndRun", "if bubble == &simWorld.bubble { Sim.Fired, Sim.Periodic = t.simOwner, t.period > 0 }")
	t.enter(timers, "timeSleep", fmt.Sprintf("if ns > 0 { %s } else { %s }", call(trace.OpSleep, "nil"), call(trace.OpYield, "nil")))

	// Timers in pools and globals pass between worlds and ordinary code.
	t.enter(timers, "stopTimer", call(trace.OpTimer, "t")+"; simDisown(&t.timer)")
	t.enter(timers, "resetTimer", call(trace.OpTimer, "t")+"; simDisown(&t.timer); simAdopt(&t.timer)")
	t.enter(timers, "timer.maybeRunChan", "simDisown(t)")
	t.enter(timers, "blockTimerChan", "simDisown(c.timer)")

	const contexts = "context/context.go"
	t.link("context")
	t.enter(contexts, "cancelCtx.Err", call(trace.OpContextErr, "c"))
	for _, kind := range []string{"cancelCtx", "timerCtx"} {
		t.enter(contexts, kind+".cancel", "if removeFromParent { "+call(trace.OpCancel, "c")+" }")
	}
}
