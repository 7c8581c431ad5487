package patch

// patchRandomness draws what would be random from the seed.
func patchRandomness(t *tree) {
	t.add("runtime/sim_rand.go")
	const source = `(?m)^(//go:linkname runtime_rand) runtime\.rand\b`
	for _, path := range []string{"math/rand/rand.go", "math/rand/v2/rand.go"} {
		t.substitute(path, source, "$1 runtime.simRand")
	}
	for _, path := range []string{"os/tempfile.go", "net/dnsclient.go"} {
		t.substitute(path, source, "$1 runtime.simUniqueRand")
	}

	patchGenerators(t)

	// Libraries reach the runtime's own generators by linkname, as Pebble and ristretto do.
	const generators = "runtime/rand.go"
	t.enter(generators, "legacy_fastrand", "if simSeeded() { return uint32(simRand()) }")
	t.enter(generators, "legacy_fastrand64", "if simSeeded() { return simRand() }")
	t.enter(generators, "legacy_fastrandn", "if simSeeded() { return simRandBelow(n) }")
	t.substitute(generators, `(?m)^//go:linkname (cheaprandn?)$`, "//go:linkname $1 runtime.${1}OfRuntime")

	t.link("crypto/internal/fips140/drbg")
	t.enter("crypto/internal/fips140/drbg/rand.go", "Read",
		"if (simActive() || simStartingUp()) && testingReader == nil { var r uint64; for i := range b { if i%8 == 0 { r = simSecret() }; b[i] = byte(r >> (i % 8 * 8)) }; return }")

	// hash/maphash exposes the runtime's hash, so that must not vary with the
	// process or the CPU. Each map still has a random seed of its own.
	maphash, algs, setUp := "hash/maphash/maphash.go", "internal/runtime/maps/runtime_alg.go", "AlgInit"
	if t.release == "go1.26" {
		maphash, algs, setUp = "hash/maphash/maphash_runtime.go", "runtime/alg.go", "alginit"
	}
	t.substitute(maphash, source, "$1 runtime.simHashSeed")
	t.enter(algs, setUp, "for i := range hashkey { hashkey[i] = uintptr(uint64(i+1)*0x9e3779b97f4a7c15 | 1) }; if len(hashkey) > 0 { return }")
}

// patchGenerators has a world's seed speak for each generator that start-up seeded with the time or at random.
// Else all nodes would draw the same numbers from it. Its state still moves, for the race detector to see.
func patchGenerators(t *tree) {
	const source, pcg, chaCha = "math/rand/rng.go", "math/rand/v2/pcg.go", "math/rand/v2/chacha8.go"
	t.link("math/rand")
	t.link("math/rand/v2")
	generator := func(file, name, receiver, lastField, result, seedWords string) {
		t.after(file, name, lastField, "; simVaries bool")
		t.enter(file, name+".Seed", receiver+".simVaries = simSeedVaries("+seedWords+")")
		t.replace(file, name+".Uint64", result, "if "+receiver+".simVaries && simActive() { return simRand() }; $0")
	}
	generator(source, "rngSource", "rng", "[rngLen]int64", "return uint64(x)", "uint64(seed)")
	generator(pcg, "PCG", "p", "lo uint64", "return hi", "seed1, seed2")
	generator(chaCha, "ChaCha8", "c", "readLen int", "return x", "byteorder.LEUint64(seed[:])")
	t.replace(pcg, "NewPCG", "seed1, seed2}", "seed1, seed2, simSeedVaries(seed1, seed2)}")
	t.replace(chaCha, "NewChaCha8", "c.state.Init(seed)", "c.Seed(seed)")
	t.enter(pcg, "PCG.UnmarshalBinary", "p.simVaries = false")
	t.enter(chaCha, "ChaCha8.UnmarshalBinary", "c.simVaries = false")
}
