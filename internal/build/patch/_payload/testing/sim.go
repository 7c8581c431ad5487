package testing

import (
	"context"
	"io"
)

// Sim is set when the test binary starts. Package driver of racelab documents its methods.
var Sim interface {
	Adopt(t *T, test func(*T), standIn func(*T) *T, run func(*T, func(*T)))
	Inside() bool
	Begin(test string)
	Log(text string)
	Fail(test, text string)
	Skip(test string)
	Helper()
	Cleanup(f func())
	Refuse(why string)
	Bubble(f func())
	Settle()
}

// simParallel is how many parallel subtests run at once, on any machine.
const simParallel = 256

func simAdopt(tests []InternalTest) []InternalTest {
	adopted := make([]InternalTest, len(tests))
	for i, test := range tests {
		adopted[i] = InternalTest{test.Name, func(t *T) {
			Sim.Adopt(t, test.F, simTest, tRunner)
		}}
	}
	return adopted
}

// simTest returns a stand-in for t that shares nothing with it. Its parent has no
// barrier, so Parallel does nothing to it: each test has a world to itself.
func simTest(t *T) *T {
	fresh := &T{tstate: newTestState(simParallel, newMatcher(t.tstate.match.matchFunc, "", "", ""))}
	fresh.parent = &common{w: io.Discard, simRoot: true}
	fresh.name, fresh.level, fresh.modulePath, fresh.importPath = t.name, 1, t.modulePath, t.importPath
	fresh.barrier, fresh.signal = make(chan bool), make(chan bool, 1)
	fresh.ctx, fresh.cancelCtx = context.WithCancel(context.Background())
	fresh.w = indenter{&fresh.common}
	fresh.setOutputWriter()
	return fresh
}

// simulated is false for a T that a test made itself, to try its own helpers on.
func (c *common) simulated() bool {
	for c.parent != nil {
		c = c.parent
	}
	return c.simRoot && Sim.Inside()
}

// simCleanUp runs the last of the cleanups that a failed run did not come to.
func (c *common) simCleanUp() {
	c.mu.Lock()
	last := len(c.cleanups) - 1
	if last < 0 {
		c.mu.Unlock()
		return
	}
	cleanup := c.cleanups[last]
	c.cleanups = c.cleanups[:last]
	c.mu.Unlock()
	c.cancelCtx()
	cleanup()
}

func simRefuse(why string) {
	if Sim.Inside() {
		Sim.Refuse(why)
	}
}

// SimBubble runs f as synctest's run would.
func SimBubble(run func(func()), f func()) {
	if Sim.Inside() {
		run = Sim.Bubble
	}
	run(f)
}
