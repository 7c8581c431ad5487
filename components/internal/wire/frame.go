// Package wire frames Kafka requests and responses, and packs records into
// batches. kmsg encodes the bodies.
package wire

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// MaxFrame is the default limit on a frame's payload, in bytes.
const MaxFrame = 8 << 20

// ErrMalformed is wrapped by every error that blames the peer's bytes, as
// opposed to the connection that carried them.
var ErrMalformed = errors.New("malformed Kafka frame")

// Header is the header of a request.
type Header struct {
	Key           int16
	Version       int16
	CorrelationID int32
	ClientID      string
}

func (h Header) String() string {
	return fmt.Sprintf("%s v%d #%d", kmsg.NameForKey(h.Key), h.Version, h.CorrelationID)
}

// ReadFrame reads one frame and returns its payload, without the size prefix.
// It returns io.EOF only between frames.
func ReadFrame(r io.Reader, limit int) ([]byte, error) {
	var prefix [4]byte
	if _, err := io.ReadFull(r, prefix[:]); err != nil {
		return nil, err
	}
	size := int(int32(binary.BigEndian.Uint32(prefix[:])))
	if size < 0 || size > limit {
		return nil, fmt.Errorf("%w: size %d is outside 0 to %d (does only one side use TLS?)", ErrMalformed, size, limit)
	}
	payload := make([]byte, size)
	if _, err := io.ReadFull(r, payload); err != nil {
		if errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
		return nil, err
	}
	return payload, nil
}

// AppendRequest appends the frame of req, at the version set on it.
func AppendRequest(dst []byte, req kmsg.Request, correlationID int32, clientID string) []byte {
	// The formatter writes the size at the start of its buffer, so it gets its own.
	frame := kmsg.NewRequestFormatter(kmsg.FormatterClientID(clientID)).AppendRequest(make([]byte, 0, 128), req, correlationID)
	if dst == nil {
		return frame
	}
	return append(dst, frame...)
}

// ParseRequest decodes a request's payload. On failure the header holds as
// much as could be read.
func ParseRequest(payload []byte) (Header, kmsg.Request, error) {
	const fixedHeader = 10
	if len(payload) < fixedHeader {
		return Header{Key: -1}, nil, fmt.Errorf("%w: %d bytes cannot hold a request header", ErrMalformed, len(payload))
	}
	header := Header{
		Key:           int16(binary.BigEndian.Uint16(payload)),
		Version:       int16(binary.BigEndian.Uint16(payload[2:])),
		CorrelationID: int32(binary.BigEndian.Uint32(payload[4:])),
	}
	idLength, body := int(int16(binary.BigEndian.Uint16(payload[8:]))), payload[fixedHeader:]
	if idLength < -1 || idLength > len(body) {
		return header, nil, fmt.Errorf("%w: %v has a client ID of length %d", ErrMalformed, header, idLength)
	}
	if idLength > 0 {
		header.ClientID, body = string(body[:idLength]), body[idLength:]
	}
	req := kmsg.RequestForKey(header.Key)
	if req == nil {
		return header, nil, fmt.Errorf("%w: unknown API key %d", ErrMalformed, header.Key)
	}
	if header.Version < 0 || header.Version > req.MaxVersion() {
		return header, nil, fmt.Errorf("%w: %v has an unknown version", ErrMalformed, header)
	}
	req.SetVersion(header.Version)
	if err := readBody(req, req.IsFlexible(), body); err != nil {
		return header, nil, fmt.Errorf("%w: %v: %w", ErrMalformed, header, err)
	}
	return header, req, nil
}

// AppendResponse appends the frame of resp, at the version set on it.
func AppendResponse(dst []byte, resp kmsg.Response, correlationID int32) []byte {
	start := len(dst)
	dst = append(dst, 0, 0, 0, 0)
	dst = binary.BigEndian.AppendUint32(dst, uint32(correlationID))
	if hasHeaderTags(resp) {
		dst = append(dst, 0)
	}
	dst = resp.AppendTo(dst)
	binary.BigEndian.PutUint32(dst[start:], uint32(len(dst)-start-4))
	return dst
}

// ParseResponse decodes the payload that answers req, which was sent with the
// given correlation ID.
func ParseResponse(payload []byte, req kmsg.Request, correlationID int32) (kmsg.Response, error) {
	if len(payload) < 4 {
		return nil, fmt.Errorf("%w: %d bytes cannot hold a response header", ErrMalformed, len(payload))
	}
	if got := int32(binary.BigEndian.Uint32(payload)); got != correlationID {
		return nil, fmt.Errorf("%w: response #%d to request #%d", ErrMalformed, got, correlationID)
	}
	resp := req.ResponseKind()
	resp.SetVersion(req.GetVersion())
	if err := readBody(resp, hasHeaderTags(resp), payload[4:]); err != nil {
		return nil, fmt.Errorf("%w: %s response: %w", ErrMalformed, kmsg.NameForKey(req.Key()), err)
	}
	return resp, nil
}

// hasHeaderTags is false for ApiVersions, whose response a client must be able
// to read before it knows which versions the broker has.
func hasHeaderTags(resp kmsg.Response) bool {
	return resp.IsFlexible() && resp.Key() != kmsg.ApiVersions.Int16()
}

func readBody(into interface{ ReadFrom([]byte) error }, headerTags bool, src []byte) error {
	if headerTags {
		var ok bool
		if src, ok = skipTags(src); !ok {
			return errors.New("truncated header tags")
		}
	}
	return into.ReadFrom(src)
}

func skipTags(src []byte) (rest []byte, ok bool) {
	count, n := binary.Uvarint(src)
	if n <= 0 {
		return nil, false
	}
	for src = src[n:]; count > 0; count-- {
		if _, n = binary.Uvarint(src); n <= 0 {
			return nil, false
		}
		size, m := binary.Uvarint(src[n:])
		if m <= 0 || size > uint64(len(src)-n-m) {
			return nil, false
		}
		src = src[n+m+int(size):]
	}
	return src, true
}
