package protocols

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
	"strconv"
	"strings"
)

// NewHeaderDecoder returns a decoder for one side's header blocks. It is nil on a stock standard library.
var NewHeaderDecoder func() func(block []byte) (map[string]string, error)

// These numbers are from RFC 9113.
const (
	preface         = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
	frameHeaderSize = 9

	frameData         = 0
	frameHeaders      = 1
	frameReset        = 3
	frameSettings     = 4
	framePushPromise  = 5
	frameContinuation = 9

	flagEndHeaders = 0x4
	flagPadded     = 0x8
	flagPriority   = 0x20
)

var frameNames = []string{"DATA", "HEADERS", "PRIORITY", "RST_STREAM", "SETTINGS", "PUSH_PROMISE", "PING", "GOAWAY", "WINDOW_UPDATE", "CONTINUATION"}

var grpcCodes = []string{
	"OK", "Canceled", "Unknown", "InvalidArgument", "DeadlineExceeded", "NotFound", "AlreadyExists", "PermissionDenied", "ResourceExhausted",
	"FailedPrecondition", "Aborted", "OutOfRange", "Unimplemented", "Internal", "Unavailable", "DataLoss", "Unauthenticated",
}

type http2 struct {
	streams map[uint32]*request // each id is that of the client's latest write on the stream
	sides   [2]http2Side
	lost    bool
}

type http2Side struct {
	framer
	begun  bool
	decode func([]byte) (map[string]string, error)
	block  []byte // of headers that a CONTINUATION will add to
	latest Said
}

// An event is what a frame means. Of a write's events on one stream, that of the highest rank names them all.
type event struct {
	Said
	stream uint32
	rank   int
}

const (
	upkeep = iota
	opening
	payload
	telling
)

// startsHTTP2 accepts a server's settings too, since gRPC sends those without waiting for the client.
func startsHTTP2(byClient bool, data []byte) bool {
	if NewHeaderDecoder == nil {
		return false
	}
	if byClient {
		return bytes.HasPrefix(data, []byte(preface))
	}
	const settingSize = 6
	return len(data) >= frameHeaderSize && data[0] == 0 && data[1] == 0 && data[2]%settingSize == 0 &&
		bytes.Equal(data[3:frameHeaderSize], []byte{frameSettings, 0, 0, 0, 0, 0})
}

func newHTTP2() *http2 {
	return &http2{streams: map[uint32]*request{}, sides: [2]http2Side{{decode: NewHeaderDecoder()}, {decode: NewHeaderDecoder()}}}
}

func measureHTTP2(start []byte) (needed, size int) {
	if len(start) < frameHeaderSize {
		return frameHeaderSize, 0
	}
	size = frameHeaderSize + int(binary.BigEndian.Uint32(start)>>8)
	if kind := start[3]; kind == frameHeaders || kind == framePushPromise || kind == frameContinuation {
		return size, size
	}
	return frameHeaderSize, size
}

func (h *http2) hear(byClient bool, data []byte, id int) (messages []Said, ok bool) {
	s := &h.sides[side(byClient)]
	var events []event
	if byClient && !s.begun {
		if data, s.begun = bytes.CutPrefix(data, []byte(preface)); !s.begun {
			return nil, false
		}
		events = append(events, event{Said: Said{Name: "HTTP/2 preface"}})
	}
	if s.skip > 0 {
		messages = append(messages, s.latest)
	}
	s.cut(data, measureHTTP2, func(frame []byte) {
		e := h.frame(byClient, frame, id)
		s.latest = e.Said
		switch i := slices.IndexFunc(events, func(other event) bool { return other.stream == e.stream }); {
		case i < 0:
			events = append(events, e)
		case e.rank > events[i].rank:
			events[i] = e
		}
	})
	if h.lost {
		return nil, false
	}
	for _, e := range events {
		if e.rank > upkeep && !slices.Contains(messages, e.Said) {
			messages = append(messages, e.Said)
		}
	}
	if len(messages) == 0 && len(events) > 0 {
		messages = append(messages, events[0].Said)
	}
	return messages, true
}

func (h *http2) frame(byClient bool, frame []byte, id int) event {
	kind := frame[3]
	e := event{Said: Said{Name: "HTTP/2 frame"}, stream: binary.BigEndian.Uint32(frame[5:]) &^ (1 << 31)}
	if int(kind) < len(frameNames) {
		e.Name = "HTTP/2 " + frameNames[kind]
	}
	headers := h.headers(&h.sides[side(byClient)], frame)
	if path := headers[":path"]; byClient && path != "" {
		method := headers[":method"]
		if strings.HasPrefix(headers["content-type"], "application/grpc") {
			method = "gRPC"
		}
		h.streams[e.stream] = &request{clip(method + " " + path), id}
		e.Name, e.rank = h.streams[e.stream].name, telling
		return e
	}
	call := h.streams[e.stream]
	switch status := headers[":status"]; {
	case call == nil:
	case kind == frameReset:
		e.Said, e.rank = Said{Name: "reset of " + call.name}, opening
	case kind == frameData && byClient:
		call.id = id
		e.Said, e.rank = Said{Name: "data for " + call.name}, payload
	case kind == frameData:
		e.Said, e.rank = Said{"data in reply to " + call.name, call.id}, payload
	case headers["grpc-status"] != "":
		e.Said, e.rank = Said{grpcStatus(headers["grpc-status"]) + " to " + call.name, call.id}, telling
	case status == "200" && strings.HasPrefix(call.name, "gRPC "): // which says nothing of the outcome
		e.Said, e.rank = Said{Name: "headers in reply to " + call.name}, opening
	case status != "":
		e.Said, e.rank = Said{clip(status) + " to " + call.name, call.id}, telling
	}
	return e
}

// headers returns those whose block ends in this frame, or nil. Every block must be decoded, since later ones refer to it.
func (h *http2) headers(s *http2Side, frame []byte) map[string]string {
	kind, flags, block := frame[3], frame[4], frame[frameHeaderSize:]
	if h.lost || kind != frameHeaders && kind != framePushPromise && kind != frameContinuation {
		return nil
	}
	from, to := 0, len(block)
	if kind != frameContinuation && flags&flagPadded != 0 && len(block) > 0 {
		from, to = 1, to-int(block[0])
	}
	switch {
	case kind == framePushPromise:
		from += 4 // the promised stream
	case kind == frameHeaders && flags&flagPriority != 0:
		from += 5 // a stream and a weight
	}
	if h.lost = from > to; h.lost {
		return nil
	}
	if s.block = append(s.block, block[from:to]...); flags&flagEndHeaders == 0 {
		return nil
	}
	headers, err := s.decode(s.block)
	s.block, h.lost = nil, err != nil
	return headers
}

func grpcStatus(code string) string {
	var name string
	if n, err := strconv.Atoi(code); err == nil && n >= 0 && n < len(grpcCodes) {
		name = grpcCodes[n]
	}
	return cmp.Or(name, "status "+clip(code))
}
