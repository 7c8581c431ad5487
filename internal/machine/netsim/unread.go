package netsim

import "github.com/racelab/racelab/internal/engine/sched"

// unreadMessages tells the trace which step reads each message of a stream. It is empty unless the run is recorded.
type unreadMessages []unreadMessage

// unreadMessage has arrived, and has size bytes left. One with no bytes opens or ends the stream.
type unreadMessage struct {
	id   int // 0 once its reading has begun
	size int
}

func (u *unreadMessages) add(m label, size int) {
	if m.id != 0 {
		*u = append(*u, unreadMessage{m.id, size})
	}
}

// readBytes notes the messages that begin in the next n bytes.
func (u *unreadMessages) readBytes(w *sched.World, n int) {
	for len(*u) > 0 && n > 0 {
		m := &(*u)[0]
		if m.id != 0 {
			w.NoteRead(m.id)
		}
		taken := min(n, m.size)
		n -= taken
		if *m = (unreadMessage{size: m.size - taken}); m.size == 0 {
			*u = (*u)[1:]
		}
	}
}

// readSignal notes that the caller has learnt of the stream's opening or end.
func (u *unreadMessages) readSignal(w *sched.World) {
	if len(*u) > 0 && (*u)[0].size == 0 {
		w.NoteRead((*u)[0].id)
		*u = (*u)[1:]
	}
}
