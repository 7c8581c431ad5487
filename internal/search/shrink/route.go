package shrink

import (
	"github.com/racelab/racelab/internal/engine/sched"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
)

// A mark names a step as "this goroutine's nth visit to this operation", which
// stays true when the goroutine does more or less elsewhere.
type mark uint64

// none stands for a turn that never came.
const none = -1

// A turn is a stretch in which one goroutine ran.
type turn struct {
	task      choice.Key
	entry     uint64 // hash of the goroutine's function
	next      int    // the goroutine's following turn, or none
	preempted bool
	before    visit // if preempted: what it was about to do
}

// A visit is the nth time that any goroutine came to a spot.
type visit struct{ spot, nth int }

// A spot is an operation in the source.
type spot struct {
	hash   uint64
	site   trace.Site
	access bool
	visits int
}

// A topic is a question that may be asked many times, such as one fault point.
type topic struct {
	kind  choice.Kind
	label uint64
	asked int
}

// An answer is a choice that is not a switch.
type answer struct {
	at    mark
	kind  choice.Kind
	topic int
	nth   int // among the questions on its topic
	value uint64
}

// A route describes a run in terms that outlast changes to it.
type route struct {
	inputs  choice.Script // without Choices
	turns   []turn
	spots   []spot
	topics  []topic
	answers []answer

	resumes  map[mark]int // the turn in which a goroutine went on from a step
	ends     map[mark]int // the turn that was preempted after a step
	syncEnds map[mark]int // the same, for a run without plain-memory points
}

// survey replays s and returns its route and verdict.
func survey(r Runner, s choice.Script) (*route, *trace.Failure) {
	return surveyWith(r, s, sched.NewReplay(s.Choices))
}

func surveyWith(r Runner, s choice.Script, st sched.Strategy) (*route, *trace.Failure) {
	v := &surveyor{
		Strategy: st,
		marker:   newMarker(),
		route:    &route{inputs: s, resumes: map[mark]int{}, ends: map[mark]int{}, syncEnds: map[mark]int{}},
		spotAt:   map[uint64]int{},
		topicAt:  map[uint64]int{},
	}
	v.route.inputs.Choices = nil
	failure := r.Fails(s, v)
	return v.route, failure
}

// marker works out the marks of a run as it goes.
type marker struct {
	tasks  []progress // by Task.ID
	counts map[uint64]int
}

type progress struct {
	known    bool
	points   uint32
	at       mark // the latest point reached
	lastSync mark // the latest that is not a plain access
}

func newMarker() marker { return marker{counts: map[uint64]int{}} }

func (m *marker) reset() {
	m.tasks = m.tasks[:0]
	clear(m.counts)
}

// count returns how often key was counted before.
func (m *marker) count(key uint64) int {
	n := m.counts[key]
	m.counts[key] = n + 1
	return n
}

func (m *marker) of(t *sched.Task) *progress {
	for len(m.tasks) <= t.ID {
		m.tasks = append(m.tasks, progress{})
	}
	p := &m.tasks[t.ID]
	if !p.known {
		*p = progress{known: true, at: mark(t.Key), lastSync: mark(t.Key)}
	}
	return p
}

// reach notes that t has come to a point, and returns where it was before.
func (m *marker) reach(t *sched.Task) progress {
	p := m.of(t)
	before := *p
	p.points = t.Points
	key := combine(uint64(t.Key), spotHash(t))
	p.at = mark(combine(key, uint64(m.count(key))))
	if !t.Op.Is(trace.Accesses) {
		p.lastSync = p.at
	}
	return before
}

// wake returns where a new or woken task stands. It may have come to a point
// that strategies are not asked about, such as a sleep.
func (m *marker) wake(t *sched.Task) mark {
	if m.of(t).points != t.Points {
		m.reach(t)
	}
	return m.of(t).at
}

// question returns the mark of q. A stall is asked about at whichever points
// have a timer pending, so it belongs to its point. Other questions are
// counted by asker and topic.
func (m *marker) question(w sched.View, q sched.Question) mark {
	key := combine(uint64(q.Asker), topicHash(q.Kind, q.Label))
	if t := w.Running(); q.Kind == choice.Stall && t != nil && t.Key == q.Asker {
		key = combine(key, uint64(m.of(t).lastSync))
	}
	return mark(combine(key, uint64(m.count(key))))
}

func combine(a, b uint64) uint64 { return choice.Mix(choice.Mix(a) + b) }

func spotHash(t *sched.Task) uint64 { return combine(siteHash(t.Site), uint64(t.Op)) }

func topicHash(kind choice.Kind, label uint64) uint64 { return combine(label, ^uint64(kind)) }

func siteHash(s *sched.Site) uint64 {
	if s == nil {
		return 0
	}
	return s.Hash
}

// surveyor builds the route of a run that another strategy decides.
type surveyor struct {
	sched.Strategy
	marker
	world   sched.View
	route   *route
	spotAt  map[uint64]int
	topicAt map[uint64]int
	latest  []int // by Task.ID: its latest turn, or none
}

func (v *surveyor) Begin(w sched.View) {
	v.world = w
	v.Strategy.Begin(w)
}

func (v *surveyor) Ready(t *sched.Task) {
	v.route.resumes[v.wake(t)] = none
	v.Strategy.Ready(t)
}

func (v *surveyor) Point(t *sched.Task) *sched.Task {
	r := v.route
	now := v.turnOf(t)
	before := v.reach(t)
	here := v.visit(t)
	next := v.Strategy.Point(t)
	if next == t {
		r.resumes[v.of(t).at] = now
		return t
	}
	r.turns[now].preempted, r.turns[now].before = true, here
	r.ends[before.at], r.syncEnds[before.lastSync] = now, now
	r.resumes[v.of(t).at] = none
	v.begin(next)
	return next
}

func (v *surveyor) Pick(last *sched.Task, yielded bool) *sched.Task {
	if yielded {
		v.turnOf(last)
		v.reach(last)
		v.route.resumes[v.of(last).at] = none
	}
	next := v.Strategy.Pick(last, yielded)
	if next == nil {
		next = v.world.Default()
	}
	v.begin(next)
	return next
}

func (v *surveyor) Answer(q sched.Question) uint64 {
	r := v.route
	hash := topicHash(q.Kind, q.Label)
	i, ok := v.topicAt[hash]
	if !ok {
		i = len(r.topics)
		v.topicAt[hash] = i
		r.topics = append(r.topics, topic{kind: q.Kind, label: q.Label})
	}
	at := v.question(v.world, q)
	value := v.Strategy.Answer(q)
	if value != 0 {
		r.answers = append(r.answers, answer{at: at, kind: q.Kind, topic: i, nth: r.topics[i].asked, value: value})
	}
	r.topics[i].asked++
	return value
}

func (v *surveyor) visit(t *sched.Task) visit {
	r := v.route
	hash := spotHash(t)
	i, ok := v.spotAt[hash]
	if !ok {
		i = len(r.spots)
		v.spotAt[hash] = i
		r.spots = append(r.spots, spot{hash: hash, access: t.Op.Is(trace.Accesses)})
		if t.Site != nil {
			r.spots[i].site = t.Site.Site
		}
	}
	r.spots[i].visits++
	return visit{i, r.spots[i].visits - 1}
}

// turnOf returns the turn of the running task, which the world may have begun
// without asking.
func (v *surveyor) turnOf(t *sched.Task) int {
	if turns := v.route.turns; len(turns) == 0 || turns[len(turns)-1].task != t.Key {
		v.begin(t)
	}
	return len(v.route.turns) - 1
}

func (v *surveyor) begin(t *sched.Task) {
	r := v.route
	now := len(r.turns)
	r.turns = append(r.turns, turn{task: t.Key, entry: siteHash(t.Entry), next: none})
	r.resumes[v.of(t).at] = now
	for len(v.latest) <= t.ID {
		v.latest = append(v.latest, none)
	}
	if previous := v.latest[t.ID]; previous != none {
		r.turns[previous].next = now
	}
	v.latest[t.ID] = now
}
