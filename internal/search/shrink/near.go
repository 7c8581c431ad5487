package shrink

import (
	"math/rand/v2"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
)

// Near searches up to runs schedules around a script that no longer fails,
// usually because the code has changed, for a failure of the given kind. It
// returns the first one, unshrunk, and how many schedules it tried.
func Near(r Runner, s choice.Script, kind trace.Kind, runs int, deadline time.Time) (found *Attempt, tried int) {
	route, _ := survey(r, s)
	guide, random := newGuide(), newRandom()
	// A fault that no longer fires hides the code behind it. So half of the runs
	// start from a recent one, in which it may have fired.
	recorded := hintsFrom(s, route)
	recent := recorded
	for tried < runs && time.Now().Before(deadline) {
		tried++
		from := recorded
		if tried%2 == 1 {
			from = recent
		}
		p := from.plan(random)
		var f *trace.Failure
		if tried%8 == 0 {
			route, f = surveyWith(r, p.inputs, guide.follow(p))
			recent = hintsFrom(s, route)
		} else {
			f = r.Fails(p.inputs, guide.follow(p))
		}
		if f == nil || f.Kind != kind {
			continue
		}
		if a := r.With(p.inputs, guide.follow(p)); a.Failure != nil && a.Failure.Kind == kind {
			return &a, tried
		}
	}
	return nil, tried
}

// hints is what an old script says about where to look in a changed program.
type hints struct {
	route  *route
	spots  [][]int         // for each preemption: the spots in its file, nearest line first
	faults []choice.Choice // and stalls
}

func hintsFrom(s choice.Script, r *route) hints {
	const most = 16 // an unshrunk script has thousands; the last are closest to the failure
	h := hints{route: r}
	for _, c := range slices.Backward(s.Choices) {
		switch {
		case c.Kind == choice.Preempt && len(h.spots) < most:
			h.spots = append(h.spots, r.spotsNear(c.Site))
		case isFault(c.Kind) && len(h.faults) < most:
			h.faults = append(h.faults, c)
		}
	}
	return h
}

func (r *route) spotsNear(site string) []int {
	colon := strings.LastIndexByte(site, ':')
	line, err := strconv.Atoi(site[colon+1:])
	if colon < 0 || err != nil {
		return nil
	}
	var spots []int
	for i, s := range r.spots {
		if path.Base(s.site.File) == site[:colon] {
			spots = append(spots, i)
		}
	}
	distance := func(i int) int { return max(r.spots[i].site.Line-line, line-r.spots[i].site.Line) }
	slices.SortStableFunc(spots, func(a, b int) int { return distance(a) - distance(b) })
	return spots
}

// plan returns a random plan with about as many preemptions as the script had.
func (h hints) plan(random *rand.Rand) plan {
	p := h.route.plan()
	if random.IntN(2) == 0 {
		p = p.reshape(max(len(p.preempted()), len(h.spots))+geometric(random), random)
	} else {
		p = p.reshape(geometric(random)/2, random)
		for _, spots := range h.spots {
			if len(spots) == 0 {
				p.trapAnywhere(random)
				continue
			}
			i := spots[random.IntN(min(2<<min(geometric(random), 8), len(spots)))]
			p.trapAt(visit{i, random.IntN(h.route.spots[i].visits)}, random)
		}
	}
	for _, c := range h.faults {
		if random.IntN(2) == 0 {
			p.inject(c, random)
		}
	}
	return p
}

// inject adds a fault like c: at the fault point of the same name if there is one.
func (p *plan) inject(c choice.Choice, random *rand.Rand) {
	var topics []topic
	for _, t := range p.route.topics {
		if t.kind == c.Kind && t.label == choice.HashString(c.Label) && c.Kind != choice.Stall {
			topics = []topic{t}
			break
		}
		if t.kind == c.Kind {
			topics = append(topics, t)
		}
	}
	if len(topics) > 0 {
		t := topics[random.IntN(len(topics))]
		p.nudges = append(p.nudges, nudge{kind: t.kind, label: t.label, nth: random.IntN(t.asked), value: c.Answer})
	}
}

// NearestPassing returns a run with the same inputs as failing that passes,
// and whose schedule differs as little and as late as it can find, or nil.
func NearestPassing(r Runner, failing Attempt, deadline time.Time) *Attempt {
	const maxDeletions, maxVariations = 500, 1000
	passed := func(a Attempt) bool { return a.Failure == nil && !a.Discarded }
	s := failing.Script
	for i, choices := range deletions(s.Choices) {
		if i == maxDeletions || !time.Now().Before(deadline) {
			break
		}
		candidate := s
		candidate.Choices = choices
		if r.Fails(candidate, nil) == nil {
			if a := r.Script(candidate); passed(a) {
				return &a
			}
		}
	}

	// The default schedule fails too, so passing takes a choice of its own.
	route, _ := survey(r, s)
	guide, random := newGuide(), newRandom()
	for i := 0; i < maxVariations && time.Now().Before(deadline); i++ {
		p := route.plan()
		if i < maxVariations/4 {
			p.trapAnywhere(random)
		} else {
			p = p.reshape(geometric(random), random)
		}
		if r.Fails(p.inputs, guide.follow(p)) == nil {
			if a := r.With(p.inputs, guide.follow(p)); passed(a) {
				return &a
			}
		}
	}
	return nil
}

// deletions yields choices with something left out: one preemption or fault,
// latest first; then ever longer tails; then one choice of another kind.
func deletions(choices []choice.Choice) func(yield func(int, []choice.Choice) bool) {
	return func(yield func(int, []choice.Choice) bool) {
		const maxSingles = 200
		n := 0
		offer := func(begin, end int) bool {
			n++
			return yield(n-1, slices.Concat(choices[:begin], choices[end:]))
		}
		major := func(c choice.Choice) bool { return isPreemption(c.Kind) || isFault(c.Kind) }
		for i, c := range slices.Backward(choices) {
			if major(c) && n < maxSingles && !offer(i, i+1) {
				return
			}
		}
		for tail := 1; tail < 2*len(choices); tail *= 2 {
			if !offer(max(len(choices)-tail, 0), len(choices)) {
				return
			}
		}
		for i, c := range slices.Backward(choices) {
			if !major(c) && !offer(i, i+1) {
				return
			}
		}
	}
}
