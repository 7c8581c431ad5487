package settings

import (
	"flag"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestOwnArgumentsAreKeptAsGiven(t *testing.T) {
	defined := flag.NewFlagSet("", flag.ContinueOnError)
	for _, name := range []string{"test.run", "sim.base", "mode", "test"} {
		defined.String(name, "", "")
	}
	defined.Bool("test.v", false, "")
	defined.Bool("db.fast", false, "")
	own, operands := splitArguments(defined, strings.Fields("-test.v -db.fast -test.run -mode --mode -sim.base -sim.base=1 -test=x -- -a b"))
	require.Equal(t, []string{"-db.fast", "--mode", "-sim.base", "-test=x"}, own)
	require.Equal(t, []string{"--", "-a", "b"}, operands)
}
