package mutate

import (
	"math/rand/v2"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/racelab/racelab/internal/model/choice"
)

const (
	// An unshrunk script has thousands of choices. The last are closest to the failure.
	maxHints = 16

	// A preemption goes to one of the 2, 4, 8... spots nearest its old line. An
	// edit seldom moves it past the nearest 512.
	maxWidenings = 8
)

// Hints is what an old script says about where to look in a changed program.
type Hints struct {
	route  *Route
	spots  [][]int         // for each preemption: the spots in its file, nearest line first
	faults []choice.Choice // and stalls
}

// NewHints relates the old script s to r, a route of the program as it is now.
func NewHints(s choice.Script, r *Route) Hints {
	h := Hints{route: r}
	for _, c := range slices.Backward(s.Choices) {
		switch {
		case c.Kind == choice.Preempt && len(h.spots) < maxHints:
			h.spots = append(h.spots, r.spotsNear(c.Site))
		case c.Kind.IsFaultOrStall() && len(h.faults) < maxHints:
			h.faults = append(h.faults, c)
		}
	}
	return h
}

// spotsNear lists the spots in the file of a site such as "latch.go:22", nearest line first.
func (r *Route) spotsNear(site string) []int {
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

// Plan returns a random plan with about as many preemptions as the script had.
func (h Hints) Plan(random *rand.Rand) Plan {
	p := h.route.Plan()
	if random.IntN(2) == 0 {
		p = p.Reshape(max(len(p.Preempted()), len(h.spots))+Geometric(random), random)
	} else {
		p = p.Reshape(Geometric(random)/2, random)
		for _, spots := range h.spots {
			if len(spots) == 0 {
				p.PreemptAnywhere(random)
				continue
			}
			i := spots[random.IntN(min(2<<min(Geometric(random), maxWidenings), len(spots)))]
			p.preemptNear(visit{i, random.IntN(h.route.spots[i].visits)}, random)
		}
	}
	for _, c := range h.faults {
		if random.IntN(2) == 0 {
			p.addFault(c, random)
		}
	}
	return p
}

// addFault adds a fault like c: at the fault point of the same name if there is one.
func (p *Plan) addFault(c choice.Choice, random *rand.Rand) {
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
		p.overrides = append(p.overrides, override{kind: t.kind, label: t.label, nth: random.IntN(t.asked), value: c.Answer})
	}
}
