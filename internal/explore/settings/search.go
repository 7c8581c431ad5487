package settings

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/search/corpus"
	"github.com/racelab/racelab/internal/search/strategy"
)

// Learns reports whether some of the runs come from a corpus.
func (s *Settings) Learns() bool {
	return s.Signals != 0 && !s.Exhaustive
}

// applySearchVariables reads the aim, and the variables that leave one part of the search to be measured alone.
func (s *Settings) applySearchVariables() error {
	if text := os.Getenv(protocol.EnvAim); text != "" {
		if err := json.Unmarshal([]byte(text), &s.Search.Aim); err != nil {
			return fmt.Errorf("%s: %w; use the simrun of the racelab version in go.mod", protocol.EnvAim, err)
		}
	}
	s.Signals, s.Search.Only = corpus.AllSignals, os.Getenv(protocol.EnvStrategy)
	if os.Getenv(protocol.EnvUniform) == "1" {
		s.Search.Only = strategy.Uniform
	}
	if s.Mode == protocol.ModeHashes { // simrun verify replays each run by its seed
		s.Signals = 0
	}
	if only := s.Search.Only; only != "" {
		s.Signals = 0
		if !slices.Contains(strategy.Names[:], only) {
			return fmt.Errorf("%s: %q is none of %v", protocol.EnvStrategy, only, strategy.Names)
		}
	}
	if name := os.Getenv(protocol.EnvSignal); name == "all" {
		s.Signals = corpus.AllSignals
	} else if name != "" {
		var known bool
		if s.Signals, known = corpus.SignalNames[name]; !known {
			return fmt.Errorf("%s: %q is none of %v", protocol.EnvSignal, name, slices.Sorted(maps.Keys(corpus.SignalNames)))
		}
	}
	return nil
}
