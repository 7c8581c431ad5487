package stateupdater

import (
	"context"
	"slices"
	"time"

	"github.com/racelab/racelab/components/broker"
	"github.com/racelab/racelab/sim/probe"
)

const retryBackoff = time.Second

// changelogReader fetches the records that restore tasks, after
// StoreChangelogReader. Only the updater's goroutine uses it.
type changelogReader struct {
	config Config
	client *broker.Client
	ends   []int64 // of every partition, when last asked
}

func newChangelogReader(config Config) *changelogReader {
	return &changelogReader{config: config, client: broker.NewClient(broker.ClientConfig{Addr: config.Broker, ClientID: "restore-consumer"})}
}

func (r *changelogReader) close() { r.client.Close() }

// poll returns the next batch of each task, indexed by task. It reports false
// if the caller should try again, and throws if that would not help.
func (r *changelogReader) poll(ctx context.Context, tasks []*task) ([][]broker.Record, bool) {
	batches, err := r.fetch(ctx, tasks)
	switch {
	case err == nil:
		return batches, true
	case ctx.Err() != nil:
		return nil, false
	case !broker.Retriable(err):
		panic(err)
	}
	probe.Sometimes("stateupdater: a fetch is retried", true)
	r.config.Logger.Warn("cannot read the changelog, retrying", "err", err)
	select {
	case <-time.After(retryBackoff):
	case <-ctx.Done():
	}
	return nil, false
}

func (r *changelogReader) fetch(ctx context.Context, tasks []*task) ([][]broker.Record, error) {
	if slices.ContainsFunc(tasks, func(t *task) bool { return t.end < 0 }) {
		ends, err := r.client.EndOffsets(ctx, r.config.Changelog, r.config.Partitions)
		if err != nil {
			return nil, err
		}
		r.ends = ends
	}
	// A partition that no task needs is read from its end.
	from := slices.Clone(r.ends)
	for _, t := range tasks {
		t.end = r.ends[t.id]
		from[t.id] = min(t.offset, t.end)
	}
	if slices.Equal(from, r.ends) {
		return make([][]broker.Record, len(from)), nil
	}
	batches, err := r.client.Fetch(ctx, r.config.Changelog, from, 0)
	for i, records := range batches {
		batches[i] = records[:min(len(records), r.config.MaxPollRecords)]
	}
	return batches, err
}
