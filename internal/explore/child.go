package explore

import (
	"bufio"
	"bytes"
	"encoding/json"
	"flag"
	"io"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/racelab/racelab/internal/present/report"
)

// child is another process of this test binary, doing a job.
type child struct {
	cmd     *exec.Cmd
	input   io.WriteCloser
	replies chan reply // closed when the process has ended
	printed []byte     // the start of what it printed since its last reply; read it once replies is closed
}

const (
	mostPrinted = 8 << 10
	startTime   = 2 * time.Minute // for TestMain and the test to come to the simulation
	exitTime    = 5 * time.Second // for their cleanups
)

// childFlags undo the parent's: a child runs one test once, and writes no profile.
var childFlags = []string{
	"-test.count=1", "-test.cpu=", "-test.bench=", "-test.fuzz=", "-test.skip=", "-test.v=false", "-test.timeout=0",
	"-test.coverprofile=", "-test.cpuprofile=", "-test.memprofile=", "-test.blockprofile=", "-test.mutexprofile=",
	"-test.trace=", "-test.testlogfile=",
}

// startChild returns nil if no child can be started.
func (s *session) startChild(j job) *child {
	binary, err := os.Executable()
	if err != nil || currentJob() != nil || s.outer == nil {
		return nil
	}
	j.Target, j.Earlier, j.Base = s.id, memoriesBefore(s.id), s.Base
	args := slices.Concat([]string{"-test.run=" + report.RunPattern(s.id.Test)}, childFlags)
	own := os.Args[1 : len(os.Args)-min(flag.NArg(), len(os.Args)-1)]
	if n := len(own); n > 0 && own[n-1] == "--" {
		own, args = own[:n-1], append(args, "--")
	}
	c := &child{cmd: exec.Command(binary, slices.Concat(own, args, flag.Args())...), replies: make(chan reply)}
	c.cmd.Dir, c.cmd.Env = packageDir, append(os.Environ(), envJob+"=1", "GORACE=atexit_sleep_ms=0 "+os.Getenv("GORACE"))
	if j.Work {
		// A world uses one core, and an idle second one only adds wake-ups.
		c.cmd.Env = append(c.cmd.Env, "GOMAXPROCS=1")
	}
	if c.input, err = c.cmd.StdinPipe(); err != nil {
		return nil
	}
	output, err := c.cmd.StdoutPipe()
	if c.cmd.Stderr = c.cmd.Stdout; err != nil || c.cmd.Start() != nil {
		return nil
	}
	go c.read(output)
	go c.send(j) // a large job fills the pipe until the child's test comes to read it
	return c
}

// send ignores errors: a child that has died shows by its closed replies.
func (c *child) send(request any) { _ = json.NewEncoder(c.input).Encode(request) }

func (c *child) read(output io.Reader) {
	defer close(c.replies)
	lines := bufio.NewReader(output)
	for {
		line, err := lines.ReadBytes('\n')
		var r reply
		if text, ok := bytes.CutPrefix(line, []byte(replyMarker)); ok && json.Unmarshal(text, &r) == nil {
			if !r.Alive {
				c.printed = c.printed[:0]
			}
			c.replies <- r
		} else if len(c.printed) < mostPrinted {
			c.printed = append(c.printed, line...)
		}
		if err != nil {
			_ = c.cmd.Wait() // its state is in cmd
			return
		}
	}
}

// next returns the child's next reply, or false if it ends or stays silent.
func (c *child) next(patience time.Duration) (reply, bool) {
	timer := time.NewTimer(patience)
	defer timer.Stop()
	select {
	case r, ok := <-c.replies:
		return r, ok
	case <-timer.C:
		return reply{}, false
	}
}

// end gives the child a moment to clean up, and waits until it is gone.
func (c *child) end(grace time.Duration) {
	_ = c.input.Close()
	kill := time.AfterFunc(grace, func() { _ = c.cmd.Process.Kill() })
	defer kill.Stop()
	for range c.replies {
	}
}

// ask has a fresh process perform one run. It returns nil if that process does not get so far.
func (s *session) ask(j job) *answer {
	c := s.startChild(j)
	if c == nil {
		return nil
	}
	defer c.end(exitTime)
	for {
		// A prelude can take as long as the search did.
		if r, ok := c.next(startTime + 3*time.Since(s.began)); !ok || r.Answer != nil {
			return r.Answer
		}
	}
}
