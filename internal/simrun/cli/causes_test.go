package cli

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCausesAreToldApartByWhatTheyNeed(t *testing.T) {
	want := map[string]int{
		"TestCausesTwoInTurn": 2, "TestCausesTwoUnderOneLock": 2,
		"TestCausesOneWithEitherLoser": 1, "TestCausesOneInAWideWindow": 1, "TestCausesOneInAWideLockedWindow": 1,
	}
	command := habits(t, "--runs=2000", "--run=TestCauses")
	for _, search := range []string{"first", "from the saved seeds"} {
		out := simrun(t, exitFailed, command...)
		results, _ := resultsByTest(t)
		got, files := map[string]int{}, map[string]bool{}
		for name, r := range results {
			got[name] = len(r.Failures)
			for _, f := range r.Failures {
				files[f.SeedFile] = true
				assert.Positive(t, f.Hits, name)
				assert.Less(t, f.Hits, f.HitsIn, name)
			}
		}
		require.Equal(t, want, got, "%s:\n%s", search, out)
		assert.Len(t, files, 7, search)
		assert.Equal(t, search == "first", results["TestCausesTwoInTurn"].Failures[1].Steered)
	}
}
