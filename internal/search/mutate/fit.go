package mutate

import (
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/racelab/racelab/internal/engine/choices"
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
)

const (
	// PlainFits is how many variants of a Fit leave nothing to chance.
	PlainFits = 4

	// lookahead is how many of a goroutine's choices in a row may have ceased to apply.
	lookahead = 8

	// A goroutine now has between these many points for each that it had.
	leastStretch, mostStretch = 0.4, 3
)

// A Fit is the strategy that follows choices by what they meant, where their
// positions no longer hold. Each goroutine's choices apply in their order, each
// when the goroutine is at its line. If it comes there more than once, the choice's
// Visit says which time is meant. Failing that, the points between two choices do,
// times a stretch, which the variants of a Fit guess differently.
//
// It serves one run.
type Fit struct {
	choices []choice.Choice
	askers  map[choice.Key]*asker
	tasks   map[choice.Key]*sched.Task
	keys    map[int]choice.Key // by Task.ID
	visits  choices.Visits

	byVisit bool
	stretch float64
	lax     bool       // a choice other than a preemption needs neither its line nor its place among the questions there
	random  *rand.Rand // nil unless each choice has a stretch of its own
}

type asker struct {
	pending   []choice.Choice
	then, now uint32 // the point of its last choice that applied: as recorded, and in this run
	stretch   float64
}

// NewFit returns a Fit. Variant 0 is the best guess, and the same variant always gives the same run.
func NewFit(choices []choice.Choice, variant int) *Fit {
	f := &Fit{choices: choices, askers: map[choice.Key]*asker{}, tasks: map[choice.Key]*sched.Task{}, keys: map[int]choice.Key{}}
	switch variant {
	case 0:
		f.byVisit, f.stretch = true, 1
	case 1: // the first visit to each line
	case 2:
		f.stretch = 1
	case 3:
		f.byVisit, f.stretch, f.lax = true, 1, true
	default:
		random := rand.New(rand.NewPCG(uint64(variant), 0))
		f.stretch, f.lax = drawStretch(random), random.IntN(4) == 0
		if random.IntN(2) == 0 {
			f.random = random
		}
	}
	for _, c := range choices {
		if f.askers[c.Asker] == nil {
			f.askers[c.Asker] = &asker{stretch: f.nextStretch()}
		}
		f.askers[c.Asker].pending = append(f.askers[c.Asker].pending, c)
	}
	return f
}

func drawStretch(random *rand.Rand) float64 {
	return leastStretch + random.Float64()*(mostStretch-leastStretch)
}

func (f *Fit) nextStretch() float64 {
	if f.random == nil {
		return f.stretch
	}
	return [...]float64{0, 1, f.stretch, drawStretch(f.random)}[f.random.IntN(4)]
}

func (f *Fit) Begin(sched.View) {}

func (f *Fit) Ready(t *sched.Task) {
	f.tasks[t.Key], f.keys[t.ID] = t, t.Key
	if f.askers[t.Key] != nil {
		f.visits.Note(t) // strategies are not asked about a sleep
	}
}

func (f *Fit) Point(t *sched.Task) *sched.Task {
	if next := f.switchAt(t, choice.Preempt); next != nil {
		return next
	}
	return t
}

func (f *Fit) Pick(last *sched.Task, _ bool) *sched.Task { return f.switchAt(last, choice.Pick) }

func (f *Fit) switchAt(t *sched.Task, kind choice.Kind) *sched.Task {
	key, ok := f.take(t.Position(kind), func(c *choice.Choice) bool {
		next := f.tasks[choice.Key(c.Answer)]
		return next != nil && next.Runnable()
	})
	if !ok {
		return nil
	}
	return f.tasks[choice.Key(key)]
}

func (f *Fit) Answer(q sched.Question) uint64 {
	answer, _ := f.take(q.Position, func(c *choice.Choice) bool {
		return c.Answer < q.N && (c.Label == "" || choice.HashString(c.Label) == q.Label)
	})
	return answer
}

// take returns the answer of the asker's first pending choice that is meant here, and drops those before it.
func (f *Fit) take(here choice.Position, applies func(*choice.Choice) bool) (answer uint64, ok bool) {
	a := f.askers[here.Asker]
	if a == nil || len(a.pending) == 0 {
		return 0, false
	}
	site, visit := "", 0
	if t := f.tasks[here.Asker]; t != nil { // else it is the world
		site, visit = t.Site.Text, f.visits.Note(t)
	}
	lax := f.lax && here.Kind != choice.Preempt
	for i := range a.pending[:min(len(a.pending), lookahead)] {
		c := &a.pending[i]
		if c.Kind != here.Kind || !lax && (c.Site != site || here.Nth < c.Nth) || !applies(c) {
			continue
		}
		isDue := a.isDue(c, here.Point, i > 0)
		if f.byVisit && c.Visit > 0 && c.Site == site {
			isDue = visit >= c.Visit
		}
		if isDue {
			a.pending, a.then, a.now, a.stretch = a.pending[i+1:], c.Point, here.Point, f.nextStretch()
			return c.Answer, true
		}
	}
	return 0, false
}

// isDue reports whether the asker has come far enough for c. A choice that overtakes others is never early.
func (a *asker) isDue(c *choice.Choice, point uint32, overtakes bool) bool {
	recorded, gone := float64(c.Point)-float64(a.then), float64(point-a.now)
	if recorded == 0 {
		return gone == 0 || a.now == 0 || a.stretch == 0
	}
	if overtakes {
		return gone >= recorded*max(a.stretch, 1)
	}
	return gone >= recorded*a.stretch
}

// Renamed returns the choices with today's keys, given the trace of the Fit's run. A key that
// is gone, or is now of another function, gives way to that of the goroutine with the same name.
func (f *Fit) Renamed(run *trace.Trace) []choice.Choice {
	if run == nil {
		return f.choices
	}
	byName, functions := map[string]choice.Key{}, map[choice.Key]string{}
	function := func(name string) string {
		before, _, _ := strings.Cut(name, "#")
		return before
	}
	for id, key := range f.keys {
		if id < len(run.Goroutines) {
			name := run.Goroutines[id].Name
			byName[name], functions[key] = key, function(name)
		}
	}
	today := func(key choice.Key, name string) choice.Key {
		if named, ok := byName[name]; ok && functions[key] != function(name) {
			return named
		}
		return key
	}
	renamed := slices.Clone(f.choices)
	for i, c := range renamed {
		renamed[i].Asker = today(c.Asker, c.Who)
		if c.Kind.IsSwitch() {
			renamed[i].Answer = uint64(today(choice.Key(c.Answer), c.Label))
		}
	}
	return renamed
}
