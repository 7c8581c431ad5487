package testbin

import (
	"context"
	"strings"

	"github.com/racelab/racelab/internal/build/adopt"
	"github.com/racelab/racelab/internal/build/twin"
)

// Build says how to build a test binary.
type Build struct {
	Tags        string // comma-separated
	Instrument  string // see protocol.EnvInstrument
	Race        bool
	Unoptimised bool
	Adopt       bool     // make simulations of ordinary tests
	Flags       []string // for go build
}

// Options returns the settings that build p this way.
func (b Build) Options(p Package) twin.Options {
	opts := twin.Options{
		Dir: p.From, Packages: []string{p.ImportPath}, Flags: b.Flags, Race: b.Race, Debug: b.Unoptimised, Instrument: b.Instrument,
		Tags: strings.FieldsFunc(b.Tags, func(r rune) bool { return r == ',' || r == ' ' }),
	}
	if b.Adopt && p.UsesGinkgo {
		opts.Overlay = adopt.GinkgoOverlay(p.Dir, p.Name)
	}
	if b.Adopt && !p.UsesSim {
		opts = adopt.Options(opts)
	}
	return opts
}

// Compile writes p's instrumented test binary to the file out.
func (b Build) Compile(ctx context.Context, p Package, out string) (*Binary, error) {
	opts := b.Options(p)
	opts.Env = twin.TempEnv()
	if err := twin.Build(ctx, opts, out); err != nil {
		return nil, err
	}
	return &Binary{Package: p, Path: out}, nil
}
