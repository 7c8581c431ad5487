// Package adopt builds test binaries in which ordinary tests are simulations.
//
// The user's files and go.mod stay as they are. The engine, whose source travels
// inside this program, is overlaid on the standard library, where any module can
// link it with no requirement, vendoring or network. The patched package testing
// then hands it each test.
package adopt

import (
	"bytes"
	"context"
	"io/fs"
	"path"
	"strings"

	"github.com/racelab/racelab/internal"
	"github.com/racelab/racelab/internal/build/layout"
	"github.com/racelab/racelab/internal/build/patch"
	"github.com/racelab/racelab/internal/build/twin"
)

const (
	// Every test binary imports testdeps.
	starterFile = "testing/internal/testdeps/racelab.go"
	starter     = `package testdeps

import "` + layout.Adopted + `explore/driver"

func init() { driver.AdoptAll() }
`
)

// Build writes the adopted test binary of one package to the file out. The
// package's tests must not link package sim, which has an engine of its own.
func Build(ctx context.Context, opts twin.Options, out string) error {
	return twin.Build(ctx, Options(opts), out)
}

// Options adds adoption to a build.
func Options(opts twin.Options) twin.Options {
	opts.Patch = generate
	return opts
}

func generate(goroot, goVersion string) (map[string][]byte, error) {
	files, err := patch.Generate(goroot, goVersion)
	if err != nil {
		return nil, err
	}
	err = copyEngine(files)
	files[starterFile] = []byte(starter)
	return files, err
}

func copyEngine(files map[string][]byte) error {
	return fs.WalkDir(internal.Engine, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == "testdata" {
			return fs.SkipDir
		}
		if err != nil || entry.IsDir() || strings.HasSuffix(name, "_test.go") {
			return err
		}
		text, err := internal.Engine.ReadFile(name)
		files[path.Join(layout.Adopted, name)] = bytes.ReplaceAll(text, []byte(`"`+layout.Internal), []byte(`"`+layout.Adopted))
		return err
	})
}
