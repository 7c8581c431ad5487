package viewer

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/racelab/racelab/internal/model/protocol"
	"github.com/racelab/racelab/internal/model/trace"
)

// This file has short runs, shaped as the recorder shapes those of real programs.

// story builds a trace. Its sites are the lines of sites(), and line 0 is the library's.
type story struct {
	trace.Trace
	n, messages int
	now         time.Duration
}

// newStory takes goroutines as "name" or "node/name".
func newStory(goroutines ...string) *story {
	s := &story{Trace: trace.Trace{Sites: sites(), Steps: make([]trace.Step, 0, 1000)}} // so that rows stay where they are
	for _, name := range goroutines {
		g := trace.Goroutine{Name: name}
		if node, rest, ok := strings.Cut(name, "/"); ok {
			g = trace.Goroutine{Name: rest, Node: node}
		}
		s.Goroutines = append(s.Goroutines, g)
	}
	return s
}

func (s *story) add(g int, op trace.Op, line int, text string) *trace.Step {
	if !op.Is(trace.Annotates) {
		s.n++
	}
	s.Steps = append(s.Steps, trace.Step{N: s.n, Goroutine: g, Op: op, Site: line, Text: text, Time: s.now})
	return &s.Steps[len(s.Steps)-1]
}

func (s *story) wait(g int, op trace.Op, line int, what string) *trace.Step {
	step := s.add(g, op, line, "")
	step.Blocked, step.Awaits = true, what
	return step
}

// wake resumes g because of the latest step.
func (s *story) wake(g, line int) { s.add(g, trace.OpResume, line, "").Cause = s.n - 1 }

func (s *story) send(g int, from, to, text string) *trace.Step {
	s.add(g, trace.OpNetwork, 0, "")
	s.messages++
	sent := s.add(g, trace.OpMessage, 0, from+" -> "+to+": "+text)
	sent.Link, sent.Node = s.messages, from
	return sent
}

// receive delivers messages to a host, where g reads them all in one step.
func (s *story) receive(g int, host string, messages ...*trace.Step) {
	s.now += 100 * time.Microsecond
	for _, sent := range messages {
		delivery := s.add(trace.World, trace.OpDelivery, 0, sent.Text)
		delivery.Link, delivery.Node, delivery.ReadBy = sent.Link, host, s.n+1
	}
	s.add(g, trace.OpResume, 0, "").Link = messages[0].Link
}

func (s *story) onDisk(g, line int, function string, call trace.FileCall) *trace.Step {
	step := s.add(g, trace.OpSystem, line, function)
	call.Host, step.File = "db", &call
	return step
}

func (s *story) fail(g, line int) *protocol.Outcome {
	s.add(g, trace.OpFail, line, "")
	return &protocol.Outcome{Trace: &s.Trace, Failure: &trace.Failure{Kind: trace.Assertion, Message: "it went wrong"}}
}

// store is an HTTP server that syncs a folder and not the files in it, and then loses power.
func store(loses bool) *story {
	const main, writer, reader, server, restarted, ticker = 0, 1, 2, 3, 4, 5
	s := newStory("main", "writeLoop#1", "readLoop#1", "db/serve#1", "db/serve#2", "ticker#1")
	ask := func(request string, line, g int, serve func()) {
		s.add(ticker, trace.OpAdd, 39, "").Object = 9
		s.wait(main, trace.OpCall, line, "select").Text = "http.(*Client).Do"
		s.wake(writer, 0)
		sent := s.send(writer, "test", "db", request+" (109 bytes)")
		s.wait(writer, trace.OpLibrary, 0, "select")
		s.receive(g, "db", sent)
		serve()
		reply := s.send(g, "db", "test", "200 OK to "+request+" (75 bytes)")
		reply.Answers = sent.Link
		s.wait(g, trace.OpNetwork, 0, "network data from test")
		s.receive(reader, "test", reply)
		s.wait(reader, trace.OpNetwork, 0, "network data from db")
		s.wake(main, line)
	}
	var write *trace.Step
	for _, key := range []string{"/k0", "/k1"} {
		ask("PUT "+key, 30, server, func() {
			file := "/data" + key
			write = s.onDisk(server, 21, "os.(*File).Write", trace.FileCall{Name: "write", Path: file + ".tmp", Changes: true, Bytes: 5})
			s.onDisk(server, 22, "os.Rename", trace.FileCall{Name: "newfstatat", Path: file})
			s.onDisk(server, 22, "os.Rename", trace.FileCall{Name: "renameat", Path: file + ".tmp", To: file, Changes: true})
			s.onDisk(server, 23, "os.(*File).Sync", trace.FileCall{Name: "fsync", Path: "/data", Folder: true, Syncs: true})
		})
	}
	s.add(main, trace.OpNode, 33, "")
	s.add(main, trace.OpFault, 33, "db loses power")
	if loses {
		loss := s.add(main, trace.OpFault, 33, "lost write: bytes 0-4 of db:/data/k1\nwritten at bank.go:21; no sync followed")
		loss.Lost, loss.File = []int{write.N}, &trace.FileCall{Host: "db", Path: "/data/k1"}
	}
	s.add(main, trace.OpFault, 33, "crash db")
	s.add(main, trace.OpFault, 34, "restart db")
	ask("GET /k1", 35, restarted, func() {
		s.onDisk(restarted, 26, "os.ReadFile", trace.FileCall{Name: "read", Path: "/data/k1"})
	})
	return s
}

func powerLoss() *protocol.Outcome {
	o := store(true).fail(0, 37)
	o.Passing = &store(false).Trace
	return o
}

const readerSource = `package log

func read() {
	select {
	case err := <-future:
	case <-time.After(patience):
	}
}
`

// deadWorker has a reader hand its request to a worker that then dies, and time out.
func deadWorker(t *testing.T) *protocol.Outcome {
	const main, reader, worker, server = 0, 1, 2, 3
	s := newStory("main", "lateReader#1", "worker/work#1", "kafka/kafka")
	s.Sites[4].File = filepath.Join(t.TempDir(), "log.go")
	require.NoError(t, os.WriteFile(s.Sites[4].File, []byte(readerSource), 0o644))
	s.wait(server, trace.OpNetwork, 10, "a connection to kafka")
	s.wait(worker, trace.OpRecv, 11, "chan receive").Object = 1
	s.wait(main, trace.OpGroupWait, 12, "sync.WaitGroup.Wait").Object = 2
	s.add(reader, trace.OpTrySend, 13, "").Object = 1
	s.wait(reader, trace.OpSelect, 4, "select").Cases = []int{3, 4}
	s.add(worker, trace.OpResume, 11, "").Cause = s.n - 2
	for i := range 20 {
		s.add(worker, trace.OpLog, 14, fmt.Sprint("attempt ", i))
	}
	s.add(worker, trace.OpLog, 15, "the worker failed")
	s.add(worker, trace.OpClose, 16, "").Object = 5
	s.add(worker, trace.OpExit, 0, "")
	s.now = 10 * time.Second
	s.add(trace.World, trace.OpTime, 0, "")
	s.add(reader, trace.OpResume, 4, "")
	return s.fail(reader, 17)
}

// latch is a race between two goroutines, with a third that has no part in it. The passing run lacks the last preemption.
func latch() *protocol.Outcome {
	s := newStory("main", "ack#1", "bystander#1")
	for i := range 40 {
		s.add(i%2*2, trace.OpAdd, 1, "").Object = 7 + i%2
	}
	s.add(1, trace.OpWrite, 2, "").Object = 1
	s.add(1, trace.OpAdd, 3, "").Object = 2
	passing := s.Trace
	passing.Steps = append(slices.Clone(s.Steps), trace.Step{N: s.n + 1, Goroutine: 1, Op: trace.OpLoad, Site: 4})
	s.Steps[len(s.Steps)-1].Preempted = true
	s.add(0, trace.OpLoad, 5, "").Object = 2
	s.add(0, trace.OpRead, 6, "").Object = 1
	for range 20 {
		s.add(0, trace.OpStore, 7, "").Object = 3
	}
	o := s.fail(0, 8)
	o.Passing = &passing
	return o
}
