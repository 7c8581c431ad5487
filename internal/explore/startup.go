package explore

import (
	"sync"

	"github.com/racelab/racelab/internal/build/startup"
	"github.com/racelab/racelab/internal/explore/child"
	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/present/report"
)

var secretsTold sync.Once

// tellOfSecrets names, once, the real files that may hold a key which is no secret.
func (s *session) tellOfSecrets() {
	if files := startup.Own().Secrets; len(files) > 0 && child.OwnJob() == nil {
		secretsTold.Do(func() { s.warn(report.SeededSecrets(files)) })
	}
}

// annotateStartUp withdraws from o what holds only for this process's start-up.
func annotateStartUp(o *protocol.Outcome) {
	own := startup.Own()
	if !own.Repeats {
		o.Base = ""
	}
	if own.Outside != "" && !o.FileReplays {
		o.Notes = append(o.Notes, report.StartUpNotShared(own.Outside))
	}
}
