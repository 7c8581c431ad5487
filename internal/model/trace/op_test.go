package trace

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEveryOpHasARow(t *testing.T) {
	for op, row := range ops {
		assert.Equal(t, op < int(NumOps), row.name != "", "operation %d", op)
	}
}

func TestTraitsAgree(t *testing.T) {
	for op := range NumOps {
		assert.False(t, op.Is(Annotates) && op.Is(^Annotates), "%v: an annotation does nothing", op)
		assert.False(t, op.Is(Idles) && !op.Is(Polls), "%v: only a poll can be idle", op)
		assert.False(t, op.Is(OnRWMutex|Tries|Releases) && !op.Is(Locks), "%v: these describe locks", op)
	}
}
