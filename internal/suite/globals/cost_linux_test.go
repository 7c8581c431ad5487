package globals

import (
	"os"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/sim"
)

type entry struct {
	key, value string
	hits       int
}

var cache map[string]*entry

func fillCache(entries int) {
	cache = map[string]*entry{}
	for i := range entries {
		key := "key" + strconv.Itoa(i)
		cache[key] = &entry{key: key, value: "value" + strconv.Itoa(i)}
	}
}

func hitCache(t *sim.T) {
	if cache["key7"].hits++; cache["key7"].hits != 1 {
		t.Fatal("the entry is not fresh")
	}
}

func peakMemory(t *testing.T) int64 {
	var usage syscall.Rusage
	require.NoError(t, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return int64(usage.Maxrss) //nolint:unconvert // it has 32 bits on some platforms
}

func TestALargeCacheCostsLittleMemory(t *testing.T) {
	if os.Getenv("ALONE") != "1" {
		self, err := os.Executable()
		require.NoError(t, err)
		output, err := run(t, "ALONE=1", self, "-test.v", "-test.run=^"+t.Name()+"$")
		require.NoError(t, err, output)
		t.Log(output)
		return
	}
	fillCache(500_000)
	plain := peakMemory(t)
	check(t, hitCache)
	t.Logf("%d KiB before, %d KiB with fresh globals", plain, peakMemory(t))
	require.Less(t, peakMemory(t), 5*plain)
}

// BenchmarkCache needs RACELAB_BENCH=1.
func BenchmarkCache(b *testing.B) {
	for _, entries := range []int{5_000, 50_000, 500_000} {
		b.Run(strconv.Itoa(entries), func(b *testing.B) {
			fillCache(entries)
			defer fillCache(0)
			began := time.Now()
			sim.Bench(b, hitCache, sim.FreshGlobals())
			b.ReportMetric((time.Since(began)-b.Elapsed()).Seconds()*1000, "ms/set-up")
		})
	}
}
