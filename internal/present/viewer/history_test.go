package viewer

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/trace"
)

func staleRead() *protocol.Outcome {
	t := &trace.Trace{Sites: sites(), Goroutines: []trace.Goroutine{{Name: "writer"}, {Name: "reader"}}}
	for n := 1; n <= 6; n++ {
		if t.Steps = append(t.Steps, trace.Step{N: n, Goroutine: n / 4, Op: trace.OpSend, Site: n}); n == 3 {
			t.Steps = append(t.Steps, trace.Step{N: n, Goroutine: trace.World, Op: trace.OpFault, Text: "crash db"})
		}
	}
	t.Steps = append(t.Steps, trace.Step{N: 6, Goroutine: 1, Op: trace.OpFail})
	at := func(n int) trace.Moment { return trace.Moment{Order: n, Step: n} }
	t.Calls = []trace.Call{
		{Text: `Put("k", "<b>")`, Begin: at(1), End: at(2), Blamed: true},
		{Text: `Put("k", "c")`, Result: "never returns", Begin: at(4)},
		{Goroutine: 1, Text: `Get("k")`, Result: `= ""`, Begin: at(5), End: at(6), Blamed: true},
	}
	return &protocol.Outcome{Trace: t, Failure: &trace.Failure{Kind: trace.Assertion, Message: "not linearizable"}}
}

func testHistory(t *testing.T, b *browser) {
	leftToRight := func() string {
		return b.eval(`[...document.querySelectorAll("#history .calls button")].sort((a, b) => a.offsetLeft - b.offsetLeft).map(each => each.textContent).join("|")`)
	}
	b.open(t, staleRead(), numberedLines)
	require.Equal(t, `Put("k", "<b>")|◆ crash db|Get("k") = ""`, leftToRight())
	b.clickIn(`document.querySelector("#history .blamed")`, "5", "5")
	require.Equal(t, "Step 2", b.text("#step h2"), "a call leads to its return")
	b.clickIn(`document.querySelector("#history h2 button")`, "5", "5")
	require.Equal(t, `Put("k", "<b>")|◆ crash db|Put("k", "c") never returns|Get("k") = ""`, leftToRight())
}

func TestALongHistoryKeepsWhatIsBlamed(t *testing.T) {
	var long trace.Trace
	for i := range 2000 {
		begin, end := trace.Moment{Order: 2*i + 1}, trace.Moment{Order: 2*i + 2}
		long.Calls = append(long.Calls, trace.Call{Text: fmt.Sprint(i), Begin: begin, End: end, Blamed: i == 7 || i == 1500})
	}
	spans := spansOf(&long)
	require.Len(t, spans, mostCalls+2)
	require.Equal(t, []string{"7", "1000", "1500"}, []string{spans[0].Text, spans[1].Text, spans[len(spans)-1].Text})
}
