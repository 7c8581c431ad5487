package linear

import (
	"errors"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestSpell(t *testing.T) {
	type link struct {
		value uint8
		next  *link
	}
	ring := &link{value: 1}
	ring.next = ring
	for want, value := range map[string]any{
		`[1 "1" nil true]`:     []any{int64(1), "1", (*int)(nil), true},
		`map["a":[] "b":[2]]`:  map[string][]int{"b": {2}, "a": nil},
		`&link{1 cycle}`:       ring,
		`[error("full") NaN]`:  []any{errors.New("full"), math.NaN()},
		`1970-01-01T00:00:01Z`: time.Unix(1, 0).In(time.FixedZone("east", 3600)),
		`[1.5s chan]`:          []any{1500 * time.Millisecond, make(chan int)},
	} {
		assert.Equal(t, want, spell(value))
	}
}
