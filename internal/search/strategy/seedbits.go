package strategy

import (
	"math/bits"

	"github.com/racelab/racelab/internal/engine/choices"
	"github.com/racelab/racelab/internal/model/choice"
)

// kind names a scheduling strategy.
type kind uint8

const (
	kindUniform kind = iota
	kindWalk
	kindPCT
	kindPOS
	kindSiteOrder
	kindRare
	kindStarve
	kindDelay
	kindTurns
	kindLockstep
	numKinds
)

// kinds gives the kind for each value of the top seed bits. It starts with every
// kind in order; the rest add weight, for seeds that Search did not compose.
var kinds = [1 << kindBits]kind{
	kindUniform, kindWalk, kindPCT, kindPOS, kindSiteOrder, kindRare, kindStarve, kindDelay, kindTurns, kindLockstep,
	kindWalk, kindPOS, kindPOS, kindSiteOrder, kindRare, kindRare,
}

// seedBits is a seed after scrambling. Every word is valid, so a seed typed
// by hand works as well as one that Search composed. From the top bit down:
//
//	4 bits   the kind
//	2 bits   plain-memory points are on if both are zero
//	45 bits  three targets, for kindDelay; or else
//	 5 bits  the horizon, for kindPCT; or else
//	33 bits  a flag, and the focus that applies if it is set
//	2 bits   points inside the standard library are on if both are zero
//
// The remaining bits, with all of the above, seed the run's random choices.
type seedBits uint64

const (
	kindBits     = 4
	kindShift    = 64 - kindBits
	accessShift  = kindShift - 2
	horizonShift = accessShift - horizonBits
	horizonBits  = 5
	focusedShift = accessShift - 1
	focusShift   = focusedShift - 32
	libraryShift = accessShift - maxTargets*targetBits - 2
	maxTargets   = 3
	targetBits   = tagBits + nthBits
)

// The offset keeps seed 0 from being the fixed point of Mix.
func bitsOf(seed uint64) seedBits { return seedBits(choice.Mix(seed + golden)) }

func (p seedBits) seed() uint64 { return unmix(uint64(p)) - golden }

func (p seedBits) field(shift, width int) uint64 { return uint64(p) >> shift & (1<<width - 1) }

func (p seedBits) withField(shift, width int, v uint64) seedBits {
	return p&^((1<<width-1)<<shift) | seedBits(v<<shift)
}

func (p seedBits) kind() kind { return kinds[p>>kindShift] }

func (p seedBits) withKind(k kind) seedBits { return p.withField(kindShift, kindBits, uint64(k)) }

func (p seedBits) accesses() bool { return p.field(accessShift, 2) == 0 }

func (p seedBits) withAccesses(on bool) seedBits {
	if on {
		return p.withField(accessShift, 2, 0)
	}
	return p | 1<<accessShift
}

func (p seedBits) library() bool { return p.field(libraryShift, 2) == 0 }

// horizon is the expected length of the run, in steps of half an octave.
func (p seedBits) horizon() int {
	code := p.field(horizonShift, horizonBits)
	return int(4+2*(code&1)) << (code / 2)
}

// withHorizon sets the least horizon that covers steps, or the greatest there is.
func (p seedBits) withHorizon(steps int) seedBits {
	last := uint64(max(steps, 4) - 1)
	octave := bits.Len64(last) - 2
	code := 2*uint64(octave) - 1 + last>>octave&1
	return p.withField(horizonShift, horizonBits, min(code, 1<<horizonBits-1))
}

// focus is a one-hash Bloom filter of the sites at which scheduling matters.
type focus uint32

const everywhere = ^focus(0)

func focusOn(key uint64) focus { return focus(choices.LineOf(key)) }

func (p seedBits) focus() focus {
	if p.field(focusedShift, 1) == 0 {
		return everywhere
	}
	return focus(p.field(focusShift, 32))
}

func (p seedBits) withFocus(f focus) seedBits {
	if f == everywhere {
		return p.withField(focusedShift, 1, 0)
	}
	return p.withField(focusShift, 33, 1<<32|uint64(f))
}

func (p seedBits) target(i int) target {
	return target(p.field(accessShift-(i+1)*targetBits, targetBits))
}

func (p seedBits) withTarget(i int, t target) seedBits {
	return p.withField(accessShift-(i+1)*targetBits, targetBits, uint64(t))
}

// target names the executions of a site at which goroutines are held: a tag
// (the top bits of the site's key) and a code for which executions.
type target uint16

const (
	tagBits  = 64 - choices.LineShift
	roleBits = 3 // of the tag, which depend only on where the goroutine was started
	nthBits  = 5

	everyTime       = 0                // codes 1 to exactNths name one execution
	exactNths       = 16               // each code above it names an octave, in which the run draws one
	nthInLastTarget = unusedTarget - 1 // in the first target: the last one's bits are the number
	unusedTarget    = 1<<nthBits - 1   // nobody is held
)

func tagOf(key uint64) uint16 { return uint16(key >> (64 - tagBits)) }

// newTarget aims at the nth execution of a site, or at all of them if nth is everyTime.
func newTarget(key uint64, nth int) target {
	if nth > exactNths {
		nth = min(exactNths+bits.Len(uint(nth-1)/exactNths), nthInLastTarget-1)
	}
	return target(tagOf(key))<<nthBits | target(nth)
}

func (t target) tag() uint16 { return uint16(t >> nthBits) }

// mayReach reports whether a goroutine started at entry could come to the target.
func (t target) mayReach(entry uint64) bool {
	return t.tag()>>(tagBits-roleBits) == uint16(entry>>(64-roleBits))
}

func (t target) code() int { return int(t & unusedTarget) }

// nth returns the execution to hold at, everyTime, or -1 for none.
func (t target) nth(r *generator) int {
	switch code := t.code(); {
	case code == unusedTarget:
		return -1
	case code <= exactNths:
		return code
	default:
		low := exactNths << (code - exactNths - 1)
		return low + 1 + r.below(low)
	}
}
