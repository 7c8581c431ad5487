package protocols

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"strings"
)

// A request begins with its size, its key, its version, its correlation id and the
// length of the client's name. A response begins with its size and that id.
const (
	kafkaSizeEnd     = 4
	kafkaResponseEnd = 8
	kafkaRequestEnd  = 12
	kafkaClientAt    = 14

	kafkaNewestVersion = 32 // well above any that exists
)

// kafkaKeys names the requests by key, up to the last that clients commonly send.
var kafkaKeys = strings.Fields(`
	Produce Fetch ListOffsets Metadata LeaderAndISR StopReplica UpdateMetadata ControlledShutdown OffsetCommit OffsetFetch
	FindCoordinator JoinGroup Heartbeat LeaveGroup SyncGroup DescribeGroups ListGroups SASLHandshake ApiVersions CreateTopics
	DeleteTopics DeleteRecords InitProducerID OffsetForLeaderEpoch AddPartitionsToTxn AddOffsetsToTxn EndTxn WriteTxnMarkers TxnOffsetCommit DescribeACLs
	CreateACLs DeleteACLs DescribeConfigs AlterConfigs AlterReplicaLogDirs DescribeLogDirs SASLAuthenticate CreatePartitions CreateDelegationToken RenewDelegationToken
	ExpireDelegationToken DescribeDelegationToken DeleteGroups ElectLeaders IncrementalAlterConfigs AlterPartitionAssignments ListPartitionReassignments OffsetDelete DescribeClientQuotas AlterClientQuotas
	DescribeUserSCRAMCredentials AlterUserSCRAMCredentials Vote BeginQuorumEpoch EndQuorumEpoch DescribeQuorum AlterPartition UpdateFeatures Envelope FetchSnapshot
	DescribeCluster DescribeProducers BrokerRegistration BrokerHeartbeat UnregisterBroker DescribeTransactions ListTransactions AllocateProducerIDs ConsumerGroupHeartbeat ConsumerGroupDescribe`)

type kafka struct {
	pending map[uint32]request // by correlation id
	sides   [2]struct {
		framer
		latest Said
	}
}

// startsKafka wants a client's name too, since many protocols begin with a size and small numbers.
func startsKafka(data []byte) bool {
	if len(data) < kafkaClientAt {
		return false
	}
	size, key, version := binary.BigEndian.Uint32(data), binary.BigEndian.Uint16(data[4:]), binary.BigEndian.Uint16(data[6:])
	end := kafkaClientAt + int(binary.BigEndian.Uint16(data[kafkaRequestEnd:]))
	return int(key) < len(kafkaKeys) && version <= kafkaNewestVersion &&
		end > kafkaClientAt && end <= len(data) && int64(end) <= kafkaSizeEnd+int64(size) &&
		!bytes.ContainsFunc(data[kafkaClientAt:end], func(r rune) bool { return r < ' ' || r > '~' })
}

func (k *kafka) hear(byClient bool, data []byte, id int) (messages []Said, ok bool) {
	s, header := &k.sides[side(byClient)], kafkaResponseEnd
	if byClient {
		header = kafkaRequestEnd
	}
	measure := func(start []byte) (needed, size int) {
		if len(start) < header {
			return header, 0
		}
		return header, kafkaSizeEnd + int(int32(binary.BigEndian.Uint32(start)))
	}
	if s.skip > 0 {
		messages = append(messages, Said{"more of " + s.latest.Name, s.latest.Answers})
	}
	ok = true
	s.cut(data, measure, func(start []byte) {
		var known bool
		if byClient {
			s.latest, known = k.request(start, id)
		} else {
			s.latest, known = k.response(start)
		}
		if ok = ok && known; ok {
			messages = append(messages, s.latest)
		}
	})
	return messages, ok
}

func (k *kafka) request(header []byte, id int) (_ Said, known bool) {
	key, version, correlation := int(binary.BigEndian.Uint16(header[4:])), binary.BigEndian.Uint16(header[6:]), binary.BigEndian.Uint32(header[8:])
	kind := fmt.Sprint("Kafka request ", key)
	if key < len(kafkaKeys) {
		kind = kafkaKeys[key]
	}
	if k.pending == nil {
		k.pending = map[uint32]request{}
	}
	k.pending[correlation] = request{fmt.Sprintf("%s v%d #%d", kind, version, int32(correlation)), id}
	return Said{Name: k.pending[correlation].name}, version <= kafkaNewestVersion
}

func (k *kafka) response(header []byte) (_ Said, known bool) {
	correlation := binary.BigEndian.Uint32(header[kafkaSizeEnd:])
	to, known := k.pending[correlation]
	delete(k.pending, correlation)
	return Said{"response to " + to.name, to.id}, known
}
