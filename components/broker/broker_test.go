package broker_test

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/racelab/racelab/components/broker"
	"github.com/racelab/racelab/components/internal/testcert"
	"github.com/racelab/racelab/components/internal/wire"
)

// serveEvents serves a topic "events" of two partitions on real loopback.
func serveEvents(t *testing.T, cfg broker.Config) (b *broker.Broker, addr string) {
	ln, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	cfg.Topics = map[string]int32{"events": 2}
	b = broker.New(cfg)
	served := make(chan error, 1)
	go func() { served <- b.Serve(t.Context(), ln) }()
	t.Cleanup(func() { assert.NoError(t, <-served) })
	return b, ln.Addr().String()
}

func clientOf(t *testing.T, cfg broker.ClientConfig) *broker.Client {
	client := broker.NewClient(cfg)
	t.Cleanup(client.Close)
	return client
}

func TestProduceAndFetch(t *testing.T) {
	serverTLS, clientTLS := testcert.Loopback(t, time.Now().Add(time.Hour))
	for name, tc := range map[string]struct{ server, client *tls.Config }{"plain": {}, "tls": {serverTLS, clientTLS}} {
		t.Run(name, func(t *testing.T) {
			b, addr := serveEvents(t, broker.Config{TLS: tc.server})
			client := clientOf(t, broker.ClientConfig{Addr: addr, TLS: tc.client})
			want := []broker.Record{{Key: []byte("a"), Value: make([]byte, 300)}, {Offset: 1, Key: []byte("a")}, {Offset: 2, Value: []byte("c")}}
			_, err := client.Produce(t.Context(), "events", 1, want[:2]...)
			require.NoError(t, err)
			offset, err := client.Produce(t.Context(), "events", 1, want[2])
			require.NoError(t, err)
			require.EqualValues(t, 2, offset)

			ends, err := client.EndOffsets(t.Context(), "events", 2)
			require.NoError(t, err)
			require.Equal(t, []int64{0, 3}, ends)
			fetched, err := client.Fetch(t.Context(), "events", []int64{0, 1}, 0)
			require.NoError(t, err)
			require.Equal(t, [][]broker.Record{{}, want[1:]}, fetched)
			stored, err := b.Records("events", 1)
			require.NoError(t, err)
			require.Equal(t, want, stored)

			_, err = client.Fetch(t.Context(), "events", []int64{1}, 0)
			require.ErrorIs(t, err, broker.OffsetOutOfRange)
			_, err = client.Produce(t.Context(), "events", 2, want...)
			require.ErrorIs(t, err, broker.UnknownTopicOrPartition)
		})
	}
}

// announceFetches reports each fetch that reaches the broker.
func announceFetches(arrived chan<- struct{}) broker.Config {
	return broker.Config{Intercept: func(ctx context.Context, req kmsg.Request, next broker.Handler) (kmsg.Response, error) {
		if req.Key() == kmsg.Fetch.Int16() {
			arrived <- struct{}{}
		}
		return next(ctx, req)
	}}
}

func TestWaitingFetch(t *testing.T) {
	type scene struct {
		waiting, other *broker.Client
		cancel         func()
	}
	for name, tc := range map[string]struct {
		interrupt func(scene)
		want      error
	}{
		"append": {func(s scene) { _, _ = s.other.Produce(t.Context(), "events", 0, broker.Record{}) }, nil},
		"cancel": {func(s scene) { s.cancel() }, context.Canceled},
		"close":  {func(s scene) { s.waiting.Close() }, broker.ErrClosed},
	} {
		t.Run(name, func(t *testing.T) {
			arrived := make(chan struct{}, 1)
			_, addr := serveEvents(t, announceFetches(arrived))
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			s := scene{clientOf(t, broker.ClientConfig{Addr: addr}), clientOf(t, broker.ClientConfig{Addr: addr}), cancel}
			go func() { <-arrived; tc.interrupt(s) }()
			fetched, err := s.waiting.Fetch(ctx, "events", []int64{0}, time.Hour)
			require.ErrorIs(t, err, tc.want)
			require.False(t, broker.Retriable(err))
			if err == nil {
				require.Len(t, fetched[0], 1)
			}
		})
	}
}

func TestWhatIsRetriable(t *testing.T) {
	dropped := false
	_, addr := serveEvents(t, broker.Config{Intercept: func(ctx context.Context, req kmsg.Request, next broker.Handler) (kmsg.Response, error) {
		if !dropped {
			dropped = true
			return nil, errors.New("dropped")
		}
		return next(ctx, req)
	}})
	client := clientOf(t, broker.ClientConfig{Addr: addr})
	_, err := client.EndOffsets(t.Context(), "events", 1)
	require.True(t, broker.Retriable(err), "lost connection: %v", err)
	_, err = client.EndOffsets(t.Context(), "events", 1)
	require.NoError(t, err, "the client dials again")

	_, addr = serveEvents(t, broker.Config{})
	_, err = clientOf(t, broker.ClientConfig{Addr: addr, Timeout: 10 * time.Millisecond}).Fetch(t.Context(), "events", []int64{0}, time.Hour)
	require.True(t, broker.Retriable(err), "timeout: %v", err)

	serverTLS, clientTLS := testcert.Loopback(t, time.Now().Add(-time.Hour))
	_, addr = serveEvents(t, broker.Config{TLS: serverTLS})
	_, err = clientOf(t, broker.ClientConfig{Addr: addr, TLS: clientTLS}).EndOffsets(t.Context(), "events", 1)
	require.ErrorContains(t, err, "expired")
	require.False(t, broker.Retriable(err))

	require.True(t, broker.Retriable(fmt.Errorf("produce: %w", broker.NotLeaderOrFollower)))
	require.False(t, broker.Retriable(broker.TopicAuthorizationFailed))
}

func TestIdempotentProduce(t *testing.T) {
	b, addr := serveEvents(t, broker.Config{})
	client := clientOf(t, broker.ClientConfig{Addr: addr})
	batch := func(epoch int16, sequence int32) []byte {
		return wire.EncodeBatch(wire.Producer{ID: 7, Epoch: epoch, Sequence: sequence}, time.Now(), make([]wire.Record, 2))
	}
	corrupt := batch(1, 2)
	corrupt[len(corrupt)-1]++
	for _, step := range []struct {
		name   string
		batch  []byte
		offset int64
		code   broker.Code
	}{
		{"first", batch(0, 0), 0, broker.None},
		{"second", batch(0, 2), 2, broker.None},
		{"first again", batch(0, 0), 0, broker.None},
		{"gap", batch(0, 5), -1, broker.OutOfOrderSequenceNumber},
		{"new epoch", batch(1, 0), 4, broker.None},
		{"old epoch", batch(0, 4), -1, broker.InvalidProducerEpoch},
		{"bad checksum", corrupt, -1, broker.CorruptMessage},
		{"truncated", batch(1, 2)[:30], -1, broker.CorruptMessage},
	} {
		req := kmsg.ProduceRequest{Version: 9, Acks: -1, Topics: []kmsg.ProduceRequestTopic{
			{Topic: "events", Partitions: []kmsg.ProduceRequestTopicPartition{{Records: step.batch}}},
		}}
		resp, err := req.RequestWith(t.Context(), client)
		require.NoError(t, err, step.name)
		got := resp.Topics[0].Partitions[0]
		require.Equal(t, step.code, broker.Code(got.ErrorCode), step.name)
		require.Equal(t, step.offset, got.BaseOffset, step.name)
	}
	stored, err := b.Records("events", 0)
	require.NoError(t, err)
	require.Len(t, stored, 6)
}

func TestMetadataAndCommits(t *testing.T) {
	b, addr := serveEvents(t, broker.Config{ID: 4})
	client := clientOf(t, broker.ClientConfig{Addr: addr})

	metadata, err := (&kmsg.MetadataRequest{Version: 12}).RequestWith(t.Context(), client)
	require.NoError(t, err)
	require.Equal(t, addr, fmt.Sprint(metadata.Brokers[0].Host, ":", metadata.Brokers[0].Port))
	require.EqualValues(t, 4, metadata.Topics[0].Partitions[1].Leader)
	found, err := (&kmsg.FindCoordinatorRequest{Version: 4, CoordinatorKeys: []string{"g"}}).RequestWith(t.Context(), client)
	require.NoError(t, err)
	require.Equal(t, metadata.Brokers[0].Port, found.Coordinators[0].Port)

	commit := kmsg.OffsetCommitRequest{Version: 8, Group: "g", Generation: -1, Topics: []kmsg.OffsetCommitRequestTopic{
		{Topic: "events", Partitions: []kmsg.OffsetCommitRequestTopicPartition{{Partition: 1, Offset: 42}, {Partition: 9}}},
	}}
	committed, err := commit.RequestWith(t.Context(), client)
	require.NoError(t, err)
	require.EqualValues(t, broker.UnknownTopicOrPartition, committed.Topics[0].Partitions[1].ErrorCode)
	offset, _ := b.Committed("g", "events", 1)
	require.EqualValues(t, 42, offset)

	some, err := (&kmsg.OffsetFetchRequest{Version: 5, Group: "g", Topics: []kmsg.OffsetFetchRequestTopic{{Topic: "events", Partitions: []int32{0, 1}}}}).RequestWith(t.Context(), client)
	require.NoError(t, err)
	require.Equal(t, []int64{-1, 42}, []int64{some.Topics[0].Partitions[0].Offset, some.Topics[0].Partitions[1].Offset})
	all, err := (&kmsg.OffsetFetchRequest{Version: 8, Groups: []kmsg.OffsetFetchRequestGroup{{Group: "g"}}}).RequestWith(t.Context(), client)
	require.NoError(t, err)
	require.EqualValues(t, 42, all.Groups[0].Topics[0].Partitions[0].Offset)
}

func TestNewerClientLearnsTheVersions(t *testing.T) {
	_, addr := serveEvents(t, broker.Config{})
	conn, err := net.Dial("tcp", addr)
	require.NoError(t, err)
	defer func() { _ = conn.Close() }()
	_, err = conn.Write(wire.AppendRequest(nil, &kmsg.ApiVersionsRequest{Version: 99}, 1, "future"))
	require.NoError(t, err)
	payload, err := wire.ReadFrame(conn, wire.MaxFrame)
	require.NoError(t, err)
	resp, err := wire.ParseResponse(payload, &kmsg.ApiVersionsRequest{}, 1)
	require.NoError(t, err)
	require.EqualValues(t, broker.UnsupportedVersion, resp.(*kmsg.ApiVersionsResponse).ErrorCode)
	require.NotEmpty(t, resp.(*kmsg.ApiVersionsResponse).ApiKeys)
}

type logLines chan string

func (l logLines) Write(line []byte) (int, error) {
	l <- string(line)
	return len(line), nil
}

func TestBadFrameClosesOnlyItsConnection(t *testing.T) {
	logged := make(logLines, 1)
	_, addr := serveEvents(t, broker.Config{MaxFrame: 1000, Logger: slog.New(slog.NewTextHandler(logged, nil))})
	bystander := clientOf(t, broker.ClientConfig{Addr: addr})
	for want, frame := range map[string][]byte{
		"size 1001 is outside":    {0, 0, 3, 233},
		"size -1 is outside":      {255, 255, 255, 255},
		"cannot hold a request":   {0, 0, 0, 1, 0},
		"unknown API key 32000":   {0, 0, 0, 10, 125, 0, 0, 0, 0, 0, 0, 1, 0, 0},
		"client ID of length 9":   {0, 0, 0, 10, 0, 3, 0, 1, 0, 0, 0, 1, 0, 9},
		"truncated header tags":   {0, 0, 0, 11, 0, 3, 0, 12, 0, 0, 0, 1, 0, 0, 5},
		"Metadata v1 #1: ":        {0, 0, 0, 14, 0, 3, 0, 1, 0, 0, 0, 1, 0, 0, 127, 255, 255, 255},
		"v0 #1: UNSUPPORTED":      wire.AppendRequest(nil, &kmsg.FetchRequest{}, 1, ""),
		"ListGroups v0 #1: UNSUP": wire.AppendRequest(nil, &kmsg.ListGroupsRequest{}, 1, ""),
	} {
		conn, err := net.Dial("tcp", addr)
		require.NoError(t, err)
		_, err = conn.Write(frame)
		require.NoError(t, err)
		_, err = conn.Read(make([]byte, 1))
		require.ErrorIs(t, err, io.EOF, want)
		require.Contains(t, <-logged, want)
		require.NoError(t, conn.Close())
		_, err = bystander.EndOffsets(t.Context(), "events", 1)
		require.NoError(t, err)
	}
}

func TestDescribe(t *testing.T) {
	request := wire.AppendRequest(nil, &kmsg.FetchRequest{Version: 12}, 3, "tail")
	require.Equal(t, "Fetch v12 #3", broker.Describe(request))
	require.Empty(t, broker.Describe(request[:len(request)-1]))
	require.Empty(t, broker.Describe([]byte("\x16\x03\x01\x02\x00 a TLS record")))
	for id := range int32(20) {
		response := wire.AppendResponse(nil, &kmsg.FetchResponse{Version: 11, Topics: make([]kmsg.FetchResponseTopic, 2)}, id)
		require.Equal(t, fmt.Sprint("response #", id), broker.Describe(response))
	}
}

func FuzzDescribe(f *testing.F) {
	f.Add(wire.AppendRequest(nil, &kmsg.ProduceRequest{Version: 9}, 1, "client"))
	f.Add(wire.AppendResponse(nil, &kmsg.MetadataResponse{Version: 12}, 2))
	f.Fuzz(func(t *testing.T, data []byte) {
		require.Regexp(t, `^$|#-?\d+$`, broker.Describe(data))
	})
}
