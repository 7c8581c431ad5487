package twin

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/racelab/racelab/internal/build/layout"
	"github.com/racelab/racelab/internal/model/protocol"
)

// This file gives plain-memory points to the dependencies that the user names.

// linkedPatterns is set by the linker.
var linkedPatterns string

// Instrumented returns the patterns of protocol.EnvInstrument that apply to this binary.
func Instrumented() string { return linkedPatterns }

// recordPatterns returns the linker's flags that set linkedPatterns, under either of this package's paths.
func recordPatterns(patterns []string) []string {
	if len(patterns) == 0 {
		return nil
	}
	setting := "build/twin.linkedPatterns=" + strings.Join(patterns, ",")
	return []string{"-X", layout.Internal + setting, "-X", layout.Adopted + setting}
}

// dependencyPatterns returns those of a list that match a dependency of this build.
// One setting serves all of a module's tests, so a pattern need only match in some other.
func (p *Plan) dependencyPatterns(ctx context.Context, list string) (used []string, err error) {
	for _, pattern := range strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' }) {
		match := matchPattern(pattern, p.Dir)
		isDependency := func(pkg *goPackage) bool { return pkg.Error == nil && pkg.role() == layout.Dependency && match(pkg) }
		if slices.ContainsFunc(p.packages, isDependency) {
			used = append(used, pattern)
			continue
		}
		elsewhere, err := listPackages(ctx, p.cmd.with("GOPROXY=off"), p.flags.without(testOnlyFlags...), []string{pattern})
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(elsewhere, isDependency) {
			return nil, fmt.Errorf("%q, in %s or --instrument, matches no dependency: give an import path or a pattern such as example.com/queue/...; "+
				"your own module has plain-memory points already, and the standard library cannot have them", pattern, protocol.EnvInstrument)
		}
	}
	slices.Sort(used)
	return slices.Compact(used), nil
}
