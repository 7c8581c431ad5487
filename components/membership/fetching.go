package membership

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/racelab/racelab/sim/probe"
)

// fetching is Kafka's SubscriptionState: the partitions to fetch from, which the
// application and the background loop both change.
type fetching struct {
	mu     sync.Mutex
	paused map[Partition]bool // has each of them
}

func (f *fetching) add(partitions []Partition) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.paused == nil {
		f.paused = map[Partition]bool{}
	}
	for _, p := range partitions {
		f.paused[p] = false
	}
}

func (f *fetching) remove(partitions []Partition) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, p := range partitions {
		delete(f.paused, p)
	}
}

// among returns those of some partitions that it has.
func (f *fetching) among(partitions []Partition) []Partition {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(partitions), func(p Partition) bool {
		_, present := f.paused[p]
		return !present
	})
}

// pauseOnly stops the fetches from partitions that are about to be revoked, and
// from no others. As in Kafka, it panics if one is absent.
func (f *fetching) pauseOnly(partitions []Partition) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, p := range partitions {
		_, present := f.paused[p]
		probe.Sometimes("membership: a partition to pause is absent", !present)
		if !present {
			panic(fmt.Errorf("no current assignment for partition %v", p))
		}
	}
	for p := range f.paused {
		f.paused[p] = slices.Contains(partitions, p)
	}
}

// Fetchable returns the partitions that the application should be fetching from:
// those that the member owns, less those that were dropped or are about to be revoked.
func (m *Member) Fetchable() []Partition {
	f := &m.membership.fetching
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.DeleteFunc(slices.SortedFunc(maps.Keys(f.paused), comparePartitions), func(p Partition) bool { return f.paused[p] })
}

// Drop takes partitions out of Fetchable until they are next assigned. The member goes on owning them.
func (m *Member) Drop(partitions ...Partition) { m.membership.fetching.remove(partitions) }
