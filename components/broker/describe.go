package broker

import (
	"encoding/binary"
	"fmt"

	"github.com/racelab/racelab/components/internal/wire"
)

// Describe names the Kafka frame that data starts with, for a trace:
// "Produce v7 #3" for a request and "response #3" for its answer. It returns ""
// if data does not start with a whole frame, as TLS traffic does not.
func Describe(data []byte) string {
	if len(data) < 8 {
		return ""
	}
	size := int64(binary.BigEndian.Uint32(data))
	if size < 4 || size > int64(len(data)-4) {
		return ""
	}
	payload := data[4 : 4+size]
	// Nothing marks a frame's direction, and a response's first bytes often read
	// as a request header. A request's body also accounts for the whole frame.
	if header, req, err := wire.ParseRequest(payload); err == nil &&
		len(wire.AppendRequest(nil, req, 0, header.ClientID)) == 4+len(payload) {
		return header.String()
	}
	return fmt.Sprintf("response #%d", int32(binary.BigEndian.Uint32(payload)))
}
