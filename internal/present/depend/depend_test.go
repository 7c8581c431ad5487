package depend

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/internal/model/trace"
)

type steps = []trace.Step

// graphOf numbers the steps, and has goroutine 0 fail after them.
func graphOf(all steps, buffered ...int) *Graph {
	t := &trace.Trace{Goroutines: make([]trace.Goroutine, 4), Buffered: map[int]bool{}}
	n := 0
	for _, s := range append(all, trace.Step{Op: trace.OpFail}) {
		if !s.Op.Is(trace.Annotates) {
			n++
		}
		s.N = n
		t.Steps = append(t.Steps, s)
	}
	for _, channel := range buffered {
		t.Buffered[channel] = true
	}
	return Of(t)
}

func on(g int, op trace.Op, object int) trace.Step {
	return trace.Step{Goroutine: g, Op: op, Object: object}
}

func onFile(g int, call trace.FileCall) trace.Step {
	return trace.Step{Goroutine: g, Op: trace.OpSystem, File: &call}
}

func write(g int, path string) trace.Step {
	return onFile(g, trace.FileCall{Path: path, Changes: true, Bytes: 1})
}

func TestCauses(t *testing.T) {
	const buffer = 9
	for name, c := range map[string]struct {
		steps   steps
		dropped []int // rows
	}{
		"a read needs the last write, and no other read": {
			steps{on(3, trace.OpWrite, 1), on(1, trace.OpWrite, 1), on(2, trace.OpRead, 1), on(0, trace.OpRead, 1), on(1, trace.OpWrite, 1)},
			[]int{0, 2, 4},
		},
		"a lock brings what its last holder did": {
			steps{on(1, trace.OpLock, 1), on(1, trace.OpUnlock, 1), on(1, trace.OpAdd, 2), on(0, trace.OpLock, 1)},
			[]int{2},
		},
		"selects meet in a buffer, and not on a channel that both only watch": {
			steps{
				{Goroutine: 1, Op: trace.OpSelect, Cases: []int{1, buffer}}, {Goroutine: 2, Op: trace.OpTrySelect, Cases: []int{1}},
				{Op: trace.OpSelect, Cases: []int{1, buffer}},
			},
			[]int{1},
		},
		"a receiver needs the sender that was waiting": {
			steps{{Goroutine: 1, Op: trace.OpSend, Object: 1, Blocked: true}, on(0, trace.OpRecv, 1), {Goroutine: 1, Op: trace.OpResume, Cause: 2}},
			[]int{2},
		},
		"a context's channel is closed by a cancel": {
			steps{on(1, trace.OpCancel, 1), on(2, trace.OpAdd, 3), on(0, trace.OpRecv, 2)},
			[]int{1},
		},
		"a file is followed through a rename, on its own host": {
			steps{
				write(1, "/d/tmp"), onFile(2, trace.FileCall{Path: "/d/tmp", To: "/d/k", Changes: true}), write(3, "/d/other"),
				onFile(3, trace.FileCall{Host: "b", Path: "/d/k", Changes: true}), onFile(0, trace.FileCall{Path: "/d/k"}),
			},
			[]int{2, 3},
		},
		"a listing needs every entry": {
			steps{
				onFile(1, trace.FileCall{Path: "/d/a", Changes: true}), onFile(2, trace.FileCall{Path: "/d/b", Changes: true}), write(3, "/d/a"),
				onFile(0, trace.FileCall{Path: "/d", Folder: true}),
			},
			[]int{2},
		},
		"a snapshot needs every file": {steps{write(1, "/d/a"), write(2, "/d/b"), on(3, trace.OpAdd, 1), on(0, trace.OpDiskRead, 0)}, []int{2}},
		"real files count as one":     {steps{on(1, trace.OpSystem, 0), on(2, trace.OpSystemRead, 0), on(0, trace.OpSystemRead, 0)}, []int{1}},
		"a sleep stands in for accesses that were not recorded": {
			steps{on(2, trace.OpStart, 0), {Op: trace.OpSleep, Blocked: true}, on(1, trace.OpStart, 0), on(0, trace.OpResume, 0)},
			[]int{0},
		},
	} {
		t.Run(name, func(t *testing.T) {
			var dropped []int
			for row, kept := range graphOf(c.steps, buffer).Causes(&trace.Failure{Kind: trace.Assertion}) {
				if !kept {
					dropped = append(dropped, row)
				}
			}
			require.Equal(t, c.dropped, dropped)
		})
	}
}

func TestALossIsTiedOnlyToAReplyThatCameOfIt(t *testing.T) {
	const handler, writer, other = 1, 2, 3
	request := func(link, readBy int) steps {
		return steps{{Op: trace.OpMessage, Link: link}, {Goroutine: trace.World, Op: trace.OpDelivery, Link: link, ReadBy: readBy}}
	}
	all := append(request(1, 1), request(2, 2)...)
	all = append(all,
		on(handler, trace.OpNetwork, 0), on(other, trace.OpNetwork, 0),
		on(handler, trace.OpStore, 1), on(writer, trace.OpLoad, 1),
		write(writer, "/d/log"), // step 5
		on(writer, trace.OpStore, 2),
		on(other, trace.OpLoad, 2), trace.Step{Goroutine: other, Op: trace.OpMessage, Link: 3, Answers: 2}, // its request led to no write
		on(handler, trace.OpLoad, 2), trace.Step{Goroutine: handler, Op: trace.OpMessage, Link: 4, Answers: 1},
		write(writer, "/d/log"), // step 9, which nobody hears of
		trace.Step{Op: trace.OpFault, Lost: []int{5, 9}},
	)
	require.Equal(t, []Loss{{Fault: 15, Change: 8, Reply: 13}, {Fault: 15, Change: 14, Reply: None}}, graphOf(all).Losses())
}
