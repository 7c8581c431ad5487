package broker

import (
	"context"

	"github.com/twmb/franz-go/pkg/kmsg"
)

func (b *Broker) initProducerID(_ context.Context, req *kmsg.InitProducerIDRequest) (kmsg.Response, error) {
	resp := kmsg.NewPtrInitProducerIDResponse()
	if req.TransactionalID != nil {
		resp.ErrorCode = int16(InvalidRequest)
		return resp, nil
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	resp.ProducerID = b.producers
	b.producers++
	return resp, nil
}

func (b *Broker) produce(_ context.Context, req *kmsg.ProduceRequest) (kmsg.Response, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	resp := kmsg.NewPtrProduceResponse()
	var refusal Code
	for _, t := range req.Topics {
		topic := kmsg.ProduceResponseTopic{Topic: t.Topic}
		for _, p := range t.Partitions {
			out := kmsg.NewProduceResponseTopicPartition()
			out.Partition, out.BaseOffset, out.LogStartOffset = p.Partition, -1, 0
			var code Code
			switch log := b.partition(t.Topic, p.Partition); {
			case req.Acks < -1 || req.Acks > 1:
				code = InvalidRequiredAcks
			case log == nil:
				code = UnknownTopicOrPartition
			default:
				out.BaseOffset, code = log.append(p.Records)
			}
			if code != None {
				out.ErrorCode, refusal = int16(code), code
			}
			topic.Partitions = append(topic.Partitions, out)
		}
		resp.Topics = append(resp.Topics, topic)
	}
	if b.appended != nil {
		close(b.appended)
		b.appended = nil
	}
	if req.Acks == 0 {
		// With no response, only a closed connection can report a refusal.
		return nil, refusal.Err()
	}
	return resp, nil
}
