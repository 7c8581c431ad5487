package viewer

import (
	"cmp"
	"encoding/json"
	"io"

	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/trace"
	"github.com/racelab/racelab/internal/present/report"
)

// perfettoEvent is an entry in the Trace Event Format.
type perfettoEvent struct {
	Name     string       `json:"name"`
	Category string       `json:"cat,omitempty"`
	Phase    string       `json:"ph"`
	Time     int          `json:"ts"`
	Duration int          `json:"dur,omitempty"`
	Process  int          `json:"pid"`
	Thread   int          `json:"tid"`
	Flow     int          `json:"id,omitempty"`
	Binding  string       `json:"bp,omitempty"`
	Args     perfettoArgs `json:"args,omitzero"`
}

type perfettoArgs struct {
	Name     string `json:"name,omitempty"`
	Step     int    `json:"step,omitempty"`
	Where    string `json:"where,omitempty"`
	Time     string `json:"virtual time,omitempty"`
	Object   int    `json:"object,omitempty"`
	Variable string `json:"variable,omitempty"`
	Value    string `json:"value,omitempty"`
}

// Perfetto writes the run for ui.perfetto.dev: a process per node and a thread
// per goroutine. Virtual time stands still while code runs, so the time axis
// counts events instead, a microsecond each.
func Perfetto(w io.Writer, o *protocol.Outcome) error {
	t := o.Trace
	if t == nil {
		return errNoTrace
	}
	type lane struct {
		node      string
		goroutine int
	}
	events := []perfettoEvent{}
	processes, threads := map[string]int{}, map[lane]int{}
	pending := map[lane]perfettoEvent{} // a wait or a preemption, until the goroutine's next step
	for now, s := range t.Steps {
		l, name := lane{s.Node, trace.World}, "world"
		// Within one host, the sender's goroutine makes the delivery, but the host receives it.
		if s.Goroutine >= 0 && s.Goroutine < len(t.Goroutines) && s.Op != trace.OpDelivery {
			g := t.Goroutines[s.Goroutine]
			l, name = lane{g.Node, s.Goroutine}, g.Name
		}
		// Perfetto takes a thread whose id equals a process's for its main thread.
		if processes[l.node] == 0 {
			processes[l.node] = len(processes) + len(threads) + 1
			events = append(events, perfettoEvent{Name: "process_name", Phase: "M", Process: processes[l.node], Args: perfettoArgs{Name: cmp.Or(l.node, o.Test)}})
		}
		if threads[l] == 0 {
			threads[l] = len(processes) + len(threads) + 1
			events = append(events, perfettoEvent{Name: "thread_name", Phase: "M", Process: processes[l.node], Thread: threads[l], Args: perfettoArgs{Name: name}})
		}
		slice := perfettoEvent{Phase: "X", Time: now, Duration: 1, Process: processes[l.node], Thread: threads[l]}
		// What a goroutine notes between its last step and the switch does not end its wait.
		annotates := s.Op.Is(trace.Annotates)
		if gap, ok := pending[l]; ok && (!annotates || s.Blocked) {
			if gap.Duration = now - gap.Time; gap.Duration > 0 {
				events = append(events, gap)
			}
			delete(pending, l)
		}
		if s.Preempted || s.Blocked {
			gap := slice
			gap.Name, gap.Category, gap.Time = "waiting", "state", now+1
			if s.Preempted {
				gap.Name = "preempted"
			}
			pending[l] = gap
		}
		step := slice
		step.Name, step.Category = report.What(s), s.Op.String()
		step.Args = perfettoArgs{Step: s.N, Where: report.SiteOf(t, s.Site).String(), Time: s.Time.String(), Object: s.Object}
		step.Args.Variable, step.Args.Value = report.Operand(t, s), s.Value
		if annotates {
			step.Args.Step = 0
		}
		events = append(events, step)
		if s.Op == trace.OpMessage || s.Op == trace.OpDelivery {
			flow := slice
			flow.Name, flow.Category, flow.Phase, flow.Flow, flow.Duration = "message", "message", "s", s.Link, 0
			if s.Op == trace.OpDelivery {
				flow.Phase, flow.Binding = "f", "e"
			}
			events = append(events, flow)
		}
	}
	// Goroutines that never went on wait to the end. Steps give a stable order.
	for now, s := range t.Steps {
		if s.Goroutine < 0 || s.Goroutine >= len(t.Goroutines) {
			continue
		}
		if gap := pending[lane{t.Goroutines[s.Goroutine].Node, s.Goroutine}]; gap.Time == now+1 {
			gap.Duration = max(len(t.Steps)-gap.Time, 1)
			events = append(events, gap)
		}
	}
	return json.NewEncoder(w).Encode(struct {
		Events []perfettoEvent `json:"traceEvents"`
	}{events})
}
