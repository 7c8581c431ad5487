package strategy

import (
	"math/bits"

	"github.com/racelab/racelab/internal/model/choice"
)

const golden = 0x9e3779b97f4a7c15

// generator is a SplitMix64 generator: seeding it is one store.
type generator uint64

func (r *generator) next() uint64 {
	*r += golden
	return choice.Mix(uint64(*r))
}

// below returns a number in [0, n).
func (r *generator) below(n int) int { return int(scale(r.next(), uint64(n))) }

// oneIn reports true once in n calls.
func (r *generator) oneIn(n int) bool { return r.below(n) == 0 }

// chance reports true with probability p.
func (r *generator) chance(p float64) bool { return float64(r.next()>>11) < p*(1<<53) }

// scale maps a uniform word to [0, n).
func scale(word, n uint64) uint64 {
	hi, _ := bits.Mul64(word, n)
	return hi
}

// unmix is the inverse of choice.Mix.
func unmix(x uint64) uint64 {
	x = (x ^ x>>31 ^ x>>62) * 0x319642b2d24d8ec3
	x = (x ^ x>>27 ^ x>>54) * 0x96de1b173f119089
	return x ^ x>>30 ^ x>>60
}
