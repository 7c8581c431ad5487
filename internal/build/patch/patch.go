// Package patch derives the instrumented standard library from the user's own GOROOT.
//
// The patch is mechanism only: it lets the engine run goroutines one at a
// time, and tells it what they are about to do. Edits are anchored on
// declarations and token sequences, and stay on their line so that stack traces
// remain true. New files come from the folder _payload, which is laid out like
// GOROOT/src. Its underscore hides it from the go command, but not from gofmt.
package patch

import (
	"errors"
	"fmt"
	"go/version"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// releases lists the Go releases on which the patch has passed `make std-test`.
var releases = []string{"go1.26", "go1.27"}

// Supported returns an error unless the patch was tested on goVersion, such as "go1.26.8".
func Supported(goVersion string) error {
	if slices.Contains(releases, language(goVersion)) {
		return nil
	}
	return fmt.Errorf("racelab supports %s, and this is %s: select a supported toolchain (for example GOTOOLCHAIN=%s.0), or upgrade racelab",
		strings.Join(releases, " and "), goVersion, releases[0])
}

// language reduces "go1.26.8 X:experiment" to "go1.26".
func language(goVersion string) string {
	name, _, _ := strings.Cut(goVersion, " ")
	return version.Lang(name)
}

// A topic is one subject's edits and payload files.
type topic func(*tree)

// mechanism lists the topics. One that edits another's payload must follow it,
// and insertions at one place keep this order.
var mechanism = []topic{
	patchConstants,
	patchStatistics,
	patchScheduler,
	patchChannels,
	patchCrashes,
	patchLocks,
	patchSync,
	patchSyncMap,
	patchAtomics,
	patchIntrinsics,
	patchAccesses, patchEdges,
	patchMaps,
	patchMapUses,
	patchGlobals,
	patchTime,
	patchRandomness,
	patchCalls,
	patchOutside,
	patchProcess,
	patchPaths,
	patchSyscalls,
	patchGuard,
	patchStreams,
	patchDescriptors,
	patchSockets,
	patchNames,
	patchHTTP,
	patchServers,
	patchTesting,
	patchStartUp,
	patchSpeed,
}

// Generate returns the changed and the new files, by slash path below GOROOT/src.
func Generate(goroot, goVersion string) (map[string][]byte, error) {
	return apply(goroot, goVersion, mechanism)
}

// Packages returns the import paths of the packages that files belong to, sorted.
func Packages(files map[string][]byte) []string {
	var packages []string
	for file := range files {
		packages = append(packages, path.Dir(file))
	}
	slices.Sort(packages)
	return slices.Compact(packages)
}

func apply(goroot, goVersion string, topics []topic) (map[string][]byte, error) {
	if err := Supported(goVersion); err != nil {
		return nil, err
	}
	t := &tree{src: filepath.Join(goroot, "src"), release: language(goVersion), files: map[string]*file{}}
	for _, edit := range topics {
		edit(t)
	}
	out := t.render()
	if len(t.errs) > 0 {
		return nil, fmt.Errorf("the source of %s in %s is not what racelab expects; use an unmodified Go release, or upgrade racelab:\n%w",
			goVersion, goroot, errors.Join(t.errs[:min(len(t.errs), 5)]...))
	}
	return out, nil
}
