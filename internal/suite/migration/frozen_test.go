package migration

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/internal/build/rt"
	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/seedfile"
	"github.com/racelab/racelab/internal/suite/migration/testdata/frozen"
	"github.com/racelab/racelab/sim"
)

const fixed = "FIXED=1"

func named(files []stored, names ...string) []stored {
	return slices.DeleteFunc(slices.Clone(files), func(f stored) bool { return !slices.Contains(names, f.name) })
}

func TestEveryKindOfChoiceIsStored(t *testing.T) {
	if rt.RaceEnabled {
		t.Skip("only the races are read")
	}
	for _, release := range []string{"1", "2"} {
		var kinds [choice.Due + 1]bool
		for _, f := range read(t, "files/"+release) {
			require.EqualValues(t, release[0]-'0', f.Rules, "%s was regenerated", f.name)
			for _, c := range f.Script.Choices {
				kinds[c.Kind] = true
			}
		}
		for kind, seen := range kinds {
			require.True(t, seen || release == "1" && choice.Kind(kind) == choice.Due, "release %s has no %s", release, choice.Kind(kind))
		}
	}
}

func TestFrozenPrograms(t *testing.T) {
	binary := build(t, "./testdata/frozen")
	t.Run("causes", func(t *testing.T) {
		inEachRelease(t, "files", func(t *testing.T, files []stored) { newProject(t, binary, files).requireCauses(t) })
	})
	t.Run("fixed", func(t *testing.T) {
		files := slices.Concat(read(t, "files/1"), perturbed(named(read(t, "files/2"), "due", "library")))
		newProject(t, binary, files).requireFixed(t, fixed)
	})
	t.Run("zoo", func(t *testing.T) {
		if os.Getenv("RACELAB_FULL") != "1" {
			newProject(t, binary, read(t, "zoo/1")).requireCauses(t)
			return
		}
		inEachRelease(t, "zoo", func(t *testing.T, files []stored) {
			if files[0].IsOlder() {
				newProject(t, binary, files).requireFixed(t, fixed)
			}
			newProject(t, binary, files).requireCauses(t)
		})
	})

	t.Run("simrun replays an older file", func(t *testing.T) {
		p := newProject(t, binary, perturbed(named(read(t, "files/2"), "window", "first-run", "prelude")))
		for _, f := range p.files {
			require.Contains(t, simrun(t, 1, "replay", "--binary", binary, p.path(f)), "FAIL: reproduced the recorded failure")
		}
		p.requireUntouched(t)
	})
	t.Run("what does not migrate is left and named", func(t *testing.T) {
		t.Setenv("FIXED", "1")
		p := newProject(t, binary, named(read(t, "files/1"), "select"))
		require.Regexp(t, `left +\S*select-1.seed\S*\n.*did not come in`, simrun(t, 0, "migrate", "--binary", binary, p.Dir))
		p.requireUntouched(t)
	})
	t.Run("a broken file does not stop the others", func(t *testing.T) {
		p := newProject(t, binary, named(read(t, "files/1"), "select"))
		require.NoError(t, os.WriteFile(filepath.Join(p.Dir, "cut.seed"), p.files[0].text[:100], 0o666))
		require.Regexp(t, `(?s)left .*cut.seed.*truncated.*1 rewritten, 1 left`, simrun(t, 2, "migrate", "--binary", binary, p.Dir+"/..."))
	})
}

func replay(t *testing.T, f stored, program string, isFixed bool) sim.Run {
	p := frozen.All[program]
	return sim.Replay(t, string(f.text), func(t *sim.T) { p.Run(t, isFixed) }, p.Options...)
}

func TestReplay(t *testing.T) {
	inEachRelease(t, "files", func(t *testing.T, files []stored) {
		for _, f := range named(files, "window", "map-order", "two-causes", "first-run", "warm-up", "prelude", "race") {
			t.Run(f.name, func(t *testing.T) {
				run := replay(t, f, f.name, false)
				require.NotNil(t, run.Failure)
				saved, err := seedfile.Parse([]byte(run.Failure.ShrunkSeed))
				require.NoError(t, err)
				require.True(t, saved.Failure.SameCause(f.Failure), saved.Failure.Cause)
				require.Equal(t, choice.CurrentRules, saved.Rules)
			})
		}
		for _, f := range named(files, "window", "race") {
			t.Run(f.name+" fixed", func(t *testing.T) { require.Nil(t, replay(t, f, f.name, true).Failure) })
		}
	})
}

func TestAnotherCauseIsANewFailure(t *testing.T) {
	for _, f := range named(read(t, "files/1"), "select") {
		run := replay(t, f, "preempt", false)
		require.NotNil(t, run.Failure)
		require.Contains(t, run.Failure.Message, "an update was lost")
	}
}
