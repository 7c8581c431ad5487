package strategy

import (
	"slices"

	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/trace"
)

// Batch is how many consecutive runs learn from each other. Batches are
// independent, so workers can take them in any order.
const Batch = 256

// rotation is the default mix. Taking turns, unlike drawing lots, gives even a
// short exploration every strategy. Its length is prime, so that each strategy
// meets each of the other periodic settings. The shares were tuned on bench/zoo:
// site delay (7) and partial-order sampling (6) have most. Lockstep comes first,
// and only once, since its runs differ little from each other.
var rotation = [31]kind{
	kindLockstep, kindDelay, kindPOS, kindSiteOrder, kindUniform, kindDelay, kindTurns, kindPOS,
	kindDelay, kindPOS, kindRare, kindTurns, kindDelay, kindSiteOrder, kindUniform, kindPOS,
	kindRare, kindDelay, kindTurns, kindPOS, kindSiteOrder, kindPCT, kindUniform, kindStarve,
	kindDelay, kindRare, kindTurns, kindWalk, kindPOS, kindDelay, kindPCT,
}

// Watching a run costs about as much as scheduling it, so most go unwatched.
const (
	watchFirst = 8
	watchEvery = 11

	// A long run costs more, and shows more. So a batch watches only so many steps, and some more for each run.
	watchedSteps, watchedStepsPerRun = 4 * mostWatchedSteps, mostWatchedSteps / 32
)

const (
	// accessPeriod spreads plain-memory points, which slow a run: one run in each
	// period has them, and a second if they are likely to matter.
	accessPeriod = 4

	// With more contended sites than a focus has bits, a focus on all says little.
	focusBits = 32

	// A batch starts at a random one of the midway sites, drawn from far more than there are.
	cursorRange = 1 << 20

	// A hold at a goroutine's first step only delays its start, so few targets
	// are drawn from all the contended sites.
	anyFirstTargetOneIn   = 8
	anyFurtherTargetOneIn = 4

	// groupTries bounds the draws for a site in a given group, which may have no other.
	groupTries = 32
)

// targetCounts is drawn from evenly. A needless hold seldom hides a bug, so more are likelier.
var targetCounts = [...]int{1, 2, 2, 3, 3, 3}

// Search chooses the seeds of an exploration.
type Search struct {
	base    uint64
	seeded  *Seeded
	options Options
	only    kind // numKinds for the whole mix
	rand    generator
	profile profile

	// Summaries of the profile. The library's many sites would drown the program's,
	// so only runs with points there aim at them.
	stale          bool // the profile has changed since
	program, whole aims
	near, around   aims  // what Options.Aim points to; see aim.go
	aims           *aims // one of those, for the run being composed

	cursor int // goes round midway
}

// aims lists the sites at which order matters, as indexes into the profile.
type aims struct {
	contended []int32
	midway    []int32 // those of contended at which a hold splits a sequence
	focus     focus   // on all of contended
}

// Options change a search from its default.
type Options struct {
	Only string    // the name of one strategy, to take the place of the mix
	Aim  trace.Aim // lines to concentrate on

	Blind bool // it cannot watch the runs, so it takes every site to matter
}

// Uniform is the name of the strategy that chooses uniformly at each step.
const Uniform = "uniform"

// Names lists the strategies.
var Names = [numKinds]string{Uniform, "walk", "pct", "pos", "site-order", "rare", "starve", "delay", "turns", "lockstep"}

// NewSearch returns a search that learns from the runs that s schedules.
func NewSearch(base uint64, s *Seeded, options Options) *Search {
	search := &Search{base: choice.Mix(base), seeded: s, options: options, only: numKinds}
	if i := slices.Index(Names[:], options.Only); i >= 0 {
		search.only = kind(i)
	}
	search.profile.aim = options.Aim
	return search
}

// Watches reports whether the search learns from the run of the seed that it gave last.
func (s *Search) Watches() bool { return s.seeded.profile != nil }

// SawContention reports whether some order has been seen to matter in this batch.
func (s *Search) SawContention() bool { return len(s.whole.contended) > 0 }

// Seed returns the seed of a run, counted from 0. It depends only on the base
// and on the earlier runs of the same batch, which must have been run in order.
func (s *Search) Seed(run int) uint64 {
	s.rand = generator(choice.Mix(s.base + uint64(run)*golden))
	p := seedBits(s.rand.next())
	s.seeded.profile = nil
	if s.only == kindUniform {
		return p.withKind(kindUniform).seed()
	}
	nth := run % Batch
	if nth == 0 {
		s.profile.reset()
		s.stale = true
		s.cursor = s.rand.below(cursorRange)
	}
	if s.stale {
		s.summarise()
	}
	watch := !s.options.Blind && (nth < watchFirst || nth%watchEvery == 0) && s.profile.steps < watchedSteps+nth*watchedStepsPerRun
	p = p.withKind(rotation[run%len(rotation)])
	if s.only != numKinds {
		p = p.withKind(s.only)
	}
	p = p.withAccesses(nth%accessPeriod == 1 || nth%accessPeriod == 3 && (s.profile.racy || watch && !s.SawContention()))
	s.aims = &s.program
	if p.library() {
		s.aims = &s.whole
	}
	if len(s.options.Aim) > 0 {
		p = s.narrow(p)
	}
	p = s.withParameters(p)
	if watch {
		s.profile.bits = p
		s.seeded.profile = &s.profile
		s.stale = true
	}
	return p.seed()
}

func (s *Search) summarise() {
	s.stale = false
	s.program.summarise(&s.profile, func(i int32) bool { return !s.profile.site(i).library })
	s.whole.summarise(&s.profile, func(int32) bool { return true })
	if len(s.options.Aim) > 0 {
		s.near.summarise(&s.profile, s.profile.sharingWith(trace.Near))
		s.around.summarise(&s.profile, s.profile.sharingWith(trace.Around))
	}
}

func (a *aims) summarise(p *profile, include func(site int32) bool) {
	*a = aims{contended: a.contended[:0], midway: a.midway[:0]}
	for i := range int32(len(p.sites.entries)) {
		if !p.contended(i) || !include(i) {
			continue
		}
		a.contended = append(a.contended, i)
		a.focus |= focusOn(p.key(i))
		if p.site(i).midway {
			a.midway = append(a.midway, i)
		}
	}
}

// withParameters fills in the parameters of p's strategy from the profile.
func (s *Search) withParameters(p seedBits) seedBits {
	switch k := p.kind(); {
	case k == kindUniform || k == kindWalk || k == kindStarve:
		return p
	case k == kindPCT && !s.options.Blind:
		return p.withHorizon(*s.profile.horizon(p))
	case len(s.aims.contended) == 0 && (k == kindDelay || k == kindPCT):
		return p.withKind(kindRare).withFocus(everywhere)
	case len(s.aims.contended) == 0:
		return p.withFocus(everywhere)
	case k == kindDelay:
		return s.withTargets(p)
	}
	// The profile misses some sharing, so some runs ignore it. In a large program
	// all that is contended fills the filter, and a group or two say more.
	large := len(s.aims.contended) > focusBits
	lot := s.rand.below(8)
	switch {
	case lot == 0 || lot == 1 && p.accesses():
		return p.withFocus(everywhere)
	case lot == 2 || lot == 3 && large:
		return p.withFocus(s.groupFocus())
	case lot == 4 && large:
		one, another := s.groupFocus(), s.groupFocus()
		return p.withFocus(one | another)
	}
	return p.withFocus(s.aims.focus)
}

func (s *Search) oneOf(sites []int32) int32 { return sites[s.rand.below(len(sites))] }

// groupFocus covers the sites that touch the same objects as a random one.
func (s *Search) groupFocus() (f focus) {
	root := s.profile.root(s.oneOf(s.aims.contended))
	for _, i := range s.aims.contended {
		if s.profile.root(i) == root {
			f |= focusOn(s.profile.key(i))
		}
	}
	return f
}

func (s *Search) withTargets(p seedBits) seedBits {
	wanted := targetCounts[s.rand.below(len(targetCounts))]
	first := s.firstTarget()
	for i, slots := 0, maxTargets; i < slots; i++ {
		if i >= wanted {
			p = p.withTarget(i, p.target(i)|unusedTarget)
			continue
		}
		index := first
		if i > 0 {
			index = s.furtherTarget(first)
		}
		site := s.profile.site(index)
		nth := s.execution(int(site.most))
		aim := newTarget(s.profile.key(index), nth)
		if i == 0 && nth > exactNths && nth < 1<<targetBits {
			slots--
			p = p.withTarget(slots, target(nth))
			aim = aim&^unusedTarget | nthInLastTarget
		}
		p = p.withTarget(i, aim).withAccesses(p.accesses() || site.access)
	}
	return p
}

func (s *Search) firstTarget() int32 {
	if len(s.aims.midway) == 0 || s.rand.oneIn(anyFirstTargetOneIn) {
		return s.oneOf(s.aims.contended)
	}
	s.cursor++
	return s.aims.midway[s.cursor%len(s.aims.midway)]
}

// furtherTarget leans towards the sites that share objects with the first.
func (s *Search) furtherTarget(first int32) int32 {
	sites := s.aims.midway
	if len(sites) == 0 || s.rand.oneIn(anyFurtherTargetOneIn) {
		sites = s.aims.contended
	}
	index := s.oneOf(sites)
	if s.rand.oneIn(2) {
		for try := 0; try < groupTries && s.profile.root(index) != s.profile.root(first); try++ {
			index = s.oneOf(sites)
		}
	}
	return index
}

// execution picks one of a site's executions, or all. Bugs gather at the first and the last.
func (s *Search) execution(most int) int {
	switch s.rand.below(8) {
	case 0, 1, 2:
		return everyTime
	case 3:
		return 1
	case 4:
		return most
	}
	return 1 + s.rand.below(most)
}
