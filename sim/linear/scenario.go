package linear

import (
	"strconv"

	"pgregory.net/rapid"
)

// A lane is a goroutine that makes some of the calls.
type lane int

const (
	setUp   lane = 0 // then come those that run together
	closing lane = 4
	lanes        = 5
)

var laneNames = [lanes]string{"set-up", "goroutine 1", "goroutine 2", "goroutine 3", "closing"}

// args is how many values an argument has.
const args = 8

// A request is a call that is yet to be made.
type request struct {
	lane    lane
	op, arg int
}

// A scenario has the requests of a run, each lane's in order. It has fewer than 32, so that a set of them is one word.
type scenario []request

// GoString keeps the draw short, since the report has a table of the calls.
func (s scenario) GoString() string { return strconv.Itoa(len(s)) }

type scenarios = rapid.Generator[scenario]

// newScenarios draws flat lists, from which the shrinker can drop any call. rapid's
// lists are often empty, so the calls that overlap come from three.
func newScenarios(ops int) *scenarios {
	requests := func(from, to lane, most int) *rapid.Generator[[]request] {
		who, op, arg := rapid.IntRange(int(from), int(to)), rapid.IntRange(0, ops-1), rapid.IntRange(0, args-1)
		return rapid.SliceOfN(rapid.Custom(func(t *rapid.T) request {
			return request{lane(who.Draw(t, "lane")), op.Draw(t, "op"), arg.Draw(t, "arg")}
		}), 0, most)
	}
	before, together, after := requests(setUp, setUp, 6), requests(setUp+1, closing-1, 4), requests(closing, closing, 4)
	parts := []*rapid.Generator[[]request]{before, together, together, together, after}

	// Few arguments make calls meet on one key, and many tell their values apart.
	spreads := rapid.SampledFrom([]int{2, 3, 4, args})
	return rapid.Custom(func(t *rapid.T) (s scenario) {
		spread := spreads.Draw(t, "spread")
		for _, part := range parts {
			s = append(s, part.Draw(t, "calls")...)
		}
		for i := range s {
			s[i].arg %= spread
		}
		return s
	})
}
