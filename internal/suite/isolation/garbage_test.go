package isolation

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/internal/engine/objects"
	"github.com/racelab/racelab/sim"
)

type parcel struct {
	sync.Mutex
	contents []byte
}

const parcels, parcelBytes = 200, 1 << 20

func newParcel() *parcel { return &parcel{contents: make([]byte, parcelBytes)} }

func heapInUse() uint64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc
}

func TestTheCollectorHasRoomOnlyWhileRunsGoOn(t *testing.T) {
	room := func() uint64 {
		samples := []metrics.Sample{{Name: "/gc/heap/goal:bytes"}, {Name: "/gc/heap/live:bytes"}}
		metrics.Read(samples)
		return samples[0].Value.Uint64() - min(2*samples[1].Value.Uint64(), samples[0].Value.Uint64())
	}
	var last []byte
	sim.Explore(t, func(*sim.T) { last = make([]byte, 1<<20) }, sim.Base(1), sim.Runs(1000), sim.Workers(1))
	require.NotEmpty(t, last)
	require.GreaterOrEqual(t, room(), uint64(16<<20))
	runtime.GC()
	runtime.GC()
	require.Less(t, room(), uint64(8<<20))
}

func TestARunsGarbageIsCollected(t *testing.T) {
	var most uint64
	body := func(*sim.T) {
		for range parcels {
			p := newParcel()
			p.Lock()
			p.contents[0]++
			p.Unlock()
		}
		most = max(most, heapInUse())
	}
	for name, explore := range map[string]func(){
		"watched":    func() { sim.Check(t, body, sim.Runs(1)) },
		"recorded":   func() { sim.Replay(t, "1", body) },
		"exhaustive": func() { sim.Check(t, body, sim.Exhaustive(0)) },
	} {
		before := heapInUse()
		most = 0
		explore()
		assert.Less(t, most, before+parcels*parcelBytes/10, name)
	}
}

func TestAReusedAddressIsANewObject(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(10))
	var numbers objects.Numbers
	kept, addresses := newParcel(), map[uintptr]bool{}
	require.Equal(t, 1, numbers.Of(unsafe.Pointer(kept)))
	for i := range parcels {
		address := unsafe.Pointer(&newParcel().contents[8])
		addresses[uintptr(address)] = true
		require.Equal(t, i+2, numbers.Of(address))
		require.Equal(t, 1, numbers.Of(unsafe.Pointer(kept)))
	}
	assert.Less(t, len(addresses), parcels, "no address was used twice")
}
