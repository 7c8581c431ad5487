package globals

import (
	secret "crypto/rand"
	old "math/rand"
	"math/rand/v2"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/sim"
)

const longConstant = 0x9e3779b97f4a7c15

func fixedGenerators() []rand.Source {
	return []rand.Source{
		rand.NewPCG(longConstant, 1), old.New(old.NewSource(42)), old.New(old.NewSource(-1)),
		old.New(old.NewSource(1234567890)), rand.NewChaCha8([32]byte{7: 1}),
	}
}

var varying, fixed = func() (varying map[string]rand.Source, fixed []rand.Source) {
	var key [32]byte
	_, _ = secret.Read(key[:])
	varying = map[string]rand.Source{
		"a secret":     rand.NewChaCha8(key),
		"a number":     old.New(old.NewSource(old.Int63() | 1<<62)),
		"two numbers":  rand.NewPCG(rand.Uint64(), rand.Uint64()),
		"nanoseconds":  old.New(old.NewSource(time.Now().UnixNano())),
		"and the pid":  old.New(old.NewSource(time.Now().UnixNano() ^ int64(os.Getpid()))),
		"milliseconds": rand.NewPCG(1, uint64(time.Now().UnixMilli())),
		"seconds":      old.New(old.NewSource(time.Now().Unix())),
	}
	return varying, fixedGenerators()
}()

func TestNodesDrawApartFromAGeneratorThatInitSeededAnew(t *testing.T) {
	check(t, func(t *sim.T) {
		var drawn sync.Map
		onNodes(t, func(node string) {
			for seed, generator := range varying {
				other, repeats := drawn.LoadOrStore(generator.Uint64(), node)
				require.False(t, repeats, "%s and %v drew the same from the generator seeded with %s", node, other, seed)
			}
		})
	})
}

func TestAGeneratorWithAFixedSeedKeepsItsSequence(t *testing.T) {
	check(t, func(t *sim.T) {
		onNodes(t, func(string) {
			for i, twin := range fixedGenerators() {
				require.Equal(t, twin.Uint64(), fixed[i].Uint64(), "generator %d", i)
			}
			reseeded := varying["two numbers"].(*rand.PCG)
			reseeded.Seed(1, 2)
			require.Equal(t, rand.NewPCG(1, 2).Uint64(), reseeded.Uint64())
		})
	})
}

func TestSuchAGeneratorRepeatsWithoutFreshGlobals(t *testing.T) {
	draw := func(base uint64) (n uint64) {
		sim.Check(t, func(*sim.T) { n = varying["nanoseconds"].Uint64() }, sim.Base(base), sim.Runs(1))
		return n
	}
	first := draw(1)
	require.NotEqual(t, first, draw(2))
	require.Equal(t, first, draw(1))
}
