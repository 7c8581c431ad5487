// Package patch derives the instrumented standard library from the user's own GOROOT.
//
// The patch is mechanism only: it lets package sched run goroutines one at a
// time, and tells it what they are about to do. Edits are anchored on
// declarations and token sequences, and stay on their line so that stack traces
// remain true. New files come from the payload folder.
package patch

import (
	"errors"
	"fmt"
	"go/version"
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

var topics []func(*tree)

func register(topic func(*tree)) { topics = append(topics, topic) }

// Generate returns the changed and the new files, by slash path below GOROOT/src.
func Generate(goroot, goVersion string) (map[string][]byte, error) {
	return generate(goroot, goVersion, topics)
}

func generate(goroot, goVersion string, topics []func(*tree)) (map[string][]byte, error) {
	if err := Supported(goVersion); err != nil {
		return nil, err
	}
	t := &tree{src: filepath.Join(goroot, "src"), release: language(goVersion), files: map[string]*file{}}
	for _, topic := range topics {
		topic(t)
	}
	out := t.render()
	if len(t.errs) > 0 {
		return nil, fmt.Errorf("the source of %s in %s is not what racelab expects; use an unmodified Go release, or upgrade racelab:\n%w",
			goVersion, goroot, errors.Join(t.errs[:min(len(t.errs), 5)]...))
	}
	return out, nil
}
