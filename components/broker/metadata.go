package broker

import (
	"context"
	"fmt"
	"maps"
	"net"
	"slices"
	"strconv"

	"github.com/twmb/franz-go/pkg/kmsg"
)

func (b *Broker) apiVersions(context.Context, *kmsg.ApiVersionsRequest) (kmsg.Response, error) {
	return b.versions(None), nil
}

func (b *Broker) versions(code Code) *kmsg.ApiVersionsResponse {
	resp := kmsg.NewPtrApiVersionsResponse()
	resp.ErrorCode = int16(code)
	for _, key := range slices.Sorted(maps.Keys(b.apis)) {
		api := b.apis[key]
		resp.ApiKeys = append(resp.ApiKeys, kmsg.ApiVersionsResponseApiKey{ApiKey: key, MinVersion: api.minVersion, MaxVersion: api.maxVersion})
	}
	return resp
}

func (b *Broker) advertised(ctx context.Context) (host string, port int32, err error) {
	addr := b.cfg.Advertise
	if local, ok := ctx.Value(localAddrKey{}).(net.Addr); ok && addr == "" {
		addr = local.String()
	}
	host, portText, splitErr := net.SplitHostPort(addr)
	number, parseErr := strconv.ParseUint(portText, 10, 16)
	if splitErr != nil || parseErr != nil {
		return "", 0, fmt.Errorf("cannot advertise %q: set Config.Advertise to a host:port", addr)
	}
	return host, int32(number), nil
}

func (b *Broker) metadata(ctx context.Context, req *kmsg.MetadataRequest) (kmsg.Response, error) {
	host, port, err := b.advertised(ctx)
	if err != nil {
		return nil, err
	}
	resp := kmsg.NewPtrMetadataResponse()
	resp.Brokers = []kmsg.MetadataResponseBroker{{NodeID: b.cfg.ID, Host: host, Port: port}}
	resp.ClusterID = new("racelab")
	resp.ControllerID = b.cfg.ID
	wanted := req.Topics
	if wanted == nil {
		for _, name := range slices.Sorted(maps.Keys(b.topics)) {
			wanted = append(wanted, kmsg.MetadataRequestTopic{Topic: &name})
		}
	}
	for _, want := range wanted {
		resp.Topics = append(resp.Topics, b.describeTopic(want))
	}
	return resp, nil
}

func (b *Broker) describeTopic(want kmsg.MetadataRequestTopic) kmsg.MetadataResponseTopic {
	out := kmsg.NewMetadataResponseTopic()
	out.Topic, out.TopicID = want.Topic, want.TopicID
	found, missing := b.topicWithID(want.TopicID), UnknownTopicID
	if want.Topic != nil {
		found, missing = b.topics[*want.Topic], UnknownTopicOrPartition
	}
	if found == nil {
		out.ErrorCode = int16(missing)
		return out
	}
	out.Topic, out.TopicID = &found.name, found.id
	self := []int32{b.cfg.ID}
	for i := range found.partitions {
		out.Partitions = append(out.Partitions, kmsg.MetadataResponseTopicPartition{Partition: int32(i), Leader: b.cfg.ID, Replicas: self, ISR: self})
	}
	return out
}

func (b *Broker) findCoordinator(ctx context.Context, req *kmsg.FindCoordinatorRequest) (kmsg.Response, error) {
	host, port, err := b.advertised(ctx)
	if err != nil {
		return nil, err
	}
	resp := &kmsg.FindCoordinatorResponse{NodeID: b.cfg.ID, Host: host, Port: port}
	for _, key := range req.CoordinatorKeys {
		resp.Coordinators = append(resp.Coordinators, kmsg.FindCoordinatorResponseCoordinator{Key: key, NodeID: b.cfg.ID, Host: host, Port: port})
	}
	return resp, nil
}
