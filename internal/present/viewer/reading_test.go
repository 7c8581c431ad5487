package viewer

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/internal/model/trace"
)

// shown returns what each row that the filter keeps says.
func (b *browser) shown() string {
	return b.eval(`subject.rows.map(row => [subject.run.who(row), subject.run.what(row), shortSite(subject.run.site(row))].join(" ")).join("\n")`)
}

// inView is a function that says whether nothing hides the top or the bottom of an element's first line.
const inView = `(element => {
	const { left, top } = element.getBoundingClientRect();
	return [2, 16].every(down => element.contains(document.elementFromPoint(left + 12, top + down)));
})`

func (b *browser) sees(selector string) bool {
	return b.eval(inView+`(document.querySelector("`+selector+`"))`) == "true"
}

// follow clicks the link of the step's panel that holds text.
func (b *browser) follow(text string) {
	b.eval(`[...document.querySelectorAll("#step .link")].find(link => link.textContent.includes("` + text + `")).click()`)
}

// readingChecks each follow a reader who is after the cause of one failure.
var readingChecks = map[string]func(*testing.T, *browser){
	"a loss leads to its write, its request and its reply": func(t *testing.T, b *browser) {
		b.open(t, powerLoss(), numberedLines)
		shown := b.shown()
		require.Contains(t, shown, "os.(*File).Write: write /data/k1.tmp (5 bytes)")
		require.Contains(t, shown, "os.(*File).Sync: fsync the folder /data")
		require.Equal(t, 2, strings.Count(shown, "os.Rename"), "one for each request")

		b.search("fault lost")
		require.Contains(t, b.text("#source .here"), "line-21")
		require.Regexp(t, `request.*PUT /k1.*reply.*200 OK to PUT /k1`, b.text("#step"))
		b.follow("write /data/k1.tmp")
		require.Contains(t, b.text("#step"), "lost tofault: lost write")
		require.Equal(t, 1, strings.Count(b.painted("subject"), "|lost|"))
		b.follow("db: PUT /k1")
		require.Contains(t, b.text("#source .here"), "line-30", "the call that led the library to send it")
		b.follow("200 OK")
		require.Contains(t, b.text("#step"), "lostos.(*File).Write")
	},
	"runs part at the first fault that differs": func(t *testing.T, b *browser) {
		b.open(t, powerLoss(), numberedLines)
		b.press("d")
		require.Contains(t, b.what(), "lost write")
		b.press("x")
		require.Equal(t, "fault: crash db", b.what())
	},
	"causes go through files": func(t *testing.T, b *browser) {
		b.open(t, powerLoss(), numberedLines)
		b.press("w")
		require.Contains(t, b.shown(), "write /data/k1.tmp")
		require.Contains(t, b.shown(), "os.ReadFile")
		require.NotContains(t, b.shown(), "ticker")
		require.NotContains(t, b.shown(), "resume")
	},
	"causes go through memory": func(t *testing.T, b *browser) {
		b.open(t, latch(), numberedLines)
		b.press("w")
		for _, step := range []string{"ack#1 write bank.go:2", "main atomic load bank.go:5", "main read bank.go:6"} {
			require.Contains(t, b.shown(), step)
		}
		require.NotContains(t, b.shown(), "bystander")
	},
	"causes include whoever never answered": func(t *testing.T, b *browser) {
		b.open(t, deadWorker(t), numberedLines)
		b.press("w")
		for _, step := range []string{"lateReader#1 select", "log: the worker failed", "work#1 exit"} {
			require.Contains(t, b.shown(), step)
		}
		require.NotContains(t, b.shown(), "kafka")
	},
	"the selected line is always in view": func(t *testing.T, b *browser) {
		crowded := deadWorker(t)
		crowded.Failure.Message, crowded.Notes = strings.Repeat("a long verdict\n", 30), []string{strings.Repeat("a note\n", 9)}
		crowded.Trace.Steps[8].Text = strings.Repeat("a long log\n", 40)
		crowded.Failure.Waits = deadlock().Failure.Waits // which adds a cycle
		b.open(t, crowded, numberedLines)
		for _, width := range []int{1280, 900} {
			b.resize(width)
			require.Empty(t, b.eval(`Array.from({ length: subject.run.length }, (_, row) => row).filter(row => {
				select(subject, row);
				return subject.run.site(row).File && !`+inView+`(document.querySelector("#code .here"));
			})`), "the rows whose line is hidden at %d", width)
		}
	},
	"the keyboard scrolls the source": func(t *testing.T, b *browser) {
		b.open(t, outageRun(), numberedLines)
		b.visit("#step=1020")
		before := b.eval(`byId("code").scrollTop`)
		b.press("s", "ArrowDown")
		b.eval(`await new Promise(function check(done) { byId("code").scrollTop > ` + before + ` ? done() : setTimeout(check, 20, done); })`)
		require.Equal(t, "Step 1020", b.step())
		b.press("Escape", "ArrowDown")
		require.NotEqual(t, "Step 1020", b.step())
	},
	"it opens on who is stuck": func(t *testing.T, b *browser) {
		b.open(t, deadWorker(t), numberedLines)
		require.True(t, b.sees("#waits .entry"))
		require.Contains(t, b.text("#waits .entry"), "lateReader#1 waited in vain in a select on future, time.After(patience) at log.go:4")
		b.clickIn(`document.querySelector("#waits .name")`, "5", "5")
		require.Equal(t, 1, b.lanes())
		require.Equal(t, "select future, time.After(patience), waits", b.what())
	},
	"a message is followed back to itself": func(t *testing.T, b *browser) {
		s := newStory("a/send#1", "b/read#1")
		s.receive(1, "b", s.send(0, "a", "b", "first"), s.send(0, "a", "b", "second"))
		b.open(t, s.fail(1, 1), numberedLines)
		b.search("sent second")
		b.press("m")
		require.Regexp(t, `reads.*first.*second`, b.text("#step"))
		b.press("m")
		require.Equal(t, "sent: a -> b: second", b.what())
	},
	"a reply returns to the lane that asked": func(t *testing.T, b *browser) {
		b.open(t, powerLoss(), numberedLines)
		require.Equal(t, 2, b.lanes())
		require.Equal(t, "true", b.eval(`subject.run.messages.filter(m => m.Request >= 0).every(m => subject.laneOf(m.Request) === subject.laneOf(m.Delivered))`))
	},
	"waits are sentences": func(t *testing.T, b *browser) {
		b.open(t, powerLoss(), numberedLines)
		require.Contains(t, b.text("#waits"), "writeLoop#1 waits in a select, since step")
		require.Contains(t, b.text("#waits"), "readLoop#1 waits for network data from db, since step")
		b.open(t, deadWorker(t), numberedLines)
		require.Contains(t, b.text("#waits"), "kafka waits for a connection to kafka at bank.go:10, since step 1")
	},
	"leaving the comparison undoes what it changed": func(t *testing.T, b *browser) {
		b.open(t, outageRun(), numberedLines)
		const state = `byId("panel").hidden + " " + subject.lanes.size`
		b.press("d", "d")
		require.NotEqual(t, "false 3", b.eval(state))
		b.press("c")
		require.Equal(t, "false 3", b.eval(state))
		b.press("d", "p")
		require.Equal(t, "true", b.eval(inView+`([...document.querySelectorAll("#logs .entry:not(.later)")].at(-1))`))
	},
	"both runs are in line where they part": func(t *testing.T, b *browser) {
		b.open(t, latch(), numberedLines)
		for _, width := range []int{1280, 900} {
			b.resize(width)
			for _, keys := range [][]string{{"a", "f", "d"}, {"w", "Home", "d"}} {
				b.press(keys...)
				b.eval(nextFrame)
				const line = `.head + lowerBound(%[1]s.rows, data.Divergence) * ROW - %[1]s.top`
				require.Equal(t, b.number(fmt.Sprintf("subject"+line, "subject")), b.number(fmt.Sprintf("passing"+line, "passing")), "%d %v", width, keys)
			}
		}
	},
	"only hits needs a search": func(t *testing.T, b *browser) {
		b.open(t, powerLoss(), numberedLines)
		all := b.rows()
		b.press("h")
		require.Equal(t, all, b.rows())
		require.Contains(t, b.text("#notice"), "Search for something first")
		b.search("absent")
		b.press("h")
		require.Contains(t, b.text("#notice"), `no row holds "absent"`)
		b.eval(`(byId("search").value = "", byId("search").dispatchEvent(new Event("input")))`)
		require.Equal(t, all, b.rows())
	},
	"enter and a button go to the next hit": func(t *testing.T, b *browser) {
		b.open(t, powerLoss(), numberedLines)
		b.search("sent PUT")
		require.Equal(t, "1 of 4", b.text("#hits"))
		b.press("Enter")
		require.Equal(t, "2 of 4", b.text("#hits"))
		b.press("/", "Enter")
		require.Equal(t, "3 of 4", b.text("#hits"))
		b.clickIn(`byId("next-hit")`, "5", "5")
		require.Equal(t, "4 of 4", b.text("#hits"))
	},
	"the toolbar stands still": func(t *testing.T, b *browser) {
		b.open(t, outageRun(), numberedLines)
		const places = `[...document.querySelectorAll("nav button")].map(button => button.offsetLeft + " " + button.offsetTop)`
		before := b.eval(places)
		b.search("atomic")
		b.press("w", "h")
		require.Equal(t, before, b.eval(places))
	},
	"chosen lanes keep the faults, and are in the address": func(t *testing.T, b *browser) {
		b.open(t, powerLoss(), numberedLines)
		b.press("l")
		b.eval(`[...document.querySelectorAll("#lane-list label")].filter(l => /^(main|ticker#1)$/.test(l.textContent)).map(l => l.click())`)
		require.Equal(t, 4, strings.Count(b.shown(), "fault: "))
		for _, change := range []func(){func() {}, func() { b.search("db & | k1"); b.press("a", "w", "h") }, func() { b.press("a", "u") }} {
			change()
			before := b.shown()
			b.reload()
			require.Equal(t, before, b.shown(), b.eval("location.hash"))
		}
	},
	"times and headings are whole": func(t *testing.T, b *browser) {
		s := newStory("main", "broker/serve#1", "kafka/serve#2", "worker/work#1")
		for g, now := range []time.Duration{363333333, 1378333333, 2 * time.Second, 3 * time.Second} {
			s.now = now
			s.add(g, trace.OpLog, 1, "a log")
		}
		b.open(t, s.fail(0, 1), numberedLines)
		b.resize(900)
		require.Regexp(t, `363\.33ms\|.*1\.3783s\|.*\|test\|unfold ▸\|broker\|unfold ▸\|kafka\|unfold ▸\|worker\|unfold ▸$`, b.painted("subject"))
		b.press("u")
		require.Regexp(t, `\|test\|main\|broker\|unfold ▸\|kafka\|unfold ▸\|worker\|unfold ▸$`, b.painted("subject"))
	},
	"the list of keys has every key": func(t *testing.T, b *browser) {
		b.open(t, powerLoss(), numberedLines)
		require.Empty(t, b.eval(`Object.keys(keys).filter(key => key.length === 1 && ![...document.querySelectorAll("#keys kbd")].some(kbd => kbd.textContent === key))`))
	},
	"a run that passed shades its partitions and pauses": func(t *testing.T, b *browser) {
		s := newStory("main", "a/serve#1", "b/serve#1")
		s.add(2, trace.OpStart, 1, "")
		for _, fault := range []string{"pause a", "resume a", "partition a <-> b", "heal the network"} {
			s.add(0, trace.OpNode, 1, "")
			s.add(0, trace.OpFault, 1, fault)
		}
		o := s.fail(0, 1)
		o.Failure, o.Trace.Steps = nil, s.Steps[:len(s.Steps)-1]
		b.open(t, o, numberedLines)
		require.Equal(t, "passed", b.text("#kind"))
		b.press("[")
		require.Contains(t, b.text("#step"), "a is partitioned, b is partitioned")
		require.Equal(t, 3, b.number(`(() => {
			const painter = new Painter(subject);
			let shaded = 0;
			painter.pen.box = () => shaded++;
			painter.outages();
			return shaded;
		})()`))
	},
}
