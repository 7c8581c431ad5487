package broker

import (
	"errors"
	"fmt"
)

// Code is a Kafka error code. Any but None is an error.
type Code int16

// The codes that this package's broker sends or its client interprets.
const (
	UnknownServerError        Code = -1
	None                      Code = 0
	OffsetOutOfRange          Code = 1
	CorruptMessage            Code = 2
	UnknownTopicOrPartition   Code = 3
	LeaderNotAvailable        Code = 5
	NotLeaderOrFollower       Code = 6
	RequestTimedOut           Code = 7
	StaleControllerEpoch      Code = 11
	OffsetMetadataTooLarge    Code = 12
	CoordinatorLoadInProgress Code = 14
	CoordinatorNotAvailable   Code = 15
	NotCoordinator            Code = 16
	NotEnoughReplicas         Code = 19
	InvalidRequiredAcks       Code = 21
	IllegalGeneration         Code = 22
	UnknownMemberID           Code = 25
	TopicAuthorizationFailed  Code = 29
	UnsupportedVersion        Code = 35
	InvalidRequest            Code = 42
	OutOfOrderSequenceNumber  Code = 45
	InvalidProducerEpoch      Code = 47
	GroupIDNotFound           Code = 69
	UnknownTopicID            Code = 100
	FencedMemberEpoch         Code = 110
	UnsupportedAssignor       Code = 112
	StaleMemberEpoch          Code = 113
)

var codes = map[Code]struct {
	name      string
	retriable bool
}{
	UnknownServerError:        {"UNKNOWN_SERVER_ERROR", false},
	None:                      {"NONE", false},
	OffsetOutOfRange:          {"OFFSET_OUT_OF_RANGE", false},
	CorruptMessage:            {"CORRUPT_MESSAGE", true},
	UnknownTopicOrPartition:   {"UNKNOWN_TOPIC_OR_PARTITION", true},
	LeaderNotAvailable:        {"LEADER_NOT_AVAILABLE", true},
	NotLeaderOrFollower:       {"NOT_LEADER_OR_FOLLOWER", true},
	RequestTimedOut:           {"REQUEST_TIMED_OUT", true},
	StaleControllerEpoch:      {"STALE_CONTROLLER_EPOCH", false},
	OffsetMetadataTooLarge:    {"OFFSET_METADATA_TOO_LARGE", false},
	CoordinatorLoadInProgress: {"COORDINATOR_LOAD_IN_PROGRESS", true},
	CoordinatorNotAvailable:   {"COORDINATOR_NOT_AVAILABLE", true},
	NotCoordinator:            {"NOT_COORDINATOR", true},
	NotEnoughReplicas:         {"NOT_ENOUGH_REPLICAS", true},
	InvalidRequiredAcks:       {"INVALID_REQUIRED_ACKS", false},
	IllegalGeneration:         {"ILLEGAL_GENERATION", false},
	UnknownMemberID:           {"UNKNOWN_MEMBER_ID", false},
	TopicAuthorizationFailed:  {"TOPIC_AUTHORIZATION_FAILED", false},
	UnsupportedVersion:        {"UNSUPPORTED_VERSION", false},
	InvalidRequest:            {"INVALID_REQUEST", false},
	OutOfOrderSequenceNumber:  {"OUT_OF_ORDER_SEQUENCE_NUMBER", false},
	InvalidProducerEpoch:      {"INVALID_PRODUCER_EPOCH", false},
	GroupIDNotFound:           {"GROUP_ID_NOT_FOUND", false},
	UnknownTopicID:            {"UNKNOWN_TOPIC_ID", true},
	FencedMemberEpoch:         {"FENCED_MEMBER_EPOCH", false},
	UnsupportedAssignor:       {"UNSUPPORTED_ASSIGNOR", false},
	StaleMemberEpoch:          {"STALE_MEMBER_EPOCH", false},
}

func (c Code) Error() string {
	if known, ok := codes[c]; ok {
		return known.name
	}
	return fmt.Sprintf("Kafka error code %d", int16(c))
}

// Err returns c as an error, or nil for None.
func (c Code) Err() error {
	if c == None {
		return nil
	}
	return c
}

// disconnect is a failure of the connection. The request may have taken effect.
type disconnect struct{ error }

func (d disconnect) Unwrap() error { return d.error }

// Retriable reports whether the request that failed with err may succeed if it
// is sent again. That holds for a lost connection, a timeout and the codes that
// Kafka calls retriable. It does not for a rejected TLS handshake, a malformed
// response, a closed client or an ended context.
func Retriable(err error) bool {
	if code, ok := errors.AsType[Code](err); ok {
		return codes[code].retriable
	}
	_, ok := errors.AsType[disconnect](err)
	return ok
}
