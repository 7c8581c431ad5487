package twin

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/racelab/racelab/internal/build/layout"
)

// A goPackage is what go list says of a package.
type goPackage struct {
	ImportPath, Name, Dir, ForTest string
	Standard, DepOnly              bool
	Module                         *goModule
	Error                          *struct{ Err string }

	GoFiles, CgoFiles, CFiles, CXXFiles, HFiles, SFiles, SysoFiles, EmbedFiles []string
}

type goModule struct {
	Path, GoMod string
	Main        bool
}

const listFields = "ImportPath,Name,Dir,ForTest,Standard,DepOnly,Module,Error," +
	"GoFiles,CgoFiles,CFiles,CXXFiles,HFiles,SFiles,SysoFiles,EmbedFiles"

// generated reports whether go test makes p up: a test's main package, or a
// copy of a package compiled against test files. It takes its original's flags.
func (p *goPackage) generated() bool {
	return p.ForTest != "" || strings.HasSuffix(p.ImportPath, ".test") && !p.DepOnly
}

func (p *goPackage) role() layout.Role {
	return layout.OfPackage(p.ImportPath, p.Standard, p.inMainModule())
}

func (p *goPackage) inMainModule() bool {
	if p.Module == nil {
		return !p.Standard // files named on the command line
	}
	return p.Module.Main
}

// listPackages returns every package that the tests of targets are built from.
func listPackages(ctx context.Context, cmd goCommand, flags goFlags, targets []string) ([]*goPackage, error) {
	out, err := cmd.output(ctx, slices.Concat(
		[]string{"list", "-e", "-deps", "-test", "-json=" + listFields}, flags.args(), []string{"--"}, targets)...)
	if err != nil {
		return nil, err
	}
	var packages []*goPackage
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		p := new(goPackage)
		if err := decoder.Decode(p); err != nil {
			return nil, fmt.Errorf("reading the output of go list: %w", err)
		}
		packages = append(packages, p)
	}
	return packages, nil
}

// A matcher says which packages a pattern of the go command selects.
type matcher func(*goPackage) bool

// matchPattern follows 'go help packages'. Directories are relative to dir.
func matchPattern(pattern, dir string) matcher {
	switch pattern {
	case "all":
		return func(*goPackage) bool { return true }
	case "std":
		return func(p *goPackage) bool { return p.Standard }
	case "work":
		return func(p *goPackage) bool { return p.Module != nil && p.Module.Main }
	}
	first, _, _ := strings.Cut(filepath.ToSlash(pattern), "/")
	if first == "." || first == ".." {
		pattern = filepath.Join(dir, pattern)
	}
	if filepath.IsAbs(pattern) {
		match := wildcard(filepath.ToSlash(pattern))
		return func(p *goPackage) bool { return match(filepath.ToSlash(p.Dir)) }
	}
	match := wildcard(pattern)
	return func(p *goPackage) bool { return match(p.ImportPath) }
}

func matchAny(patterns []string, dir string) matcher {
	var matchers []matcher
	for _, pattern := range patterns {
		matchers = append(matchers, matchPattern(pattern, dir))
	}
	return func(p *goPackage) bool {
		return slices.ContainsFunc(matchers, func(m matcher) bool { return m(p) })
	}
}

// wildcard matches "..." with any text, and "x/..." with x itself too.
func wildcard(pattern string) func(string) bool {
	stem, subtree := strings.CutSuffix(pattern, "/...")
	expr := strings.ReplaceAll(regexp.QuoteMeta(stem), `\.\.\.`, ".*")
	if subtree {
		expr += "(/.*)?"
	}
	re, err := regexp.Compile("^" + expr + "$")
	if err != nil { // not UTF-8
		return func(string) bool { return false }
	}
	return re.MatchString
}
