package protocols

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// write is one of a conversation. Its id is its place, from 1.
type write struct {
	byClient bool
	data     string
	want     Said
}

func converse(t *testing.T, writes ...write) {
	t.Helper()
	var c Conversation
	for i, w := range writes {
		require.Equal(t, w.want, c.Hear(w.byClient, []byte(w.data), i+1), "write %d", i+1)
	}
}

func TestHTTP1(t *testing.T) {
	const lookalike = "GET /inner HTTP/1.1\r\n\r\n"
	converse(t,
		write{true, "PUT /k1 HTTP/1.1\r\nExpect: 100-continue\r\ncontent-length: 23\r\n\r\n", Said{Name: "PUT /k1"}},
		write{false, "HTTP/1.1 100 Continue\r\n\r\n", Said{Name: "100 Continue to PUT /k1"}},
		write{true, lookalike, Said{Name: "more of PUT /k1"}},
		write{false, "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\nx\r\n", Said{"200 OK to PUT /k1", 1}},
		write{false, "0\r\n\r\n", Said{"more of 200 OK to PUT /k1", 1}},
		write{true, "HEAD /a HTTP/1.1\r\n\r\nGET /b HTTP/1.1\r\n\r\n", Said{Name: "HEAD /a, GET /b"}},
		write{false, "HTTP/1.1 200 OK\r\nContent-Length: 500\r\n\r\n", Said{"200 OK to HEAD /a", 6}},
		write{false, "HTTP/1.1 101 Switching Protocols\r\n\r\n", Said{Name: "101 Switching Protocols to GET /b"}},
		write{true, lookalike, Said{}},
	)
}

func kafkaRequest(request kmsg.Request, version int16, correlation int32) string {
	request.SetVersion(version)
	return string(kmsg.NewRequestFormatter(kmsg.FormatterClientID("shop")).AppendRequest(nil, request, correlation))
}

func TestKafka(t *testing.T) {
	produce := kafkaRequest(kmsg.NewPtrProduceRequest(), 7, 2)
	converse(t,
		write{true, kafkaRequest(kmsg.NewPtrFetchRequest(), 12, 1) + produce[:5], Said{Name: "Fetch v12 #1"}},
		write{true, produce[5:20], Said{Name: "Produce v7 #2"}},
		write{true, produce[20:], Said{Name: "more of Produce v7 #2"}},
		write{false, "\x00\x00\x00\x05\x00\x00\x00\x01x\x00\x00\x00\x04\x00\x00\x00\x02", Said{"response to Fetch v12 #1, response to Produce v7 #2", 1}},
	)
	for key, name := range kafkaKeys {
		require.Equal(t, kmsg.NameForKey(int16(key)), name)
	}
}

func TestAnUnknownProtocolHasRepliesButNoNames(t *testing.T) {
	converse(t,
		write{true, "\x00\x00\x00\x10" + strings.Repeat("\x00", 16), Said{}},
		write{true, "GET / HTTP/1.1\r\n\r\n", Said{}},
		write{false, "ok", Said{Answers: 2}},
	)
}

// FuzzHear looks for a panic or a hang. The real decoder of HTTP/2 headers is tested in internal/suite/reports.
func FuzzHear(f *testing.F) {
	NewHeaderDecoder = func() func([]byte) (map[string]string, error) {
		return func(block []byte) (map[string]string, error) {
			return map[string]string{":path": string(block), ":status": "200"}, nil
		}
	}
	f.Cleanup(func() { NewHeaderDecoder = nil })
	for _, start := range []string{"GET / HTTP/1.1\r\n\r\n", preface, kafkaRequest(kmsg.NewPtrFetchRequest(), 12, 1)} {
		f.Add(start, "\x00\x00\x02\x01\x2c\x00\x00\x00\x01\xff\x00", "\xff\xff\xff\xff\x00\x00\x00\x01\x00\x00\x00\x00")
	}
	f.Fuzz(func(t *testing.T, start, client, server string) {
		var c Conversation
		for i, data := range []string{start, server, client, server, client} {
			require.LessOrEqual(t, c.Hear(i%2 == 0, []byte(data), i+1).Answers, i)
		}
	})
}
