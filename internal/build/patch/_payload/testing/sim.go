package testing

// Package driver of racelab sets the variables here, and documents the exported names.

import (
	"context"
	"internal/race"
	"io"
	"os"
)

// Sim hears from stand-ins. A subtest is "" for the test itself.
var Sim interface {
	Admits(parent, subtest string) bool
	Begin(subtest string)
	Parallel(name string)
	Specs(all []SimSpec)
	Log(text string)
	Fail(subtest, text string)
	Skip(subtest string)
	Helper()
	Cleanup(f func())
	TempDir(prefix string) (string, error)
	Setenv(tb TB, key, value string)
	Chdir(tb TB, dir string)
	Returned()
	Refuse(why string)
	Bubble(f func())
	Settle()
}

// SimAdopt is nil unless every test of the binary is to be a simulation.
var SimAdopt func(tests []InternalTest) []InternalTest

type SimSpec = struct {
	Text, Ordered   string
	Failed, Skipped bool
	Message, File   string
	Line            int
}

// SimRun is a variable, so that it adds no frame to a failure's stack.
var SimRun = tRunner

// simParallel is how many parallel subtests run at once, on any machine.
const simParallel = 256

// SimStandIn returns a T that shares nothing with the real test. Its parent has no
// barrier, so Parallel does nothing to it: each test has a world to itself.
func SimStandIn(name string) *T {
	t := &T{tstate: newTestState(simParallel, allMatcher())}
	t.parent = &common{name: name, w: io.Discard, simRoot: true}
	t.name, t.level = name, 1
	t.barrier, t.signal = make(chan bool), make(chan bool, 1)
	t.ctx, t.cancelCtx = context.WithCancel(context.Background())
	t.w = indenter{&t.common}
	t.setOutputWriter()
	t.lastRaceErrors.Store(int64(race.Errors())) // earlier races are other tests'
	t.parent.lastRaceErrors.Store(t.lastRaceErrors.Load())
	return t
}

func SimIsStandIn(t *T) bool { return t.simulated() }

func SimInside() bool { return Sim != nil && simActive() }

func (c *common) simTop() *common {
	for c.parent != nil {
		c = c.parent
	}
	return c
}

// simulated is false for a real test, and for a T that a test made itself to try its helpers on.
func (c *common) simulated() bool { return simActive() && c.simTop().simRoot }

func (c *common) simSubtest() string {
	if c.name == c.simTop().name {
		return ""
	}
	return c.name
}

func (c *common) simLeavesOut(subtest string) bool {
	return c.simulated() && !Sim.Admits(c.name, subtest)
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

func (c *common) simMkdirTemp(dir, pattern string) (string, error) {
	if c.simulated() {
		return Sim.TempDir(pattern)
	}
	return os.MkdirTemp(dir, pattern)
}

type simList interface {
	Store(name, since any)
	Delete(name any)
}

type simNoList struct{}

func (simNoList) Store(name, since any) {}
func (simNoList) Delete(name any)       {}

// simRunning keeps stand-ins off the list of tests that a timeout prints.
func (c *common) simRunning() simList {
	if c.simulated() {
		return simNoList{}
	}
	return &running
}

// simRefuse gives up on an adopted test.
func simRefuse(why string) {
	if SimAdopt != nil && simActive() {
		Sim.Refuse(why)
	}
}

// SimBubble runs f as synctest's run would.
func SimBubble(run func(func()), f func()) {
	if SimInside() {
		run = Sim.Bubble
	}
	run(f)
}
