package raftkv

import (
	"context"
	"net"
	"time"

	"go.etcd.io/raft/v3/raftpb"
	"google.golang.org/protobuf/proto"
)

const peerTimeout = time.Second

// peer carries messages to another replica. It may drop any: raft sends again.
type peer struct {
	addr   string
	frames chan []byte
}

func newPeer(addr string) *peer { return &peer{addr, make(chan []byte, 64)} }

// send never blocks, so that a slow peer cannot stall the replica.
func (p *peer) send(m *raftpb.Message) error {
	frame, err := proto.MarshalOptions{}.MarshalAppend(beginFrame(raftFrame), m)
	if err != nil {
		return err
	}
	select {
	case p.frames <- endFrame(frame):
	default:
	}
	return nil
}

func (p *peer) run(ctx context.Context) {
	var conn net.Conn
	dialer, done := net.Dialer{Timeout: peerTimeout}, ctx.Done()
	for {
		select {
		case <-done:
			if conn != nil {
				_ = conn.Close()
			}
			return
		case frame := <-p.frames:
			var err error
			if conn == nil {
				if conn, err = dialer.DialContext(ctx, "tcp", p.addr); err != nil {
					continue
				}
			}
			if err = conn.SetWriteDeadline(time.Now().Add(peerTimeout)); err == nil {
				_, err = conn.Write(frame)
			}
			if err != nil {
				_ = conn.Close()
				conn = nil
			}
		}
	}
}
