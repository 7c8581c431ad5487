package report

import (
	"fmt"
	"strings"
	"time"

	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/trace"
)

// Needs is what has to happen for a failure to show.
type Needs struct {
	preemptions []string // who stops where
	orders      int      // goroutines or select cases that go out of turn
	ties        int
	faults      int
	stall       time.Duration
	luck        protocol.Luck
}

// NeedsOf reads them from a run, which is best shrunk.
func NeedsOf(o *protocol.Outcome) (n Needs) {
	n.luck = o.Luck
	for _, c := range o.Script.Choices {
		switch c.Kind {
		case choice.Preempt:
			n.preemptions = append(n.preemptions, c.Who+" at "+c.Site)
		case choice.Pick, choice.Select:
			n.orders++
		case choice.Tie, choice.Due:
			n.ties++
		case choice.Fault, choice.Chance:
			n.faults++
		}
	}
	if o.Trace != nil {
		for i, s := range o.Trace.Steps {
			if s.Op == trace.OpStall && i > 0 {
				n.stall += s.Time - o.Trace.Steps[i-1].Time
			}
		}
	}
	return n
}

// Rarity is higher for what a real machine does less often. It orders failures, and is no probability.
func (n Needs) Rarity() int {
	// Goroutines that are ready run in any order all the time. A preemption must
	// hit a window, a tie needs a busy machine too, and a long stall a stalled one.
	const order, preemption, tie, fault, stall = 1, 10, 15, 30, 100
	rarity := order*n.orders + preemption*len(n.preemptions) + tie*n.ties + fault*n.faults
	if n.stall > 0 {
		rarity += stall + int(n.stall/time.Millisecond)
	}
	return rarity
}

func (n Needs) String() string {
	const mostNamed = 3
	var parts []string
	add := func(count int, text string) {
		if count > 0 {
			parts = append(parts, text)
		}
	}
	named := strings.Join(n.preemptions[:min(len(n.preemptions), mostNamed)], ", ")
	if len(n.preemptions) > mostNamed {
		named += ", ..."
	}
	add(len(n.preemptions), fmt.Sprintf("%s (%s)", Count(len(n.preemptions), "preemption"), named))
	add(n.orders, Count(n.orders, "turn")+" out of the usual order")
	add(n.ties, Count(n.ties, "timer tie"))
	add(n.faults, Count(n.faults, "fault"))
	add(int(min(n.stall, 1)), "a stall of "+moment(n.stall))
	add(int(n.luck), luckWords[n.luck])
	if len(parts) == 0 {
		return "no preemption, timer tie or stall"
	}
	return Line(strings.Join(parts, ", "))
}

// adoptedFacts returns the lines that only an adopted test's report has.
func adoptedFacts(o *protocol.Outcome) string {
	if !o.Adopted || o.Trace == nil {
		return ""
	}
	text := "needs:    " + NeedsOf(o).String()
	if o.With != "" {
		text += "\nwith:     " + someOf(strings.Fields(o.With))
	}
	if o.Inconclusive != "" {
		text += "\ndoubt:    " + o.Inconclusive
	}
	return text
}
