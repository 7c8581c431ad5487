package explore

import (
	"encoding/json"
	"fmt"
	"os"

	"github.com/racelab/racelab/internal/model/protocol"
)

func eventsFile() string {
	if currentJob() != nil {
		return ""
	}
	return os.Getenv(protocol.EnvEvents)
}

// watched reports whether simrun is listening.
func (s *session) watched() bool { return eventsFile() != "" }

func (s *session) emit(e protocol.Event) {
	e.Package, e.Test = s.id.Package, s.id.Test
	Emit(e)
}

// Emit sends an event to simrun, if it is listening.
func Emit(e protocol.Event) {
	path := eventsFile()
	if path == "" {
		return
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err == nil {
		err = json.NewEncoder(file).Encode(e)
		_ = file.Close() // the one write has been checked
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "racelab: cannot report to simrun:", err)
	}
}
