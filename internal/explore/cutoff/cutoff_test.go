package cutoff

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestStagesEndInOrderBeforeTheTimeOut(t *testing.T) {
	for _, left := range []time.Duration{time.Millisecond, 2 * time.Second, time.Hour} {
		for _, isLeftover := range []bool{false, true} {
			search, shrink, confirm := divide(left, isLeftover)
			require.IsIncreasing(t, []time.Duration{0, search, shrink, confirm, left})
		}
	}
	search, _, _ := divide(10*time.Minute, false)
	require.Greater(t, search, 9*time.Minute, "-sim.time=9m fits in go test's default")
}
