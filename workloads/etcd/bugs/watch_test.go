package bugs

import (
	"context"
	"math/rand/v2"
	"sync"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
)

// firstWrite is the revision of a new cluster's first write.
const firstWrite = 2

// fromTheStart is one watch for the whole run.
func fromTheStart(ctx context.Context, c *client) { c.follow(ctx, firstWrite) }

// fromTheOldest opens one short watch after another, each at the oldest revision that is left.
func fromTheOldest(ctx context.Context, c *client) { again(ctx, time.Second, c.followAll) }

// fromAhead begins each at a revision that has not come yet.
func fromAhead(ctx context.Context, c *client) {
	again(ctx, 10*time.Second, func(ctx context.Context) { c.follow(ctx, c.latestRevision()+1+rand.N[int64](50)) })
}

// inCrowds has one client keep 300 watches on one stream.
func inCrowds(ctx context.Context, c *client) {
	if c.name != "c0" {
		return
	}
	var watches sync.WaitGroup
	for range 300 {
		watches.Go(func() { c.followAll(ctx) })
	}
	watches.Wait()
}

// again calls watch until ctx ends, each time for up to longest.
func again(ctx context.Context, longest time.Duration, watch func(context.Context)) {
	for ctx.Err() == nil {
		short, cancel := context.WithCancel(ctx)
		time.AfterFunc(rand.N(longest), cancel)
		watch(short)
		<-short.Done()
	}
}

// followAll goes on from the oldest revision that is left, whenever a compaction cancels its watch.
func (c *client) followAll(ctx context.Context) {
	for oldest := int64(firstWrite); oldest != 0; {
		oldest = c.follow(ctx, oldest)
	}
}

// follow checks a watch of all keys: each revision from first on comes once and in order, until a compaction cancels it.
func (c *client) follow(ctx context.Context, first int64) (compacted int64) {
	next := first
	for r := range c.etcd.Watch(ctx, prefix, clientv3.WithPrefix(), clientv3.WithRev(first)) {
		if compacted = r.CompactRevision; r.IsProgressNotify() {
			c.checkProgress(first, next, r.Header.Revision)
		}
		for _, event := range r.Events {
			switch revision := event.Kv.ModRevision; {
			case revision < first:
				c.t.Fatalf("a watch from revision %d got an older event, of %d", first, revision)
			case revision < next:
				c.t.Fatalf("a watch went back from revision %d to %d", next-1, revision)
			case revision > next:
				c.t.Fatalf("a watch from revision %d skipped from %d to %d", first, next, revision)
			case event.Type == clientv3.EventTypePut:
				c.sawValue(string(event.Kv.Value), revision)
			}
			next++
		}
	}
	return compacted
}

func (c *client) checkProgress(first, next, progress int64) {
	switch {
	case progress >= next:
		c.t.Fatalf("a watch was told of progress to revision %d before the event of %d", progress, next)
	case progress < first-1:
		c.t.Fatalf("a watch from revision %d was told of older progress, to %d", first, progress)
	}
}

func (c *client) sawValue(value string, revision int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if before, ok := c.written[value]; ok && before != revision {
		c.t.Fatalf("the put of %s was applied twice, at revisions %d and %d", value, before, revision)
	}
	c.written[value] = revision
}
