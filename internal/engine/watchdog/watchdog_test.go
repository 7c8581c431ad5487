package watchdog

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestOnlyCPUTimeCountsAgainstComputing(t *testing.T) {
	const s = time.Second
	for name, c := range map[string]struct {
		lull
		stuck bool
	}{
		"a loop on its own core":      {lull{length: 5 * s, used: 5 * s}, true},
		"work on a fifth of a core":   {lull{length: 20 * s, used: 4 * s}, false},
		"work on next to no core":     {lull{length: 100 * s, used: s / 100}, false},
		"a loop on a fifth of a core": {lull{length: 25 * s, used: 5 * s}, true},
		"work beside busy threads":    {lull{length: s, used: 8 * s}, false},
		"a system call":               {lull{length: 5 * s, waited: 5 * s}, true},
		"throttled work in C":         {lull{length: 10 * s, waited: 10 * s, used: 2 * s}, false},
		"a wait beside some work":     {lull{length: 20 * s, waited: 20 * s, used: s}, true},
	} {
		assert.Equal(t, c.stuck, c.lull.stuck(5*s), name)
	}
}
