package settings

import (
	"encoding/json"
	"os"

	"github.com/racelab/racelab/internal/model/protocol"
)

// RaceShare is set when simrun has searched without the race detector already.
// That search has judged the exploration as a whole, and this one only adds failures.
type RaceShare struct {
	Known []string // causes that need no second report
}

// TakeRaceShare cuts the budget down to the race detector's share, if this process is to run that.
func (s *Settings) TakeRaceShare() {
	share := new(RaceShare)
	if json.Unmarshal([]byte(os.Getenv(protocol.EnvRaceShare)), &share.Known) != nil {
		return
	}
	s.RaceShare = share
	s.Runs = max(s.Runs/protocol.RaceShareDivisor, 1)
	s.Time /= protocol.RaceShareDivisor
}
