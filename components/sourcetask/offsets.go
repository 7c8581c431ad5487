package sourcetask

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/racelab/racelab/components/broker"
)

// offsetStore keeps a task's offsets in a topic, where the last value of a key
// counts. A key is the quoted task name, a space and the source partition; a
// value is the offset in decimal.
type offsetStore struct {
	cfg    Config
	client *broker.Client
	prefix string
	saved  Offsets
}

func newOffsetStore(cfg Config) *offsetStore {
	return &offsetStore{cfg: cfg, client: broker.NewClient(cfg.Broker), prefix: strconv.Quote(cfg.Name) + " "}
}

func (s *offsetStore) close() {
	s.client.Close()
}

func (s *offsetStore) load(ctx context.Context) (offsets Offsets, err error) {
	err = retry(ctx, s.cfg.RetryBackoff, func() error {
		offsets, err = s.readAll(ctx)
		return err
	})
	return offsets, err
}

func (s *offsetStore) readAll(ctx context.Context) (Offsets, error) {
	offsets := make(Offsets)
	for next := int64(0); ; {
		fetched, err := s.client.Fetch(ctx, s.cfg.OffsetsTopic, []int64{next}, 0)
		if err != nil || len(fetched[0]) == 0 {
			return offsets, err
		}
		for _, record := range fetched[0] {
			next = record.Offset + 1
			partition, ours := strings.CutPrefix(string(record.Key), s.prefix)
			if !ours {
				continue
			}
			if record.Value == nil {
				delete(offsets, partition)
			} else if offsets[partition], err = strconv.ParseInt(string(record.Value), 10, 64); err != nil {
				return nil, fmt.Errorf("entry %d of %s: %w", record.Offset, s.cfg.OffsetsTopic, err)
			}
		}
	}
}

// save writes the offsets that have moved since the last save that succeeded.
func (s *offsetStore) save(ctx context.Context, offsets Offsets) error {
	var records []broker.Record
	for _, partition := range slices.Sorted(maps.Keys(offsets)) {
		if saved, ok := s.saved[partition]; !ok || saved != offsets[partition] {
			records = append(records, broker.Record{Key: []byte(s.prefix + partition), Value: strconv.AppendInt(nil, offsets[partition], 10)})
		}
	}
	if len(records) == 0 {
		return nil
	}
	err := retry(ctx, s.cfg.RetryBackoff, func() error {
		_, err := s.client.Produce(ctx, s.cfg.OffsetsTopic, 0, records...)
		return err
	})
	if err == nil {
		s.saved = offsets
	}
	return err
}
