package raftkv

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"go.etcd.io/raft/v3/raftpb"
	"google.golang.org/protobuf/encoding/protowire"
)

// A frame is its body's length in four bytes, its kind in one, and the body.
const (
	headerSize = 5
	maxFrame   = 1 << 20
	maxCommand = maxFrame / 4
)

type frameKind byte

const (
	raftFrame frameKind = iota + 1
	putFrame
	getFrame
	doneFrame
	failedFrame
)

var errMalformed = errors.New("raftkv: malformed frame")

func beginFrame(kind frameKind) []byte {
	frame := make([]byte, headerSize, 64)
	frame[headerSize-1] = byte(kind)
	return frame
}

func endFrame(frame []byte) []byte {
	binary.BigEndian.PutUint32(frame, uint32(len(frame)-headerSize))
	return frame
}

// readFrame returns a body that is valid until the next read from r.
func readFrame(r *bufio.Reader) (frameKind, []byte, error) {
	header, err := r.Peek(headerSize)
	if err != nil {
		return 0, nil, err
	}
	kind, size := frameKind(header[headerSize-1]), binary.BigEndian.Uint32(header)
	if size > maxFrame {
		return 0, nil, errMalformed
	}
	var frame []byte
	if whole := headerSize + int(size); whole > r.Size() {
		frame = make([]byte, whole)
		_, err = io.ReadFull(r, frame)
	} else if frame, err = r.Peek(whole); err == nil {
		_, err = r.Discard(whole)
	}
	if err != nil {
		return 0, nil, err
	}
	return kind, frame[headerSize:], nil
}

// command is a client's request and, for a put, the log entry made from it.
type command struct {
	kind       frameKind
	id         uint64
	key, value string
}

func (c command) encode(b []byte) []byte {
	b = binary.BigEndian.AppendUint64(b, c.id)
	b = binary.BigEndian.AppendUint32(b, uint32(len(c.key)))
	return append(append(b, c.key...), c.value...)
}

func decodeCommand(b []byte) (command, bool) {
	const fixed = 12
	if len(b) < fixed || len(b) > maxCommand {
		return command{}, false
	}
	keySize, rest := binary.BigEndian.Uint32(b[8:]), b[fixed:]
	if uint64(keySize) > uint64(len(rest)) {
		return command{}, false
	}
	return command{id: binary.BigEndian.Uint64(b), key: string(rest[:keySize]), value: string(rest[keySize:])}, true
}

type answer struct {
	ok    bool
	value string
}

func (a answer) frame() []byte {
	if !a.ok {
		return endFrame(beginFrame(failedFrame))
	}
	return endFrame(append(beginFrame(doneFrame), a.value...))
}

// Describe names a frame for a trace, or returns "".
func Describe(frame []byte) string {
	if len(frame) < headerSize {
		return ""
	}
	body := frame[headerSize:]
	cmd, _ := decodeCommand(body)
	switch frameKind(frame[headerSize-1]) {
	case raftFrame:
		return describeMessage(body)
	case putFrame:
		return fmt.Sprintf("put %q = %q", cmd.key, cmd.value)
	case getFrame:
		return fmt.Sprintf("get %q", cmd.key)
	case doneFrame:
		return fmt.Sprintf("done %q", body)
	case failedFrame:
		return "failed"
	}
	return ""
}

// describeMessage reads only the message's type, which is its first field. A full
// decoding would fill protobuf's caches, and so change what later steps do.
func describeMessage(body []byte) string {
	field, _, n := protowire.ConsumeTag(body)
	if field != 1 {
		return ""
	}
	kind, _ := protowire.ConsumeVarint(body[n:])
	return raftpb.MessageType_name[int32(kind)]
}
