package triage

import (
	"context"

	"github.com/racelab/racelab/internal/model/choice"
	"github.com/racelab/racelab/internal/model/protocol"
)

// otherNoises show most failures that need luck to be such. One that nine runs in ten have is missed once in thirty.
const otherNoises = 32

// ExplainLuck notes in o whether its choices pass under other map orders or random numbers.
func (t *Triage) ExplainLuck(ctx context.Context, o *protocol.Outcome) {
	if t == nil || o.Trace == nil || !o.FileReplays || o.Inconclusive != "" || len(o.Trace.Steps) > usualSteps/otherNoises {
		return
	}
	defer t.runner.Imitate(o.Identity)()
	script := o.Script
	if result, err := t.runner.TryScript(script); err != nil || result.Failure == nil || result.Costly {
		return
	}
	luck := t.test.Seen().Luck
	for n := 0; n < otherNoises && luck != 0 && ctx.Err() == nil; n++ {
		script.Noise = choice.Mix(script.Noise + choice.Golden)
		if result, err := t.runner.TryScript(script); err == nil && result.Failure == nil && !result.Discarded {
			o.Luck = luck
			return
		}
	}
}
