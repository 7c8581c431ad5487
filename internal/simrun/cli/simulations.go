package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/simrun/testbin"
)

// A simulation is a test that starts one, in its binary.
type simulation struct {
	binary *testbin.Binary
	test   string
	broken bool // it failed before it could show whether it starts one
	own    bool // it starts simulations itself, although others are adopted
}

func (s simulation) String() string {
	return s.binary.ImportPath + " " + s.test
}

func (s simulation) name() testName { return testName{s.binary.ImportPath, s.test} }

// call returns the call that runs this test and no other.
func (s simulation) call(with settings, mode protocol.Mode, env ...string) testbin.Call {
	with.Adopt = with.Adopt && !s.own
	return with.call(mode, protocol.RunPattern(s.test), env...)
}

func addRunFlag(cmd *cobra.Command, pattern *string) {
	cmd.Flags().StringVar(pattern, "run", "", "only the tests that match this `regexp`, as in go test")
}

// simulations is candidates, with a warning in place of each broken test.
func (a *app) simulations(ctx context.Context, s *settings, patterns []string, pattern string) ([]simulation, error) {
	all, err := a.candidates(ctx, s, patterns, pattern)
	var sound []simulation
	for _, sim := range all {
		if sim.broken {
			a.warn("%s failed before it started any simulation; go test shows why", sim)
		} else {
			sound = append(sound, sim)
		}
	}
	if err == nil && len(sound) == 0 {
		err = errors.New("no test came to a simulation")
	}
	return sound, err
}

// candidates builds the packages, and lists their simulation tests and broken tests that match pattern.
func (a *app) candidates(ctx context.Context, s *settings, patterns []string, pattern string) ([]simulation, error) {
	if _, err := protocol.NewFilter(pattern, ""); err != nil {
		return nil, fmt.Errorf("--run: %w", err)
	}
	if _, err := protocol.NewFilter("", s.skip); err != nil {
		return nil, fmt.Errorf("--skip: %w", err)
	}
	packages, err := s.packages(ctx, patterns)
	if err != nil {
		return nil, err
	}
	if s.changed != "" {
		if packages, err = testbin.Affected(ctx, packages, s.Tags, s.changed); err != nil {
			return nil, fmt.Errorf("--changed: %w", err)
		}
	}
	var all []simulation
	for _, p := range packages {
		binary, err := a.compile(ctx, s, p)
		if err != nil {
			return nil, err
		}
		found, err := a.list(ctx, *s, binary, pattern, false)
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	switch {
	case len(all) > 0, s.changed != "":
		return all, nil
	case s.skip != "":
		return nil, fmt.Errorf("no simulation test is left after --skip %q", s.skip)
	case pattern != "":
		return nil, fmt.Errorf("no simulation test matches %q; 'simrun list' without --run names them all", pattern)
	}
	return nil, errors.New("no test in these packages starts a simulation")
}

// list returns the binary's simulation tests and broken tests that match pattern.
func (a *app) list(ctx context.Context, s settings, binary *testbin.Binary, pattern string, own bool) (all []simulation, _ error) {
	call := s.call(protocol.ModeList, pattern)
	call.Skip = s.skip
	listing, err := binary.List(ctx, call, func(test, output string) {
		a.warn("%s %s crashed outside any simulation:\n%s", binary.ImportPath, test, indent(output))
	})
	for _, test := range listing.Broken {
		all = append(all, simulation{binary: binary, test: test, own: own, broken: true})
	}
	for _, test := range listing.Simulations {
		all = append(all, simulation{binary: binary, test: test, own: own})
	}
	if err != nil || len(listing.Unadopted) == 0 {
		return all, err
	}
	s.Adopt = false
	rest := "^(" + strings.Join(listing.Unadopted, "|") + ")$" // the names of functions need no quoting
	if _, subtests, ok := strings.Cut(pattern, "/"); ok {
		rest += "/" + subtests
	}
	more, err := a.list(ctx, s, binary, rest, true)
	return append(all, more...), err
}

// outermost drops the subtests of simulation tests, which run with their parents.
func outermost(all []simulation) []simulation {
	return slices.DeleteFunc(slices.Clone(all), func(s simulation) bool {
		return slices.ContainsFunc(all, func(parent simulation) bool {
			return parent.binary == s.binary && strings.HasPrefix(s.test, parent.test+"/")
		})
	})
}
