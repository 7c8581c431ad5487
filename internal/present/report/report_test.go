package report

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/trace"
)

var update = flag.Bool("update", false, "rewrite the expected reports in testdata")

func golden(t *testing.T, name, got string) {
	t.Helper()
	path := filepath.Join("testdata", name+".txt")
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(got+"\n"), 0o644))
	}
	want, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, strings.ReplaceAll(string(want), "\r\n", "\n"), got+"\n")
}

// run builds an outcome step by step.
type run struct {
	protocol.Outcome
	n int
}

func newRun(names ...string) *run {
	r := &run{}
	r.Package, r.Test, r.BuildMode = "example.com/shop/properties", "TestDrain", "optimised"
	r.Trace = &trace.Trace{Sites: []trace.Site{{}}}
	for _, name := range names {
		r.Trace.Goroutines = append(r.Trace.Goroutines, trace.Goroutine{Name: name})
	}
	return r
}

func at(line int) trace.Site {
	return trace.Site{File: "/src/shop/submitted.go", Line: line, Func: "example.com/shop.(*Submitted).Ack"}
}

func (r *run) site(line int) int {
	if line == 0 {
		return 0
	}
	r.Trace.Sites = append(r.Trace.Sites, at(line))
	return len(r.Trace.Sites) - 1
}

func (r *run) step(g int, op trace.Op, line, object int) *trace.Step {
	if op <= trace.OpResume {
		r.n++
	}
	r.Trace.Steps = append(r.Trace.Steps, trace.Step{N: r.n, Goroutine: g, Op: op, Site: r.site(line), Object: object})
	return &r.Trace.Steps[len(r.Trace.Steps)-1]
}

func (r *run) preempt(before int) {
	last := &r.Trace.Steps[len(r.Trace.Steps)-1]
	last.Preempted, last.Before = true, r.site(before)
	r.Script.Choices = append(r.Script.Choices, choice.Choice{Position: choice.Position{Kind: choice.Preempt}})
}

func (r *run) busy(g, steps int) {
	for range steps {
		r.step(g, trace.OpLock, 90, 99)
	}
}

func drain(padding int) *run {
	r := newRun("main", "ack#1", "other#1")
	r.step(0, trace.OpStart, 10, 0)
	r.step(0, trace.OpDraw, 11, 0).Text = "records = 2"
	r.step(0, trace.OpLog, 12, 0).Text = "submitting\n2 records"
	r.busy(0, padding)
	r.step(0, trace.OpGo, 14, 0)
	r.step(0, trace.OpResume, 14, 0)
	r.preempt(41)
	r.step(1, trace.OpStart, 57, 0)
	r.step(1, trace.OpAdd, 58, 1)
	r.preempt(60)
	r.busy(2, padding)
	r.step(0, trace.OpLoad, 41, 1)
	r.step(0, trace.OpStore, 42, 2)
	r.step(0, trace.OpSelect, 44, 0).Blocked = true
	r.busy(2, padding)
	r.step(1, trace.OpLoad, 60, 2)
	r.step(1, trace.OpClose, 61, 3)
	r.step(1, trace.OpExit, 0, 0)
	r.step(0, trace.OpResume, 44, 0)
	r.step(0, trace.OpFail, 21, 0)
	r.busy(2, padding)
	r.Failure = &trace.Failure{Kind: trace.Assertion, Site: at(21), Message: "Should be zero, but was 1: drained with records in flight"}
	r.Seed, r.SeedFile, r.Base = "7f3a9c0e12b45d68", "testdata/seeds/TestDrain-7f3a9c0e.seed", "2a"
	r.Run, r.PreemptionsWas, r.Shrunk, r.SeedReplays, r.FileReplays = 37, 9, true, true, true
	return r
}

func TestShortRunIsShownWhole(t *testing.T) { golden(t, "short", Failure(&drain(0).Outcome)) }

func TestLongRunKeepsTheRace(t *testing.T) { golden(t, "long", Failure(&drain(2000).Outcome)) }

func TestStoryIsTheSameFromAnySearch(t *testing.T) {
	a, b := drain(0), drain(0)
	b.Run, b.PreemptionsWas, b.Seed, b.SeedFile, b.Notes = 5, 30, "1", "other.seed", []string{"a note"}
	require.Equal(t, Story(&a.Outcome), Story(&b.Outcome))
	require.Contains(t, Story(&a.Outcome), "2 preemptions; records = 2")
}

func TestDeadlockShowsWhoTookEachLock(t *testing.T) {
	r := newRun("main", "transfer#1", "audit#1")
	r.step(0, trace.OpLock, 5, 1)
	r.busy(2, 50)
	r.step(1, trace.OpLock, 15, 2)
	r.busy(2, 50)
	r.step(1, trace.OpLock, 16, 1).Blocked = true
	r.busy(2, 50)
	r.step(2, trace.OpFault, 30, 0).Text = "disk full"
	r.busy(2, 50)
	r.step(0, trace.OpLock, 6, 2).Blocked = true
	r.Script.Choices = []choice.Choice{{Position: choice.Position{Kind: choice.Fault}}}
	r.Failure = &trace.Failure{Kind: trace.Deadlock, Message: "main and transfer#1 wait for each other", Waits: []trace.Wait{
		{Goroutine: 0, Holders: []trace.Holder{{Goroutine: 1, Since: at(15)}}},
		{Goroutine: 1, Holders: []trace.Holder{{Goroutine: 0, Since: at(5)}}},
	}}
	r.Run, r.Shrunk, r.FaultsWas, r.Seed = 3, true, 4, "ab"
	r.Notes, r.SeedText = []string{"it needs a warm-up run\nsecond line"}, "racelab seed 1\ntest TestDrain\n"
	golden(t, "deadlock", Failure(&r.Outcome))
}

func TestNetworkFailureShowsMessagesAndTime(t *testing.T) {
	r := newRun("main", "serve#1")
	r.Trace.Goroutines[1].Node = "broker"
	for i := range 12 {
		if i == 3 {
			r.step(trace.World, trace.OpFault, 0, 0).Text = "partition broker"
		}
		r.busy(1, 20)
		r.step(1, trace.OpMessage, 70, 0).Text = fmt.Sprint("Fetch ", i)
	}
	r.step(trace.World, trace.OpTime, 0, 0).Time = time.Minute
	r.busy(0, 20)
	r.Script.Choices = []choice.Choice{{Position: choice.Position{Kind: choice.Stall}}}
	r.Failure = &trace.Failure{Kind: trace.Assertion, Message: "Not equal:\nexpected: 2\nactual  : 1"}
	r.Shrunk, r.PreemptionsWas = true, 1
	golden(t, "network", Failure(&r.Outcome))
}

// lostOrder is a cluster's run in which a node answers, is preempted, and loses what it wrote.
func lostOrder() *run {
	r := newRun("main", "serve#1", "http.readLoop#1")
	r.Trace.Goroutines[1].Node = "db"
	message := func(g, link, answers int, text string) {
		sent := r.step(g, trace.OpMessage, 0, 0)
		sent.Text, sent.Link, sent.Answers = text, link, answers
		r.step(trace.World, trace.OpDelivery, 0, 0).Link = link
	}
	fault := func(text string) *trace.Step {
		s := r.step(0, trace.OpFault, 30, 0)
		s.Text = text
		return s
	}
	r.busy(0, 30)
	fault("partition db <-> test")
	fault("db's clock jumps by -4s")
	fault("heal the network")
	fault("db's clock jumps by 4s")
	message(0, 1, 0, "test -> db: PUT /orders/7 (90 bytes)")
	r.busy(1, 30)
	r.n++
	write := r.step(1, trace.OpSystem, 71, 0)
	write.Text, write.File = "os.(*File).Write", &trace.FileCall{Name: "write", Host: "db", Path: "/data/log", Changes: true, Bytes: 5}
	written := r.n
	r.busy(1, 30)
	message(1, 2, 1, "db -> test: 200 OK to PUT /orders/7 (75 bytes)")
	r.busy(1, 1)
	r.preempt(73)
	r.step(0, trace.OpNode, 30, 0)
	fault("db loses power")
	loss := fault("lost write: bytes 0-4 of db:/data/log\nwritten at submitted.go:71; no sync followed")
	loss.Lost, loss.File = []int{written}, &trace.FileCall{Host: "db", Path: "/data/log"}
	fault("crash db")
	fault("restart db")
	message(0, 3, 0, "test -> db: GET /orders/7 (80 bytes)")
	message(1, 4, 3, "db -> test: 404 Not Found to GET /orders/7 (70 bytes)")
	r.step(2, trace.OpResume, 0, 0).Link = 4
	r.step(2, trace.OpNetwork, 0, 0).Blocked = true
	r.step(0, trace.OpResume, 32, 0).Cause = r.n - 1
	r.step(2, trace.OpNetwork, 0, 0).Blocked = true
	r.step(0, trace.OpFail, 33, 0)
	for i := range r.Trace.Steps {
		r.Trace.Steps[i].Time = time.Duration(i) * time.Millisecond
	}
	r.Failure = &trace.Failure{Kind: trace.Assertion, Site: at(33), Message: "an order is lost\nexpected: 7\nactual: 0\n--- Expected\n+++ Actual"}
	return r
}

func TestAClustersStoryComesFirst(t *testing.T) { golden(t, "cluster", Story(&lostOrder().Outcome)) }

func TestAStoryWithoutLossesHasTheLastReplyBeforeTheCrash(t *testing.T) {
	r := lostOrder()
	for i := range r.Trace.Steps {
		r.Trace.Steps[i].Lost = nil
	}
	require.Regexp(t, `(?s)story:.*ms  db -> test: 200 OK to PUT /orders/7.*ms  db loses power`, Story(&r.Outcome))
}

func TestALongStoryWithoutRepliesHasALog(t *testing.T) {
	r := newRun("main", "db/serve#1")
	r.Trace.Goroutines[1].Node = "db"
	r.step(0, trace.OpFault, 30, 0).Text = "partition db <-> test"
	r.step(0, trace.OpLog, 31, 0).Text = "retry 7"
	r.busy(1, longStory)
	r.step(0, trace.OpFail, 33, 0)
	r.Failure = &trace.Failure{Kind: trace.Assertion, Site: at(33), Message: "stored twice"}
	require.Regexp(t, `story: +0s  partition db <-> test\n +0s  log: retry 7\n`, Story(&r.Outcome))
}

func TestReportIsBounded(t *testing.T) {
	r := newRun("main", "worker#1")
	for i := range 20_000 {
		r.step(i%2, trace.OpLock, 1, 1)
		r.preempt(2)
		r.step(i%2, trace.OpLog, 3, 0).Text = strings.Repeat("x", 300)
		r.step(i%2, trace.OpDraw, 3, 0).Text = "n = 1"
		r.step(i%2, trace.OpFault, 4, 0)
	}
	r.Failure = &trace.Failure{Kind: trace.Panic, Message: strings.Repeat("long\n", 5000), Stack: make([]trace.Site, 500)}
	text := Failure(&r.Outcome)
	require.Less(t, strings.Count(text, "\n"), 320)
	require.Regexp(t, `\.\.\. 19,9\d\d steps, 19,9\d\d preemptions, 19,9\d\d faults, 19,9\d\d draws, 19,9\d\d logs`, text)
}

func TestOnlyCommandsSeenToWork(t *testing.T) {
	r := drain(0)
	r.SeedReplays, r.FileReplays = false, false
	text := Commands(&r.Outcome)
	require.NotContains(t, text, "simrun")
	require.NotContains(t, text, "go test")
	require.Contains(t, text, r.Seed)
	require.Contains(t, text, r.SeedFile)
}

func TestCommandsRepeatTheBuild(t *testing.T) {
	r := drain(0)
	r.BuildMode, r.Tags, r.Short, r.RapidSteps, r.Stalls = "race,debug", "a,b", true, 5, time.Second
	require.Contains(t, Commands(&r.Outcome), `go test -race '-gcflags=all=-N -l' -tags=a,b -short example.com/shop/properties `+
		`-run '^TestDrain$' -sim.seed=7f3a9c0e12b45d68 -sim.stalls=1s -rapid.steps=5`)
	r.Adopted, r.Leaks = true, true
	require.Contains(t, Commands(&r.Outcome), `simrun replay --adopt --race --unoptimised --tags=a,b --leaks --fresh=false --stalls=1s --short `+
		`example.com/shop/properties TestDrain 7f3a9c0e12b45d68`)
	r.FreshGlobals = true
	require.NotContains(t, Commands(&r.Outcome), "fresh")
	r.Adopted = false
	require.Contains(t, Commands(&r.Outcome), " -sim.fresh ")
}

func TestControlCharactersAreEscaped(t *testing.T) {
	const text = "\x1b[2J\r\u202e\u009b\xff\a"
	r := drain(0)
	r.Test, r.SeedFile, r.Notes, r.Failure.Message = text, text, []string{text}, text
	r.Trace.Goroutines[1].Name = text
	for i := range r.Trace.Steps {
		r.Trace.Steps[i].Text = text
	}
	for _, out := range []string{Failure(&r.Outcome), Listing(r.Trace, func(trace.Site) string { return text })} {
		require.NotRegexp(t, `[^ -~\n]`, out)
		require.Contains(t, out, `\x1b[2J\r\u202e\u009b\xff\a`)
	}
}

func TestShellReadsBackEachWord(t *testing.T) {
	bash, err := exec.LookPath("bash")
	if err != nil {
		t.Skip("needs bash")
	}
	words := []string{"", "a b", "it's", "$(echo no)", "`echo no`", "a;b|c&d", "*", "~", "!x", "<b>", `\`, "=x", "é", "tab\t'\\1\nline\x1b\xff"}
	out, err := exec.Command(bash, "-c", `printf '%s\0' `+Command(words...)).Output()
	require.NoError(t, err)
	require.Equal(t, strings.Join(words, "\x00")+"\x00", string(out))
}

func TestListing(t *testing.T) {
	golden(t, "listing", Listing(drain(1).Trace, func(s trace.Site) string { return fmt.Sprintf("\tline(%d)", s.Line) }))
}

func TestFirstDifference(t *testing.T) {
	a, b := drain(0), drain(0)
	require.Empty(t, FirstDifference(a.Trace, b.Trace))
	b.Trace.Steps[1].Text = "records = 3"
	require.Contains(t, FirstDifference(a.Trace, b.Trace), "second run: main: draw: records = 3")
	b.Trace.Steps = b.Trace.Steps[:7]
	require.Contains(t, FirstDifference(b.Trace, a.Trace), "first run:  the run ends")
	golden(t, "difference", FirstDifference(a.Trace, drain(1).Trace))
}
