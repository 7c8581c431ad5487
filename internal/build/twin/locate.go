package twin

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/racelab/racelab/internal/build/patch"
)

const (
	// binDir holds the twin within its cache entry, under the stock binary's name.
	binDir = "bin"
	// slowBuild is how long a build may take in silence.
	slowBuild = 4 * time.Second
)

// locateTwin returns the path of this binary's twin, building it if need be. When
// the twin is in the cache, no other program is run.
func locateTwin(ctx context.Context) (string, error) {
	if err := patch.Supported(releaseOf(runtime.Version())); err != nil {
		return "", err
	}
	root, err := CacheDir()
	if err != nil {
		return "", err
	}
	o, err := findOrigin()
	if err != nil {
		return "", err
	}
	key := o.key()
	entry := cache{root}.path(twinsDir, key)
	path := filepath.Join(entry, binDir, filepath.Base(o.executable))
	if _, fresh := lookUp(entry, path); fresh {
		return path, nil
	}

	notice := time.AfterFunc(slowBuild, func() {
		fmt.Fprintln(os.Stderr, "racelab: building the instrumented test binary (the first build for a Go version is the slow one)")
	})
	defer notice.Stop()
	c, err := openCache()
	if err != nil {
		return "", err
	}
	unlock, err := c.lock(ctx, "twin", key)
	if err != nil {
		return "", err
	}
	defer unlock()
	present, fresh := lookUp(entry, path)
	if fresh {
		return path, nil
	}
	defer c.trim()
	// A standalone binary outlives its sources, and so may the twin made from them.
	if err := o.buildTwin(ctx, c, entry, path); err != nil && (!present || !o.standalone) {
		return "", err
	}
	return path, nil
}

// lookUp reports whether the cache has the twin, and whether its sources are as they were.
func lookUp(entry, path string) (present, fresh bool) {
	markUsed(entry)
	inputs, ok := readInputs(entry)
	if _, err := os.Stat(path); err != nil || !ok {
		return false, false
	}
	return true, !slices.ContainsFunc(inputs, input.changed)
}

func (o *origin) buildTwin(ctx context.Context, c cache, entry, path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return c.unusable(err)
	}
	defer func() { // these succeed only if a failed build left the entry empty
		_ = os.Remove(filepath.Dir(path))
		_ = os.Remove(entry)
	}()
	if dir, ok := o.sourceDir(); ok && o.standalone {
		o.opts.Dir = dir
	}
	tc, err := o.selectToolchain(ctx)
	if err != nil {
		return err
	}
	if o.standalone {
		if err := o.confirm(ctx, tc, entry); err != nil {
			return err
		}
	}
	plan, err := Prepare(ctx, o.opts)
	if err != nil {
		return err
	}
	inputs := plan.inputs() // before the build, so that an edit during it shows next time
	partial := filepath.Join(entry, "partial.exe")
	if err := plan.build(ctx, partial); err != nil {
		return err
	}
	if err := os.Rename(partial, path); err != nil {
		return c.unusable(err)
	}
	if err := writeInputs(entry, inputs); err != nil {
		return c.unusable(err)
	}
	return nil
}
