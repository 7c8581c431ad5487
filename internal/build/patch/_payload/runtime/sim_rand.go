package runtime

// What would be random, or differ between processes, comes from the seed.

import (
	"internal/runtime/atomic"
	_ "unsafe"
)

//go:nosplit
func simMix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// simSeeded reports whether the caller is the program, in a world or starting up.
//
//go:nosplit
func simSeeded() bool { return simProgram() || simStartingUp() }

// simRand feeds math/rand.
//
//go:linkname simRand
func simRand() uint64 {
	if simStartingUp() {
		return simStartUpNumber()
	}
	return simUniqueRand()
}

// simSecret feeds crypto/rand.
//
//go:linkname simSecret
func simSecret() uint64 {
	if simStartingUp() {
		return simStartUpSecret()
	}
	return simUniqueRand()
}

// simUniqueRand is seeded only in a world, so temporary names never collide with
// another process's. The engine reseeds a task at each step, so a draw that only
// the first run makes disturbs no later step.
//
//go:linkname simUniqueRand
func simUniqueRand() uint64 {
	if !simActive() {
		return rand()
	}
	SimDraws++
	return simNoise()
}

func simNoise() uint64 {
	Sim.Task.Noise += 0x9e3779b97f4a7c15
	return simMix(Sim.Task.Noise)
}

func simRandBelow(n uint32) uint32 { return uint32(simRand() >> 32 * uint64(n) >> 32) }

// simCheaprand is what other packages get under the name of cheaprand.
//
//go:linkname simCheaprand runtime.cheaprand
func simCheaprand() uint32 {
	if simSeeded() {
		return uint32(simRand())
	}
	return cheaprand()
}

//go:linkname simCheaprandn runtime.cheaprandn
func simCheaprandn(n uint32) uint32 {
	if simSeeded() {
		return simRandBelow(n)
	}
	return cheaprandn(n)
}

// simOrder shuffles one walk over a map. Walks by the standard library consume
// nothing, since its caches make some of them in the first run only.
//
//go:linkname simOrder
func simOrder() uint64 {
	if simStartingUp() {
		simStartUp.walks++
		return simMix(simStartUp.walks)
	}
	if simCall(simCallOrder, nil, 0) != 0 {
		SimWalks++
		return simRand()
	}
	return simMix(^Sim.Task.Noise)
}

// SimDraws counts the random numbers of all worlds, and SimWalks those of them that shuffled a map.
var SimDraws, SimWalks uint64

var simHashSeeds atomic.Uint64

// simHashSeed makes the seeds of hash/maphash repeat, global ones too.
//
//go:linkname simHashSeed
func simHashSeed() uint64 {
	if simActive() {
		return simRand()
	}
	return simMix(simHashSeeds.Add(1))
}
