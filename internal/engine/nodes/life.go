package nodes

import "time"

// crashCode is what a shell reports of a process that SIGKILL ended.
const crashCode = 137

// Life is one process: a node from a start until it crashes or exits. A nil Life
// stands for the body's process.
type Life struct {
	Node   *Node
	Serial int // among the lives of all the run's nodes, from 1
	Began  time.Duration
	Record Record // nil until it is needed

	code          int
	ended, exited bool
	waiters       []int
	saved         osVariables // while another process runs
}

// Record is all that the machine knows of a process, which package process keeps.
type Record interface{ Life() *Life }

// Life returns the node's present life, or its last if it is down.
func (n *Node) Life() *Life { return n.latest }

// OwnLife is Life for a node that is a process of its own, and else nil. The node may be nil.
func (n *Node) OwnLife() *Life {
	if n == nil || n.embedded {
		return nil
	}
	return n.latest
}

// Exited reports whether the process ended in order, so that its kernel closed its connections.
func (l *Life) Exited() bool { return l.exited }

// Ended reports whether the process has exited or crashed.
func (l *Life) Ended() bool { return l.ended }

// Code returns the exit code of a process that has ended.
func (l *Life) Code() int { return l.code }

// WillExit has the end that follows count as an exit with a code.
func (l *Life) WillExit(code int) { l.code, l.exited = code, true }

// AwaitEnd has Table.Bury return a task.
func (l *Life) AwaitEnd(id int) { l.waiters = append(l.waiters, id) }
