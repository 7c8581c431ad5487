package viewer

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/trace"
)

// sites has a site for each of the first lines of a file, at the index of its line.
func sites() []trace.Site {
	all := []trace.Site{{}}
	for line := 1; line <= 40; line++ {
		all = append(all, trace.Site{File: "/src/bank.go", Line: line, Func: "example.com/bank.Transfer"})
	}
	return all
}

func numberedLines(string) []string {
	lines := make([]string, 100)
	for i := range lines {
		lines[i] = fmt.Sprintf("\tgo work(%d, \"text\") // line-%d", i+1, i+1)
	}
	return lines
}

func deadlock() *protocol.Outcome {
	all := sites()
	goroutines := []trace.Goroutine{{Name: "main"}, {Name: "transfer#1", Created: all[3]}}
	start := []trace.Step{
		{N: 1, Op: trace.OpGo, Site: 3},
		{N: 1, Op: trace.OpLog, Site: 4, Text: "moving 10 coins"},
		{N: 2, Op: trace.OpLock, Site: 5, Object: 1},
	}
	failing := append(slices.Clone(start),
		trace.Step{N: 3, Goroutine: 1, Op: trace.OpLock, Site: 15, Object: 2},
		trace.Step{N: 4, Goroutine: 1, Op: trace.OpLock, Site: 16, Object: 1, Blocked: true},
		trace.Step{N: 5, Op: trace.OpLock, Site: 6, Object: 2, Blocked: true},
		trace.Step{N: 5, Goroutine: trace.World, Op: trace.OpFail})
	failing[2].Preempted, failing[2].Before = true, 6
	passing := append(slices.Clone(start), trace.Step{N: 3, Op: trace.OpUnlock, Site: 7, Object: 1})
	return &protocol.Outcome{
		Identity: protocol.Identity{Package: "example.com/bank", Test: "TestTransfer"},
		Trace:    &trace.Trace{Goroutines: goroutines, Sites: all, Steps: failing},
		Passing:  &trace.Trace{Goroutines: goroutines, Sites: all, Steps: passing},
		Failure: &trace.Failure{Kind: trace.Deadlock, Message: "two goroutines wait for each other", Waits: []trace.Wait{
			{Goroutine: 0, Name: "main", For: "lock", Site: all[6], Holders: []trace.Holder{{Goroutine: 1, Name: "transfer#1", Since: all[15]}}},
			{Goroutine: 1, Name: "transfer#1", For: "lock", Site: all[16], Holders: []trace.Holder{{Goroutine: 0, Name: "main", Since: all[5]}}},
		}},
	}
}

// cluster is a run of three nodes that send a message every ten steps.
func cluster(steps int) *protocol.Outcome {
	t := &trace.Trace{Sites: sites()}
	for g := range 60 {
		t.Goroutines = append(t.Goroutines, trace.Goroutine{Name: fmt.Sprint("serve#", g), Node: fmt.Sprint("node", g%3)})
	}
	random := rand.New(rand.NewPCG(1, 2))
	for n := 1; n <= steps; n++ {
		s := trace.Step{N: n, Goroutine: n / 4 * 7 % 20, Op: trace.Op(random.IntN(int(trace.OpResume))), Site: 1 + n%40, Object: n % 9}
		s.Time, s.Preempted = time.Duration(n/50)*time.Millisecond, n%1000 == 3
		t.Steps = append(t.Steps, s)
		note := trace.Step{N: n, Goroutine: s.Goroutine, Time: s.Time, Link: n/10 + 1, Text: fmt.Sprintf("Produce<%d>", n/10)}
		switch n % 10 {
		case 1:
			note.Op = trace.OpMessage
		case 6:
			note.Op, note.Goroutine, note.Node = trace.OpDelivery, trace.World, fmt.Sprint("node", n%3)
		default:
			continue
		}
		t.Steps = append(t.Steps, note)
	}
	return &protocol.Outcome{Identity: protocol.Identity{Test: "TestCluster"}, Trace: t}
}

func TestInChromium(t *testing.T) {
	b := startBrowser(t)
	step := func() string { return b.text("#step h2") }

	t.Run("history", func(t *testing.T) { testHistory(t, b) })
	t.Run("stepping", func(t *testing.T) {
		b.open(t, deadlock(), numberedLines)
		require.Equal(t, "FAIL", b.text("#step .what"), "it opens at the failure")
		b.press("]")
		require.Equal(t, "Step 2", step())
		require.Contains(t, b.text("#step"), "before bank.go:6")
		require.Contains(t, b.text("#source .here"), "line-5")
		b.press("ArrowRight")
		require.Equal(t, "Step 5", step(), "main's next step")
		b.press("O")
		require.Equal(t, "Step 3", step(), "the previous step on that lock")
		b.press("Home", "j")
		require.Contains(t, b.text("#logs .here"), "moving 10 coins")
		b.search("line-16")
		require.Equal(t, "Step 4", step())
		require.Equal(t, "1 of 1", b.text("#hits"))

		y, err := strconv.Atoi(b.eval(`Math.round(subject.canvas.getBoundingClientRect().top + subject.head + 3.5 * ROW)`))
		require.NoError(t, err)
		b.click(200, y)
		require.Equal(t, "Step 3", step())
	})

	t.Run("comparison", func(t *testing.T) {
		b.open(t, deadlock(), numberedLines)
		b.press("d")
		require.Equal(t, "lock", b.text("#step .what"))
		b.press("x")
		require.Equal(t, "unlock", b.text("#step .what"))
		b.press("c")
		require.Equal(t, "1", b.eval(`document.querySelectorAll(".timeline:not([hidden])").length`))
		require.Equal(t, "lock", b.text("#step .what"))
	})

	t.Run("cycle", func(t *testing.T) {
		b.open(t, deadlock(), numberedLines)
		require.Equal(t, "maintransfer#1", b.text("#cycle svg"))
		require.Contains(t, b.text("#waits"), "main waits for a lock at bank.go:6, since step 5, 0s; held by transfer#1 since bank.go:15")
		b.eval(`document.querySelectorAll("#waits [data-link]")[1].click()`)
		require.Equal(t, "Step 3", step())
	})

	t.Run("text", func(t *testing.T) {
		const text = `</script><!--<b id="made">&amp;</b></title></pre>"'${1}`
		o := deadlock()
		o.Test, o.Package, o.Failure.Message, o.Notes = text, text, text, []string{text}
		o.Trace.Goroutines[0].Name, o.Trace.Steps[1].Text, o.Failure.Waits[0].Name = text, text, text
		b.open(t, o, func(string) []string { return slices.Repeat([]string{text}, 40) })
		require.Contains(t, b.text("#waits"), text)
		b.press("Home", "j", "l")
		for _, selector := range []string{"title", "h1", ".package", "#verdict", ".note", "#step .what", "#source .here", "#logs", "#lane-list"} {
			require.Contains(t, b.text(selector), text, selector)
		}
		require.Equal(t, "null", b.eval(`document.getElementById("made")`))
	})

	t.Run("empty", func(t *testing.T) {
		b.open(t, &protocol.Outcome{Trace: &trace.Trace{}}, numberedLines)
		b.press("j", "]", "o", "m", "x", "f", "u", "v", "w", "h", "a", "d", "End")
		b.search("1")
		b.eval(nextFrame)
		require.Equal(t, "0 found", b.text("#hits"))
	})

	for name, check := range browserChecks {
		t.Run(name, func(t *testing.T) {
			b.open(t, outageRun(), numberedLines)
			check(t, b)
		})
	}

	for name, check := range readingChecks {
		t.Run(name, func(t *testing.T) { check(t, b) })
	}

	t.Run("long", func(t *testing.T) {
		b.open(t, cluster(500_000), numberedLines)
		b.eval(nextFrame)
		t.Log("milliseconds to open the page:", b.number("performance.now()"))
		require.Equal(t, "Step 500000", step())
		b.press("v")
		b.search("sent produce<7000>")
		require.Equal(t, "After step 70001", step())
		b.press("m")
		require.Equal(t, "delivered: Produce<7000>", b.text("#step .what"))

		// A frame is cheap because it draws only the rows on screen.
		b.eval(nextFrame)
		drawn, err := strconv.Atoi(b.eval(`(() => {
			let calls = 0;
			const pen = subject.canvas.getContext("2d"), stroke = pen.stroke;
			pen.stroke = () => { calls++; stroke.call(pen); };
			new Painter(subject).paint();
			return calls;
		})()`))
		require.NoError(t, err)
		require.Greater(t, drawn, 20)
		require.Less(t, drawn, 300)
		t.Log("median milliseconds to draw a frame:", b.eval(`Array.from({length: 51}, () => {
			const start = performance.now();
			new Painter(subject).paint();
			subject.canvas.getContext("2d").getImageData(0, 0, 1, 1);
			return performance.now() - start;
		}).sort((a, b) => a - b)[25].toFixed(1)`))
	})
}

func TestPageEmbedsOnlySourceNearSteps(t *testing.T) {
	var out bytes.Buffer
	require.NoError(t, HTML(&out, deadlock(), numberedLines))
	require.Contains(t, out.String(), "line-52")
	require.NotContains(t, out.String(), "line-53")
}

func TestWaitCycleLeavesOutBystanders(t *testing.T) {
	wait := func(g int, holders ...int) trace.Wait {
		w := trace.Wait{Goroutine: g}
		for _, h := range holders {
			w.Holders = append(w.Holders, trace.Holder{Goroutine: h})
		}
		return w
	}
	require.Equal(t, []int{1, 3}, waitCycle([]trace.Wait{wait(0, 5), wait(5, 9, 6, 7), wait(6), wait(7, 5)}))
	require.Equal(t, []int{0}, waitCycle([]trace.Wait{wait(4, 4)}))
	require.Empty(t, waitCycle([]trace.Wait{wait(0, 1), wait(1)}))
}

func TestPerfetto(t *testing.T) {
	export := func(o *protocol.Outcome) map[string][]perfettoEvent {
		var out bytes.Buffer
		require.NoError(t, Perfetto(&out, o))
		var file struct{ TraceEvents []perfettoEvent }
		require.NoError(t, json.Unmarshal(out.Bytes(), &file))
		byName := map[string][]perfettoEvent{}
		for _, e := range file.TraceEvents {
			byName[e.Name] = append(byName[e.Name], e)
		}
		return byName
	}
	events := export(deadlock())
	require.Len(t, events["lock"], 4)
	require.Len(t, events["waiting"], 2)
	require.Equal(t, 2, events["preempted"][0].Duration)

	events = export(cluster(20))
	require.Len(t, events["process_name"], 3)
	sent, delivered := events["message"][0], events["message"][1]
	require.Equal(t, []string{"s", "f"}, []string{sent.Phase, delivered.Phase})
	require.Equal(t, sent.Flow, delivered.Flow)
}
