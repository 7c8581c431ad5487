package wire

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// Positions in a record batch of format 2.
const (
	lengthAt     = 8
	lengthCovers = 12
	crcAt        = 17
	crcCovers    = 21
	recordsAt    = 61

	compressionBits = 0b111
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// ErrCompressed is returned for the records of a compressed batch.
var ErrCompressed = errors.New("the record batch is compressed: produce it without compression")

// Record is one entry of a partition's log.
type Record struct {
	Offset int64
	Key    []byte
	Value  []byte
}

// Producer identifies a batch to the broker, which then drops a resent copy.
type Producer struct {
	ID       int64
	Epoch    int16
	Sequence int32
}

// NoProducer marks a batch that is not idempotent.
var NoProducer = Producer{ID: -1, Epoch: -1, Sequence: -1}

// EncodeBatch packs records, whose offsets it ignores, into one batch.
func EncodeBatch(producer Producer, now time.Time, records []Record) []byte {
	batch := kmsg.RecordBatch{
		PartitionLeaderEpoch: -1,
		Magic:                2,
		LastOffsetDelta:      int32(len(records) - 1),
		FirstTimestamp:       now.UnixMilli(),
		MaxTimestamp:         now.UnixMilli(),
		ProducerID:           producer.ID,
		ProducerEpoch:        producer.Epoch,
		FirstSequence:        producer.Sequence,
		NumRecords:           int32(len(records)),
	}
	var scratch []byte
	for i, r := range records {
		record := kmsg.Record{OffsetDelta: int32(i), Key: r.Key, Value: r.Value}
		scratch = record.AppendTo(scratch[:0])
		body := scratch[1:] // past the length, which is still a one-byte zero
		batch.Records = append(binary.AppendVarint(batch.Records, int64(len(body))), body...)
	}
	raw := batch.AppendTo(make([]byte, 0, recordsAt+len(batch.Records)))
	binary.BigEndian.PutUint32(raw[lengthAt:], uint32(len(raw)-lengthCovers))
	binary.BigEndian.PutUint32(raw[crcAt:], crc32.Checksum(raw[crcCovers:], castagnoli))
	return raw
}

// NextBatch checks and decodes the first batch in src. It returns a nil batch
// if src ends within it, as a fetch response may.
func NextBatch(src []byte) (batch *kmsg.RecordBatch, rest []byte, err error) {
	if len(src) < lengthCovers {
		return nil, src, nil
	}
	size := lengthCovers + int64(int32(binary.BigEndian.Uint32(src[lengthAt:])))
	if size < recordsAt {
		return nil, nil, fmt.Errorf("%w: record batch of %d bytes", ErrMalformed, size)
	}
	if size > int64(len(src)) {
		return nil, src, nil
	}
	batch = new(kmsg.RecordBatch)
	switch err := batch.ReadFrom(src[:size]); {
	case err != nil:
		return nil, nil, fmt.Errorf("%w: record batch: %w", ErrMalformed, err)
	case batch.Magic != 2:
		return nil, nil, fmt.Errorf("%w: record batch of format %d, want 2", ErrMalformed, batch.Magic)
	case uint32(batch.CRC) != crc32.Checksum(src[crcCovers:size], castagnoli):
		return nil, nil, fmt.Errorf("%w: record batch fails its checksum", ErrMalformed)
	}
	return batch, src[size:], nil
}

// Unpack decodes the records of a batch.
func Unpack(batch *kmsg.RecordBatch) ([]kmsg.Record, error) {
	if batch.Attributes&compressionBits != 0 {
		return nil, ErrCompressed
	}
	var records []kmsg.Record
	for src := batch.Records; len(src) > 0; {
		length, n := binary.Varint(src)
		if n <= 0 || length < 0 || length > int64(len(src)-n) {
			return nil, fmt.Errorf("%w: record overruns its batch", ErrMalformed)
		}
		var record kmsg.Record
		if err := record.ReadFrom(src[:n+int(length)]); err != nil {
			return nil, fmt.Errorf("%w: record: %w", ErrMalformed, err)
		}
		records, src = append(records, record), src[n+int(length):]
	}
	if len(records) != int(batch.NumRecords) {
		return nil, fmt.Errorf("%w: batch holds %d records and claims %d", ErrMalformed, len(records), batch.NumRecords)
	}
	return records, nil
}

// DecodeBatches returns the records in src at or after offset from.
func DecodeBatches(src []byte, from int64) ([]Record, error) {
	var out []Record
	for {
		batch, rest, err := NextBatch(src)
		if batch == nil {
			return out, err
		}
		records, err := Unpack(batch)
		if err != nil {
			return nil, err
		}
		for _, r := range records {
			if offset := batch.FirstOffset + int64(r.OffsetDelta); offset >= from {
				out = append(out, Record{Offset: offset, Key: r.Key, Value: r.Value})
			}
		}
		src = rest
	}
}
