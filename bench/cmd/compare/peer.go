package main

import (
	"bytes"
	"fmt"
	"os"
	"time"

	"github.com/racelab/racelab/bench/internal/trial"
)

// patience is how long one run may take before it counts as a deadlock or a
// leak. The wait is not charged to the peer.
const patience = time.Second

// peer is a loop that runs a program again and again on the stock runtime.
type peer struct{ binary, test string }

// median hunts a bug several times, each in a new process.
func (p peer) median(l lab, o options, bug string) (trial.Hunt, error) {
	var hunts []trial.Hunt
	for len(hunts) < o.peerTrials && !trial.Decided(hunts, o.peerTrials) {
		hunt, err := p.hunt(l, bug, o.peerLimit)
		if err != nil {
			return hunt, err
		}
		hunts = append(hunts, hunt)
	}
	return trial.Median(hunts), nil
}

func (p peer) hunt(l lab, bug string, limit time.Duration) (hunt trial.Hunt, err error) {
	env := []string{trial.EnvTask + "=" + bug, trial.EnvLimit + "=" + limit.String(), "GORACE=halt_on_error=1 atexit_sleep_ms=0"}
	cmd, progress, err := l.command(env, p.binary, "-test.run=^"+p.test+"$")
	if err != nil {
		return hunt, err
	}
	var out bytes.Buffer
	cmd.Stdout, cmd.Stderr = &out, &out
	if err := cmd.Start(); err != nil {
		return hunt, err
	}
	exited := make(chan error)
	go func() { exited <- cmd.Wait() }()
	for last := []byte(nil); ; {
		select {
		case failure := <-exited:
			if err := l.ctx.Err(); err != nil {
				return hunt, err
			}
			line, _ := os.ReadFile(progress)
			if _, err := fmt.Sscan(string(line), &hunt.Runs, &hunt.Elapsed); err != nil {
				return hunt, fmt.Errorf("%s never ran %s:\n%s", p.test, bug, &out)
			}
			hunt.Found = failure != nil
			return hunt, nil
		case <-time.After(patience):
			line, _ := os.ReadFile(progress)
			if len(line) > 0 && bytes.Equal(line, last) {
				_ = cmd.Process.Kill() // it may have just exited
			}
			last = line
		}
	}
}
