package explore

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/seedfile"
	"github.com/racelab/racelab/internal/model/trace"
)

func TestANewFileReplacesOnlyItsOwnKind(t *testing.T) {
	outcome := func(rules choice.Rules, cause string) *protocol.Outcome {
		return &protocol.Outcome{
			Identity: protocol.Identity{Test: "TestA"}, Seed: "1", Rules: rules,
			Failure: &trace.Failure{Kind: trace.Leak, Cause: cause},
		}
	}
	found := outcome(0, "leak a.go:1")
	for name, c := range map[string]struct {
		there    *protocol.Outcome
		replaced bool
	}{
		"the same failure": {outcome(choice.CurrentRules, "leak a.go:1"), true},
		"another failure":  {outcome(choice.CurrentRules, "leak b.go:1"), false},
		"an older file":    {outcome(choice.CurrentRules-1, "leak a.go:1"), false},
	} {
		dir := t.TempDir()
		path := filepath.Join(dir, seedfile.Name(c.there))
		require.NoError(t, seedfile.Write(path, c.there))
		require.Equal(t, c.replaced, freePath(dir, found) == path, name)
	}
}
