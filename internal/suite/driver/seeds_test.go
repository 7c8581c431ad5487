package driver

import (
	"maps"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/sim"
)

// edited is one program before and after some edits.
func edited(goroutinesAdded int, isFixed bool, opts ...sim.Option) func(*testing.T) {
	return func(t *testing.T) {
		sim.Check(t, func(t *sim.T) {
			var turn atomic.Int64
			done := make(chan struct{})
			for range goroutinesAdded {
				go func() {}()
			}
			go func() {
				for i := range int64(30) {
					turn.Store(i)
				}
				close(done)
			}()
			if turn.Load() == 17 && !isFixed {
				t.Fatal("caught in the act")
			}
			<-done
		}, opts...)
	}
}

func init() {
	maps.Copy(scenarios, map[string]func(*testing.T){
		"before the edit":   edited(0, false, sim.Runs(100_000)),
		"the race is moved": edited(1, false, sim.Runs(1)),
		"the race is fixed": edited(1, true, sim.Runs(1)),
		"subtest":           func(t *testing.T) { t.Run("new", scenarios["passes"]) },
		"long and unshrunk": func(t *testing.T) {
			sim.Check(t, func(t *sim.T) { require.EqualValues(t, 2000, count(2000)) }, sim.NoShrink())
		},
	})
}

func savedSeeds(t *testing.T, dir string) []string {
	files, err := filepath.Glob(filepath.Join(dir, "testdata", "seeds", "*.seed"))
	require.NoError(t, err)
	return files
}

// writeSeed saves a seed file with these lines under a name, and returns its path.
func writeSeed(t *testing.T, dir, name, lines string) string {
	path := filepath.Join(dir, "testdata", "seeds", name)
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o777))
	require.NoError(t, os.WriteFile(path, []byte("racelab seed 1\n"+lines+"\nnoise 1\nend\n"), 0o600))
	return path
}

func TestAStaleSeedIsSearchedAround(t *testing.T) {
	dir := t.TempDir()
	fail(t, dir, "before the edit", "-sim.workers=1")
	name := filepath.Base(savedSeeds(t, dir)[0])

	assert.Regexp(t, name+` no longer applies.* near it pass too`, pass(t, dir, "the race is fixed"))
	assert.Len(t, savedSeeds(t, dir), 1)

	assert.Regexp(t, `(?s)caught in the act.*`+name+` no longer applies.*the race has moved.*simrun replay`, fail(t, dir, "the race is moved"))
	assert.Len(t, savedSeeds(t, dir), 2)
}

func TestASavedSeedThatNothingReplaysIsNamed(t *testing.T) {
	dir := t.TempDir()
	writeSeed(t, dir, "TestGoneAway-1.seed", "test TestGoneAway")
	writeSeed(t, dir, "regression.seed", "test TestScenario/new")
	writeSeed(t, dir, "TestScenario.old-1.seed", "test TestScenario/old")
	writeSeed(t, dir, "TestScenario.new-1-1.seed", "test TestScenario/new\ncall 1")
	writeSeed(t, dir, "TestParallelSimulations-1.seed", "test TestParallelSimulations")
	out := pass(t, dir, "subtest")
	assert.Contains(t, out, "TestGoneAway-1.seed has no test")
	assert.Contains(t, out, "regression.seed is never replayed")
	assert.Contains(t, out, "TestScenario.old-1.seed was not replayed")
	assert.Contains(t, out, "it is for simulation 2 of TestScenario/new")
	assert.NotContains(t, out, "TestParallelSimulations", "that test is only not selected")
}

func TestARequestedSeedThatNothingReplaysIsAnError(t *testing.T) {
	for _, lines := range []string{"test TestGoneAway", "test TestParallelSimulations", "test TestScenario/old", "test TestScenario/new\ncall 1"} {
		path := writeSeed(t, t.TempDir(), "a.seed", lines)
		assert.Contains(t, fail(t, t.TempDir(), "subtest", "-sim.seed="+path), "no run was made", lines)
	}
	path := writeSeed(t, t.TempDir(), "a.seed", "test TestScenario/new")
	assert.Contains(t, pass(t, t.TempDir(), "subtest", "-sim.seed="+path), "the run passes")

	path = writeSeed(t, t.TempDir(), "a.seed", "package example.com/other\ntest TestGoneAway")
	assert.Contains(t, pass(t, t.TempDir(), "subtest", "-sim.seed="+path), "in package example.com/other")
}

func TestALongSeedIsNotPrinted(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", t.TempDir())
	require.NoError(t, os.WriteFile(filepath.Join(dir, "testdata"), nil, 0o600))
	out := fail(t, dir, "long and unshrunk")
	assert.Contains(t, out, "too long to print, so it is in "+os.TempDir())
	assert.Less(t, len(out), 32<<10)
}
