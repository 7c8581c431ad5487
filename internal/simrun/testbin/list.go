package testbin

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/racelab/racelab/internal/model/protocol"
)

// Listing is what running a binary's tests showed of them.
type Listing struct {
	Simulations []string
	Unadopted   []string // tests that were not adopted, since they may start simulations themselves

	// Broken tests failed or crashed without starting a simulation. Some may
	// have been on their way to one.
	Broken []string
}

// List returns the simulation tests that call selects. Only running a test shows
// whether it starts a simulation, so the ordinary ones run too. If one of them
// crashes, List tells warn and goes on with the rest.
func (b *Binary) List(ctx context.Context, call Call, warn func(test, output string)) (Listing, error) {
	var tests, unadopted, failed, done []string
	var misuse error
	call.Mode = protocol.ModeList
	call.Args = append(slices.Clone(call.Args), "-test.timeout=10m", "-test.parallel=1")
	for {
		if len(done) > 0 {
			call.Args = append(call.Args, "-test.skip="+protocol.AnyOf(call.Skip, "^("+strings.Join(done, "|")+")$"))
		}
		exit, err := b.Run(ctx, call, func(e protocol.Event) {
			switch {
			case e.Type == protocol.Begin && !slices.Contains(tests, e.Test):
				tests = append(tests, e.Test)
			case e.Type == protocol.Unadopted:
				unadopted = append(unadopted, e.Test)
			case e.Type == protocol.Misuse:
				misuse = errors.New(e.Text)
			}
		})
		failed = append(failed, exit.FailedTests...)
		switch err = errors.Join(ctx.Err(), err, misuse); {
		case err != nil:
			return Listing{}, err
		case !exit.Crashed:
			return Listing{Simulations: tests, Unadopted: unadopted, Broken: broken(failed, tests)}, nil
		case len(exit.Started) == 0:
			return Listing{}, fmt.Errorf("the tests of %s did not start:\n%s", b.ImportPath, exit.Output)
		}
		crashed := exit.Started[len(exit.Started)-1]
		failed = append(failed, crashed)
		warn(crashed, exit.Output)
		for _, test := range exit.Started {
			top, _, _ := strings.Cut(test, "/")
			if slices.Contains(done, regexp.QuoteMeta(top)) && test == exit.Started[0] {
				return Listing{}, fmt.Errorf("the tests of %s keep crashing:\n%s", b.ImportPath, exit.Output)
			}
			done = append(done, regexp.QuoteMeta(top))
		}
	}
}

// broken returns the failed tests that started no simulation, without those that only a subtest failed.
func broken(failed, simulations []string) (tests []string) {
	for _, test := range failed {
		isParent := slices.ContainsFunc(failed, func(other string) bool { return strings.HasPrefix(other, test+"/") })
		if !isParent && !slices.Contains(simulations, test) && !slices.Contains(tests, test) {
			tests = append(tests, test)
		}
	}
	return tests
}
