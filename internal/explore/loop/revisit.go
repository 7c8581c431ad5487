package loop

import (
	"github.com/racelab/racelab/internal/search/corpus"
	"github.com/racelab/racelab/internal/search/searcher"
)

// Revisit performs the runs that earlier searches kept, before any batch, until more is false.
// It returns how many it came to, and how many of those went as they once did.
func (l *Loop) Revisit(guided *searcher.Guided, kept []corpus.Entry, more func() bool) (t *Tally, visited, same int, _ error) {
	t = new(Tally)
	guided.BeginBatch(-1, false)
	for ; visited < len(kept) && more() && (l.config.AllCauses || !t.endsInFailure()); visited++ {
		c := guided.Revisit(kept[visited].Plan)
		result, err := l.runner.Run(c, false)
		if err != nil {
			return nil, 0, 0, err
		}
		guided.Observe(result)
		if result.Hash == kept[visited].Hash {
			same++
		}
		if result.Failure != nil {
			if err := l.noteFailure(-1, c, result, nil, t); err != nil {
				return nil, 0, 0, err
			}
		}
	}
	t.Finds = guided.EndBatch()
	return t, visited, same, nil
}
