// Package events tells simrun what a simulation is doing, if simrun is listening.
package events

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/racelab/racelab/internal/model/protocol"
)

// exitOrphaned is the status of a test binary that has outlived simrun, where package tether could not prevent that.
const exitOrphaned = 2

var parent = os.Getppid()

// Sink takes the events of one simulation. The zero Sink drops them.
type Sink struct{ path, pkg, test string }

// Open returns the sink that the environment names.
func Open(id protocol.Identity) Sink {
	return Sink{path: os.Getenv(protocol.EnvEvents), pkg: id.Package, test: id.Test}
}

// Listening reports whether events go anywhere.
func (s Sink) Listening() bool { return s.path != "" }

// Emit sends an event. A failure to do so is printed, and does not fail the test.
func (s Sink) Emit(e protocol.Event) {
	if !s.Listening() {
		return
	}
	if os.Getppid() != parent {
		os.Exit(exitOrphaned)
	}
	e.Package, e.Test = s.pkg, s.test
	if err := appendLine(s.path, e); err != nil {
		fmt.Fprintln(os.Stderr, "racelab: cannot report to simrun:", err)
	}
}

func appendLine(path string, e protocol.Event) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(file).Encode(e), file.Close())
}
