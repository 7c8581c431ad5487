// Package testbin finds, builds and drives instrumented test binaries.
package testbin

import (
	"context"
	"debug/buildinfo"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/racelab/racelab/internal/build/adopt"
)

const simPackage = "github.com/racelab/racelab/sim"

// Package is a Go package that may have tests.
type Package struct {
	ImportPath string
	Dir        string // where its tests run
	From       string // where the go command finds it; empty for the current folder
	HasTests   bool
	Name       string
	UsesGinkgo bool
	UsesSim    bool // its test binary links package sim
}

// Find returns the packages that patterns name, as the go command sees them in
// the folder from.
func Find(ctx context.Context, from, tags string, patterns ...string) ([]Package, error) {
	args := []string{"list", "-e", "-test", "-json=ImportPath,Name,Dir,ForTest,Match,Deps,Error"}
	if tags != "" {
		args = append(args, "-tags="+tags)
	}
	out, err := commandOutput(ctx, from, "go", slices.Concat(args, []string{"--"}, patterns)...)
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return nil, errors.New("there is no go command on PATH; install Go, or give --binary a file from 'simrun build'")
	case err != nil:
		return nil, err
	}

	var found []Package
	testDeps := map[string][]string{}
	for decoder := json.NewDecoder(strings.NewReader(out)); decoder.More(); {
		var p struct {
			ImportPath, Name, Dir, ForTest string
			Match, Deps                    []string
			Error                          *struct{ Err string }
		}
		if err := decoder.Decode(&p); err != nil {
			return nil, fmt.Errorf("reading the output of go list: %w", err)
		}
		tested, isTestMain := strings.CutSuffix(p.ImportPath, ".test")
		switch {
		case p.ForTest != "":
		case isTestMain && len(p.Match) == 0:
			testDeps[tested] = p.Deps
		case p.Error != nil:
			return nil, fmt.Errorf("package %s: %s", p.ImportPath, strings.TrimSpace(p.Error.Err))
		default:
			found = append(found, Package{ImportPath: p.ImportPath, Name: p.Name, Dir: p.Dir, From: from})
		}
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("no package matches %s", strings.Join(patterns, " "))
	}
	for i := range found {
		p := &found[i]
		deps, ok := testDeps[p.ImportPath]
		p.HasTests, p.UsesGinkgo = ok, slices.Contains(deps, adopt.Ginkgo)
		p.UsesSim = slices.ContainsFunc(deps, func(dep string) bool { return dep == simPackage || strings.HasPrefix(dep, simPackage+" [") })
	}
	return found, nil
}

// Open returns a binary that was built earlier. It runs in the current folder.
func Open(path string) (*Binary, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	info, err := buildinfo.ReadFile(path)
	if err != nil {
		return nil, err
	}
	name, isTest := strings.CutSuffix(info.Path, ".test")
	instrumented := false
	for _, s := range info.Settings {
		instrumented = instrumented || s.Key == "-tags" && slices.Contains(strings.Split(s.Value, ","), "racelab")
	}
	if !isTest || !instrumented {
		return nil, fmt.Errorf("%s is not an instrumented test binary; make one with 'simrun build'", path)
	}
	dir, err := os.Getwd()
	return &Binary{Package: Package{ImportPath: name, Dir: dir, HasTests: true}, Path: path}, err
}
