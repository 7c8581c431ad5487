package trace

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAFailureIsComparedWithItsSeedFile(t *testing.T) {
	asserted := func(line, message string) *Failure {
		return &Failure{Kind: Assertion, Cause: "assertion a.go:" + line, Message: message}
	}
	race := func(cause string) *Failure { return &Failure{Kind: Race, Cause: cause, Message: cause} }
	for name, c := range map[string]struct {
		now, recorded      *Failure
		repeats, resembles bool
	}{
		"the same":         {asserted("1", "lost\nin detail"), asserted("1", "lost"), true, true},
		"another address":  {asserted("1", "lost 0xc000a1"), asserted("1", "lost 0xc0ffe0"), true, true},
		"a long message":   {asserted("1", "lost all of it"), asserted("1", "lost all o..."), true, true},
		"moved":            {asserted("2", "lost"), asserted("1", "lost"), false, true},
		"other words":      {asserted("1", "stolen"), asserted("1", "lost"), false, true},
		"another":          {asserted("2", "stolen"), asserted("1", "lost"), false, false},
		"another kind":     {race("race a.go:1 a.go:2"), asserted("1", "lost"), false, false},
		"a pass":           {nil, asserted("1", "lost"), false, false},
		"any race":         {race("race a.go:1 a.go:2"), race(""), true, true},
		"a moved race":     {race("race a.go:1 a.go:2"), race("race a.go:7 a.go:18"), false, true},
		"a different race": {race("race a.go:1 a.go:2"), race("race b.go:1 b.go:2"), false, false},
	} {
		require.Equal(t, c.repeats, c.now.Repeats(c.recorded), name)
		require.Equal(t, c.resembles, c.now.Resembles(c.recorded), name)
	}
}
