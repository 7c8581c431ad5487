package viewer

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/trace"
)

const (
	longName     = "server.(*Replicator).replicateToFollower.func#"
	preemptedAt  = 700
	crashAt      = 1200
	lastStep     = 2000
	partingAt    = 1500
	stuckReader  = 3
	clusterLanes = 60
)

// outageRun is a cluster of three nodes, one of which crashes. Its passing run parts from it on node b.
func outageRun() *protocol.Outcome {
	t := &trace.Trace{Sites: sites()}
	for g := range clusterLanes {
		t.Goroutines = append(t.Goroutines, trace.Goroutine{Name: fmt.Sprint(longName, g), Node: string(rune('a' + g%3))})
	}
	for n := 1; n <= lastStep; n++ {
		s := trace.Step{N: n, Goroutine: n % clusterLanes, Op: trace.OpLoad, Site: 1 + n%40, Time: time.Duration(n) * time.Millisecond}
		if s.Goroutine == stuckReader && n > stuckReader || s.Goroutine%3 == 2 && n > crashAt {
			s.Goroutine = 0
		}
		var notes []trace.Step
		switch {
		case n == stuckReader:
			s.Op, s.Blocked, s.Awaits = trace.OpRecv, true, "chan receive"
		case n == 60: // a message within node a, which goroutine 6 reads
			notes = []trace.Step{{Op: trace.OpMessage, Link: 1, Text: "ping"}, {Op: trace.OpDelivery, Link: 1, Node: "a", Text: "ping", ReadBy: 66}}
		case n == 120:
			notes = []trace.Step{{Op: trace.OpMessage, Link: 2, Text: "slow"}}
		case n == 1000:
			notes = []trace.Step{{Op: trace.OpDelivery, Link: 2, Node: "b", Text: "slow"}}
		case n == preemptedAt:
			s.Preempted, s.Before = true, 2
		case n == crashAt-1:
			s.Op, s.Text = trace.OpSystem, "os.(*File).Sync"
		case n == crashAt:
			notes = []trace.Step{{Op: trace.OpFault, Text: "lost write: bytes 0-9 of c:/data/log"}, {Op: trace.OpFault, Text: "crash c"}}
		case n == lastStep:
			notes = []trace.Step{{Op: trace.OpFail}}
		case n%20 == 5:
			notes = []trace.Step{{Op: trace.OpLog, Text: fmt.Sprint("applied entry ", n)}}
		}
		t.Steps = append(t.Steps, s)
		for _, note := range notes {
			note.N, note.Goroutine, note.Time, note.Site = n, s.Goroutine, s.Time, s.Site
			t.Steps = append(t.Steps, note)
		}
	}
	passing := &trace.Trace{Sites: t.Sites, Goroutines: t.Goroutines, Steps: slices.Clone(t.Steps[:len(t.Steps)-1])}
	passing.Steps[slices.IndexFunc(t.Steps, func(s trace.Step) bool { return s.N == partingAt })].Goroutine = 58
	return &protocol.Outcome{Trace: t, Passing: passing, Failure: &trace.Failure{Kind: trace.Assertion, Message: "an entry is lost"}}
}

func (b *browser) step() string { return b.text("#step h2") }
func (b *browser) lanes() int   { return b.number("subject.lanes.size") }
func (b *browser) rows() int    { return b.number("subject.rows.length") }
func (b *browser) what() string { return b.text("#step .what") }
func (b *browser) visit(at string) {
	b.eval(`location.hash = "` + at + `"`)
	b.eval(nextFrame)
}

// browserChecks each start with outageRun's page freshly opened.
var browserChecks = map[string]func(*testing.T, *browser){
	"it opens on an overview with faults and disk events": func(t *testing.T, b *browser) {
		require.Equal(t, 3, b.lanes())
		require.Less(t, b.rows(), 120)
		b.press("[")
		require.Equal(t, "fault: crash c", b.what())
		require.Contains(t, b.text("#step"), "c is down")
		painted := b.painted("subject")
		require.Contains(t, painted, "lost write: bytes 0-9")
		require.Contains(t, painted, "os.(*File).Sync")
	},
	"headings fold and filter": func(t *testing.T, b *browser) {
		b.clickIn("subject.canvas", "GUTTER + 5", "10")
		require.Equal(t, 2+clusterLanes/3+1, b.lanes(), "a's goroutines and its host")
		b.clickIn("subject.canvas", "GUTTER + subject.starts[1] + 5 - subject.scroller.scrollLeft", "subject.head - 20")
		require.Equal(t, 1, b.number("filter.chosen.size"))
		require.LessOrEqual(t, b.lanes(), 3, "the chosen one, and those of the failure and the faults")
		b.press("a", "v", "v")
		require.Equal(t, 3, b.lanes())
	},
	"two goroutines can be picked or searched for": func(t *testing.T, b *browser) {
		b.search("func#58 | func#55")
		b.press("h")
		require.Equal(t, 2, b.lanes())
		require.Less(t, b.rows(), 100)
		b.press("a", "l")
		b.eval(`[...document.querySelectorAll("#lane-list label")].filter(l => /#5[58]$/.test(l.textContent)).map(l => l.click())`)
		require.Equal(t, 4, b.lanes(), "and those of the failure and the faults")
	},
	"it keeps to the causes": func(t *testing.T, b *browser) {
		b.press("v")
		all := b.rows()
		b.press("w")
		require.Less(t, b.rows(), all/4)
		require.Contains(t, b.painted("subject"), "atomic load")
	},
	"who waits for what shows at any step": func(t *testing.T, b *browser) {
		require.Contains(t, b.text("#waits"), "func#3 waits to receive from a channel at bank.go:4, since step 3, 3ms")
		b.visit("#step=2")
		require.Equal(t, "true", b.eval(`byId("waits").hidden`))
	},
	"the address follows the selection": func(t *testing.T, b *browser) {
		for _, keys := range [][]string{{"Home", "PageDown"}, {"f", "["}, {"Home", "]", "x"}} {
			b.press(keys...)
			before := b.text("#step")
			b.reload()
			require.Equal(t, before, b.text("#step"), keys)
		}
		for _, bad := range []string{"#step=9999", "#step=x", "#step=7.5"} {
			b.press("f")
			b.visit(bad)
			require.Equal(t, "false This run has no "+bad+". Its last step is 2000.", b.eval(`byId("notice").hidden + " " + byId("notice").textContent`))
		}
	},
	"a tick in the minimap is its preemption": func(t *testing.T, b *browser) {
		b.press("v")
		b.clickIn("subject.minimap.canvas", "7", "subject.minimap.y(subject.run.marks[0]) + 2")
		require.Equal(t, fmt.Sprint("Step ", preemptedAt), b.step())
	},
	"a message leads to its reader": func(t *testing.T, b *browser) {
		b.search("sent ping")
		b.press("m")
		require.Equal(t, "Step 66", b.step())
		b.press("m")
		require.Equal(t, "sent: ping", b.what())
	},
	"a message's other end is a link, and its arrow stays": func(t *testing.T, b *browser) {
		b.search("sent slow")
		b.clickIn(`document.querySelector("#step .link")`, "5", "5")
		require.Equal(t, "delivered: slow", b.what())
		b.press("v")
		b.visit("#step=500")
		require.Equal(t, 1, b.number(`(() => {
			const painter = new Painter(subject);
			let arrows = 0;
			painter.pen.arrow = () => arrows++;
			painter.paint();
			return arrows;
		})()`))
	},
	"both runs are readable where they part": func(t *testing.T, b *browser) {
		b.resize(900)
		b.press("d")
		require.Equal(t, "true", b.eval(`byId("panel").hidden`))
		require.Contains(t, b.painted("subject"), "bank.go:21")
		require.Contains(t, b.painted("passing"), "bank.go:21")
		require.Equal(t, b.eval("subject.position"), b.eval("passing.position"))
		require.Equal(t, "true", b.eval(`subject.lanes === passing.lanes && Boolean(passing.laneOf(data.Divergence) && subject.laneOf(data.Divergence))`))
		b.press("p")
		require.Equal(t, "false", b.eval(`byId("panel").hidden`))
	},
	"a log's text and a full path can be selected": func(t *testing.T, b *browser) {
		b.visit("#step=1005.1")
		const box = `document.querySelector("#logs .here span").getClientRects()[0]`
		x, y := b.number(box+".left"), b.number(box+".top + 6")
		b.mouse("mousePressed", x+1, y)
		b.mouse("mouseMoved", x+40, y)
		b.mouse("mouseReleased", x+40, y)
		require.True(t, strings.HasPrefix(b.eval("getSelection()"), "appl"))
		require.Equal(t, "After step 1005", b.step())
		b.clickIn(`byId("path")`, "5", "5")
		require.Equal(t, "/src/bank.go:6", b.eval("getSelection()"))
	},
	"a fault has its logs beside it": func(t *testing.T, b *browser) {
		b.press("[")
		const latest = `[...document.querySelectorAll("#logs .entry:not(.later)")].at(-1)`
		require.Regexp(t, `^step 1185, 1.185s.*applied entry 1185$`, b.eval(latest+".textContent"))
		require.Equal(t, "true", b.eval(`(({left, bottom}) => `+latest+`.contains(document.elementFromPoint(left + 9, bottom - 5)))(`+latest+`.getBoundingClientRect())`))
	},
	"the header counts the faults shown": func(t *testing.T, b *browser) {
		require.Contains(t, b.text(".facts"), "2 faults")
	},
	"there is a legend, and narrow rows say preempted": func(t *testing.T, b *browser) {
		require.Contains(t, b.text("#legend"), "same lock, channel or variable")
		b.resize(820)
		b.press("v", "Home", "]")
		require.Contains(t, b.painted("subject"), "|preempted|")
	},
	"long names keep their ends": func(t *testing.T, b *browser) {
		b.press("v", "Home")
		require.Regexp(t, `\|ser[^|]*…[^|]*#1\|ser[^|]*…[^|]*#4\|`, b.painted("subject"))
	},
	"a search moves only to what it finds": func(t *testing.T, b *browser) {
		b.visit("#step=900")
		b.search("applied nothing")
		require.Equal(t, "Step 900", b.step())
		b.search("1045")
		require.Equal(t, "1 of 2", b.text("#hits"))
		b.press("n")
		require.Equal(t, "log: applied entry 1045", b.what())
	},
	"the keyboard reaches the panel": func(t *testing.T, b *browser) {
		b.visit("#step=1005")
		b.eval(`document.querySelector("#logs .later .link").focus()`)
		b.press("Enter")
		require.Equal(t, "true solid", b.eval(`document.activeElement.matches("#logs .here .link") + " " + getComputedStyle(document.activeElement).outlineStyle`))
		b.eval(`(byId("code").firstChild.append("x".repeat(300)), byId("code").focus())`)
		b.press("ArrowRight")
		b.eval(`await new Promise(function check(done) { byId("code").scrollLeft > 0 ? done() : setTimeout(check, 20, done); })`)
		require.Equal(t, "After step 1005", b.step())
	},
}
