package twin

import (
	"slices"
	"strings"

	"github.com/racelab/racelab/internal/build/layout"
)

// A rule is one -gcflags or -ldflags. The last rule that matches a package wins.
type rule struct {
	pattern string
	match   matcher
	flags   []string
}

type rules []rule

// parseRules reads every use of a per-package flag. One with no pattern
// applies to the packages named on the command line.
func parseRules(flags goFlags, name, dir string, named matcher) (parsed rules) {
	for _, f := range flags {
		if f.name != name {
			continue
		}
		value := strings.TrimSpace(f.value)
		r := rule{match: named}
		if value != "" && value[0] != '-' {
			r.pattern, value, _ = strings.Cut(value, "=")
			r.match = matchPattern(strings.TrimSpace(r.pattern), dir)
		}
		r.flags = splitWords(value)
		parsed = append(parsed, r)
	}
	return parsed
}

func (rs rules) flagsFor(p *goPackage) []string {
	for _, r := range slices.Backward(rs) {
		if r.match(p) {
			return r.flags
		}
	}
	return nil
}

// instrumentation holds what decides each package's compiler flags.
type instrumentation struct {
	user        rules
	race        bool    // the real race detector is linked
	accessHooks bool    // the compiler accepts -race in this build
	named       matcher // the dependencies that get access hooks too

	// From Go 1.27, go test matches -gcflags against a package that only tests
	// import before it knows that the package is standard, so "std" misses it.
	stdByPath bool
}

func newInstrumentation(flags goFlags, user rules, tc Toolchain) instrumentation {
	return instrumentation{
		user:        user,
		named:       matchAny(nil, ""),
		stdByPath:   !strings.HasPrefix(tc.GOVERSION, "go1.26"),
		race:        flags.enabled("race"),
		accessHooks: hasAccessHooks(tc.GOOS, tc.GOARCH) && !flags.enabled("msan") && !flags.enabled("asan"),
	}
}

// hasAccessHooks reports whether the compiler can instrument memory accesses for a platform.
func hasAccessHooks(goos, goarch string) bool {
	switch goarch {
	case "amd64":
		return slices.Contains([]string{"linux", "darwin", "windows", "freebsd", "netbsd"}, goos)
	case "arm64":
		return goos == "linux" || goos == "darwin"
	}
	return goos == "linux" && slices.Contains([]string{"ppc64le", "s390x", "loong64", "riscv64"}, goarch)
}

// flagsFor puts our flags before the user's, so that theirs prevail.
func (in instrumentation) flagsFor(p *goPackage) []string {
	var ours []string
	switch role := p.role(); {
	case role == layout.Standard:
	case role == layout.Engine:
		if in.race {
			ours = []string{"-race=false"}
		}
	case in.race: // already instrumented
		if role == layout.User || in.named(p) {
			ours = []string{"-d=libfuzzer"}
		}
	case in.accessHooks && (role == layout.User || in.named(p)):
		// -race implies checkptr, which would fail code that passes under plain go test.
		ours = []string{"-race", "-d=checkptr=0,libfuzzer"}
	default:
		ours = []string{"-d=ssa/intrinsics/off"}
	}
	return append(ours, in.user.flagsFor(p)...)
}

func stdTree(importPath string) string {
	top, _, _ := strings.Cut(importPath, "/")
	if top == "vendor" {
		top += "/golang.org" // a wildcard does not reach into a vendor folder
	}
	return top + "/..."
}

// gcflags returns flags that give each of packages its due. They are broad
// rules and then exceptions, so that they stay short and go on holding in an
// IDE's settings as the code gains imports.
func (in instrumentation) gcflags(packages []*goPackage) goFlags {
	var merged rules
	add := func(pattern string, example *goPackage) {
		merged = append(merged, rule{pattern, matchPattern(pattern, ""), in.flagsFor(example)})
	}
	addTree := func(pattern string, module *goModule) {
		add(pattern, &goPackage{ImportPath: strings.Replace(pattern, "...", "_", 1), Module: module})
	}
	add("all", &goPackage{Module: &goModule{}})
	seen := map[string]bool{}
	for _, p := range packages {
		if tree := stdTree(p.ImportPath); in.stdByPath && p.Standard && !seen[tree] {
			seen[tree] = true
			add(tree, &goPackage{Standard: true})
		}
	}
	for _, p := range packages {
		if m := p.Module; m != nil && m.Main && !seen[m.Path] {
			seen[m.Path] = true
			addTree(m.Path+"/...", m)
		}
	}
	add("std", &goPackage{Standard: true})
	for _, pattern := range layout.EnginePatterns() {
		addTree(pattern, &goModule{})
	}
	var tested *goPackage
	for _, p := range packages {
		if p.generated() {
			continue
		}
		if !p.DepOnly {
			tested = p
		}
		if !slices.Equal(merged.flagsFor(p), in.flagsFor(p)) {
			add(p.ImportPath, p)
		}
	}
	if tested != nil && merged[len(merged)-1].pattern != tested.ImportPath {
		add(tested.ImportPath, tested) // Mode reads the last rule from the build information
	}
	flags := make(goFlags, len(merged))
	for i, r := range merged {
		flags[i] = goFlag{"gcflags", r.pattern + "=" + joinWords(r.flags)}
	}
	return flags
}
