package broker

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"sort"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/racelab/racelab/components/internal/wire"
)

// Record is one entry of a partition's log. A nil Value is a tombstone.
type Record struct {
	// Offset is set by the broker.
	Offset int64
	Key    []byte
	Value  []byte
}

type topic struct {
	name       string
	id         [16]byte
	partitions []partition
}

type partition struct {
	batches   []storedBatch
	end       int64
	producers map[int64][]*kmsg.RecordBatch // the latest batches of each, oldest first
}

type storedBatch struct {
	header *kmsg.RecordBatch
	raw    []byte
}

// dedupeWindow is the most requests that an idempotent producer has in flight.
const dedupeWindow = 5

func newTopic(name string, partitions int32) *topic {
	sum := sha256.Sum256([]byte(name))
	return &topic{name: name, id: [16]byte(sum[:16]), partitions: make([]partition, max(partitions, 0))}
}

func (b *Broker) topicWithID(id [16]byte) *topic {
	for _, t := range b.topics {
		if t.id == id {
			return t
		}
	}
	return nil
}

// partition returns nil if there is no such partition.
func (b *Broker) partition(topic string, index int32) *partition {
	t := b.topics[topic]
	if t == nil || index < 0 || int(index) >= len(t.partitions) {
		return nil
	}
	return &t.partitions[index]
}

// Records returns a partition's whole log. It fails on a compressed batch, which
// the broker stores and serves but cannot open.
func (b *Broker) Records(topic string, partition int32) ([]Record, error) {
	p := b.partition(topic, partition)
	if p == nil {
		return nil, fmt.Errorf("%s-%d: %w", topic, partition, UnknownTopicOrPartition)
	}
	b.mu.Lock()
	raw := p.read(0, math.MaxInt, true)
	b.mu.Unlock()
	return decodeRecords(raw, 0)
}

func decodeRecords(raw []byte, from int64) ([]Record, error) {
	decoded, err := wire.DecodeBatches(raw, from)
	records := make([]Record, len(decoded))
	for i, r := range decoded {
		records[i] = Record(r)
	}
	return records, err
}

// append takes over raw, which must be exactly one batch.
func (p *partition) append(raw []byte) (baseOffset int64, code Code) {
	batch, rest, _ := wire.NextBatch(raw)
	if batch == nil || len(rest) > 0 || batch.NumRecords < 1 || batch.LastOffsetDelta != batch.NumRecords-1 {
		return -1, CorruptMessage
	}
	if _, err := wire.Unpack(batch); errors.Is(err, wire.ErrMalformed) {
		return -1, CorruptMessage
	}
	if batch.ProducerID >= 0 {
		original, code := p.admit(batch)
		if code != None {
			return -1, code
		}
		if original != nil {
			return original.FirstOffset, None
		}
	}
	batch.FirstOffset = p.end
	binary.BigEndian.PutUint64(raw, uint64(p.end)) // the checksum does not cover it
	p.batches = append(p.batches, storedBatch{batch, raw})
	p.end += int64(batch.NumRecords)
	return batch.FirstOffset, None
}

// admit checks an idempotent batch's sequence. If the batch was resent, it
// returns the original.
func (p *partition) admit(batch *kmsg.RecordBatch) (original *kmsg.RecordBatch, code Code) {
	recent := p.producers[batch.ProducerID]
	next := batch.FirstSequence // the records of a producer that is not known may have been deleted
	if len(recent) > 0 {
		switch last := recent[len(recent)-1]; {
		case batch.ProducerEpoch < last.ProducerEpoch:
			return nil, InvalidProducerEpoch
		case batch.ProducerEpoch > last.ProducerEpoch:
			recent, next = nil, 0
		default:
			next = (last.FirstSequence + last.NumRecords) & math.MaxInt32
		}
	}
	for _, earlier := range recent {
		if earlier.FirstSequence == batch.FirstSequence && earlier.NumRecords == batch.NumRecords {
			return earlier, None
		}
	}
	if batch.FirstSequence != next {
		return nil, OutOfOrderSequenceNumber
	}
	if p.producers == nil {
		p.producers = make(map[int64][]*kmsg.RecordBatch)
	}
	recent = append(recent, batch)
	p.producers[batch.ProducerID] = recent[max(0, len(recent)-dedupeWindow):]
	return nil, None
}

// read returns whole batches, from the one that holds offset, within limit
// bytes. atLeastOne lets the first exceed it, so that a reader never sticks.
func (p *partition) read(offset int64, limit int, atLeastOne bool) []byte {
	first := sort.Search(len(p.batches), func(i int) bool {
		h := p.batches[i].header
		return h.FirstOffset+int64(h.NumRecords) > offset
	})
	out := []byte{}
	for i, batch := range p.batches[first:] {
		if len(out)+len(batch.raw) > limit && (i > 0 || !atLeastOne) {
			break
		}
		out = append(out, batch.raw...)
	}
	return out
}

// offsetAt finds the first record at or after a time in Unix milliseconds. In a
// compressed batch it settles for the batch's start.
func (p *partition) offsetAt(millis int64) (offset, timestamp int64) {
	for _, batch := range p.batches {
		h := batch.header
		if h.MaxTimestamp < millis {
			continue
		}
		records, _ := wire.Unpack(h)
		for _, r := range records {
			if at := h.FirstTimestamp + r.TimestampDelta64; at >= millis {
				return h.FirstOffset + int64(r.OffsetDelta), at
			}
		}
		return h.FirstOffset, h.FirstTimestamp
	}
	return -1, -1
}
